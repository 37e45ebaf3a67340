"""Confidence intervals, paired tests and rank clusters, for any metric."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from mtkit.base.errors import InputError, unknown

from .base import Metric
from .derived import AutoRank
from .registry import get_metric
from .results import Result
from .scope import Scope, mean_of_parts

DEFAULT_SAMPLES = {"bootstrap": 1000, "randomization": 10_000}
MAX_SAMPLES = 100_000
DEFAULT_SEED = 12345
SIGNIFICANCE_LEVEL = 0.05
_TIE = 1e-9  # Differences this close are equal but for rounding.
_CHUNK_WEIGHTS = 2**18
_CACHED_NUMBERS = 2**16  # Working on this many at once keeps them in the processor's cache.


@dataclass(frozen=True)
class Comparison:
    """Arrays over systems, in the order given. Ranks and clusters count from 1, the best."""

    scores: np.ndarray  # [n]
    intervals: np.ndarray  # [n, 2]: 95%
    p_values: np.ndarray  # [n, n]: two-sided
    rank_ranges: np.ndarray  # [n, 2]
    clusters: np.ndarray  # [n]
    resampled: np.ndarray = field(default_factory=lambda: np.empty(0), repr=False)  # [samples, n]


@dataclass(frozen=True, kw_only=True)
class Place:
    """Where a system stands in a comparison, if it took part. The interval is at 95%."""

    rank: int | None = None
    rank_range: tuple[int, int] | None = None
    cluster: int | None = None
    interval: tuple[float, float] | None = None

    @property
    def rank_range_text(self) -> str | None:
        return self.rank_range and "–".join(map(str, dict.fromkeys(self.rank_range)))


def compare(
    statistics: Iterable[Result | np.ndarray],
    metric: str | Metric,
    *,
    test: str = "bootstrap",
    samples: int | None = None,
    seed: int = DEFAULT_SEED,
    documents: Iterable[Hashable] | None = None,
) -> Comparison:
    """Compare systems by their results, or their `Score.statistics`, on the same segments.

    `test` is "bootstrap" (Koehn 2004) or "randomization" (Riezler and Maxwell 2005). Intervals
    always come from the bootstrap. A pair's p-value does not depend on the other systems.
    Given each segment's document, both draw whole documents, if there are enough.
    """
    samples = check_test(test, samples, seed)
    scoring = get_metric(metric)
    stacked = _stacked(list(statistics), scoring.name)
    scope = Scope.of(range(len(stacked)) if documents is None else documents)
    if len(scope.documents) != len(stacked):
        raise InputError(f"Name one document for each of the {len(stacked):,} segments.")
    found, as_large = _resampled(stacked, scoring, scope, samples, seed), None
    if test == "randomization":
        units, _ = next(scope.split(stacked))
        swapped = np.concatenate(list(_weighted_sums(units, _draw_swaps, samples, seed)))
        as_large = _randomization_counts(scoring, stacked.sum(axis=0, dtype=np.float64), swapped)
    return compare_resampled(found, scoring, scope, as_large)


def compare_in(scope: Scope, statistics: Iterable[np.ndarray], metric: Metric) -> Comparison:
    """`compare` at its defaults, on the scope's segments and with its weights."""
    return compare_resampled(resample(statistics, metric, scope), metric, scope)


def resample(statistics: Iterable[np.ndarray], metric: Metric, scope: Scope) -> np.ndarray:
    """The costly half of `compare`, at its defaults. A system's row depends on no other system."""
    stacked = _stacked(list(statistics), metric.name)
    return _resampled(stacked, metric, scope, DEFAULT_SAMPLES["bootstrap"], DEFAULT_SEED)


