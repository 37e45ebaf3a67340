"""The statistics of human evaluation. NaN stands for a missing rating, `None` for no result."""

import math

import numpy as np

from mtkit.metrics.significance import DEFAULT_SAMPLES, SIGNIFICANCE_LEVEL


def group_means(groups: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """The mean of each of `count` groups, or NaN for an empty one."""
    with np.errstate(invalid="ignore"):
        return np.bincount(groups, values, count) / np.bincount(groups, minlength=count)


def krippendorff_alpha(items: np.ndarray, values: np.ndarray) -> float | None:
    """Agreement on an interval scale: 1 is perfect and 0 is chance."""
    shared = np.bincount(items)[items] > 1
    items, values = items[shared], values[shared]
    if not len(values) or np.ptp(values) == 0:
        return None
    sizes = np.bincount(items)[items]
    errors = values - group_means(items, values, items.max() + 1)[items]
    return float(1 - (errors**2 * sizes / (sizes - 1)).mean() / values.var(ddof=1))


def pearson(x: np.ndarray, y: np.ndarray) -> float | None:
    pairs = _comparable(x, y)
    return None if pairs is None else float(np.corrcoef(pairs)[0, 1])


def kendall(x: np.ndarray, y: np.ndarray) -> float | None:
    """Tau-b."""
    from scipy.stats import kendalltau

    pairs = _comparable(x, y)
    return None if pairs is None else float(kendalltau(*pairs).statistic)


def pairwise_accuracy(x: np.ndarray, y: np.ndarray) -> float | None:
    """The share of pairs that `x` and `y` put in the same order."""
    return float(_in_order(x, y)) if len(x) > 1 else None


def accuracy_interval(x: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    """The 95% interval of pairwise accuracy, from [1 + samples, systems]: scores, then resampled.

    Noise tends to lower the accuracy, so the interval is widened to hold the observed one.
    """
    shares = _in_order(x, y)
    low, high = np.quantile(shares[1:], [SIGNIFICANCE_LEVEL / 2, 1 - SIGNIFICANCE_LEVEL / 2])
    return float(min(low, shares[0])), float(max(high, shares[0]))


def resampled_means(ratings: np.ndarray, domains: np.ndarray) -> np.ndarray:
    """[samples, systems] from [systems, segments], drawn with replacement within each domain."""
    generator, rated, means = np.random.default_rng(0), ~np.isnan(ratings).all(axis=0), []
    for domain in np.unique(domains[rated]):
        part = ratings[:, rated & (domains == domain)]
        count = part.shape[1]
        draws = generator.multinomial(count, [1 / count] * count, DEFAULT_SAMPLES["bootstrap"])
        with np.errstate(invalid="ignore"):
            means.append((draws @ np.nan_to_num(part).T) / (draws @ (1.0 - np.isnan(part)).T))
    return np.ma.masked_invalid(means).mean(axis=0).filled(np.nan)


def _in_order(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """One system at a time, since all pairs of all samples would not fit in the cache."""
    x, y, pairs = np.ascontiguousarray(x.T), np.ascontiguousarray(y.T), math.comb(x.shape[-1], 2)
    same = [(np.sign(x[:n] - x[n]) == np.sign(y[:n] - y[n])).sum(axis=0) for n in range(len(x))]
    return np.sum(same, axis=0) / pairs


def _comparable(x: np.ndarray, y: np.ndarray) -> np.ndarray | None:
    """[2, n] of the whole pairs. Any two points lie on a line, so it takes three."""
    pairs = np.stack([x, y])
    pairs = pairs[:, ~np.isnan(pairs).any(axis=0)]
    return pairs if pairs.shape[1] >= 3 and np.ptp(pairs, axis=1).all() else None
