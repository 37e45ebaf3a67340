"""The metrics built on word order: TER, WER and ROUGE-L."""

import numpy as np

from .base import Mean, WordMetric, columns, f_score, ratio
from .batch import Batch
from .recipes import Recipe
from .tokenizers import Steps


class Ter(WordMetric):
    """Snover et al. (2006). The fewest edits to any reference, over their mean length."""

    title = "TER"
    parts = ("edits", "reference_length")
    higher_is_better = False
    folds_case = True

    def statistics(self, batch: Batch) -> np.ndarray:
        streams = batch.streams(self.steps(batch.recipe))
        edits = streams.edits("shifts")[..., 0]
        length = streams.lengths[1].sum(axis=0) / batch.present.sum(axis=0)
        return batch.best(columns(edits, length), -edits)

    def reduce(self, sums: np.ndarray) -> np.ndarray:
        edits, length = sums[..., 0], sums[..., 1]
        return 100 * np.where(length > 0, ratio(edits, length), edits > 0)


class Wer(WordMetric):
    """Word error rate."""

    title = "WER"
    parts = ("substitutions", "deletions", "insertions", "reference_length")
    higher_is_better = False

    def statistics(self, batch: Batch) -> np.ndarray:
        streams = batch.streams(self.steps(batch.recipe))
        found, wanted = streams.lengths
        edits, deletions = np.moveaxis(streams.edits("levenshtein"), -1, 0)
        insertions = deletions + found - wanted
        statistics = columns(edits - deletions - insertions, deletions, insertions, wanted)
        return batch.best(statistics, wanted - edits * (wanted.max() + 1))

    def reduce(self, sums: np.ndarray) -> np.ndarray:
        return 100 * sums[..., :3].sum(axis=-1) / np.maximum(sums[..., 3], 1)


class RougeL(Mean, WordMetric):
    """Lin (2004): the F1 of the longest common subsequence."""

    title = "ROUGE-L"
    parts = ("precision", "recall")
    folds_case = True

    def tokenizer(self, recipe: Recipe) -> Steps:
        return recipe.rouge_tokenizer

    def statistics(self, batch: Batch) -> np.ndarray:
        streams = batch.streams(self.steps(batch.recipe))
        common = streams.edits("subsequence")[..., 0]
        precision, recall = (ratio(common, length) for length in streams.lengths)
        f1 = f_score(precision, recall)
        return batch.best(columns(f1, precision, recall, 1), f1)
