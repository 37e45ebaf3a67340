"""Edit distances, 64 reference words at a time: the counting behind WER, TER and ROUGE-L.

Rows of the edit matrix are hypothesis words and columns are reference words. A row is held as
bit vectors of the differences between neighbouring cells (Myers 1999; Hyyrö 2001).
"""

import math

import numpy as np

from mtkit.base.jit import kernel

from .vocabulary import Arrays

# Tercom's limits, as sacreBLEU has them.
BEAM = 25
MAX_SHIFT_LENGTH = 10
MAX_SHIFT_DISTANCE = 50
MAX_SHIFT_CANDIDATES = 1000

MEASURES = ("levenshtein", "subsequence", "shifts")
LEVENSHTEIN, SUBSEQUENCE, SHIFTS = range(3)

# A cell is one more than its left neighbour, one less than it, equal to the cell diagonally
# before it, or one more than the cell above it.
_RISES, _FALLS, _LEVEL, _DEEPENS = range(4)
# Rows of the scratch array, each indexed by word position.
_WORDS, _SHIFTED, _CARRY, _LOW, _HIGH, _FIRST, _NEXT, _ALIGNED, _WRONG, _MISSING = range(10)
_ZERO, _ONE, _ALL = np.uint64(0), np.uint64(1), np.uint64(2**64 - 1)

# Helpers allocate nothing, so they can do without reference counting on every call.
_helper = kernel(_nrt=False)


@_helper
def _below(bits: int) -> np.uint64:
    """A word with that many of its lowest bits set."""
    return _ALL if bits >= 64 else (_ONE << np.uint64(max(bits, 0))) - _ONE


@_helper
def _count_bits(word: np.uint64) -> int:
    count = 0
    while word:  # LLVM turns this loop into one instruction.
        word &= word - _ONE
        count += 1
    return count


@_helper
def _flag(matrix: np.ndarray, row: int, column: int, kind: int) -> bool:
    return bool(matrix[(column - 1) >> 6, row, kind] >> np.uint64((column - 1) & 63) & _ONE)


@_helper
def _distance(
    scratch: np.ndarray,
    source: int,
    rows: int,
    columns: int,
    places: np.ndarray,
    allowed: np.ndarray,
    matrix: np.ndarray,
    known: int,
    keep: bool,
) -> int:
    """The edit distance of `scratch[source]`, whose first `known` rows are in `matrix` already.

    Words match only where `allowed` says. With `keep`, the new rows are written to `matrix`.
    """
    distance = rows
    for block in range((columns + 63) >> 6):
        rises, falls = matrix[block, known, _RISES], matrix[block, known, _FALLS]
        for row in range(np.uint64(known), np.uint64(rows)):
            carry = np.uint64(scratch[_CARRY, row]) if block else _ONE
            equal = places[block, np.uint64(scratch[source, row])] & allowed[block, row]
            equal |= carry >> _ONE
            level = (((equal & rises) + rises) ^ rises) | equal | falls
            deepens, lifts = falls | ~(level | rises), level & rises
            scratch[_CARRY, row] = deepens >> np.uint64(63) | (lifts >> np.uint64(63)) << _ONE
            moved = deepens << _ONE | carry & _ONE
            rises, falls = lifts << _ONE | carry >> _ONE | ~(level | moved), moved & level
            if keep:
                matrix[block, row + _ONE, _RISES], matrix[block, row + _ONE, _FALLS] = rises, falls
                matrix[block, row + _ONE, _LEVEL] = level
                matrix[block, row + _ONE, _DEEPENS] = deepens
        used = _below(columns - 64 * block)
        distance += _count_bits(rises & used) - _count_bits(falls & used)
    return distance


@_helper
def _deletions(rows: int, columns: int, matrix: np.ndarray) -> int:
    """Reference words left out on a cheapest path, with ties broken as jiwer breaks them."""
    deletions = 0
    while rows and columns:
        if _flag(matrix, rows, columns, _RISES):
            deletions += 1
            columns -= 1
        else:
            rows -= 1
            columns -= not _flag(matrix, rows, columns, _FALLS)
    return deletions + columns


