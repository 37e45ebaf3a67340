"""The metrics of a task's results. Past this file, nobody asks where a score came from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mtkit.metrics import Comparison, Metric, get_metric
from mtkit.metrics.derived import AutoRank, Imported
from mtkit.metrics.ratings import compare_ratings, mean_ratings
from mtkit.metrics.scope import Scope
from mtkit.metrics.significance import Place, compare_in

from ..formats.display.table import Cell, Column, Table
from . import Task
from .rules import AUTORANK, HUMAN, Scoring


@dataclass(frozen=True)
class RankedMetric:
    """How a metric's stored scores are shown, and how its stored statistics are compared."""

    name: str
    title: str
    sign: int  # 1 where higher is better, -1 where lower is
    decimals: int
    stored: tuple[str, ...]  # the metrics whose statistics, side by side, are this one's
    measure: Metric | None = None  # Human scores have none. AutoRank gets one from the runs.
    empty: float | None = None  # an empty file's score, for a metric in percent
    wording: str = ""  # in a sentence, where the title would not do

    @property
    def phrase(self) -> str:
        return self.wording or self.title

    @property
    def heading(self) -> str:
        return f"{self.title} {'↑' if self.sign > 0 else '↓'}"

    def score(self, statistics: np.ndarray, scope: Scope) -> float:
        """NaN if no segment of the scope has a score."""
        if self.measure:
            return scope.score(statistics, self.measure)
        return float(mean_ratings(*_ratings([statistics], scope))[0])

    def compare(self, statistics: Sequence[np.ndarray], scope: Scope) -> Comparison:
        if self.measure:
            return compare_in(scope, statistics, self.measure)
        return compare_ratings(*_ratings(statistics, scope))

    def test_name(self, scope: Scope) -> str:
        if self.measure:
            return f"paired bootstrap by {scope.unit}".removesuffix(" by segment")
        return "Wilcoxon signed-rank test"


def _ratings(statistics: Sequence[np.ndarray], scope: Scope) -> tuple[np.ndarray, np.ndarray]:
    """[runs, segments], and each segment's domain: its part, or else the round's own."""
    rows = np.concatenate(scope.parts) if scope.parts else slice(None)
    ratings, domains = np.stack(statistics)[:, rows].transpose(2, 0, 1)
    if len(scope.parts) > 1:
        return ratings, np.repeat(range(len(scope.parts)), list(map(len, scope.parts)))
    return ratings, domains[0]


def ranked_metric(name: str, scoring: Scoring) -> RankedMetric:
    if name == HUMAN:  # For each of the round's segments: its score or NaN, and its domain.
        return RankedMetric(name, "Human", 1, 3, (name,), wording="human score")
    if name == AUTORANK:
        return RankedMetric(name, AutoRank.title, -1, 2, scoring.ranking_metrics)
    title = scoring.imports.get(name)
    metric = (
        Imported(name, title, scoring.imported[title] == "higher") if title else get_metric(name)
    )
    if title:
        return RankedMetric(name, title, metric.sign, 3, (name,), metric)
    empty = 0.0 if metric.higher_is_better else 100.0
    # The signature names the model, so a title does so only to tell two metrics apart.
    kinds = [each.partition(":")[0] for each in scoring.metrics]
    title = metric.short_title if kinds.count(name.partition(":")[0]) == 1 else metric.title
    return RankedMetric(name, title, metric.sign, 2, (name,), metric, empty)


def model_table(task: Task) -> Table | None:
    """The pretrained models that the task's metrics run, if any."""
    names = {name for track in task.rules.tracks for name in task.rules.scoring_of(track).metrics}
    rows: list[list[Cell]] = [
        [metric.short_title, model.name, model.licence or "not known here"]
        for metric in map(get_metric, sorted(names))
        if (model := metric.model_info())
    ]
    return Table([*map(Column, ("Metric", "Model", "Licence"))], rows) if rows else None


def place_columns(places: Sequence[Place], decimals: int) -> list[dict[Column, list[Cell]]]:
    """What every ranking's table has: the rank, the interval, and rank range with cluster."""
    score = Column("95% interval", True, decimals)
    return [
        {Column("Rank", True): [each.rank for each in places]},
        {score: [each.interval and " to ".join(map(score.show, each.interval)) for each in places]},
        {
            Column("Rank range", True): [each.rank_range_text for each in places],
            Column("Cluster", True): [each.cluster for each in places],
        },
    ]
