"""Batches of like length, for every network in mtkit."""

from collections.abc import Iterator

import numpy as np


def by_length(lengths: np.ndarray, tokens: int) -> Iterator[np.ndarray]:
    """Rows in batches of at most `tokens`, padding included, but never less than one row."""
    order = np.argsort(-lengths, kind="stable")
    while len(order):
        size = max(1, tokens // max(1, int(lengths[order[0]])))
        yield order[:size]
        order = order[size:]
