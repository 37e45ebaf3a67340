"""The page of `mtkit analyze`, which the static site shows too."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mtkit.metrics import Settings, compare, get_metric

from ..base.languages import target_tag
from ..formats.display.table import Cell, Column, Table
from ..render.chart import COLOURS
from .analysis import Analysis, most_different
from .examples import Examples, System
from .words import count_words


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
    language = target_tag(settings.language) if settings.language else ""
    counts = count_words(training, settings) if training else None
    analysis = Analysis(references, [system.lines for system in systems], settings, training=counts)
    metric = get_metric(next(iter(systems[0].statistics)))
    statistics = [system.statistics[metric.name] for system in systems]
    segment_scores = [metric.segment_scores(rows) for rows in statistics]
    sign = 1 if metric.higher_is_better else -1

    cards = Examples(metric.name, references, sources, "", language).html
    alone = [
        {
            "name": system.name,
            "ngrams": analysis.ngram_imbalance(index),
            "segments": [
                cards(side, system)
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
                cards(side, systems[index], systems[0])
                for side in most_different(statistics[index], statistics[0], metric.name, examples)
            ],
        }
        for index in range(1, len(systems))
    ]
    merit = sign * metric.reduce(np.stack(statistics).sum(axis=1))
    drawn = sorted([0, *(1 + np.argsort(-merit[1:], kind="stable"))[: len(COLOURS) - 1].tolist()])
    return {
        "names": [system.name for system in systems],
        "segments": len(analysis.reference),
        "references": len(references),
        "language": language,
        "sign": sign,
        "drawn": drawn,
        "metric": metric.title,
        "scores": _scores(systems, signatures, analysis.length_ratios),
        "by_length": analysis.scores_by_length(statistics, metric.name),
        "by_frequency": analysis.accuracy_by_frequency(),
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
