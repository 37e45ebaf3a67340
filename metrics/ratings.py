"""Intervals and paired tests for people's ratings, as WMT makes them. NaN is a missing rating."""

import math
from functools import cache

import numpy as np

from .significance import SIGNIFICANCE_LEVEL, Comparison, rank_ranges

_EXACT_PAIRS = 50


def compare_ratings(ratings: np.ndarray) -> Comparison:
    """Means, Student's intervals and two-sided signed-rank tests, from [systems, segments].

    The ranks can favour the system with the lower mean. That is no win for the other: it gives 1.
    """
    from scipy.special import stdtrit

    means, counts = np.nanmean(ratings, axis=1), (~np.isnan(ratings)).sum(axis=1)
    errors = np.nanstd(ratings, axis=1, ddof=1) / np.sqrt(counts)
    margins = stdtrit(counts - 1, 1 - SIGNIFICANCE_LEVEL / 2) * errors
    p_values = np.ones((len(means), len(means)))
    for a, b in zip(*np.triu_indices(len(means), 1), strict=True):
        leads = np.sign(means[a] - means[b]) * (ratings[a] - ratings[b])
        p_values[a, b] = p_values[b, a] = min(1, 2 * signed_rank_p(leads))
    intervals = np.stack([means - margins, means + margins], axis=1)
    return Comparison(means, intervals, p_values, *rank_ranges(means, p_values))


def signed_rank_p(differences: np.ndarray) -> float:
    """Wilcoxon's one-sided p-value for "the differences are positive".

    It equals SciPy's, whose `stats` takes longer to import than a whole ranking takes.
    """
    # Differences that are equal but for rounding must tie. The test leaves out zeros.
    differences = np.nan_to_num(differences).round(10)
    differences = differences[differences != 0]
    _, group, ties = np.unique(np.abs(differences), return_inverse=True, return_counts=True)
    ranks = (ties.cumsum() - (ties - 1) / 2)[group]
    n, rank_sum = len(ranks), ranks[differences > 0].sum()
    if n <= _EXACT_PAIRS:
        return float(_rank_sum_chances(n)[int(rank_sum) :].sum())
    variance = n * (n + 1) * (2 * n + 1) / 24 - (ties**3 - ties).sum() / 48
    return math.erfc((rank_sum - n * (n + 1) / 4) / math.sqrt(2 * variance)) / 2


@cache
def _rank_sum_chances(n: int) -> np.ndarray:
    """The chance of each sum, when each of the ranks 1 to n counts on the toss of a coin."""
    if n == 0:
        return np.ones(1)
    fewer = _rank_sum_chances(n - 1)
    return (np.pad(fewer, (0, n)) + np.pad(fewer, (n, 0))) / 2
