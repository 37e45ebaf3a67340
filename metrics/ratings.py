"""Intervals and paired tests for people's ratings, as WMT makes them. NaN is a missing rating."""

import math
from functools import cache

import numpy as np

from .significance import SIGNIFICANCE_LEVEL, Comparison, rank_ranges

_EXACT_PAIRS = 50
# A small domain can give p = 1, whose infinite z-score would overrule all other domains.
_P_RANGE = (1e-300, 0.999)


def mean_ratings(ratings: np.ndarray, domains: np.ndarray) -> np.ndarray:
    """[systems] from [systems, segments]: the mean of each domain, then the mean of those."""
    return _mean(np.stack([_mean(part) for part in _split(ratings, domains)], axis=1))


def compare_ratings(ratings: np.ndarray, domains: np.ndarray | None = None) -> Comparison:
    """Means, Student's intervals and two-sided signed-rank tests, from [systems, segments].

    With a domain for each segment, every domain has the same weight, as at WMT24.
    """
    from scipy.special import stdtrit

    domains = np.zeros(ratings.shape[1]) if domains is None else domains
    means, parts = mean_ratings(ratings, domains), _split(ratings, domains)
    counts = np.array([(~np.isnan(part)).sum(axis=1) for part in parts])  # [domains, systems]
    with np.errstate(invalid="ignore", divide="ignore"):
        # A domain with one rating has no variance of its own, and takes that of all ratings.
        variances = np.where(counts > 1, list(map(_variance, parts)), _variance(ratings))
        rated = (counts > 0).sum(axis=0)
        errors = np.sqrt((variances / counts).sum(axis=0, where=counts > 0)) / rated
    freedom = (counts.sum(axis=0) - rated).clip(min=1)
    margins = stdtrit(freedom, 1 - SIGNIFICANCE_LEVEL / 2) * errors
    p_values = np.ones((len(means), len(means)))
    for first in range(len(means) - 1):
        rest = slice(first + 1, None)
        signs = np.sign(means[first] - means[rest])[:, None]
        leads = [signs * (part[first] - part[rest]) for part in parts]
        p_values[first, rest] = p_values[rest, first] = _paired_p(leads)
    intervals = np.stack([means - margins, means + margins], axis=1)
    return Comparison(means, intervals, p_values, *rank_ranges(means, p_values))


def _split(ratings: np.ndarray, domains: np.ndarray) -> list[np.ndarray]:
    return [ratings[:, domains == domain] for domain in np.unique(domains)]


def _mean(ratings: np.ndarray, spent: int = 0) -> np.ndarray:
    """Of each row, with `spent` degrees of freedom. Unlike NumPy's, it is silent on empty rows."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.nansum(ratings, axis=1) / ((~np.isnan(ratings)).sum(axis=1) - spent)


def _variance(ratings: np.ndarray) -> np.ndarray:
    return _mean((ratings - _mean(ratings)[:, None]) ** 2, spent=1)


def _paired_p(leads: list[np.ndarray]) -> np.ndarray:
    """[pairs] from the better system's leads [pairs, segments] in each domain.

    In one domain, the ranks can favour the system with the lower mean. That is no win: it gives 1.
    For several, WMT24 joins two-sided p-values by Stouffer's method, whichever way each points.
    """
    from scipy.special import ndtr, ndtri

    differ = np.array([np.nan_to_num(each).any(axis=1) for each in leads])  # [domains, pairs]
    wins, losses = np.stack(list(map(_signed_rank_tails, leads)), axis=1)
    z = ndtri(np.clip(2 * np.minimum(wins, losses), *_P_RANGE)).sum(axis=0, where=differ)
    count, alone = differ.sum(axis=0), (2 * wins).min(axis=0, where=differ, initial=1)
    return np.where(count < 2, alone, ndtr(z / np.sqrt(count.clip(min=1))))


def signed_rank_p(differences: np.ndarray) -> float:
    """Wilcoxon's one-sided p-value for "the differences are positive".

    It equals SciPy's, whose `stats` takes longer to import than a whole ranking takes.
    """
    return float(_signed_rank_tails(differences[None])[0, 0])


def _signed_rank_tails(differences: np.ndarray) -> np.ndarray:
    """For each row, the p-values [2, rows] for positive differences and for negative ones."""
    # Differences that are equal but for rounding must tie. The test leaves out zeros.
    differences = np.nan_to_num(differences).round(10)
    differences = np.take_along_axis(differences, np.argsort(-np.abs(differences)), axis=1)
    starts = np.diff(np.abs(differences), prepend=np.inf) != 0
    groups = starts.cumsum() - 1
    ties = np.bincount(groups)[groups].reshape(starts.shape)
    larger = np.maximum.accumulate(starts * np.arange(starts.shape[1]), axis=1)
    n = np.count_nonzero(differences, axis=1).astype(np.float64)
    ranks = n[:, None] - larger - (ties - 1) / 2
    rank_sums = np.stack(
        [(ranks * side).sum(axis=1) for side in (differences > 0, differences < 0)]
    )
    variance = (
        n * (n + 1) * (2 * n + 1) / 24 - ((ties**2 - 1) * (differences != 0)).sum(axis=1) / 48
    )
    return np.vectorize(_tail, [float])(n, rank_sums, variance)


def _tail(n: float, rank_sum: float, variance: float) -> float:
    if n <= _EXACT_PAIRS:
        return _rank_sum_chances(int(n))[int(rank_sum) :].sum()
    return math.erfc((rank_sum - n * (n + 1) / 4) / math.sqrt(2 * variance)) / 2


@cache
def _rank_sum_chances(n: int) -> np.ndarray:
    """The chance of each sum, when each of the ranks 1 to n counts on the toss of a coin."""
    if n == 0:
        return np.ones(1)
    fewer = _rank_sum_chances(n - 1)
    return (np.pad(fewer, (0, n)) + np.pad(fewer, (n, 0))) / 2