def compare_resampled(
    rows: np.ndarray, metric: Metric, scope: Scope, as_large: np.ndarray | None = None
) -> Comparison:
    """The other half, from the rows of `resample`. `as_large` holds another test's counts."""
    scores, resampled, samples = rows[:, 0], rows[:, 1:].T, rows.shape[1] - 1
    if as_large is None:
        as_large = _bootstrap_counts(scores, resampled)
    p_values = (as_large + as_large.T + 1) / (samples + 1)
    np.fill_diagonal(p_values, 1)
    # Even winning every segment happens this often by chance. The bootstrap cannot see that: all
    # its samples of a single segment agree.
    p_values = p_values.clip(min=2 * 0.5**scope.unit_count)

    intervals = np.quantile(resampled, [SIGNIFICANCE_LEVEL / 2, 1 - SIGNIFICANCE_LEVEL / 2], axis=0)
    merit = metric.sign * scores
    return Comparison(scores, intervals.T, p_values, *rank_ranges(merit, p_values), resampled)


def places(comparison: Comparison, sign: int = 1) -> list[Place]:
    """Each system's place. `sign` is -1 where a lower score is better."""
    return [
        Place(
            rank=rank,
            rank_range=tuple(span),
            cluster=cluster,
            interval=None if np.isnan(interval[0]) else tuple(interval),
        )
        for rank, span, cluster, interval in zip(
            shared_ranks(sign * comparison.scores),
            comparison.rank_ranges.tolist(),
            comparison.clusters.tolist(),
            comparison.intervals.tolist(),
            strict=True,
        )
    ]


def shared_ranks(merit: np.ndarray) -> list[int]:
    """From 1, the highest. Equal scores share a rank, even if rounded in another order."""
    return (1 + np.searchsorted(np.sort(-merit), -merit - _TIE)).tolist()


def check_test(test: str, samples: int | None, seed: int) -> int:
    """Refuse settings that `compare` cannot use. Return the number of samples."""
    if test not in DEFAULT_SAMPLES:
        raise unknown("test", test, DEFAULT_SAMPLES)
    if samples is not None and not 1 <= samples <= MAX_SAMPLES:
        raise InputError(f"The number of samples must be from 1 to {MAX_SAMPLES:,}, not {samples}.")
    if seed < 0:
        raise InputError(f"The seed must be 0 or more, not {seed}.")
    return samples or DEFAULT_SAMPLES[test]


def rank_ranges(scores: ArrayLike, p_values: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """WMT24's rank ranges [n, 2] and clusters [n], from scores where higher is better.

    A range runs from 1 + significant losses to n - significant wins. A cluster ends where every
    system above the line significantly beats every system below it.
    """
    merit = np.asarray(scores, dtype=np.float64)
    significant = np.asarray(p_values).reshape(len(merit), len(merit)) < SIGNIFICANCE_LEVEL
    beats = significant & (merit[:, None] > merit)
    ranges = np.stack([1 + beats.sum(axis=0), len(merit) - beats.sum(axis=1)], axis=1)
    order = np.argsort(-merit, kind="stable")
    ranked = beats[np.ix_(order, order)]
    clusters = np.empty(len(merit), np.int64)
    clusters[order] = np.cumsum([ranked[:line, line:].all() for line in range(len(merit))])
    return ranges, clusters


def _stacked(systems: list[Result | np.ndarray], metric: str) -> np.ndarray:
    """Statistics shaped [segments, systems, k]."""
    results = [each for each in systems if isinstance(each, Result)]
    if not all(metric in result.scores for result in results):
        raise InputError(f"To compare systems by {metric}, score each with that metric.")
    if len(signatures := sorted({result[metric].signature for result in results})) > 1:
        raise InputError(
            f"These scores have different signatures: {' and '.join(signatures)}. "
            "Score all systems with the same options."
        )
    arrays = [each[metric].statistics if isinstance(each, Result) else each for each in systems]
    if len(set(map(np.shape, arrays))) != 1 or np.ndim(arrays[0]) != 2 or not len(arrays[0]):
        raise InputError("To compare systems, score each on the same segments, at least one.")
    # Sums of counts are exact in float32 below 2**24, and twice as fast.
    limit = 2**24 / len(arrays[0])
    counts = all(np.abs(each).max() < limit and (each == np.rint(each)).all() for each in arrays)
    return np.stack(arrays, axis=1, dtype=np.float32 if counts else np.float64)


def _resampled(
    stacked: np.ndarray, metric: Metric, scope: Scope, samples: int, seed: int
) -> np.ndarray:
    """[systems, 1 + samples]: the score, and then that of each bootstrap sample.

    Each part of the scope is drawn on its own, so that it keeps its weight.
    """
    if isinstance(metric, AutoRank) and len(scope.parts) > 1:  # Its metrics may lack other parts.
        own = [_resampled(rows, each, scope, samples, seed) for each, rows in metric.split(stacked)]
        return metric.combine(own)
    parts = []
    for number, (units, widening) in enumerate(scope.split(stacked)):
        scores = metric.reduce(units.sum(axis=0, dtype=np.float64))
        draws = _weighted_sums(units, _draw_with_replacement, samples, seed + number)
        rows = np.vstack([scores, *map(metric.reduce, draws)])
        rows = np.where(np.isnan(rows), scores, rows)  # NaN: it drew no scored segment.
        parts.append(rows + (widening - 1) * (rows - scores))
    return mean_of_parts(np.stack(parts)).T


def _draw_with_replacement(random: np.random.Generator, samples: int, segments: int) -> np.ndarray:
    draws = random.integers(segments, size=(samples, segments))
    draws += segments * np.arange(samples)[:, None]
    return np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape)


