"""Learning curves and attention maps."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from mtkit.base.atomic import replacing
from mtkit.base.fonts import drawable, undrawable

_MOST_PANELS = 6


def draw_curves(history: list[dict[str, float]], path: Path) -> None:
    # A fixed layout draws in half the time of an automatic one, and this comes out of the budget.
    figure = Figure(figsize=(10, 4))
    figure.subplots_adjust(left=0.07, right=0.98, bottom=0.13, top=0.95, wspace=0.18)
    panels = {
        "loss for each token": {"train_loss": "train", "dev_loss": "dev"},
        "% on dev": {"dev_chrf": "chrF", "dev_accuracy": "token accuracy"},
    }
    panels = {label: curves for label, curves in panels.items() if history[0].keys() & curves}
    steps = [row["step"] for row in history]
    for axes, (label, curves) in zip(
        figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True
    ):
        for key, name in curves.items():
            if key in history[0]:
                axes.plot(steps, [row[key] for row in history], marker="o", label=name)
        axes.set(xlabel="step", ylabel=label)
        axes.locator_params(nbins=5)
        axes.grid(alpha=0.3)
        axes.legend()
    with replacing(path) as scratch:
        figure.savefig(scratch)


def draw_attention(maps: list[tuple[list[str], list[str], np.ndarray]], path: Path) -> None:
    """One panel for each of a line's first few segments: source across, output down."""
    maps = maps[:_MOST_PANELS]
    text = "".join(unit for source, output, _ in maps for unit in source + output).replace("▁", "_")
    font, missing = drawable(text)[1], set(undrawable(text))
    cell = min(0.24, 40 / max(max(weights.shape) for *_, weights in maps))
    heights = [1.6 + cell * len(output) for _, output, _ in maps]
    width = 2.5 + cell * max(len(source) for source, *_ in maps)
    figure = Figure(figsize=(width, sum(heights)), layout="constrained")
    panels = figure.subplots(len(maps), squeeze=False, height_ratios=heights)[:, 0]
    for axes, (source, output, weights) in zip(panels, maps, strict=True):
        image = axes.imshow(weights, cmap="Blues", vmin=0, vmax=weights.max(), aspect="auto")
        for axis, units, rotation in ((axes.xaxis, source, 90), (axes.yaxis, output, 0)):
            labels = [
                f"#{number}" if missing & set(unit) else unit.replace("▁", "_")
                for number, unit in enumerate(units, 1)
            ]
            style = {"size": 40 * cell, "rotation": rotation}
            axis.set_ticks(range(len(units)), labels, **font, **style)
        axes.xaxis.tick_top()
        figure.colorbar(image, label="attention", aspect=30)
    if missing:
        figure.supxlabel("#n: unit n; no installed font has its script", size=7)
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=120)