@_helper
def _common_subsequence(scratch: np.ndarray, rows: int, columns: int, places: np.ndarray) -> int:
    """The length of the longest common subsequence (Hyyrö 2004)."""
    length = 0
    for block in range((columns + 63) >> 6):
        free = _ALL
        for row in range(np.uint64(rows)):
            carry = np.uint64(scratch[_CARRY, row]) if block else _ZERO
            taken = free & places[block, np.uint64(scratch[_WORDS, row])]
            total = free + taken + carry
            scratch[_CARRY, row] = (taken | free & ~total) >> np.uint64(63)
            free = total | (free - taken)
        length += _count_bits(~free)
    return length


@_helper
def _set_beam(scratch: np.ndarray, rows: int, columns: int, allowed: np.ndarray) -> None:
    """Confine matches to sacreBLEU's band around the diagonal.

    That gives the distances of its banded search: between two cells of the band, some path inside
    it is as cheap as any path without matches.
    """
    slope = columns / rows
    width = math.ceil(slope / 2 + BEAM) if slope / 2 > BEAM else BEAM
    scratch[_LOW, 0], scratch[_HIGH, 0] = 0, columns + 1
    for row in range(1, rows + 1):
        centre = int(row * slope)
        scratch[_LOW, row], scratch[_HIGH, row] = centre - width, centre + width
        low = max(centre - width - 1, scratch[_LOW, row - 1])
        high = min(centre + width - 1, scratch[_HIGH, row - 1])
        for block in range((columns + 63) >> 6):
            allowed[block, row - 1] = _below(high - 64 * block) & ~_below(low - 64 * block)


@_helper
def _align(
    scratch: np.ndarray, rows: int, reference: np.ndarray, columns: int, matrix: np.ndarray
) -> None:
    """Trace Tercom's path: each reference word's row, and which words on either side are errors."""
    row, column = rows, columns
    while row and column:
        low, high = scratch[_LOW, row - 1], scratch[_HIGH, row - 1]
        equal = scratch[_WORDS, row - 1] == reference[column - 1]
        diagonal = (low < column <= high) & (equal | (not _flag(matrix, row, column, _LEVEL)))
        down = (not diagonal) & (column < high) & _flag(matrix, row, column, _DEEPENS)
        # A word is written to at every visit, and the last visit is the one that passes it.
        scratch[_WRONG, row - 1] = scratch[_MISSING, column - 1] = not (diagonal & equal)
        scratch[_ALIGNED, column - 1] = row - 1
        row -= diagonal | down
        column -= not down
    for index in range(row):
        scratch[_WRONG, index] = True
    for index in range(column):
        scratch[_MISSING, index], scratch[_ALIGNED, index] = True, -1


@_helper
def _shift(scratch: np.ndarray, rows: int, start: int, length: int, target: int) -> int:
    """Write the words with one phrase moved, from the first change on. Return where that is."""
    if target > start + length:
        target -= length
    target = min(target, rows - length)
    first = min(start, target)
    for index in range(np.uint64(first), np.uint64(rows)):
        scratch[_SHIFTED, index] = scratch[_WORDS, index]
    for index in range(target, start):
        scratch[_SHIFTED, index + length] = scratch[_WORDS, index]
    for index in range(start, target):
        scratch[_SHIFTED, index] = scratch[_WORDS, index + length]
    for index in range(length):
        scratch[_SHIFTED, target + index] = scratch[_WORDS, start + index]
    return first


