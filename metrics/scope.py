"""Which segments a score is on, how they are weighted, and which of them are drawn together."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from .base import Metric

# No paired test can reach p < 0.05 with fewer. Documents of unequal length count as fewer.
MIN_DOCUMENTS = 6


@dataclass(frozen=True)
class Scope:
    """`parts` holds rows of the statistics. The score is the mean of the parts' scores.

    `documents` names each row's document. `label` ends the signature of such a score.
    """

    parts: tuple[tuple[int, ...], ...]
    documents: tuple[Hashable, ...]
    label: str = ""

    @classmethod
    def of(
        cls,
        documents: Iterable[Hashable],
        rows: Iterable[int] | None = None,
        domains: Sequence[str] = (),
    ) -> Self:
        """All rows, or these. Given each row's domain, every domain has the same weight."""
        documents, parts = tuple(documents), defaultdict(list)
        for row in range(len(documents)) if rows is None else rows:
            parts[domains[row] if domains else ""].append(row)
        return cls(tuple(map(tuple, parts.values())), documents, "|mean:macro" * (len(parts) > 1))

    def score(self, statistics: np.ndarray, metric: Metric) -> float:
        sums = np.stack([statistics[list(part)].sum(axis=0) for part in self.parts])
        return float(mean_of_parts(metric.reduce(sums)))

    @cached_property
    def units(self) -> list[np.ndarray]:
        """For each row of each part, the number of what is drawn: its document, or else itself."""
        units = []
        for part in self.parts:
            numbers: dict[Hashable, int] = {}
            own = np.array([numbers.setdefault(self.documents[row], len(numbers)) for row in part])
            units.append(own if _worth(own) >= MIN_DOCUMENTS else np.arange(len(part)))
        return units

    @property
    def unit_count(self) -> int:
        return sum(int(each.max()) + 1 for each in self.units)

    @property
    def unit(self) -> str:
        """What is drawn, in words."""
        if self.unit_count == sum(map(len, self.parts)):
            return "segment"
        documents = sum(len({self.documents[row] for row in part}) for part in self.parts)
        return "document" + " where a domain has enough" * (documents < self.unit_count)

    def split(self, statistics: np.ndarray) -> Iterator[tuple[np.ndarray, float]]:
        """Each part's statistics, added up by unit, and the factor for its bootstrap's spread."""
        for part, units in zip(self.parts, self.units, strict=True):
            rows = statistics if len(part) == len(statistics) else statistics[list(part)]
            if is_grouped := units.max() + 1 < len(units):
                order = np.argsort(units, kind="stable")
                starts = np.searchsorted(units[order], np.arange(units.max() + 1))
                rows = np.add.reduceat(rows[order], starts, dtype=np.float64)
            yield rows, _widening(_worth(units)) if is_grouped or len(self.parts) > 1 else 1.0


def mean_of_parts(scores: np.ndarray) -> np.ndarray:
    """Over the first axis, leaving out the parts that have no score. NaN if none has."""
    with np.errstate(invalid="ignore"):
        return np.nansum(scores, axis=0) / (~np.isnan(scores)).sum(axis=0)


def _worth(units: np.ndarray) -> float:
    """How many units of equal size these are worth (Kish 1965)."""
    return len(units) ** 2 / float((np.bincount(units) ** 2).sum())


def _widening(count: float) -> float:
    """A bootstrap of few units varies too little. This gives it Student's (Hesterberg 2015)."""
    from scipy.special import ndtri, stdtrit

    count = max(count, 3)
    return float((count / (count - 1)) ** 0.5 * stdtrit(count - 1, 0.975) / ndtri(0.975))
