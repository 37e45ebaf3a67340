"""Candidates from both models, and the log-linear choice among them."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mtkit.metrics import pairwise

from ..neural.translator import NeuralTranslator
from ..smt.kernels import in_threads
from ..smt.system import System
from ..translator import Scored, Translator

# Each feature, with the weight that it has before tuning. The first four are a candidate's mean
# chrF against one n-best list each.
FEATURES = {
    "transformer_consensus": 0.08,
    "smt_consensus": 0.13,
    "guided_consensus": 0.17,
    "strongly_guided_consensus": 0.2,
    "transformer_score": 0.11,
    "smt_score": 1.1,  # below the best of its list
    "from_transformer": 0.0,
    "characters": 0.07,
}
_STRENGTHS = (0.5, 1.2)  # with which the Transformer's list guides smt
_CHUNK = 500  # segments whose candidates are held at once


class Candidates(NamedTuple):
    texts: list[str]
    features: np.ndarray  # [texts, FEATURES]


@dataclass(eq=False)
class Reranker(Translator):
    smt: System
    transformer: NeuralTranslator
    size: int  # of each n-best list
    weights: np.ndarray

    def __post_init__(self) -> None:
        self.max_words = min(self.smt.max_words, self.transformer.max_words)
        self.source_language = self.smt.source_language
        self.target_language = self.smt.target_language

    def nbest_segments(self, segments: list[str], n: int, beam: int | None) -> list[list[Scored]]:
        lists, queue = [], iter(segments)
        while chunk := list(islice(queue, _CHUNK)):
            for texts, features in self.candidates(chunk, beam):
                scored = zip(texts, (features @ self.weights).tolist(), strict=True)
                lists.append(sorted(scored, key=lambda each: -each[1])[:n])
        return lists

    def draw_attention(self, line: str, path: Path) -> None:
        self.transformer.draw_attention(line, path)

    def candidates(self, segments: list[str], beam: int | None = None) -> list[Candidates]:
        """`beam` is the Transformer's, and the size of every list."""
        size = beam or self.size

        def gather(work: tuple[str, list[Scored]]) -> Candidates:
            segment, neural = work[0], work[1][:size]
            hints = [(text, 1 / len(neural)) for text, _ in neural]
            return self._pool([neural, *self.smt.guided_nbest(segment, hints, _STRENGTHS, size)])

        neural = self.transformer.nbest_segments(segments, size, size)
        pools = in_threads(gather, zip(segments, neural, strict=True))
        sources = [s for s, pool in zip(segments, pools, strict=True) for _ in pool.texts]
        texts = [text for pool in pools for text in pool.texts]
        scores = iter(self.transformer.log_probabilities(sources, texts))
        column = list(FEATURES).index("transformer_score")
        for pool in pools:
            pool.features[:, column] = list(islice(scores, len(pool.texts)))
        return pools

    def _pool(self, lists: list[list[Scored]]) -> Candidates:
        """The Transformer's list comes first. Its score is left at 0, to be found in batches."""
        texts = list(dict.fromkeys(text for found in lists for text, _ in found))
        places = [[texts.index(text) for text, _ in found] for found in lists]
        chrf = pairwise(texts, "chrf", language=self.target_language)
        gaps = np.full(len(texts), -np.inf)
        for rows, found in zip(places[1:], lists[1:], strict=True):
            np.maximum.at(gaps, rows, [score - found[0][1] for _, score in found])
        columns = [
            *(chrf[:, rows].mean(axis=1) for rows in places),
            np.zeros(len(texts)),
            np.nan_to_num(gaps, neginf=0),
            np.isin(np.arange(len(texts)), places[0]),
            [*map(len, texts)],
        ]
        return Candidates(texts, np.column_stack(columns))
