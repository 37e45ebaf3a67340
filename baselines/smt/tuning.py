"""Feature weights that maximize expected chrF + BLEU on dev.

Each round decodes dev, adds a sample of each search graph to a pool, and climbs the score that a
softmax over the pool would get. A penalty keeps each step near the weights that made the pool.
"""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from mtkit.metrics import Score, Scorer, normalize

from ..corpus import ParallelText
from ..expected_score import climb, tuning_score, watch_clock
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
_Sample = tuple[np.ndarray, dict[str, np.ndarray]]  # features, and each metric's statistics


def tune(system: System, dev: ParallelText, rounds: int, deadline: float) -> None:
    """Give `system` the weights that scored best in the rounds that there was time for."""
    with suppress(TimeoutError):
        best = -np.inf
        for number, (decoder, scores) in enumerate(_rounds(system, dev, rounds, deadline)):
            shown = (scores[name].score for name in METRICS)
            logger.info("Tuning round %d: dev chrF %.2f, BLEU %.2f (lower case)", number, *shown)
            total = sum(tuning_score(name, scores[name].statistics.sum(0)) for name in METRICS)
            if total > best:
                best, system.decoder = float(total), decoder


def _rounds(
    system: System, dev: ParallelText, rounds: int, deadline: float
) -> Iterator[tuple[Decoder, dict[str, Score]]]:
    sentences, references = [], []
    for source, reference in zip(dev.sources, dev.targets, strict=True):
        watch_clock(deadline)
        parts = [part for segment in system.segments(source) for part in system.read(segment)]
        if len(parts) == 1 and normalize(reference):
            sentences += parts
            references.append(reference)
    if not sentences:
        return
    scorer = Scorer(references, language=system.target_language, metrics=METRICS, lowercase=True)

    def decode(part: tuple[Sentence, list[str]]) -> tuple[list[str], np.ndarray]:
        watch_clock(deadline)
        translations, features, _ = decoder.sample(part[0], _SAMPLES if number < rounds else 1)
        return [system.codec.write(words, part[1], cased=False) for words in translations], features

    def measure(hypotheses: Sequence[str]) -> dict[str, Score]:
        watch_clock(deadline)
        return scorer.score(hypotheses).scores

    decoder, pool = system.decoder, list[_Sample]()
    for number in range(rounds + 1):
        began = time.monotonic()
        texts, features = zip(*in_threads(decode, sentences), strict=True)
        samples = in_threads(measure, zip(*texts, strict=True))
        yield decoder, samples[0]
        if number < rounds:
            watch_clock(deadline - 1.5 * (time.monotonic() - began))  # to try new weights
            statistics = {m: np.stack([s[m].statistics for s in samples], 1) for m in METRICS}
            pool = [*pool[1 - _REMEMBERED_ROUNDS :], (np.stack(features), statistics)]
            decoder = replace(decoder, weights=_climb(decoder.weights, pool, deadline))


def _climb(start: np.ndarray, pool: list[_Sample], deadline: float) -> np.ndarray:
    features = np.concatenate([features for features, _ in pool], axis=1)
    statistics = {name: np.concatenate([rows[name] for _, rows in pool], 1) for name in METRICS}
    penalty = np.full(len(start), _PENALTY)
    penalty[WORDS] *= _WORDS_STIFFNESS
    penalty[LANGUAGE] = np.inf  # It sets the scale.
    return climb(start, features, statistics, dict.fromkeys(METRICS, 1), penalty, deadline)
