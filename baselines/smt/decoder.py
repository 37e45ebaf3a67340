"""The best translation of one sentence, or a sample of good ones, under a log-linear model."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from . import search
from .language_model import ACCEPT_ALL, Automaton
from .search import HYPOTHESIS, LANGUAGE, MODEL, WORDS, Problem, Stacks
from .sentences import offsets, ranges
from .table import ORIENTATIONS, Options

# The features of every model, in the order of `search`, with their weights before tuning.
FEATURES = {
    "language_model": 1.0,
    "jumps": -0.1,
    "words": 1.9,
    **{
        f"{name}_{side}": 0.3 if name in ("monotone", "swap") else 0.8
        for side in ("before", "after")
        for name in ORIENTATIONS
    },
}
# Both in units of the language model's score, whose weight is always 1.
_SLACK = 2.0
_MARGIN = 10.0
_RIVALS = 8  # kept for sampling, for each place in the beam
_HOTTEST = 1.2
_DRAWS = 6  # paths for each place in an n-best list, since many give the same words


class Sentence(NamedTuple):
    """All that the search needs to know of a source sentence."""

    size: int
    options: Options
    contexts: tuple[Automaton, Automaton] = (ACCEPT_ALL, ACCEPT_ALL)
    guided: bool = False  # whether the first context is a guide


@dataclass(frozen=True)
class Decoder:
    language_model: Automaton
    end_word: int
    weights: np.ndarray
    beam: int
    jump_limit: int

    def guided(
        self, sentence: Sentence, guide: Automaton, strength: float
    ) -> tuple[Self, Sentence]:
        """The same search with a guide, for a model that has no contexts of its own."""
        weights = np.insert(self.weights, MODEL, [strength, 0])
        return replace(self, weights=weights), Sentence(*sentence[:2], (guide, ACCEPT_ALL), True)

    def best(self, sentence: Sentence) -> list[int]:
        _, paths, _ = self._search(sentence, 1)
        return _words(sentence.options, paths)[0]

    def sample(self, sentence: Sentence, count: int) -> tuple[list[list[int]], np.ndarray, float]:
        """Translations, the best first; their features, [count, features]; and the best score."""
        problem, paths, score = self._search(sentence, count)
        features = np.zeros((count, len(self.weights)))
        search.replay(problem, paths, features)
        return _words(sentence.options, paths), features, score

    def nbest(self, sentence: Sentence, n: int) -> list[tuple[tuple[int, ...], float]]:
        """Up to `n` distinct translations with their scores. The first is that of `best`."""
        translations, features, best = self.sample(sentence, _DRAWS * n)
        # Recombination overlooks one reordering score, so a sample can lie a little above the best.
        scores = np.einsum("nf,f->n", features, self.weights).clip(max=best)
        scores[0] = best
        distinct: dict[tuple[int, ...], float] = {}
        for k in np.argsort(-scores, kind="stable").tolist():
            distinct.setdefault(tuple(translations[k]), float(scores[k]))
        return list(distinct.items())[:n]

    def _search(self, sentence: Sentence, count: int) -> tuple[Problem, np.ndarray, float]:
        size, options = sentence.size, sentence.options
        scores, estimates = self._weigh(sentence)
        problem = Problem(
            options,
            self.language_model,
            sentence.contexts,
            self.weights,
            scores,
            estimates,
            size,
            self.end_word,
            self.jump_limit,
            _SLACK,
            _MARGIN,
        )
        lengths = options.ends - options.starts
        width = int(lengths.max()) + 1
        spans = options.starts * width + lengths
        firsts = offsets(np.bincount(spans, minlength=size * width))[1:].reshape(size, width)
        stacks = _empty_stacks(size + 1, self.beam, 0 if count == 1 else _RIVALS)
        futures = np.zeros((size + 1, size + 1))
        search.search(problem, np.lexsort((-estimates, spans)), firsts, futures, stacks)
        paths = np.full((count, size), -1)
        temperatures = np.linspace(0, 1, count) ** 0.5 * _HOTTEST
        search.draw_paths(stacks, temperatures, _noise(), paths)
        return problem, paths, float(stacks.totals[-1, 0])

    def _weigh(self, sentence: Sentence) -> tuple[np.ndarray, np.ndarray]:
        """Each option's own score, and an estimate of its whole score."""
        weights, options, firsts = self.weights, sentence.options, sentence.options.first_words
        # Not `@`: BLAS would start threads of its own beside ours.
        scores = np.einsum("of,f->o", options.features, weights[-options.features.shape[1] :])
        scores += weights[WORDS] * np.diff(firsts)
        fluency = np.empty(len(scores))
        search.score_phrases(self.language_model, 0, firsts, options.words, fluency)
        estimates = scores + weights[LANGUAGE] * fluency
        if sentence.guided:
            search.score_phrases(sentence.contexts[0], 0, firsts, options.words, fluency)
            estimates += weights[MODEL] * fluency
        if len(options.rows):
            hopes = (options.placements * weights[MODEL + options.kinds, None]).max(axis=1)
            estimates += np.diff(np.concatenate(([0], hopes[options.rows].cumsum()))[firsts])
        return scores, estimates


def _empty_stacks(count: int, beam: int, rivals: int) -> Stacks:
    room = beam * (1 + rivals) + 1
    return Stacks(
        np.empty(count * room, HYPOTHESIS),
        np.empty((count, beam), np.int64),
        np.full((count, beam), -np.inf),
        np.empty((count, beam), np.int64),
        np.zeros(count, np.int64),
        np.ones(count, np.int64),
        np.arange(count) * room,
    )


@cache
def _noise() -> np.ndarray:
    return np.random.default_rng(0).gumbel(size=65_537)


def _words(options: Options, paths: np.ndarray) -> list[list[int]]:
    firsts = options.first_words
    lengths = np.where(paths >= 0, firsts[paths + 1] - firsts[paths], 0)
    words = options.words[ranges(firsts[paths].ravel(), lengths.ravel())].tolist()
    bounds = offsets(lengths.sum(axis=1)).tolist()
    return [words[start:end] for start, end in pairwise(bounds)]
