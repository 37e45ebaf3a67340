"""The metrics of a task's results. Past this file, nobody asks where a score came from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from mtkit.metrics import Comparison, compare, get_metric
from mtkit.metrics.ratings import compare_ratings
from mtkit.metrics.significance import Place

from ..formats.display.table import Cell, Column
from .rules import HUMAN


@dataclass(frozen=True)
class RankedMetric:
    """How a metric's stored scores are shown, and how its stored statistics are compared."""

    title: str
    sign: int  # 1 where higher is better, -1 where lower is
    decimals: int
    test: str
    compare: Callable[[Sequence[np.ndarray]], Comparison]


def ranked_metric(name: str) -> RankedMetric:
    if name == HUMAN:  # One statistic: the segment's mean z-score, or NaN if it was not rated.
        return RankedMetric(
            "Human", 1, 3, "Wilcoxon signed-rank test", lambda z: compare_ratings(np.hstack(z).T)
        )
    metric = get_metric(name)
    sign = 1 if metric.higher_is_better else -1
    return RankedMetric(metric.title, sign, 2, "paired bootstrap", partial(compare, metric=name))


def metric_title(name: str) -> str:
    return ranked_metric(name).title


def metric_sign(name: str) -> int:
    return ranked_metric(name).sign


def metric_heading(name: str) -> str:
    return f"{metric_title(name)} {'↑' if metric_sign(name) > 0 else '↓'}"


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
