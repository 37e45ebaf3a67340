"""RIBES (Isozaki et al. 2010): how far the words come in the reference's order."""

import numpy as np

from .base import Mean, WordMetric, brevity_penalty, columns, ratio
from .batch import Batch

ALPHA, BETA = 0.25, 0.10


class Ribes(Mean, WordMetric):
    title = "RIBES"
    parts = ("kendall", "precision", "brevity")

    def statistics(self, batch: Batch) -> np.ndarray:
        from .ordering import count_order

        streams = batch.streams(self.steps(batch.recipe))
        found, wanted = streams.lengths
        aligned, ascending = count_order(streams.arrays)
        # One word has no order, so it counts only where the reference has no more.
        kendall = ratio(2 * ascending, aligned * (aligned - 1)) + ((aligned == 1) & (wanted == 1))
        precision, brevity = ratio(aligned, found), brevity_penalty(found, wanted)
        score = kendall * precision**ALPHA * brevity**BETA
        return batch.best(columns(score, kendall, precision, brevity, 1), score)
