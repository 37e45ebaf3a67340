"""A round's results as tables."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..formats.display.table import Cell, Column, Table
from ..ranking.standings import metric_title
from .scores import SIMULATED_NOTE

if TYPE_CHECKING:
    from .results import HumanResults


def result_tables(results: "HumanResults") -> dict[str, Table]:
    """Each table of a simulated round says so in its title, its notes and its cells."""
    tables = {}
    for key, title, build in (
        ("systems", "human scores", _systems),
        ("raters", "raters", _raters),
        ("agreement", "agreement between raters", _agreement),
        ("correlations", "metrics against the human scores", _correlations),
    ):
        columns, rows, notes = build(results)
        if results.round.simulated:
            title += " (simulated)"
            notes = list(dict.fromkeys([SIMULATED_NOTE, *notes]))
            columns, rows = [*columns, Column("Ratings")], [[*row, "simulated"] for row in rows]
        if rows or key == "systems":
            filled = [i for i in range(len(columns)) if any(row[i] is not None for row in rows)]
            shown = filled or range(len(columns))
            tables[key] = Table(
                [columns[index] for index in shown],
                [[row[index] for index in shown] for row in rows],
                notes,
                f"{results.round.track} {title}",
            )
    return tables


_Parts = tuple[Sequence[Column], Sequence[Sequence[Cell]], Sequence[str]]


def _numbers(*titles: str, decimals: int = 2) -> list[Column]:
    return [Column(title, numeric=True, decimals=decimals) for title in titles]


def _systems(results: "HumanResults") -> _Parts:
    columns = [
        *_numbers("Rank"),
        Column("Team"),
        *_numbers("Mean z", "95% interval", decimals=3),
        *_numbers(*(criterion.title for criterion in results.round.criteria)),
        *_numbers("Rank range", "Cluster", "Segments"),
    ]
    rows: list[list[Cell]] = [
        [
            each.rank,
            each.run.team,
            each.z,
            "{:.3f} to {:.3f}".format(*each.interval),
            *each.means.values(),
            "–".join(map(str, dict.fromkeys(each.rank_range))),
            each.cluster,
            each.segments,
        ]
        for each in results.systems
    ]
    rule = "A system beats all those in lower clusters (Wilcoxon signed-rank test, p < 0.05)."
    return columns, rows, [*results.notes, rule, f"Human: {results.signature}"]


def _raters(results: "HumanResults") -> _Parts:
    columns = [
        Column("Rater"),
        *_numbers("Answered", "Items", "Mean", "Deviation", "Controls", "Drop"),
        *_numbers("p", decimals=4),
        *_numbers("With others"),
        Column("Check"),
        Column("Counted"),
    ]
    rows: list[list[Cell]] = [
        [
            *(each.name, each.answered, each.items, each.mean, each.deviation),
            *(each.controls, each.drop, each.p_value, each.correlation, each.verdict),
            "yes" if each.counted else "no",
        ]
        for each in results.raters
    ]
    notes = [
        "Drop: how far the degraded copies fell below their originals. Passing takes p < 0.05.",
        "With others: Pearson's r with the other counted raters, on the same items.",
    ]
    return columns, rows, notes


def _agreement(results: "HumanResults") -> _Parts:
    columns = [Column("Measure"), *_numbers("Alpha", "Shared items", decimals=3)]
    rows: list[list[Cell]] = [[each.measure, each.alpha, each.items] for each in results.agreement]
    return columns, rows, ["Krippendorff's alpha on an interval scale: 1 is perfect, 0 is chance."]


def _correlations(results: "HumanResults") -> _Parts:
    titles = ("System r", "System tau", "Pairs in order", "Segment r", "Segment tau")
    rows: list[list[Cell]] = [
        [
            metric_title(each.metric),
            *(each.pearson, each.kendall, each.accuracy),
            *(each.segment_pearson, each.segment_kendall),
        ]
        for each in results.correlations
    ]
    notes = [
        f"Pearson's r and Kendall's tau-b, over {len(results.systems)} systems.",
        "Error rates are negated, so higher is better throughout.",
    ]
    if results.round.simulated:
        notes.append("These figures say nothing about the metrics.")
    if results.round.lines is None:
        notes.append("Segments are not compared: that needs the test set's document ids.")
    return [Column("Metric"), *_numbers(*titles, decimals=3)], rows, notes
