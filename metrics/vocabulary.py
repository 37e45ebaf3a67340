"""Text as integer ids."""

import secrets
from dataclasses import dataclass

import numpy as np

from mtkit.base.jit import kernel

# For a kernel: the ids and offsets of the hypotheses, and then those of the references.
Arrays = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]

_NEWLINE = ord("\n")
# What `str.split` splits at. The last entry stands for every higher code point.
_IS_SPACE = np.array([chr(code).isspace() for code in range(0x3002)])
# Unsigned indices spare Numba its check for negative ones.
_ONE, _HALF, _MULTIPLIER = np.uint64(1), np.uint64(32), np.uint64(0x9E3779B97F4A7C15)


@kernel
def _rehash(table: np.ndarray, larger: np.ndarray) -> None:
    last_slot = np.uint64(len(larger) - 1)
    for entry in table:
        if entry:
            slot = (entry >> _HALF) & last_slot
            while larger[slot]:
                slot = (slot + _ONE) & last_slot
            larger[slot] = entry


@kernel(_nrt=False)
def _intern(
    text: np.ndarray,
    is_space: np.ndarray,
    table: np.ndarray,
    pool: np.ndarray,
    starts: np.ndarray,
    seed: int,
    ids: np.ndarray,
    offsets: np.ndarray,
    progress: np.ndarray,
) -> bool:
    """Fill `ids` and `offsets` from lines that each end in a newline, adding new words.

    An entry of the open-addressing `table` holds a word's hash above its id plus one. When it is
    half full this returns False, to go on from `progress`: characters, words, lines, known words.
    """
    position, count, line, size = progress[0], progress[1], progress[2], progress[3]
    last_slot, last_code = np.uint64(len(table) - 1), np.uint32(len(is_space) - 1)
    while position < np.uint64(len(text)) and size <= last_slot >> _ONE:
        start, digest = position, np.uint64(seed)
        while not is_space[min(text[position], last_code)]:
            digest = (digest ^ text[position]) * _MULTIPLIER
            position += _ONE
        length = position - start
        if length:
            digest >>= _HALF
            slot = digest & last_slot
            entry = table[slot]
            while entry:
                if entry >> _HALF == digest:
                    stored, same = starts[np.uint32(entry - _ONE)], np.uint64(0)
                    while same < length and pool[stored + same] == text[start + same]:
                        same += _ONE
                    if same == length and pool[stored + same] == _NEWLINE:
                        break
                slot = (slot + _ONE) & last_slot
                entry = table[slot]
            if not entry:
                stored = starts[size]
                for index in range(length):
                    pool[stored + index] = text[start + index]
                pool[stored + length] = _NEWLINE
                size += _ONE
                starts[size] = stored + length + _ONE
                table[slot] = entry = digest << _HALF | size
            ids[count] = np.uint32(entry - _ONE)
            count += _ONE
        if text[position] == _NEWLINE:
            line += _ONE
            offsets[line] = count
        position += _ONE
    progress[0], progress[1], progress[2], progress[3] = position, count, line, size
    return position == np.uint64(len(text))


@kernel
def substitute(
    ids: np.ndarray, offsets: np.ndarray, pieces: np.ndarray, starts: np.ndarray, stops: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Replace each id by `pieces[starts[id]:stops[id]]`."""
    total = np.uint64(0)
    for word in ids:
        total += stops[word] - starts[word]
    new_ids = np.empty(total, np.uint32)
    new_offsets = np.zeros(len(offsets), np.int64)
    count = np.uint64(0)
    for line in range(len(offsets) - 1):
        for word in ids[offsets[line] : offsets[line + 1]]:
            for piece in range(starts[word], stops[word]):
                new_ids[count] = pieces[piece]
                count += _ONE
        new_offsets[line + 1] = count
    return new_ids, new_offsets


def _with_room(array: np.ndarray, used: int, more: int) -> np.ndarray:
    if used + more <= len(array):
        return array
    larger = np.empty(2 * (used + more), array.dtype)
    larger[:used] = array[:used]
    return larger


class Vocabulary:
    """Numbers words in the order in which they first appear."""

    def __init__(self) -> None:
        # The kernel counts the words here, so an interrupt cannot put table and size out of step.
        self._progress = np.zeros(4, np.uint64)
        self._table = np.zeros(2**14, np.uint64)
        self._pool = np.empty(0, np.uint32)  # The words' code points, a newline after each.
        self._starts = np.zeros(1, np.uint64)
        self._seed = secrets.randbits(62)  # Ids do not depend on it; crafted collisions would.

    @property
    def size(self) -> int:
        return int(self._progress[3])

    @property
    def characters(self) -> int:
        return int(self._starts[self.size])

    def encode(self, text: str, lines: int) -> "Tokens":
        """Split `text`, which is that many lines each ending in a newline, at whitespace."""
        codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
        if np.count_nonzero(codes == _NEWLINE) != lines or (text and text[-1] != "\n"):
            raise ValueError("A tokenizer added or removed a line break.")
        self._pool = _with_room(self._pool, self.characters, len(codes))
        self._starts = _with_room(self._starts, self.size + 1, len(codes) // 2)
        ids, offsets = np.empty(len(codes) // 2, np.uint32), np.zeros(lines + 1, np.int64)
        words = (self._pool, self._starts, self._seed)
        self._progress[:3] = 0
        while not _intern(codes, _IS_SPACE, self._table, *words, ids, offsets, self._progress):
            larger = np.zeros(4 * len(self._table), np.uint64)
            _rehash(self._table, larger)
            self._table = larger
        return Tokens(ids[: offsets[-1]].copy(), offsets, self)

    def code_points(self, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The words with these ids, each followed by a newline, and their offsets."""
        each = np.arange(len(ids) + 1, dtype=np.int64)
        return substitute(ids, each, self._pool, self._starts[:-1], self._starts[1:])

    def text(self, ids: np.ndarray) -> str:
        """The words with these ids, each followed by a newline."""
        return self.code_points(ids)[0].tobytes().decode("utf-32-le", "surrogatepass")


@dataclass(frozen=True)
class Tokens:
    """Segment `i` is `ids[offsets[i]:offsets[i + 1]]`."""

    ids: np.ndarray
    offsets: np.ndarray
    vocabulary: Vocabulary

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)
