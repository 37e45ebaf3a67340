"""Who beats whom, from a track's standings."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from mtkit.metrics.significance import SIGNIFICANCE_LEVEL

from ..formats.display.table import Cell, Column, Table
from ..ranking.standings import Standings
from .html import macros


class _PValue(Column):
    def show(self, cell: Cell) -> str:
        return "<0.001" if isinstance(cell, float) and cell < 0.0005 else super().show(cell)


@dataclass(frozen=True)
class Matrix:
    """Arrays are [systems, systems], best first. A verdict is 1 where the row's system wins."""

    names: list[str]
    differences: np.ndarray
    p_values: np.ndarray
    verdicts: np.ndarray
    decimals: int
    test: str
    measure: str

    @classmethod
    def of(cls, standings: Standings, limit: int | None = None) -> "Matrix":
        ranked, p_values = standings.ranked[:limit], standings.p_values[:limit, :limit]
        scores = np.array([entry.scores[standings.metric] for entry in ranked])
        differences = scores[:, None] - scores
        significant = p_values < SIGNIFICANCE_LEVEL
        metric = standings.lead
        return cls(
            [entry.run.team for entry in ranked],
            differences,
            p_values,
            (significant * np.sign(differences) * metric.sign).astype(int),
            metric.decimals,
            f"{standings.test}, p < {SIGNIFICANCE_LEVEL}",
            metric.phrase,
        )

    @property
    def legend(self) -> str:
        return (
            f"The row's {self.measure} minus the column's. Green is significantly better, and "
            f"orange worse ({self.test})."
        )

    def html(self, columns: slice = slice(None), chosen: Collection[str] = ()) -> Markup:
        """Some of the columns, with the rows of the `chosen` teams in bold."""
        return macros("matrix").matrix(self, range(len(self.names))[columns], chosen)

    def difference(self, row: int, column: int) -> str:
        text = f"{self.differences[row, column]:+.{self.decimals}f}"
        return "" if row == column else text.replace("-", "−") if float(text) else text[1:]

    def table(self) -> Table:
        numbers = [_PValue(str(number), True, 3) for number in range(1, len(self.names) + 1)]
        columns = [Column("No.", True), Column("Team"), *numbers]
        p_values = np.where(np.eye(len(numbers)), np.array(None), self.p_values).tolist()
        rows: list[list[Cell]] = [
            [row + 1, name, *p_values[row]] for row, name in enumerate(self.names)
        ]
        return Table(columns, rows)