@_helper
def _shifts_and_edits(
    scratch: np.ndarray,
    rows: int,
    reference: np.ndarray,
    columns: int,
    places: np.ndarray,
    allowed: np.ndarray,
    matrix: np.ndarray,
) -> int:
    """Tercom's greedy search: make the best shift for as long as one lowers the edit distance."""
    _set_beam(scratch, rows, columns, allowed)
    shifts = tried = known = 0
    while True:
        distance = _distance(scratch, _WORDS, rows, columns, places, allowed, matrix, known, True)
        _align(scratch, rows, reference, columns, matrix)
        best = (0, MAX_SHIFT_LENGTH + 1, 0, 0)  # Gain, length, then the earliest start and target.
        for start in range(rows):
            following = scratch[_FIRST, scratch[_WORDS, start]]
            while 0 <= following <= start + MAX_SHIFT_DISTANCE:
                place, following = following, scratch[_NEXT, following]
                if place < start - MAX_SHIFT_DISTANCE:
                    continue
                wrong = missing = 0
                for last in range(min(MAX_SHIFT_LENGTH, rows - start, columns - place)):
                    if scratch[_WORDS, start + last] != reference[place + last]:
                        break
                    wrong |= scratch[_WRONG, start + last]
                    missing |= scratch[_MISSING, place + last]
                    if not wrong & missing or start <= scratch[_ALIGNED, place] <= start + last:
                        continue
                    previous = -1
                    for anchor in range(place - 1, place + last + 1):
                        target = scratch[_ALIGNED, anchor] + 1 if anchor >= 0 else 0
                        if target == previous:
                            continue
                        previous = target
                        tried += 1
                        if tried >= MAX_SHIFT_CANDIDATES:
                            return shifts + distance
                        first = _shift(scratch, rows, start, last + 1, target)
                        shifted = _distance(
                            scratch, _SHIFTED, rows, columns, places, allowed, matrix, first, False
                        )
                        if (distance - shifted, last + 1, -start, -target) > best:
                            best = (distance - shifted, last + 1, -start, -target)
        if best[0] == 0:
            return shifts + distance
        known = _shift(scratch, rows, -best[2], best[1], -best[3])
        for index in range(known, rows):
            scratch[_WORDS, index] = scratch[_SHIFTED, index]
        shifts += 1


@kernel
def count_edits(texts: Arrays, vocabulary_size: int, measure: int) -> np.ndarray:
    """Counts shaped [references, segments, 2].

    LEVENSHTEIN gives edits and how many of them are deletions, SUBSEQUENCE the length of the
    longest common one, and SHIFTS the edits that TER counts.
    """
    hypotheses, hypothesis_offsets, references, reference_offsets = texts
    segments, pairs = len(hypothesis_offsets) - 1, len(reference_offsets) - 1
    counts = np.zeros((pairs // segments, segments, 2), np.int64)
    height = width = 0
    for pair in range(pairs):
        segment = pair % segments
        height = max(height, hypothesis_offsets[segment + 1] - hypothesis_offsets[segment])
        width = max(width, reference_offsets[pair + 1] - reference_offsets[pair])
    blocks = (width + 63) >> 6
    scratch = np.empty((10, max(height, width) + 1), np.int64)
    reference = np.empty(width, np.int64)
    # Within a pair, a word's number is one more than its last place in the reference, or 0.
    numbers = np.zeros(vocabulary_size, np.int32)
    places = np.zeros((blocks, width + 1), np.uint64)
    allowed = np.full((blocks, height), _ALL)
    matrix = np.empty((blocks, height + 1, 4), np.uint64)
    for block in range(blocks):
        matrix[block, 0, _RISES], matrix[block, 0, _FALLS] = _ALL, _ZERO

    for pair in range(pairs):
        file, segment = divmod(pair, segments)
        top, left = hypothesis_offsets[segment], reference_offsets[pair]
        rows, columns = hypothesis_offsets[segment + 1] - top, reference_offsets[pair + 1] - left
        if measure == LEVENSHTEIN:  # Equal ends cost nothing, and jiwer breaks ties without them.
            while rows and columns and hypotheses[top] == references[left]:
                top, left, rows, columns = top + 1, left + 1, rows - 1, columns - 1
            while rows and columns and hypotheses[top + rows - 1] == references[left + columns - 1]:
                rows, columns = rows - 1, columns - 1
        scratch[_FIRST, 0] = -1
        for column in range(columns - 1, -1, -1):
            word = references[left + column]
            number = numbers[word]
            scratch[_NEXT, column] = scratch[_FIRST, number]
            number = number if number else column + 1
            numbers[word] = reference[column] = number
            scratch[_FIRST, number] = column
            places[column >> 6, number] |= _ONE << np.uint64(column & 63)
        for row in range(rows):
            scratch[_WORDS, row] = numbers[hypotheses[top + row]]

        if measure == SUBSEQUENCE:
            count = _common_subsequence(scratch, rows, columns, places)
        elif measure == SHIFTS and rows and columns:
            count = _shifts_and_edits(scratch, rows, reference, columns, places, allowed, matrix)
        else:
            count = _distance(scratch, _WORDS, rows, columns, places, allowed, matrix, 0, True)
            counts[file, segment, 1] = _deletions(rows, columns, matrix)
        counts[file, segment, 0] = count

        for column in range(columns):
            numbers[references[left + column]] = 0
            places[column >> 6, reference[column]] = _ZERO
    return counts
