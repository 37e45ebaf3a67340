"""A round's results, as records, tables and JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from mtkit.metrics.significance import Place

from ..formats.display.table import Cell, Column, Table, as_json
from ..store.runs import Run
from ..task.metrics import place_columns
from .ratings import Rater
from .rounds import Round
from .scores import SIMULATED_NOTE

_Cells = Mapping[Column, Sequence[Cell]]


@dataclass(frozen=True, kw_only=True)
class System(Place):
    """`score` ranks: it is `z`, the mean z-score, or in ESA the mean that `means` has.

    `means` holds each criterion's raw mean, and `domains` the score on each domain.
    `errors` is how many minor and major errors a rater marked in a segment, on average.
    """

    run: Run
    score: float
    z: float | None
    means: dict[str, float]
    domains: dict[str, float]
    errors: dict[str, float]
    segments: int


@dataclass(frozen=True)
class Agreement:
    """Krippendorff's alpha, over the items that more than one rater judged."""

    measure: str
    alpha: float
    items: int


@dataclass(frozen=True)
class Correlation:
    """A metric against the human scores, signed so that 1 is full agreement for TER too."""

    metric: str
    title: str
    pearson: float | None
    kendall: float | None
    accuracy: float | None
    accuracy_interval: tuple[float, float]
    segment_pearson: float | None
    segment_kendall: float | None


@dataclass(frozen=True)
class HumanResults:
    """For the organizer. Systems come best first, and `p_values` is in their order."""

    round: Round
    signature: str
    systems: list[System]
    p_values: np.ndarray
    raters: list[Rater]
    agreement: list[Agreement]
    correlations: list[Correlation]
    notes: Sequence[str]
    unjudged: Sequence[str] = ()  # the metrics that have no row in `correlations`

    def tables(self, *, anonymous: bool = False) -> dict[str, Table]:
        """`systems`, `raters`, `agreement` and `correlations`, as far as the round has them."""
        tables = {
            "systems": self._systems(),
            "raters": self._raters(anonymous),
            "agreement": self._agreement(),
            "correlations": self._correlations(),
        }
        return {key: table for key, table in tables.items() if table.rows or key == "systems"}

    def to_json(self) -> dict[str, Any]:
        return {
            "round": self.round.id,
            "track": self.round.track,
            "state": self.round.state,
            "simulated": self.round.simulated,
            "signature": self.signature,
            "systems": [
                {"name": each.run.team} | vars(each) | {"run": each.run.id} for each in self.systems
            ],
            "p_values": self.p_values.tolist(),
            "raters": list(map(asdict, self.raters)),
            "agreement": list(map(asdict, self.agreement)),
            "correlations": list(map(asdict, self.correlations)),
            "notes": list(self.notes),
        }

    def render(self, format: str) -> str:
        """Every table; in CSV, which holds only one, the systems."""
        if format.lower() == "json":
            return as_json(self.to_json())
        tables = list(self.tables().values())
        shown = tables[:1] if format.lower() == "csv" else tables
        return "\n".join(table.render(format) for table in shown)

    def _systems(self) -> Table:
        systems = self.systems
        esa, decimals = self.round.is_esa, self.round.decimals
        rank, interval, cluster = place_columns(systems, decimals)

        def spread(field: str, title: str = "{}") -> _Cells:
            """A column for each key of that field."""
            values = [getattr(each, field) for each in systems]
            return {
                Column(title.format(key), True): [each.get(key) for each in values]
                for key in dict.fromkeys(chain(*values))
            }

        cells: _Cells = {
            **rank,
            Column("Team"): [each.run.team for each in systems],
            **_numbers(systems, decimals, score="Score" if esa else "Mean z"),
            **interval,
            **({} if esa else spread("means")),
            **cluster,
            **_numbers(systems, segments="Segments"),
            **spread("domains"),
            **spread("errors", "Errors, {}"),
        }
        notes = [
            *self.notes,
            "A system beats all those in lower clusters (Wilcoxon signed-rank test, p < 0.05).",
        ]
        if self.round.domains:
            notes.append("The score is the mean over domains, tested by Stouffer's method.")
        if esa:
            notes.append("Errors: how many a rater marked in a segment, on average.")
        return self._table("human scores", cells, *notes, f"Human: {self.signature}")

    def _raters(self, anonymous: bool) -> Table:
        raters = self.raters
        if anonymous:  # Most answers first: the alphabet would hint at who is who.
            raters = sorted(raters, key=lambda rater: (-rater.answered, rater.mean or 0))
            raters = [replace(rater, name=f"R{n}") for n, rater in enumerate(raters, 1)]
        cells = {
            Column("Rater"): [each.name for each in raters],
            **_numbers(raters, answered="Answered", items="Items", mean="Mean"),
            **_numbers(raters, deviation="Deviation", controls="Controls", drop="Drop"),
            **_numbers(raters, 4, p_value="p"),
            **_numbers(raters, correlation="With others"),
            Column("Check"): [each.verdict for each in raters],
            Column("Counted"): ["yes" if each.counted else "no" for each in raters],
        }
        return self._table(
            "raters",
            cells,
            "Drop: how much lower the degraded copies scored. A rater passes if p < 0.05.",
            "With others: Pearson's r with the other counted raters, on the same items.",
        )

    def _agreement(self) -> Table:
        cells = {
            Column("Measure"): [each.measure for each in self.agreement],
            **_numbers(self.agreement, 3, alpha="Alpha", items="Shared items"),
        }
        note = "Krippendorff's alpha on an interval scale: 1 is perfect, 0 is chance."
        return self._table("agreement between raters", cells, note)

    def _correlations(self) -> Table:
        rows = self.correlations
        cells = {
            Column("Metric"): [each.title for each in rows],
            **_numbers(rows, 3, pearson="System r", kendall="System tau"),
            **_numbers(rows, 3, accuracy="Pairs in order"),
            Column("95% interval", True): [
                "{:.3f} to {:.3f}".format(*each.accuracy_interval) for each in rows
            ],
            **_numbers(rows, 3, segment_pearson="Segment r", segment_kendall="Segment tau"),
        }
        notes = [
            f"Pearson's r and Kendall's tau-b, over {len(self.systems)} systems.",
            "Pairs in order is pairwise accuracy: the share of pairs of systems that the metric "
            "orders as people do. Its interval comes from resampling segments.",
            "Error rates are negated, so higher is better throughout.",
        ]
        if self.unjudged:
            notes.append(f"Left out, as some rated runs lack them: {', '.join(self.unjudged)}.")
        if self.round.simulated:
            notes.append("These figures say nothing about the metrics.")
        if self.round.lines is None:
            notes.append("Segments are not compared: that needs the test set's document ids.")
        return self._table("metrics against the human scores", cells, *notes)

    def _table(self, title: str, cells: _Cells, *notes: str) -> Table:
        """Without empty columns. A simulated round says so in title, notes and cells."""
        if self.round.simulated:
            title, notes = f"{title} (simulated)", tuple(dict.fromkeys([SIMULATED_NOTE, *notes]))
            cells = {**cells, Column("Ratings"): ["simulated" for _ in next(iter(cells.values()))]}
        cells = {column: values for column, values in cells.items() if set(values) != {None}}
        return Table.of(cells, notes, f"{self.round.track} {title}")


def _numbers(records: Sequence[object], decimals: int = 2, **titles: str) -> _Cells:
    """A column for each named field of the records."""
    return {
        Column(title, True, decimals): [getattr(each, field) for each in records]
        for field, title in titles.items()
    }
