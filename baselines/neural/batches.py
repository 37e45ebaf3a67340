"""Token ids in flat arrays, and batches of similar length drawn from them."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
import torch

from mtkit.metrics.learned.batches import by_length

from .vocabulary import PAD

# oneDNN compiles a kernel for each shape it meets. Both sides of a batch are therefore multiples of
# this, which keeps the shapes few enough for its cache.
GRAIN = 4


class Sequences:
    """Many id sequences at four bytes a token; Python's lists would take ten times that."""

    def __init__(self) -> None:
        self._ids = bytearray()
        self._lengths = bytearray()
        self._starts = bytearray()

    @classmethod
    def of(cls, rows: Sequence[Sequence[int]]) -> "Sequences":
        sequences = cls()
        sequences.extend(rows)
        return sequences

    def extend(self, rows: Sequence[Sequence[int]]) -> None:
        lengths = np.fromiter(map(len, rows), np.int32)
        self._starts += (
            len(self._ids) // 4 + np.cumsum(lengths, dtype=np.int64) - lengths
        ).tobytes()
        self._lengths += lengths.tobytes()
        self._ids += np.fromiter(chain.from_iterable(rows), np.int32).tobytes()

    @property
    def lengths(self) -> np.ndarray:
        return np.frombuffer(self._lengths, np.int32)

    def padded(self, rows: np.ndarray) -> torch.Tensor:
        """[rows, length], padded on the right."""
        starts = np.frombuffer(self._starts, np.int64)[rows, None]
        lengths = self.lengths[rows, None]
        columns = np.arange(-(-lengths.max() // GRAIN) * GRAIN)
        ids = np.frombuffer(self._ids, np.int32).take(starts + columns, mode="clip")
        return torch.from_numpy(np.where(columns < lengths, ids, PAD).astype(np.int64))


@dataclass(frozen=True)
class Pairs:
    sources: Sequences
    targets: Sequences

    def __len__(self) -> int:
        return len(self.sources.lengths)

    def padded(self, rows: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        return self.sources.padded(rows), self.targets.padded(rows)

    def batches(
        self, tokens: int, sentences: int | None, seed: Sequence[int], square: bool = False
    ) -> list[np.ndarray]:
        """One epoch's rows, in batches of `sentences`, or else of about `tokens` a side.

        `square` sorts by the longer side alone: there is more padding, but few shapes of batch.
        """
        random = np.random.default_rng(seed)
        source, target = self.sources.lengths, self.targets.lengths
        # The noise changes a sentence's companions from epoch to epoch.
        if square:
            order = np.argsort(np.maximum(source, target) * (1 + random.random(len(self)) / 8))
        else:  # Bands of target length, each in order of source length.
            bands = (np.log(target + 4) * 8 + random.random()).astype(np.int32)
            within = (source + 2 * random.random(len(self))) * (-1) ** (bands % 2)
            order = np.lexsort((within, bands))
        if sentences:
            batches = np.split(order, range(sentences, len(order), sentences))
        else:
            batches = _cut(order, (source + target + 1) // 2, tokens)
        return [batches[index] for index in random.permutation(len(batches))]


def _cut(order: np.ndarray, lengths: np.ndarray, tokens: int) -> list[np.ndarray]:
    """Consecutive runs of `order` whose lengths add up to about `tokens`."""
    numbers = (np.cumsum(lengths[order], dtype=np.int64)[::GRAIN] - 1) // tokens
    return np.split(order, (np.flatnonzero(np.diff(numbers)) + 1) * GRAIN)


def split_subwords(
    grid: torch.Tensor, halves: np.ndarray, rate: float | np.ndarray, random: np.random.Generator
) -> torch.Tensor:
    """A padded batch in which this share of the subwords are written as their two `halves`.

    It is BPE-dropout (Provilkov et al. 2020) of the last merge, which needs no second encoding.
    """
    ids = grid.numpy()
    chosen = random.random(ids.shape) < rate
    both = np.where(chosen[..., None], halves[ids], np.stack([ids, np.full_like(ids, PAD)], 2))
    real = both != PAD
    lengths = real.sum(axis=(1, 2))[:, None]
    filled = np.arange(-(-lengths.max() // GRAIN) * GRAIN) < lengths
    split = np.full(filled.shape, PAD)
    split[filled] = both[real]
    return torch.from_numpy(split)


def in_equal_shares(lengths: np.ndarray, tokens: int, workers: int) -> list[np.ndarray]:
    """As `by_length`, but in batches of one size, whose number divides among `workers`."""
    workers = min(workers, 1 + 8 * int(lengths.sum()) // tokens)  # A few rows are quicker together.
    count = -(-len(list(by_length(lengths, tokens))) // workers) * workers

    def enough(size: int) -> bool:
        return not list(islice(by_length(lengths, size), count, count + 1))

    return list(by_length(lengths, bisect_left(range(tokens), True, key=enough)))
