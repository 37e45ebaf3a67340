"""Phrase pairs from word alignments (Koehn et al. 2003), and their scores."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np

from .alignment import hmm_links
from .decoder import Sentence
from .kernels import helper, in_threads, kernel
from .sentences import Sentences
from .settings import PhraseSettings
from .symmetrization import Links, symmetrize
from .table import (
    ORIENTATIONS,
    PhraseTable,
    best_of_each,
    group,
    look_up,
    make_table,
    orient,
    span_keys,
)
from .text import Codec

# Each feature, with the weight that it has before tuning.
FEATURES = {
    "phrase_forward": 0.7,
    "phrase_reverse": 0.4,
    "lexical_forward": 0.1,
    "lexical_reverse": 0.45,
    "rarity": -0.7,
    "unaligned_source": 0.0,
    "unaligned_target": -0.4,
    "deletion": -1.0,
    "phrases": 0.25,
    "unknown": -5.0,
}
_MOST_UNALIGNED = 2  # target words that a phrase may take on at either edge
_DISCOUNT = 0.8
_ORIENTATION_SMOOTHING = 1.0
_SPAN = np.dtype(
    [
        ("source", np.int32),
        ("target", np.int32),
        ("source_length", np.uint8),
        ("target_length", np.uint8),
        ("before", np.uint8),
        ("after", np.uint8),
    ]
)


class _Side(NamedTuple):
    """For each token, the first and last tokens across that it links to; last is -1 if none."""

    starts: np.ndarray
    first: np.ndarray
    last: np.ndarray


@dataclass(frozen=True)
class PhraseModel:
    """The default preset's translation model."""

    FEATURES: ClassVar[dict[str, float]] = FEATURES

    settings: PhraseSettings
    table: PhraseTable

    @classmethod
    def learn(
        cls,
        source: Sentences,
        target: Sentences,
        codec: Codec,
        settings: PhraseSettings,
        deadline: float,
    ) -> Self:
        iterations = settings.model1_iterations, settings.hmm_iterations
        links = symmetrize(source, target, *hmm_links(source, target, iterations, deadline))
        limits = settings.phrase_length, settings.translations
        return cls(settings, build_phrase_table(source, target, links, *limits))

    def prepare(self, words: np.ndarray) -> Sentence:
        return Sentence(len(words), look_up(self.table, words, self.settings.phrase_length))


def build_phrase_table(
    source: Sentences, target: Sentences, links: Links, longest: int, limit: int
) -> PhraseTable:
    """Phrases have up to `longest` tokens, and each keeps its `limit` best translations."""
    spans = extract(source, target, links, longest)
    source_keys = span_keys(source.words, spans["source"], spans["source_length"])
    target_keys = span_keys(target.words, spans["target"], spans["target_length"])
    (sources, _), (targets, _) = in_threads(group, (source_keys, target_keys))
    del target_keys
    pairs, examples = group(sources, targets)
    counts = np.bincount(pairs)
    sources, targets, example = sources[examples], targets[examples], spans[examples]

    source_span = example["source"], example["source_length"]
    target_span = example["target"], example["target_length"]
    lexical = _lexical_weights(source, target, links)
    columns = {
        "phrase_forward": lambda: _smoothed(counts, sources, targets),
        "phrase_reverse": lambda: _smoothed(counts, targets, sources),
        "lexical_forward": lambda: _span_sums(lexical[1], *target_span),
        "lexical_reverse": lambda: _span_sums(lexical[0], *source_span),
        "rarity": lambda: 1 / counts,
        "unaligned_source": lambda: _span_sums(_unaligned(source, links.source), *source_span),
        "unaligned_target": lambda: _span_sums(_unaligned(target, links.target), *target_span),
        "deletion": lambda: example["target_length"] == 0,
        "phrases": lambda: 1,
        "unknown": lambda: 0,
    }
    features = np.empty((len(counts), len(FEATURES)), np.float16)
    for column, name in enumerate(FEATURES):  # one at a time, to bound memory
        features[:, column] = columns[name]()
    scores = np.log(counts) + 0.1 * features[:, 2:4].sum(axis=1, dtype=np.float32)
    kept = best_of_each(sources, scores, limit)

    orientations = np.empty((len(kept), 2 * len(ORIENTATIONS)), np.float16)
    for column in range(orientations.shape[1]):
        side, orientation = divmod(column, len(ORIENTATIONS))
        seen = spans["after" if side else "before"] == orientation
        prior = _ORIENTATION_SMOOTHING * (seen.sum() + 1) / (len(seen) + len(ORIENTATIONS))
        smoothed = np.bincount(pairs[seen], minlength=len(counts))[kept] + prior
        orientations[:, column] = np.log(smoothed / (counts[kept] + _ORIENTATION_SMOOTHING))
    phrases = example["target"][kept], example["target_length"][kept], target.words
    return make_table(source_keys[examples[kept]], phrases, features[kept], orientations)


