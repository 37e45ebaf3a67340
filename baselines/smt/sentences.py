"""Tokenized text as flat arrays of word numbers."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from typing import NamedTuple, TypeVar

import numpy as np

Word = TypeVar("Word")


class Sentences(NamedTuple):
    """Sentence `k` is `words[starts[k]:starts[k + 1]]`."""

    words: np.ndarray  # int32, each below `types`
    starts: np.ndarray  # int64
    types: int

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    @property
    def owners(self) -> np.ndarray:
        """The sentence that each token lies in."""
        return np.repeat(np.arange(self.size, dtype=np.int32), self.lengths)

    @property
    def positions(self) -> np.ndarray:
        """Each token's place in its sentence."""
        return np.arange(len(self.words)) - np.repeat(self.starts[:-1], self.lengths)

    def select(self, chosen: np.ndarray) -> "Sentences":
        """The sentences with these numbers, in the order given."""
        lengths = self.lengths[chosen]
        words = self.words[ranges(self.starts[chosen], lengths)]
        return Sentences(words, offsets(lengths), self.types)

    def rewrite(self, replacements: "Sentences") -> "Sentences":
        """Put sentence `w` of `replacements` in the place of each word `w`."""
        pieces = replacements.select(self.words)
        return Sentences(pieces.words, pieces.starts[self.starts], pieces.types)


def encode(sentences: Iterable[Iterable[Word]]) -> tuple[Sentences, list[Word]]:
    """Number the words in order of first appearance, and return that vocabulary too."""
    numbers: dict[Word, int] = defaultdict(count().__next__)
    words, starts = array("i"), array("q", [0])
    for sentence in sentences:
        words.extend(map(numbers.__getitem__, sentence))
        starts.append(len(words))
    return Sentences(np.array(words), np.array(starts), len(numbers)), list(numbers)


def offsets(lengths: np.ndarray) -> np.ndarray:
    """Where runs of these lengths start when laid end to end, and where the last one ends."""
    return np.concatenate(([0], np.cumsum(lengths, dtype=np.int64)))


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """`arange(start, start + length)` for each pair, concatenated."""
    bounds = offsets(lengths)
    return np.repeat(starts - bounds[:-1], lengths) + np.arange(bounds[-1])
