"""What scoring returns."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .registry import get_metric

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Score(float):
    """One metric's score in percent, with the per-segment statistics [segments, k] behind it.

    It rounds, compares and adds as its number does.
    """

    score: float
    signature: str
    details: dict[str, float]
    statistics: np.ndarray = field(repr=False)

    def __new__(cls, score: float, *_: Any, **__: Any) -> Self:
        return super().__new__(cls, score)


@dataclass(frozen=True, repr=False)
class Result(Mapping[str, Score]):
    """One system's scores by metric name, in any letter case: `result["chrF"].score`.

    `labels` is the index of the hypotheses, if they were a pandas Series.
    """

    name: str
    scores: dict[str, Score]
    labels: pd.Index | None = field(default=None, compare=False)

    def __getitem__(self, metric: str) -> Score:
        return self.scores[get_metric(str(metric)).name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.scores)

    def __len__(self) -> int:
        return len(self.scores)

    def __repr__(self) -> str:
        scores = [f"{metric}={score:.2f}" for metric, score in self.scores.items()]
        return f"Result({', '.join([repr(self.name), *scores] if self.name else scores)})"

    def to_dict(self) -> dict[str, float]:
        """Plain numbers by metric, for JSON or a training log."""
        return {metric: score.score for metric, score in self.scores.items()}

    def segment_scores(self) -> dict[str, np.ndarray]:
        return {
            metric: get_metric(metric).segment_scores(score.statistics)
            for metric, score in self.scores.items()
        }

    def to_frame(self, *, segments: bool = False) -> pd.DataFrame:
        """A column for each metric, and one row, or with `segments` a row for each segment.

        Segments are indexed as the hypotheses were, so the rows line up with the caller's frame.
        """
        import pandas as pd

        return pd.DataFrame(self.segment_scores(), self.labels) if segments else to_frame([self])


def to_frame(results: Iterable[Result]) -> pd.DataFrame:
    """A row for each system and a column for each metric."""
    import pandas as pd

    results = list(results)
    return pd.DataFrame(
        [result.to_dict() for result in results],
        index=pd.Index([result.name for result in results], name="system"),
    )
