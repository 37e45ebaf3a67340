"""Clipped n-gram matches: the counting behind BLEU, GLEU and chrF."""

import numpy as np

from mtkit.base.jit import kernel

from .vocabulary import Arrays


@kernel(inline="always")
def _find(keys: np.ndarray, mask: int, key: int) -> np.uint64:
    """The slot that holds `key`, or the empty one where it belongs."""
    slot = np.uint64((key * 0x2545F4914F6CDD1D >> 40) & mask)
    while (keys[slot] != key) & (keys[slot] != 0):
        slot = (slot + np.uint64(1)) & np.uint64(mask)
    return slot


@kernel
def count_matches(texts: Arrays, orders: int) -> np.ndarray:
    """Matches of each order, shaped [references + 1, segments, orders].

    The last layer clips each n-gram by its highest count in any reference, as BLEU does. An n-gram
    is named by its prefix's slot and its last token, and is extended only while it has a match.
    """
    hypotheses, hypothesis_offsets, references, reference_offsets = texts
    segments = len(hypothesis_offsets) - 1
    files = (len(reference_offsets) - 1) // segments
    matches = np.zeros((files + 1, segments, orders), np.int64)
    longest = 1
    for offsets in (hypothesis_offsets, reference_offsets):
        for index in range(len(offsets) - 1):
            longest = max(longest, offsets[index + 1] - offsets[index])
    keys = np.zeros(16 * longest, np.int64)
    # By slot: occurrences in the hypothesis, in this reference, and at most in any reference.
    wanted, found, most = np.zeros((3, 16 * longest), np.int32)
    # The n-grams still alive in each reference, and last in the hypothesis.
    ends = np.empty((files + 1, longest), np.uint32)
    slots = np.empty((files + 1, longest), np.uint32)
    alive = np.empty(files + 1, np.int64)

    for segment in range(segments):
        first, stop = hypothesis_offsets[segment], hypothesis_offsets[segment + 1]
        mask = 7
        while mask < 8 * (stop - first) - 1:
            mask = 2 * mask + 1
        for side in range(files + 1):
            start, end = first, stop
            if side < files:
                start = reference_offsets[side * segments + segment]
                end = reference_offsets[side * segments + segment + 1]
            alive[side] = end - start
            for index in range(end - start):
                ends[side, index], slots[side, index] = start + index, 0

        for order in range(orders):
            for index in range(alive[files]):
                key = np.int64(slots[files, index] + 1) << 32 | hypotheses[ends[files, index]]
                slot = _find(keys, mask, key)
                keys[slot] = key
                wanted[slot] += 1
                slots[files, index] = slot

            pooled = 0
            for side in range(files):
                end, clipped = reference_offsets[side * segments + segment + 1], 0
                for index in range(alive[side]):
                    key = np.int64(slots[side, index] + 1) << 32 | references[ends[side, index]]
                    slot = _find(keys, mask, key)
                    slots[side, index] = slot
                    seen = found[slot] + 1
                    found[slot] = seen
                    matched = seen <= wanted[slot]
                    record = matched & (seen > most[slot])
                    most[slot] += record
                    clipped += matched
                    pooled += record
                kept = np.uint64(0)
                for index in range(alive[side]):
                    slot, following = slots[side, index], ends[side, index] + 1
                    found[slot] = 0
                    slots[side, kept], ends[side, kept] = slot, following
                    kept += np.uint64((wanted[slot] > 0) & (following < end))
                alive[side] = kept
                matches[side, segment, order] = clipped
            matches[files, segment, order] = pooled

            kept = np.uint64(0)
            for index in range(alive[files]):
                slot, following = slots[files, index], ends[files, index] + 1
                keys[slot], wanted[slot] = 0, 0
                slots[files, kept], ends[files, kept] = slot, following
                kept += np.uint64((most[slot] > 0) & (following < stop))
            alive[files] = kept
            for index in range(mask + 1):
                most[index] = 0
    return matches


@kernel
def count_all_matches(ids: np.ndarray, offsets: np.ndarray, orders: int) -> np.ndarray:
    """Matches between every two segments, shaped [orders, segments, segments].

    Each distinct n-gram is visited once, and adds to the rows of the segments that hold it.
    """
    segments, mask = len(offsets) - 1, 7
    while mask < 2 * len(ids):
        mask = 2 * mask + 1
    matches = np.zeros((orders, segments, segments), np.uint16)
    # By an n-gram's first token: its slot, its segment, and the same n-gram's occurrence before.
    slots, owners, earlier = np.zeros((3, len(ids)), np.int32)
    counts, holders = np.zeros(segments, np.uint16), np.empty(segments, np.uint32)
    for order in range(orders):
        keys, latest = np.zeros(mask + 1, np.int64), np.full(mask + 1, -1, np.int32)
        for segment in range(segments):
            for start in range(offsets[segment], offsets[segment + 1] - order):
                key = np.int64(slots[start] + 1) << 32 | ids[start + order]
                slot = _find(keys, mask, key)
                keys[slot], slots[start], owners[start] = key, slot, segment
                earlier[start], latest[slot] = latest[slot], start
        for last in latest:
            start, held = int(last), 0
            while start >= 0:
                if not counts[owners[start]]:
                    holders[held] = owners[start]
                    held += 1
                counts[owners[start]] += 1
                start = earlier[start]
            for index in range(held):
                row, own = matches[order, holders[index]], counts[holders[index]]
                if 32 * held > segments:  # A whole row takes fewer vector instructions.
                    for other in range(segments):
                        row[other] += min(own, counts[other])
                else:
                    for other in holders[:held]:
                        row[other] += min(own, counts[other])
            for index in range(held):
                counts[holders[index]] = 0
    return matches
