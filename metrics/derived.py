"""Metrics that read no text: scores that were computed elsewhere, and AutoRank."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .base import Metric, columns
from .batch import Batch


class _Derived(Metric):
    def statistics(self, batch: Batch) -> Any:
        raise TypeError(f"{self.title} is not computed from text.")


@dataclass(frozen=True)
class Imported(_Derived):
    """The mean of the segments that have a score, on their own scale; NaN if none has."""

    name: str
    title: str
    higher_is_better: bool

    @staticmethod
    def rows(scores: np.ndarray) -> np.ndarray:
        """Statistics from segment scores, where NaN is a segment without one."""
        return columns(np.nan_to_num(scores), ~np.isnan(scores))

    def reduce(self, sums: np.ndarray) -> np.ndarray:
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.asarray(sums[..., 0] / sums[..., 1])


@dataclass(frozen=True)
class AutoRank(_Derived):
    """WMT25's mean of several metrics, from 1 for the best system to n for the worst.

    Once fitted to the systems, it is a weighted sum of their scores. Resampling keeps the weights,
    so it has intervals and tests like any metric. Its statistics are its metrics', side by side.
    """

    name = "autorank"
    title = "AutoRank"
    higher_is_better = False

    metrics: tuple[Metric, ...]
    widths: tuple[int, ...]
    weights: tuple[float, ...]
    offset: float

    @classmethod
    def fit(cls, metrics: Sequence[Metric], widths: Sequence[int], scores: np.ndarray) -> Self:
        """`scores` is [systems, metrics]. WMT also subtracts medians, which cancel out."""
        signs = np.array([each.sign for each in metrics])
        merits = scores * signs
        spreads = merits.max(axis=0) - np.percentile(merits, 25, axis=0)
        # Where most systems tie for the lead, the rest must still count.
        spreads = np.where(spreads > 0, spreads, np.ptp(merits, axis=0))
        weights = signs / np.where(spreads > 0, spreads, np.inf)
        totals = scores @ weights
        scale = (len(scores) - 1) / np.ptp(totals) if np.ptp(totals) > 1e-9 else 1.0
        offset = float(1 + scale * totals.max())
        return cls(tuple(metrics), tuple(widths), tuple((-scale * weights).tolist()), offset)

    def combine(self, scores: Sequence[Any]) -> np.ndarray:
        """From a score, or an array of them, for each metric."""
        terms = (weight * each for weight, each in zip(self.weights, scores, strict=True))
        return np.round(self.offset + sum(terms), 10)

    def reduce(self, sums: np.ndarray) -> np.ndarray:
        return self.combine([metric.reduce(part) for metric, part in self.split(sums)])

    def segment_scores(self, statistics: np.ndarray) -> np.ndarray:
        parts = self.split(statistics)
        return self.combine([metric.segment_scores(part) for metric, part in parts])

    def split(self, rows: np.ndarray) -> list[tuple[Metric, np.ndarray]]:
        parts = np.split(rows, np.cumsum(self.widths)[:-1], axis=-1)
        return list(zip(self.metrics, parts, strict=True))
