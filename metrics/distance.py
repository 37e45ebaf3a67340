"""The metrics built on word order: TER, WER and ROUGE-L."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .base import Mean, Metric, columns, f_score, ratio
from .tokenizers import LOWERCASE

if TYPE_CHECKING:
    from .batch import Batch
    from .recipes import Recipe


class Ter(Metric):
    """Snover et al. (2006). Columns: the fewest edits, the references' mean length."""

    title = "TER"
    higher_is_better = False

    def settings(self, recipe: Recipe) -> dict[str, str]:
        return recipe.describe(recipe.word_tokenizer) | {"case": "lc"}

    def statistics(self, batch: Batch) -> np.ndarray:
        streams = batch.streams((*batch.recipe.words, LOWERCASE))
        edits = streams.edits("shifts")[..., 0]
        length = streams.lengths[1].sum(axis=0) / batch.present.sum(axis=0)
        return batch.best(columns(edits, length), -edits)

    def reduce(self, sums: np.ndarray) -> np.ndarray:
        edits, length = sums[..., 0], sums[..., 1]
        return 100 * np.where(length > 0, ratio(edits, length), edits > 0)

    def details(self, sums: np.ndarray) -> dict[str, Any]:
        return {"edits": sums[0], "reference_length": sums[1]}


class Wer(Metric):
    """Word error rate. Columns: substitutions, deletions, insertions, the reference's length."""

    title = "WER"
    higher_is_better = False

    def settings(self, recipe: Recipe) -> dict[str, str]:
        return recipe.describe(recipe.word_tokenizer)

    def statistics(self, batch: Batch) -> np.ndarray:
        streams = batch.streams(batch.recipe.words)
        found, wanted = streams.lengths
        edits, deletions = np.moveaxis(streams.edits("levenshtein"), -1, 0)
        insertions = deletions + found - wanted
        statistics = columns(edits - deletions - insertions, deletions, insertions, wanted)
        return batch.best(statistics, wanted - edits * (wanted.max() + 1))

    def reduce(self, sums: np.ndarray) -> np.ndarray:
        return 100 * sums[..., :3].sum(axis=-1) / np.maximum(sums[..., 3], 1)

    def details(self, sums: np.ndarray) -> dict[str, Any]:
        names = ("substitutions", "deletions", "insertions", "reference_length")
        return dict(zip(names, sums, strict=True))


class RougeL(Mean):
    """Lin (2004): the F1 of the longest common subsequence."""

    title = "ROUGE-L"
    parts = ("precision", "recall")

    def settings(self, recipe: Recipe) -> dict[str, str]:
        return recipe.describe(recipe.rouge_tokenizer) | {"case": "lc"}

    def statistics(self, batch: Batch) -> np.ndarray:
        streams = batch.streams(batch.recipe.text + batch.recipe.rouge_tokenizer)
        common = streams.edits("subsequence")[..., 0]
        precision, recall = (ratio(common, length) for length in streams.lengths)
        f1 = f_score(precision, recall)
        return batch.best(columns(f1, precision, recall, 1), f1)