def extract(source: Sentences, target: Sentences, links: Links, longest: int) -> np.ndarray:
    """Pairs of spans that no link leaves, and an empty translation for each unaligned token.

    A source word that is in no such pair alone is paired with each word that it links to.
    """
    sides = _side(source, links.source, links.target), _side(target, links.target, links.source)
    spans = np.empty(0, _SPAN)
    spans = np.empty(_extract(*sides, longest, spans), _SPAN)
    _extract(*sides, longest, spans)
    translated = np.zeros(source.types, bool)
    translated[source.words[spans["source"][spans["source_length"] == 1]]] = True
    needed = ~translated[source.words[links.source]]
    unaligned = np.flatnonzero(sides[0].last < 0)
    extra = np.zeros(needed.sum() + len(unaligned), _SPAN)
    extra["source"] = np.concatenate((links.source[needed], unaligned))
    extra["source_length"] = 1
    extra["target"][: needed.sum()] = links.target[needed]
    extra["target_length"][: needed.sum()] = 1
    return np.concatenate((spans, extra))


def _side(side: Sentences, tokens: np.ndarray, partners: np.ndarray) -> _Side:
    first, last = np.full(len(side.words), 2**62), np.full(len(side.words), -1)
    np.minimum.at(first, tokens, partners)
    np.maximum.at(last, tokens, partners)
    return _Side(side.starts, first, last)


@kernel
def _extract(source: _Side, target: _Side, longest: int, spans: np.ndarray) -> int:
    """Returns the number of pairs, and writes as many as `spans` has room for."""
    found = 0
    for k in range(len(source.starts) - 1):
        floor, ceiling = target.starts[k], target.starts[k + 1]
        for start in range(source.starts[k], source.starts[k + 1]):
            low, high = ceiling, -1
            for end in range(start + 1, min(start + longest, source.starts[k + 1]) + 1):
                low, high = min(low, source.first[end - 1]), max(high, source.last[end - 1])
                if high - low >= longest:
                    break
                if high < 0 or _leaks(target, low, high, start, end):
                    continue
                left, right = low - 1, high + 1  # the nearest aligned words outside
                while left >= floor and target.last[left] < 0:
                    left -= 1
                while right < ceiling and target.last[right] < 0:
                    right += 1
                previous = target.last[left] if left >= floor else source.starts[k] - 1
                following = target.first[right] if right < ceiling else source.starts[k + 1]
                for first in range(max(left + 1, low - _MOST_UNALIGNED), low + 1):
                    for last in range(
                        high, min(right, high + _MOST_UNALIGNED + 1, first + longest)
                    ):
                        if found < len(spans):
                            span = spans[found]
                            span.source, span.source_length = start, end - start
                            span.target, span.target_length = first, last - first + 1
                            span.before = orient(previous, previous + 1, start, end)
                            span.after = orient(start, end, following, following + 1)
                        found += 1
    return found


@helper
def _leaks(target: _Side, low: int, high: int, start: int, end: int) -> bool:
    for token in range(low, high + 1):
        if target.first[token] < start or target.last[token] >= end:
            return True
    return False


def _smoothed(counts: np.ndarray, given: np.ndarray, generated: np.ndarray) -> np.ndarray:
    """log P(generated | given), with Kneser-Ney smoothing (Foster et al. 2006)."""
    lower = np.bincount(generated)[generated] / len(counts)
    freed = _DISCOUNT * np.bincount(given)[given]
    return np.log((counts - _DISCOUNT + freed * lower) / np.bincount(given, counts)[given])


def _unaligned(side: Sentences, tokens: np.ndarray) -> np.ndarray:
    return np.bincount(tokens, minlength=len(side.words)) == 0


def _span_sums(values: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    sums = np.concatenate(([0], np.cumsum(values)))
    return sums[starts + lengths] - sums[starts]


def _lexical_weights(source: Sentences, target: Sentences, links: Links) -> list[np.ndarray]:
    """For each token of each side, log of its mean probability given its links, or given NULL."""
    words = source.words[links.source], target.words[links.target]
    pairs, _ = group(*words)
    together = np.bincount(pairs)[pairs]
    sides = (source, target)
    alone = [
        np.bincount(side.words[_unaligned(side, tokens)], minlength=side.types)
        for side, tokens in zip(sides, links, strict=True)
    ]
    weights = []
    for own, other in ((0, 1), (1, 0)):
        side, tokens = sides[own], links[own]
        totals = np.bincount(words[other], minlength=sides[other].types) + alone[other]
        sums = np.bincount(tokens, together / totals[words[other]], len(side.words))
        degrees = np.bincount(tokens, minlength=len(side.words))
        spurious = alone[own][side.words] / max(alone[own].sum(), 1)
        weights.append(np.log(np.where(degrees, sums / degrees.clip(min=1), spurious)))
    return weights
