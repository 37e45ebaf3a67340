"""Who beats whom, from a track's standings."""

from dataclasses import dataclass

import numpy as np

from mtkit.metrics.significance import SIGNIFICANCE_LEVEL

from ..formats.display.table import Cell, Column, Table
from ..ranking.standings import Standings, metric_sign, metric_title
from ..task.rules import HUMAN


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

    @classmethod
    def of(cls, standings: Standings) -> "Matrix":
        scores = np.array([entry.scores[standings.metric] for entry in standings.ranked])
        differences = scores[:, None] - scores
        significant = standings.p_values < SIGNIFICANCE_LEVEL
        human = standings.metric == HUMAN
        test = "Wilcoxon signed-rank test" if human else "paired bootstrap"
        return cls(
            [entry.run.team for entry in standings.ranked],
            differences,
            standings.p_values,
            (significant * np.sign(differences) * metric_sign(standings.metric)).astype(int),
            2 if human else 1,
            f"{test}, p < {SIGNIFICANCE_LEVEL}",
        )

    def difference(self, row: int, column: int) -> str:
        text = f"{self.differences[row, column]:+.{self.decimals}f}"
        return "" if row == column else text.replace("-", "−") if float(text) else text[1:]

    def table(self) -> Table:
        numbers = range(1, len(self.names) + 1)
        columns = [
            Column("No.", True),
            Column("Team"),
            *(_PValue(str(n), True, 3) for n in numbers),
        ]
        rows: list[list[Cell]] = [
            [number, name, *(None if n == number else p for n, p in enumerate(p_values, 1))]
            for number, name, p_values in zip(
                numbers, self.names, self.p_values.tolist(), strict=True
            )
        ]
        return Table(columns, rows)


def ranked_by(ranking: Standings) -> str:
    """What a ranking goes by, for use in a sentence."""
    if ranking.metric != HUMAN:
        return metric_title(ranking.metric)
    return f"{'simulated ' if 'simulated' in ranking.signatures[HUMAN] else ''}human score"
