"""The reranker's weights, from as much of dev as there is time for."""

import logging
import time
from random import Random

import numpy as np

from mtkit.metrics import Scorer, normalize

from ..corpus import ParallelText
from ..expected_score import climb
from .reranker import Candidates, Reranker

logger = logging.getLogger(__name__)

_PENALTY = 0.02
_FIRST_CHUNK = 16


def tune(reranker: Reranker, dev: ParallelText, bleu_weight: float, deadline: float) -> None:
    """Maximize chrF plus `bleu_weight` times BLEU."""
    lines = zip(map(reranker.segments, dev.sources), dev.targets, strict=True)
    pairs = [(parts[0], target) for parts, target in lines if len(parts) == 1 and normalize(target)]
    Random(0).shuffle(pairs)
    pools: list[Candidates] = []
    size = _FIRST_CHUNK
    while (began := time.monotonic()) < deadline and (chunk := pairs[len(pools) :][:size]):
        pools += reranker.candidates([segment for segment, _ in chunk])
        now = time.monotonic()
        size = int(min(4, max(0, 0.8 * (deadline - now) / (now - began + 1e-3))) * len(chunk))
    if pools:
        logger.info("Tuning the combination on %d dev pairs.", len(pools))
        references = [reference for _, reference in pairs[: len(pools)]]
        shares = {"chrf": 1, "sacrebleu": bleu_weight}
        scorer = Scorer(references, language=reranker.target_language, metrics=list(shares))
        reranker.weights = _fit(reranker.weights, pools, scorer, shares)
    elif pairs:
        logger.warning("There is no time to tune the combination on dev. Allow more minutes.")


def _fit(
    start: np.ndarray, pools: list[Candidates], scorer: Scorer, shares: dict[str, float]
) -> np.ndarray:
    """A short pool repeats its candidates, so that all have one size."""
    size = max(len(pool.texts) for pool in pools)
    scores = [scorer.score([texts[n % len(texts)] for texts, _ in pools]) for n in range(size)]
    statistics = {name: np.stack([s[name].statistics for s in scores], 1) for name in shares}
    features = np.stack([np.resize(pool.features, (size, len(start))) for pool in pools])
    scale = np.sqrt(features.var(axis=1).mean(axis=0)) + 1e-6  # so that one penalty suits all
    penalty = np.full(len(start), _PENALTY)
    return climb(start * scale, features / scale, statistics, shares, penalty) / scale