def _draw_swaps(random: np.random.Generator, samples: int, segments: int) -> np.ndarray:
    return random.integers(2, size=(samples, segments), dtype=np.bool_)


def _weighted_sums(
    stacked: np.ndarray,
    draw: Callable[[np.random.Generator, int, int], np.ndarray],
    samples: int,
    seed: int,
) -> Iterator[np.ndarray]:
    """Sums [samples, systems, k] under random weights on the segments, a few samples at a time."""
    random, segments = np.random.default_rng(seed), len(stacked)
    flat, chunk = stacked.reshape(segments, -1), max(16, _CHUNK_WEIGHTS // segments)
    for start in range(0, samples, chunk):
        sums = draw(random, min(chunk, samples - start), segments).astype(flat.dtype) @ flat
        for some in np.array_split(sums, min(len(sums), 1 + sums.size // _CACHED_NUMBERS)):
            yield some.reshape(-1, *stacked.shape[1:]).astype(np.float64)


def _bootstrap_counts(scores: np.ndarray, resampled: np.ndarray) -> np.ndarray:
    """Above the diagonal: in how many samples chance moves a pair's difference by its own size.

    Ties count, or identical systems would differ significantly.
    """
    noise = np.ascontiguousarray((resampled - scores).T)
    reach, step = np.abs(noise).max(axis=1), 1 + _CACHED_NUMBERS // len(resampled)
    counts = np.zeros((len(scores), len(scores)))
    for first in range(len(scores)):
        gaps = np.abs(scores[first] - scores) - _TIE
        close = np.flatnonzero(gaps <= reach[first] + reach)  # The rest never swap or double.
        close = close[close > first]
        for some in np.split(close, range(step, len(close), step)):
            moves = noise[some]
            moves -= noise[first]
            as_large = np.abs(moves, out=moves) >= gaps[some, None]
            counts[first, some] = as_large.view(np.uint8).sum(axis=1, dtype=np.uint32)
    return counts


def _randomization_counts(metric: Metric, totals: np.ndarray, swapped: np.ndarray) -> np.ndarray:
    """Above the diagonal: in how many samples a pair differs as much, once it trades segments."""
    scores, counts = metric.reduce(totals), np.zeros((len(totals), len(totals)))
    for first in range(len(totals) - 1):
        rest = slice(first + 1, None)
        gained = swapped[:, rest] - swapped[:, [first]]
        by_chance = metric.reduce(totals[first] + gained) - metric.reduce(totals[rest] - gained)
        gaps = np.abs(scores[first] - scores[rest]) - _TIE
        counts[first, rest] = (np.abs(by_chance) >= gaps).sum(axis=0)
    return counts
