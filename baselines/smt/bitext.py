"""Sentence pairs laid out for EM, so that no iteration has to look a word pair up.

The alignment models give P(generated | given). As in Brown et al. (1993), the generated sentence
has m words at positions j, and the given one l words at positions i, with NULL at i = 0.
"""

from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from operator import iadd
from typing import NamedTuple, TypeVar

import numpy as np

from .kernels import THREADS, in_threads, kernel
from .sentences import Sentences, offsets

Result = TypeVar("Result")

FLOOR = 1e-12  # keeps every alignment possible, and products of probabilities from underflowing


class Bitext(NamedTuple):
    """Each generated token has a row of l + 1 cells, each the number of a word pair.

    Rows and word pairs both lie in order of generated word. A pass in that order keeps to one
    small stretch of a table at a time, which the processor's cache can hold.
    """

    given: Sentences
    generated: Sentences
    cells: np.ndarray
    order: np.ndarray  # the generated tokens, by word
    bounds: np.ndarray  # where their rows start, and where the last one ends
    rows: np.ndarray  # the same starts, by token
    pair_given: np.ndarray  # for each word pair; NULL is `given.types`
    pair_generated: np.ndarray

    @property
    def longest(self) -> int:
        return int(max(self.given.lengths.max(), self.generated.lengths.max()))

    def in_shards(self, work: Callable[[int, int], Result]) -> list[Result]:
        """Call `work(first, last)` on runs of sentence pairs, one run for each thread."""
        costs = offsets(self.given.lengths * self.generated.lengths)
        bounds = costs.searchsorted(np.linspace(0, costs[-1], THREADS + 1)).tolist()
        return in_threads(lambda shard: work(*shard), pairwise(bounds))

    def by_words(self, work: Callable[[int, int], Result]) -> list[Result]:
        """Call `work(first, last)` on runs of `order` that share no word, and so no word pair."""
        ends = np.bincount(self.generated.words).cumsum()
        cuts = ends[ends.searchsorted(np.arange(1, THREADS) * ends[-1] / THREADS)]
        return in_threads(lambda run: work(*run), pairwise([0, *cuts.tolist(), len(self.order)]))


def make_bitext(given: Sentences, generated: Sentences) -> Bitext:
    """No sentence may be empty."""
    keys = np.sort(generated.words.astype(np.int64) << 32 | np.arange(len(generated.words)))
    order = keys & 0xFFFFFFFF
    owners = generated.owners[order]
    bounds = offsets(given.lengths[owners] + 1)
    cells, rows = np.empty(bounds[-1], np.int32), np.empty_like(order)
    rows[order] = bounds[:-1]
    # Room for the worst case; pages that are never written cost nothing.
    pair_given, pair_generated = np.empty_like(cells), np.empty_like(cells)
    bitext = Bitext(given, generated, cells, order, bounds, rows, pair_given, pair_generated)
    latest = np.full(given.types + 1, -1, np.int32)
    pairs = _number_pairs(bitext, keys >> 32, given.starts[owners], latest)
    return bitext._replace(
        pair_given=pair_given[:pairs].copy(), pair_generated=pair_generated[:pairs].copy()
    )


@kernel
def _number_pairs(bitext: Bitext, words: np.ndarray, starts: np.ndarray, latest: np.ndarray) -> int:
    """Visit the generated tokens word by word, so that an array can stand in for a hash table."""
    given, pairs, first_pair, previous = bitext.given, 0, 0, -1
    for n in range(len(words)):
        word, start, row = words[n], starts[n], bitext.bounds[n]
        if word != previous:
            previous, first_pair = word, pairs
        for i in range(bitext.bounds[n + 1] - row):
            partner = given.words[start + i - 1] if i else given.types
            if latest[partner] < first_pair:
                latest[partner] = pairs
                bitext.pair_given[pairs], bitext.pair_generated[pairs] = partner, word
                pairs += 1
            bitext.cells[row + i] = latest[partner]
    return pairs


def normalize_groups(counts: np.ndarray, groups: np.ndarray, size: int) -> np.ndarray:
    """Turn counts, in place, into one distribution for each of `size` groups."""
    _normalize(counts, groups, np.zeros(size))
    return counts


@kernel
def _normalize(counts: np.ndarray, groups: np.ndarray, totals: np.ndarray) -> None:
    for entry in range(len(counts)):
        totals[groups[entry]] += counts[entry]
    for entry in range(len(counts)):
        total = totals[groups[entry]]
        counts[entry] = max(counts[entry] / total, FLOOR) if total > 0 else FLOOR


def add_up(shards: list[tuple]) -> list:
    """Sum the threads' counts field by field, into the first thread's arrays."""
    return [reduce(iadd, field) for field in zip(*shards, strict=True)]
