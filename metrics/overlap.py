"""The n-gram metrics: BLEU, chrF and GLEU."""

from typing import Any

import numpy as np

from .base import Metric, WordMetric, brevity_penalty, columns, f_score, ratio
from .batch import Batch
from .named_tokenizers import named_tokenizer
from .recipes import Recipe
from .tokenizers import CHARACTERS, CHRF_WORDS, Steps

WORD_ORDERS = 4
CHARACTER_ORDERS = 6
CHRF_BETA = 2


class Bleu(WordMetric):
    """Papineni et al. (2002). Columns: both lengths, matches by order, n-grams by order."""

    title = "BLEU"
    smoothing = "none"

    def settings(self, recipe: Recipe) -> dict[str, str]:
        return super().settings(recipe) | {"smooth": self.smoothing}

    def statistics(self, batch: Batch) -> np.ndarray:
        found, wanted, matches = batch.ngrams(self.steps(batch.recipe), WORD_ORDERS)
        surplus = wanted[..., 0] - found[:, 0]
        closest = batch.best(wanted[..., :1], -2 * np.abs(surplus) - (surplus > 0))
        return np.hstack([found[:, :1], closest, matches[-1], found])

    def reduce(self, sums: np.ndarray) -> np.ndarray:
        return self._cumulative(np.asarray(sums), WORD_ORDERS)

    def segment_scores(self, statistics: np.ndarray) -> np.ndarray:
        """As `sacrebleu.sentence_bleu`, over only the orders that the hypothesis has."""
        return self._cumulative(statistics, np.clip(statistics[..., :1], 1, WORD_ORDERS))

    def details(self, sums: np.ndarray) -> dict[str, Any]:
        orders = range(1, WORD_ORDERS + 1)
        precisions = 100 * self._precisions(sums)
        return {
            **{f"bleu_{order}": self._cumulative(sums, order) for order in orders},
            **{f"precision_{order}": precisions[order - 1] for order in orders},
            "brevity_penalty": brevity_penalty(sums[0], sums[1]),
            "hypothesis_length": sums[0],
            "reference_length": sums[1],
        }

    def _precisions(self, sums: np.ndarray) -> np.ndarray:
        matches, totals = sums[..., 2 : 2 + WORD_ORDERS], sums[..., 2 + WORD_ORDERS :]
        if self.smoothing == "exp":  # The k-th order without a match counts 1 / 2^k of one.
            empty = (matches == 0) & (matches[..., :1] > 0)
            matches = np.where(empty, 0.5 ** np.cumsum(empty, axis=-1), matches)
        return ratio(matches, totals)

    def _cumulative(self, sums: np.ndarray, orders: Any) -> np.ndarray:
        weights = (np.arange(WORD_ORDERS) < orders) / orders
        penalty = brevity_penalty(sums[..., 0], sums[..., 1])
        return 100 * penalty * (self._precisions(sums) ** weights).prod(axis=-1)


class SacreBleu(Bleu):
    """BLEU with the defaults of Post (2018)."""

    title = "sacreBLEU"
    smoothing = "exp"

    def tokenizer(self, recipe: Recipe) -> Steps:
        return recipe.sacrebleu_tokenizer


class SpBleu(SacreBleu):
    """BLEU on the pieces of a SentencePiece model (Goyal et al. 2022)."""

    title = "spBLEU"
    default_model = "flores200"

    def tokenizer(self, recipe: Recipe) -> Steps:
        return named_tokenizer(self.model_name)


class Chrf(Metric):
    """Popović (2015). Columns, for each order: hypothesis n-grams, reference n-grams, matches."""

    title = "chrF"
    word_orders = 0

    def settings(self, recipe: Recipe) -> dict[str, str]:
        return {"nc": str(CHARACTER_ORDERS), "nw": str(self.word_orders)}

    def statistics(self, batch: Batch) -> np.ndarray:
        parts = []
        for step, orders in ((CHARACTERS, CHARACTER_ORDERS), (CHRF_WORDS, self.word_orders)):
            if orders:
                found, wanted, matches = batch.ngrams((*batch.recipe.text, step), orders)
                parts.append(columns(found * (wanted > 0), wanted, matches[:-1]))
        statistics = np.concatenate(parts, axis=2).reshape(*batch.present.shape, -1)
        return (
            batch.best(statistics, self.reduce(statistics))
            if statistics[1:].size
            else statistics[0]
        )

    def reduce(self, sums: np.ndarray) -> np.ndarray:
        return 100 * f_score(*self._precision_and_recall(np.asarray(sums)), CHRF_BETA)

    def details(self, sums: np.ndarray) -> dict[str, Any]:
        precision, recall = self._precision_and_recall(sums)
        return {"precision": 100 * precision, "recall": 100 * recall}

    def _precision_and_recall(self, sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        # Added up in sacreBLEU's order, so that rounding settles ties between references alike.
        precision = recall = orders = np.zeros(sums.shape[:-1])
        for column in range(0, sums.shape[-1], 3):
            found, wanted, matches = (sums[..., column + offset] for offset in range(3))
            precision = precision + ratio(matches, found)
            recall = recall + ratio(matches, wanted)
            orders = orders + ((found > 0) & (wanted > 0))
        return ratio(precision, orders), ratio(recall, orders)


class ChrfPlusPlus(Chrf):
    """chrF with word unigrams and bigrams (Popović 2017)."""

    title = "chrF++"
    word_orders = 2


class Gleu(WordMetric):
    """Wu et al. (2016). Columns: matches, the longer side's n-grams, their ratio, 1."""

    title = "GLEU"

    def statistics(self, batch: Batch) -> np.ndarray:
        found, wanted, matches = batch.ngrams(self.steps(batch.recipe), WORD_ORDERS)
        matched, total = matches[:-1].sum(axis=-1), np.maximum(found, wanted).sum(axis=-1)
        share = ratio(matched, total)
        return batch.best(columns(matched, total, share, 1), np.where(total > 0, share, -1))

    def reduce(self, sums: np.ndarray) -> np.ndarray:
        return 100 * ratio(sums[..., 0], sums[..., 1])

    def details(self, sums: np.ndarray) -> dict[str, Any]:
        return {"sentence_mean": 100 * ratio(sums[2], sums[3])}
