"""Feature weights that maximize expected chrF + BLEU on dev (after Smith and Eisner 2006).

Each round decodes dev, adds a sample of each search graph to a pool, and climbs the score that a
softmax over the pool would get. A penalty keeps each step near the weights that made the pool.
"""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from mtkit.metrics import Score, Scorer, get_metric, normalize

from ..corpus import ParallelText
from .decoder import Decoder, Sentence
from .kernels import in_threads
from .search import LANGUAGE, WORDS
from .system import System

logger = logging.getLogger(__name__)

METRICS = ("chrf", "sacrebleu")
_SAMPLES = 40
_PENALTY = 1.2
# One search graph holds few lengths, so a pool understates what the weight of words does.
_WORDS_STIFFNESS = 8
_REMEMBERED_ROUNDS = 6


def tune(system: System, dev: ParallelText, rounds: int, deadline: float) -> None:
    """Give `system` the weights that scored best in the rounds that there was time for."""
    with suppress(TimeoutError):
        best = -np.inf
        for number, (decoder, scores) in enumerate(_rounds(system, dev, rounds, deadline)):
            logger.info("Tuning round %d: dev chrF %.2f, BLEU %.2f (lower case)", number, *scores)
            if sum(scores) > best:
                best, system.decoder = sum(scores), decoder


def _rounds(
    system: System, dev: ParallelText, rounds: int, deadline: float
) -> Iterator[tuple[Decoder, list[float]]]:
    sentences, references = [], []
    for source, reference in zip(dev.sources, dev.targets, strict=True):
        _watch_clock(deadline)
        parts = [part for segment in system.segments(source) for part in system.read(segment)]
        if len(parts) == 1 and normalize(reference):
            sentences += parts
            references.append(reference)
    if not sentences:
        return
    scorer = Scorer(references, language=system.target_language, metrics=METRICS, lowercase=True)

    def decode(part: tuple[Sentence, list[str]]) -> tuple[list[str], np.ndarray]:
        _watch_clock(deadline)
        translations, features, _ = decoder.sample(part[0], _SAMPLES if number < rounds else 1)
        return [system.codec.write(words, part[1], cased=False) for words in translations], features

    def measure(hypotheses: Sequence[str]) -> dict[str, Score]:
        _watch_clock(deadline)
        return scorer.score(hypotheses).scores

    decoder, pool = system.decoder, list[tuple[np.ndarray, list[np.ndarray]]]()
    for number in range(rounds + 1):
        began = time.monotonic()
        texts, features = zip(*in_threads(decode, sentences), strict=True)
        samples = in_threads(measure, zip(*texts, strict=True))
        yield decoder, [samples[0][name].score for name in METRICS]
        if number < rounds:
            _watch_clock(deadline - 1.5 * (time.monotonic() - began))  # to try new weights
            statistics = [np.stack([s[name].statistics for s in samples], 1) for name in METRICS]
            pool = [*pool[1 - _REMEMBERED_ROUNDS :], (np.stack(features), statistics)]
            decoder = replace(decoder, weights=_climb(decoder.weights, pool, deadline))


def _watch_clock(deadline: float) -> None:
    if time.monotonic() > deadline:
        raise TimeoutError


def _climb(
    start: np.ndarray, pool: list[tuple[np.ndarray, list[np.ndarray]]], deadline: float
) -> np.ndarray:
    from scipy.optimize import minimize  # slow to import, and translating needs none of it

    features = np.concatenate([features for features, _ in pool], axis=1)
    features -= features.mean(axis=1, keepdims=True)
    statistics = [np.concatenate([drawn[m] for _, drawn in pool], 1) for m in range(len(METRICS))]
    metrics = [get_metric(name) for name in METRICS]
    # Few sentences say little, so the weights may move less.
    penalty = np.full(len(start), _PENALTY * (500 / len(features)) ** 0.5)
    penalty[WORDS] *= _WORDS_STIFFNESS

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        _watch_clock(deadline)
        logits = np.einsum("snf,f->sn", features, weights)
        chances = np.exp(logits - logits.max(axis=1, keepdims=True))
        chances /= chances.sum(axis=1, keepdims=True)
        total, gains = 0.0, np.zeros(chances.shape)
        for metric, rows in zip(metrics, statistics, strict=True):
            sums = np.einsum("sn,snk->k", chances, rows) + 0.01  # a zero would have no slope
            score = float(metric.reduce(sums))
            slopes = (metric.reduce(sums + 1e-4 * np.eye(len(sums))) - score) / 1e-4
            total, gains = total + score, gains + np.einsum("snk,k->sn", rows, slopes)
        gains -= (chances * gains).sum(axis=1, keepdims=True)
        gradient = np.einsum("sn,snf->f", chances * gains, features)
        step = weights - start
        gradient = 2 * penalty * step - gradient
        gradient[LANGUAGE] = 0  # it sets the scale
        return float(penalty @ step**2) - total, gradient

    return minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 25}).x
