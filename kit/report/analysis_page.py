"""The page of `mtkit analyze`, which the static site shows too."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mtkit.metrics import Settings, compare, get_metric

from ..base.languages import is_right_to_left, target_tag
from ..formats.display.table import Cell, Column, Table
from .analysis import Analysis, Breakdown, Spans, most_different, word_differences
from .words import count_words

MAX_LINES = 6  # in one chart
_PLOT_LEFT, _PLOT_RIGHT, _PLOT_TOP, _PLOT_BOTTOM = 64, 500, 12, 232


@dataclass(frozen=True)
class System:
    """`statistics` holds [segments, k] for each metric; the first metric leads the analysis."""

    name: str
    lines: Sequence[str]
    statistics: dict[str, np.ndarray]


@dataclass(frozen=True)
class Example:
    """One segment: for each system shown, its name, its score and its marked text."""

    line: int
    source: str
    reference: Spans
    outputs: list[tuple[str, float, Spans]]


def page_values(
    systems: Sequence[System],
    references: Sequence[Sequence[str]],
    signatures: dict[str, str],
    settings: Settings,
    *,
    sources: Sequence[str] | None = None,
    training: Sequence[str] | None = None,
    examples: int = 5,
) -> dict[str, Any]:
    """What the template `analysis` shows. Every system is compared with the first."""
    language = settings.language and target_tag(settings.language)
    counts = count_words(training, settings) if training else None
    analysis = Analysis(references, [system.lines for system in systems], settings, training=counts)
    metric = get_metric(next(iter(systems[0].statistics)))
    statistics = [system.statistics[metric.name] for system in systems]
    segment_scores = [metric.segment_scores(rows) for rows in statistics]
    sign = 1 if metric.higher_is_better else -1

    def example(segment: int, *shown: int) -> Example:
        reference = analysis.reference[segment]
        texts = [systems[index].lines[segment] for index in shown]
        if len(shown) == 1:
            reference_spans, *spans = word_differences(reference, texts[0], language)
        else:
            reference_spans = [(reference, False)]
            spans = list(word_differences(texts[0], texts[1], language))
        outputs = [
            (systems[index].name, float(segment_scores[index][segment]), marked)
            for index, marked in zip(shown, spans, strict=True)
        ]
        return Example(segment + 1, sources[segment] if sources else "", reference_spans, outputs)

    alone = [
        {
            "name": system.name,
            "ngrams": analysis.ngram_imbalance(index),
            "segments": [
                [example(segment, index) for segment in side]
                for side in analysis.best_and_worst(statistics[index], metric.name, examples)
            ],
        }
        for index, system in enumerate(systems)
    ]
    pairs = [
        {
            "names": (systems[index].name, systems[0].name),
            "wins": np.bincount(
                np.sign(sign * (segment_scores[0] - segment_scores[index])).astype(int) + 1,
                minlength=3,
            ).tolist(),
            "ngrams": analysis.ngram_advantages(index, 0),
            "segments": [
                [example(segment, index, 0) for segment in side]
                for side in most_different(statistics[index], statistics[0], metric.name, examples)
            ],
        }
        for index in range(1, len(systems))
    ]
    merit = sign * metric.reduce(np.stack(statistics).sum(axis=1))
    drawn = sorted([0, *(1 + np.argsort(-merit[1:], kind="stable"))[: MAX_LINES - 1].tolist()])
    return {
        "names": [system.name for system in systems],
        "segments": len(analysis.reference),
        "references": len(references),
        "language": (language or "").replace("_", "-"),
        "direction": ("rtl" if is_right_to_left(language) else "ltr") if language else "auto",
        "metric": metric.title,
        "scores": _scores(systems, signatures, analysis.length_ratios),
        "by_length": _drawing(analysis.scores_by_length(statistics, metric.name), drawn, sign),
        "by_frequency": _drawing(analysis.accuracy_by_frequency(), drawn, 1),
        "alone": alone,
        "pairs": pairs,
    }


def _scores(systems: Sequence[System], signatures: dict[str, str], ratios: list[float]) -> Table:
    columns = [Column("System")]
    cells: list[Sequence[Cell]] = [[system.name for system in systems]]
    notes = ["Length: words written for each word of the reference."]
    for metric in map(get_metric, systems[0].statistics):
        tested = compare([system.statistics[metric.name] for system in systems], metric.name)
        arrow = "↑" if metric.higher_is_better else "↓"
        columns += [Column(f"{metric.title} {arrow}", True), Column("95% interval", True)]
        cells += [
            tested.scores.tolist(),
            [f"{low:.2f} to {high:.2f}" for low, high in tested.intervals],
        ]
        if len(systems) > 1:
            columns.append(Column("p", True, 3))
            cells.append([None, *tested.p_values[0, 1:].tolist()])
        notes.append(f"{metric.title}: {signatures[metric.name]}")
    if len(systems) > 1:
        notes.insert(0, "p: paired bootstrap test against the first system.")
    rows = list(zip(*cells, ratios, strict=True))
    return Table([*columns, Column("Length", True, 3)], rows, notes)


def _drawing(breakdown: Breakdown, drawn: Sequence[int], sign: int) -> dict[str, Any]:
    """A line chart's coordinates, and each value's lead over the first system, from -1 to 1."""
    values = breakdown.values
    shown = values[list(drawn)] if values.size else np.zeros(1)
    ticks = _ticks(float(shown.min()), float(shown.max()))

    def height(value: float) -> float:
        return round(float(np.interp(value, (ticks[0], ticks[-1]), (_PLOT_BOTTOM, _PLOT_TOP))), 1)

    xs = np.linspace(_PLOT_LEFT, _PLOT_RIGHT, len(breakdown.labels)).round(1).tolist()
    leads = sign * (values - values[0])
    return {
        "breakdown": breakdown,
        "xs": xs,
        "ticks": [(f"{tick:g}", height(tick)) for tick in ticks],
        "lines": {index: list(zip(xs, map(height, values[index]), strict=True)) for index in drawn},
        "leads": (leads / max(2.0, np.abs(leads).max(initial=0))).round(2).tolist(),
    }


def _ticks(low: float, high: float) -> list[float]:
    rough = max(high - low, 1) / 5
    step = next(
        step
        for factor in (1, 2, 5, 10)
        if (step := factor * 10 ** math.floor(math.log10(rough))) >= rough
    )
    first = math.floor(low / step)
    return [step * n for n in range(first, max(math.ceil(high / step), first + 1) + 1)]
