"""Cutting dev and test sets from a corpus, and cutting a test set into parts."""

import re

import numpy as np

from ..base.errors import InputError
from .corpus import Corpus
from .measures import NO_TEXT

DEFAULT_SEED = 1
# The share of the pairs that a set takes by default, and the most that it takes.
_DEFAULT_SIZES = {"test": (0.10, 2000), "dev": (0.05, 1000)}
# A sentence with very many translations would weigh too much in a score, so it stays in train.
_MAX_GROUP = 10


def held_out_rows(
    corpus: Corpus, sizes: dict[str, int | None], seed: int, exposed: np.ndarray
) -> dict[str, np.ndarray]:
    """A mask for each split in `sizes`. Rows that share a sentence stay together.

    The choice depends on the sentences and the seed, and not on the order of the rows. The test
    set avoids the `exposed` rows. Dev and test come from opposite ends of the shuffled order, so
    that a second track cut from the same corpus does not take the first one's dev set for its test.
    """
    groups = _groups(corpus)
    counts = np.bincount(groups)
    draws = np.full(len(counts), np.iinfo(np.uint64).max, np.uint64)
    keys = np.minimum(corpus.source.keys, corpus.references[0].keys)
    np.minimum.at(draws, groups, _shuffled(keys, seed))
    # The least of many draws is small, so draw again or large groups would come first.
    order = np.argsort(_shuffled(draws, seed), kind="stable")
    free = counts <= _MAX_GROUP
    free[groups[keys == NO_TEXT]] = False
    masks = {}
    for split, asked in sizes.items():
        share, most = _DEFAULT_SIZES[split]
        wanted = room = asked or max(1, min(most, round(share * len(corpus))))
        allowed = free.copy()
        if split == "test":
            allowed[groups[exposed]] = False
        chosen = np.zeros(len(counts), bool)
        for group in order[allowed[order]][:: 1 if split == "test" else -1]:
            if counts[group] <= room:
                chosen[group] = True
                if not (room := room - counts[group]):
                    break
        if 2 * room > wanted or room > _MAX_GROUP:
            cause = (
                "A release or another track's test set already shows the rest: use new text."
                if split == "test" and exposed.any()
                else f"Give more text, a smaller `{split}_size=`, or `{split}=DATA`."
            )
            raise InputError(
                f"{corpus.name}: only {wanted - room:,} of {len(corpus):,} pairs can go to a "
                f"{split} set of {wanted:,}. {cause}"
            )
        free &= ~chosen
        masks[split] = chosen[groups]
    return masks


def _groups(corpus: Corpus) -> np.ndarray:
    """A number for each row, the same for rows linked by a chain of shared sentences."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    keys = np.concatenate([side.keys for side in corpus.sides])
    sentences, nodes = np.unique(keys, return_inverse=True)
    sources, targets = np.split(nodes, 2)
    edges = coo_array((np.ones(len(corpus), bool), (sources, targets)), (len(sentences),) * 2)
    return connected_components(edges, directed=False)[1][sources]


def _shuffled(keys: np.ndarray, seed: int) -> np.ndarray:
    """SplitMix64's output function, which gives the same draws on any machine and NumPy."""
    keys = keys + np.uint64(seed * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    return keys ^ (keys >> np.uint64(31))


def parse_part(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d{1,4})\s*(?:/|of)\s*(\d{1,4})\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(f"'{text}' is not a part. Write `test_part=1/2` for the first of two.")
    return int(match[1]), int(match[2])


def part_rows(test: Corpus, part: int, parts: int) -> np.ndarray:
    """Every `parts`-th document, or line if there are too few, so each part spans the whole set."""
    units = np.arange(len(test))
    if test.layout and len(documents := test.layout.documents) >= parts:
        units = np.arange(len(documents)).repeat([len(document.keys) for document in documents])
    return units % parts == part - 1
