"""One-to-one links between equal words: the counting behind METEOR."""

import numpy as np

from mtkit.base.jit import kernel

from .vocabulary import Arrays


@kernel
def link_words(texts: Arrays, vocabulary_size: int, links: np.ndarray, taken: np.ndarray) -> None:
    """From the right, link each free hypothesis word to the rightmost free equal reference word.

    `links[file, word]` is an index into `references`, or -1; `taken` marks those indices.
    """
    hypotheses, hypothesis_offsets, references, reference_offsets = texts
    segments = len(hypothesis_offsets) - 1
    rightmost = np.full(vocabulary_size, -1, np.int32)
    earlier = np.empty(len(references), np.int32)
    for pair in range(len(reference_offsets) - 1):
        file, segment = divmod(pair, segments)
        for place in range(reference_offsets[pair], reference_offsets[pair + 1]):
            if not taken[place]:
                earlier[place] = rightmost[references[place]]
                rightmost[references[place]] = place
        for word in range(hypothesis_offsets[segment + 1] - 1, hypothesis_offsets[segment] - 1, -1):
            place = rightmost[hypotheses[word]]
            if place >= 0 and links[file, word] < 0:
                links[file, word], taken[place] = place, True
                rightmost[hypotheses[word]] = earlier[place]
        for place in range(reference_offsets[pair], reference_offsets[pair + 1]):
            rightmost[references[place]] = -1
