"""Finding sentences in lines of text, alone or inside longer ones, in time linear in the text.

This is Rabin and Karp's search, over the letters that fingerprints keep, so it needs no spaces. A
rolling hash of a sentence's first letters finds where it may start, and that of all confirms it.
"""

import numpy as np

from ..base.jit import kernel
from .measures import BASE, MAX_LETTERS, NO_TEXT, among, blocks, characters, key_set

# Fewer letters make a stock phrase, like "Thank you", which counts only as a whole line.
SENTENCE_LETTERS = 10
# Up to here a sentence must stand between sentence marks. With more, it counts anywhere.
ANYWHERE_LETTERS = 20

_BASE = np.uint64(BASE)
_OPENING_POWER = np.uint64(pow(BASE, SENTENCE_LETTERS, 2**64))


class Sentences:
    """Lines to look for. `keys` are their fingerprints."""

    def __init__(self, lines: np.ndarray, keys: np.ndarray) -> None:
        self.keys = keys
        self._hashes, openings = np.zeros((2, len(lines)), np.uint64)
        lengths = np.zeros(len(lines), np.int64)
        for rows, codes, ends in blocks(lines):
            hashes, _, bounds = _spell(codes, ends, characters(None))
            lengths[rows], before = np.diff(bounds), hashes[bounds[:-1]]
            self._hashes[rows] = hashes[bounds[1:]] - before * _powers(lengths[rows])
            opened = hashes.take(bounds[:-1] + SENTENCE_LETTERS, mode="clip")
            openings[rows] = opened - before * _OPENING_POWER
        long = lengths >= SENTENCE_LETTERS
        self._hashes[~long] = NO_TEXT
        openings, lengths = openings[long], lengths[long]
        # Sentences that open alike and are equally long take one try.
        order = np.unique(openings * _BASE + lengths.astype(np.uint64), return_index=True)[1]
        order = order[np.argsort(openings[order])]
        shift = np.uint64(64 - min(26, len(order).bit_length() + 8))
        sieve = np.zeros(2 ** (64 - int(shift)), bool)
        sieve[openings * _BASE >> shift] = True
        self._index = (sieve, shift, openings[order], lengths[order], _powers(lengths[order]))
        self._wanted = key_set(self._hashes)

    def search(self, lines: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which sentences are in these lines, and which lines hold a sentence."""
        holding = among(keys, key_set(self.keys))
        met = np.zeros(len(self._wanted), bool)
        found = among(self.keys, key_set(keys[holding]))
        for rows, codes, ends in blocks(lines if len(met) else []):
            spelling = _spell(codes, ends, characters(None))
            _search(spelling, self._index, self._wanted, met, holding[rows])
        return found | among(self._hashes, self._wanted[met]), holding


def _powers(exponents: np.ndarray) -> np.ndarray:
    return _BASE ** exponents.astype(np.uint64)


@kernel
def _spell(
    codes: np.ndarray, ends: np.ndarray, characters: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each place between the lines' letters, the hash of all before it and whether a sentence
    can start or end there; and the places where lines do."""
    hashes = np.empty(MAX_LETTERS * len(codes) + 1, np.uint64)
    breaks = np.empty(len(hashes), np.bool_)
    bounds = np.zeros(len(ends) + 1, np.int64)
    place, value = 0, np.uint64(0)
    hashes[0], breaks[0] = value, True
    for row in range(len(ends)):
        for code in codes[ends[row - 1] if row else 0 : ends[row]]:
            character = characters[code]
            breaks[place] |= character.is_break
            for number in range(character.letter_count):
                place += 1
                value = value * _BASE + character.letters[number]
                hashes[place], breaks[place] = value, False
        bounds[row + 1], breaks[place] = place, True
    return hashes, breaks, bounds


@kernel
def _search(
    text: tuple, index: tuple, wanted: np.ndarray, met: np.ndarray, holding: np.ndarray
) -> None:
    sieve, shift, openings, lengths, powers = index
    hashes, breaks, bounds = text
    for row in range(len(holding)):
        for start in range(bounds[row], bounds[row + 1] - SENTENCE_LETTERS + 1):
            opening = hashes[start + SENTENCE_LETTERS] - hashes[start] * _OPENING_POWER
            if not sieve[opening * _BASE >> shift]:
                continue
            for entry in range(np.searchsorted(openings, opening), len(openings)):
                if openings[entry] != opening:
                    break
                end = start + lengths[entry]
                if end <= bounds[row + 1] and (
                    lengths[entry] >= ANYWHERE_LETTERS or (breaks[start] and breaks[end])
                ):
                    whole = hashes[end] - hashes[start] * powers[entry]
                    place = np.searchsorted(wanted, whole)
                    if place < len(wanted) and wanted[place] == whole:
                        met[place] = holding[row] = True
