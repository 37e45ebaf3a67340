"""Words aligned by their context, and their order: the counting behind RIBES."""

import numpy as np

from mtkit.base.jit import kernel

from .vocabulary import Arrays


@kernel
def _align(
    hypothesis: np.ndarray, reference: np.ndarray, needed: np.ndarray, places: np.ndarray
) -> None:
    """For each word, the shortest phrase ending in it that stands exactly once on either side.

    Writes the phrase's length, or 0 if there is none, and the word's place in the reference.
    """
    # Words in common up to this word and each of the reference's, from 1; and up to the one before.
    common, before = np.zeros((2, len(reference) + 1), np.int32)
    for word in range(len(hypothesis)):
        common, before = before, common
        longest = np.int32(0)
        for place in range(len(reference)):
            common[place + 1] = (before[place] + 1) * (hypothesis[word] == reference[place])
            longest = max(longest, common[place + 1])
        needed[word] = 0
        if not longest:
            continue
        ambiguous, unseen = 0, True  # The longest such phrase that also stands elsewhere.
        for place in range(len(reference)):
            if unseen and common[place + 1] == longest:
                places[word], unseen = place, False
            else:
                ambiguous = max(ambiguous, common[place + 1])
        for other in range(len(hypothesis)):
            if ambiguous == longest:
                break
            if other != word and hypothesis[other] == hypothesis[word]:
                length, most = 1, min(int(longest), other + 1)
                while length < most and hypothesis[other - length] == hypothesis[word - length]:
                    length += 1
                ambiguous = max(ambiguous, length)
        if ambiguous < longest:
            needed[word] = ambiguous + 1


@kernel
def count_order(texts: Arrays) -> np.ndarray:
    """Aligned words, and pairs of them in ascending order, shaped [2, references, segments].

    A word takes its shorter context, and of two equally short ones that on its left.
    """
    hypotheses, hypothesis_offsets, references, reference_offsets = texts
    segments, pairs = len(hypothesis_offsets) - 1, len(reference_offsets) - 1
    counts = np.zeros((2, pairs // segments, segments), np.int64)
    for pair in range(pairs):
        file, segment = divmod(pair, segments)
        hypothesis = hypotheses[hypothesis_offsets[segment] : hypothesis_offsets[segment + 1]]
        reference = references[reference_offsets[pair] : reference_offsets[pair + 1]]
        scratch = np.empty((5, len(hypothesis)), np.int32)
        left, left_places, right, right_places = scratch[0], scratch[1], scratch[2], scratch[3]
        _align(hypothesis, reference, left, left_places)
        _align(hypothesis[::-1].copy(), reference[::-1].copy(), right, right_places)
        places, aligned, ascending = scratch[4], 0, 0
        for word in range(len(hypothesis)):
            mirrored = len(hypothesis) - 1 - word
            if left[word] and not 0 < right[mirrored] < left[word]:
                place = left_places[word]
            elif right[mirrored]:
                place = len(reference) - 1 - right_places[mirrored]
            else:
                continue
            for earlier in range(aligned):
                ascending += places[earlier] < place
            places[aligned] = place
            aligned += 1
        counts[0, file, segment], counts[1, file, segment] = aligned, ascending
    return counts
