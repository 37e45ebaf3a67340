"""The phrase table, and the translation options that it gives for a sentence."""

from typing import NamedTuple

import numpy as np

from .kernels import helper, kernel
from .sentences import offsets, ranges

ORIENTATIONS = ("monotone", "swap", "right", "left")


class PhraseTable(NamedTuple):
    """Entries in order of source phrase, which is known only by its 64-bit hash."""

    keys: np.ndarray  # [source phrases]
    first_entries: np.ndarray  # [source phrases + 1]
    target_starts: np.ndarray  # [entries], in `target_words`
    target_lengths: np.ndarray  # [entries]
    target_words: np.ndarray
    features: np.ndarray  # [entries, features]; the last is for unknown words, and so is 0
    orientations: np.ndarray  # [entries, 8]: log P(orientation) to the phrase before, then after


class Options(NamedTuple):
    """The ways to translate parts of one sentence. Word `-1 - j` passes source token `j` through.

    A model may also score words by where they land: word `w` at target position `i` adds
    `placements[rows[w], i]` to its feature number `kinds[rows[w]]`.
    """

    starts: np.ndarray  # [options], in the source
    ends: np.ndarray
    first_words: np.ndarray  # [options + 1], in `words`
    words: np.ndarray
    features: np.ndarray  # [options, features]
    orientations: np.ndarray  # [options, 8]
    rows: np.ndarray = np.empty(0, np.int64)
    placements: np.ndarray = np.empty((0, 1))
    kinds: np.ndarray = np.empty(0, np.int64)


@helper
def orient(start: int, end: int, next_start: int, next_end: int) -> int:
    """Which of `ORIENTATIONS` the next source span has."""
    if next_start >= end:
        return 0 if next_start == end else 2
    return 1 if next_end == start else 3


def span_keys(words: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    keys = np.empty(len(starts), np.int64)
    _hash_spans(words, starts.astype(np.int32), lengths.astype(np.uint8), keys)
    return keys


@kernel
def _hash_spans(
    words: np.ndarray, starts: np.ndarray, lengths: np.ndarray, keys: np.ndarray
) -> None:
    for span in range(len(starts)):
        key = np.uint64(lengths[span])
        for token in range(starts[span], starts[span] + lengths[span]):
            key = (key * np.uint64(0x9E3779B97F4A7C15)) ^ np.uint64(words[token] + 2)
            key = (key ^ key >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
            key ^= key >> np.uint64(32)
        keys[span] = key


def group(keys: np.ndarray, seconds: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Number distinct keys, or pairs, in order: each item's number, each number's first item."""
    if seconds is not None:
        keys = keys.astype(np.int64) << 32 | seconds
    order = np.argsort(keys)
    ordered = keys[order]
    new = np.ones(len(keys), bool)
    new[1:] = ordered[1:] != ordered[:-1]
    numbers = np.empty(len(keys), np.int32)
    numbers[order] = np.cumsum(new, dtype=np.int32) - 1
    return numbers, np.minimum.reduceat(order, np.flatnonzero(new))


def best_of_each(sources: np.ndarray, scores: np.ndarray, limit: int) -> np.ndarray:
    """The items that are among the `limit` best of their source, given in order of source."""
    sizes = np.bincount(sources)
    crowded = np.flatnonzero(sizes[sources] > limit)
    ranked = crowded[np.lexsort((-scores[crowded], sources[crowded]))]
    keep = np.ones(len(sources), bool)
    keep[ranked] = crowded - offsets(sizes)[sources[crowded]] < limit
    return np.flatnonzero(keep)


def make_table(
    keys: np.ndarray,
    targets: tuple[np.ndarray, np.ndarray, np.ndarray],
    features: np.ndarray,
    orientations: np.ndarray,
) -> PhraseTable:
    """`keys` are in order, one for each entry; `targets` holds starts, lengths and words."""
    firsts = np.flatnonzero(np.concatenate(([True], keys[1:] != keys[:-1])))
    starts, lengths, words = targets
    return PhraseTable(
        keys[firsts],
        np.append(firsts, len(keys)),
        starts.astype(np.int32),
        lengths.astype(np.uint8),
        words.astype(np.int32),
        features.astype(np.float16, copy=False),
        orientations.astype(np.float16, copy=False),
    )


def look_up(table: PhraseTable, sentence: np.ndarray, longest: int) -> Options:
    """Every entry that matches. A token with none of its own gets an option to pass through."""
    size = len(sentence)
    starts, extra = np.nonzero(np.add.outer(np.arange(size), np.arange(longest)) < size)
    keys = span_keys(sentence, starts, extra + 1)
    found = table.keys.searchsorted(keys).clip(max=len(table.keys) - 1)
    firsts = table.first_entries[found]
    counts = np.where(table.keys[found] == keys, table.first_entries[found + 1] - firsts, 0)
    entries = ranges(firsts, counts)
    lengths = table.target_lengths[entries].astype(np.int64)
    unknown = starts[(counts == 0) & (extra == 0)]
    features = np.zeros((len(entries) + len(unknown), table.features.shape[1]))
    features[: len(entries)] = table.features[entries]
    features[len(entries) :, -1] = 1
    orientations = np.full((len(features), 2 * len(ORIENTATIONS)), -np.log(len(ORIENTATIONS)))
    orientations[: len(entries)] = table.orientations[entries]
    words = table.target_words[ranges(table.target_starts[entries], lengths)]
    return Options(
        np.concatenate((starts.repeat(counts), unknown)),
        np.concatenate(((starts + extra).repeat(counts), unknown)) + 1,
        offsets(np.concatenate((lengths, np.ones_like(unknown)))),
        np.concatenate((words, -1 - unknown), dtype=np.int32),
        features,
        orientations,
    )
