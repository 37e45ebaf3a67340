"""A round's answers as arrays, and the checks of its raters."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from mtkit.metrics.ratings import signed_rank_p
from mtkit.metrics.significance import SIGNIFICANCE_LEVEL

from .rounds import Round
from .statistics import group_means, pearson

# With fewer controls than this, one slip would fail an honest rater.
MIN_CONTROL_PAIRS = 8
# A mean and a deviation from fewer answers than this are mostly noise.
MIN_ANSWERS = 10

Verdict = Literal["passed", "failed", "too few controls", "too few answers", "always one score"]


@dataclass(frozen=True)
class Rater:
    """`mean` and `deviation` leave the controls out.

    `drop` is how much lower the controls scored than their originals, and `correlation` is with
    the other raters' scores for the same items.
    """

    name: str
    items: int
    answered: int
    mean: float | None
    deviation: float | None
    controls: int
    drop: float | None
    p_value: float | None
    correlation: float | None
    verdict: Verdict
    counted: bool


@dataclass(frozen=True)
class Ratings:
    """The answers that count: `answers` is [ratings, criteria], and the rest are [ratings].

    `scores` are what ranks: z-scores, or in ESA the answers themselves. `errors` is stored JSON.
    `items` indexes `segments` and `run_ids`, which describe each item of the round.
    """

    items: np.ndarray
    answers: np.ndarray
    scores: np.ndarray
    errors: np.ndarray
    segments: np.ndarray
    run_ids: list[list[int]]
    raters: list[Rater]

    @property
    def runs(self) -> list[int]:
        return sorted({run_id for sharing in self.run_ids for run_id in sharing})

    def by_segment(self, values: np.ndarray, run_ids: Sequence[int]) -> np.ndarray:
        """[runs, segments]: the mean of `values` over the ratings of each translation."""
        means = group_means(self.items, values, len(self.run_ids))
        rows = {run_id: row for row, run_id in enumerate(run_ids)}
        matrix = np.full((len(rows), self.segments.max() + 1), np.nan)
        for mean, segment, sharing in zip(means, self.segments, self.run_ids, strict=True):
            for run_id in rows.keys() & sharing:
                matrix[rows[run_id], segment] = mean
        return matrix

    def scored_runs(self) -> tuple[list[int], np.ndarray]:
        """The runs with two rated segments or more, and their scores [runs, segments]."""
        scores = self.by_segment(self.scores, self.runs)
        enough = (~np.isnan(scores)).sum(axis=1) >= 2
        return np.array(self.runs)[enough].tolist(), scores[enough]


def select_ratings(database: sqlite3.Connection, round: Round, keep_failed: bool) -> Ratings:
    described = database.execute(
        "SELECT id, segment, run_ids, coalesce(original_id, 0) AS original FROM human_items "
        "WHERE round_id = ? ORDER BY id",
        (round.id,),
    ).fetchall()
    ids, segments, originals = (
        np.array([row[column] for row in described]) for column in ("id", "segment", "original")
    )
    originals = np.where(originals > 0, np.searchsorted(ids, originals), -1)
    run_ids = [json.loads(row["run_ids"]) for row in described]

    rows = database.execute(
        "SELECT rater, item_id, answer, errors, imported_z FROM human_ratings WHERE round_id = ? "
        "ORDER BY rater_key, position",
        (round.id,),
    ).fetchall()
    items = np.searchsorted(ids, [row["item_id"] for row in rows])
    blank = [np.nan] * len(round.criteria)
    answers = np.array([json.loads(row["answer"] or "null") or blank for row in rows], float)
    errors = np.array([row["errors"] for row in rows], object)
    raw = answers.mean(axis=1)
    scores = raw.copy() if round.is_esa else np.array([row["imported_z"] for row in rows], float)
    if round.imported_from:
        return Ratings(items, answers, scores, errors, segments, run_ids, [])

    queues: dict[str, list[int]] = {}
    for index, row in enumerate(rows):
        queues.setdefault(row["rater"], []).append(index)
    raters = []
    for name, queue in queues.items():
        raters.append(_check(name, items[queue], raw[queue], originals, keep_failed))
        if raters[-1].mean is not None and raters[-1].deviation and not round.is_esa:
            scores[queue] = (raw[queue] - raters[-1].mean) / raters[-1].deviation
    scores[originals[items] >= 0] = np.nan

    owner = np.repeat(np.arange(len(raters)), [len(queue) for queue in queues.values()])
    counts = ~np.isnan(scores) & np.array([rater.counted for rater in raters])[owner]
    for index, rater in enumerate(raters):
        own, others = owner == index, counts & (owner != index)
        consensus = group_means(items[others], scores[others], len(ids))
        raters[index] = replace(rater, correlation=pearson(scores[own], consensus[items[own]]))
    counted = items[counts], answers[counts], scores[counts], errors[counts]
    return Ratings(*counted, segments, run_ids, raters)


def _check(
    name: str, items: np.ndarray, scores: np.ndarray, originals: np.ndarray, keep_failed: bool
) -> Rater:
    """`items` and `scores` are one rater's queue, with NaN for no answer."""
    is_control, answered = originals[items] >= 0, ~np.isnan(scores)
    real = scores[answered & ~is_control]
    by_item = np.full(len(originals), np.nan)
    by_item[items] = scores
    drops = by_item[originals[items[is_control]]] - scores[is_control]
    drops = drops[~np.isnan(drops)]
    p_value = signed_rank_p(drops)

    verdict: Verdict
    if len(real) < max(2, min(MIN_ANSWERS, (~is_control).sum())):
        verdict = "too few answers"
    elif np.ptp(real) == 0:
        verdict = "always one score"
    elif p_value < SIGNIFICANCE_LEVEL:
        verdict = "passed"
    else:
        verdict = "failed" if len(drops) >= MIN_CONTROL_PAIRS else "too few controls"
    return Rater(
        name=name,
        items=len(items),
        answered=int(answered.sum()),
        mean=float(real.mean()) if len(real) else None,
        deviation=float(real.std(ddof=1)) if len(real) > 1 else None,
        controls=len(drops),
        drop=float(drops.mean()) if len(drops) else None,
        p_value=p_value if len(drops) else None,
        correlation=None,
        verdict=verdict,
        counted=verdict in ("passed", "too few controls") or (keep_failed and verdict == "failed"),
    )
