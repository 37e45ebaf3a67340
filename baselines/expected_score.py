"""Log-linear weights that maximize an expected corpus score (after Smith and Eisner 2006)."""

import math
import time
from collections.abc import Mapping

import numpy as np

from mtkit.metrics import get_metric

_LONGEST = 1.15  # the output's words over the reference's, beyond which tuning pays...
_PADDING_COST = 30  # ...this many BLEU points for each further reference's length


def tuning_score(metric: str, sums: np.ndarray) -> np.ndarray:
    """The metric's score, but BLEU pays for padding.

    chrF favours recall, so it rewards invented words, and a BLEU near 0 cannot object to them.
    """
    score = get_metric(metric).reduce(sums)
    if metric != "sacrebleu":
        return score
    return score - _PADDING_COST * np.maximum(0, sums[..., 0] / sums[..., 1] - _LONGEST)


def watch_clock(deadline: float) -> None:
    if time.monotonic() > deadline:
        raise TimeoutError


def climb(
    start: np.ndarray,
    features: np.ndarray,
    statistics: Mapping[str, np.ndarray],
    shares: Mapping[str, float],
    penalty: np.ndarray,
    deadline: float = math.inf,
) -> np.ndarray:
    """Raise the score that a softmax over each sentence's candidates would get.

    `features` and each metric's `statistics` are [sentences, candidates, ·], and `shares` weighs
    the metrics. A weight pays its `penalty` times its squared step; an infinite one fixes it.
    """
    from scipy.optimize import minimize  # slow to import, and translating needs none of it

    features = features - features.mean(axis=1, keepdims=True)
    free = np.isfinite(penalty)
    # Few sentences say little, so the weights may move less.
    penalty = np.where(free, penalty, 0) * (500 / len(features)) ** 0.5

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        watch_clock(deadline)
        logits = np.einsum("snf,f->sn", features, weights)
        chances = np.exp(logits - logits.max(axis=1, keepdims=True))
        chances /= chances.sum(axis=1, keepdims=True)
        total, gains = 0.0, np.zeros(chances.shape)
        for name, share in shares.items():
            rows = statistics[name]
            sums = np.einsum("sn,snk->k", chances, rows) + 0.01  # a zero would have no slope
            score = float(tuning_score(name, sums))
            slopes = (tuning_score(name, sums + 1e-4 * np.eye(len(sums))) - score) / 1e-4
            total += share * score
            gains += share * np.einsum("snk,k->sn", rows, slopes)
        gains -= (chances * gains).sum(axis=1, keepdims=True)
        gradient = np.einsum("sn,snf->f", chances * gains, features)
        step = weights - start
        return float(penalty @ step**2) - total, (2 * penalty * step - gradient) * free

    return minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 25}).x
