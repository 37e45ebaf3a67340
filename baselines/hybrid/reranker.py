"""Candidates from `smt` and the Transformer, and the log-linear choice among them."""

from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mtkit.metrics import pairwise

from ..nearest import Nearest
from ..neural.translator import NeuralTranslator
from ..smt.kernels import in_threads
from ..smt.system import System
from ..translator import Scored, Translator
from .support import support

# Each feature, with the weight that it has before tuning. A consensus is a candidate's mean chrF
# against one list.
FEATURES = {
    "transformer_consensus": 0.08,
    "smt_consensus": 0.12,
    "guided_consensus": 0.14,
    "strongly_guided_consensus": 0.17,
    "transformer_score": 0.12,
    "smt_score": 0.8,  # below the best of its list
    "from_transformer": 0.5,
    "characters": 0.0,
    "sample_consensus": 0.2,
    "neighbour_consensus": 6.0,
    "target_support": 0.15,
    "source_support": 0.3,
    "reverse_source_support": 0.13,
}
_SHARPNESS = 4  # A neighbour counts by this power of its source's resemblance.
_STRENGTHS = (0.5, 1.2)  # with which the Transformer's list guides smt
_CHUNK = 500  # segments whose candidates are held at once


class Candidates(NamedTuple):
    texts: list[str]
    features: np.ndarray  # [texts, FEATURES]


@dataclass(eq=False)
class Reranker(Translator):
    smt: System
    transformer: NeuralTranslator
    nearest: Nearest | None
    size: int  # of each list of candidates
    neighbours: int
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

        def gather(work: tuple[str, list[Scored], list[str]]) -> Candidates:
            segment, found, samples = work
            best = [text for text, _ in found[:size]]
            hints = [(text, 1 / len(best)) for text in best]
            phrased = self.smt.guided_nbest(segment, hints, _STRENGTHS, size)
            return self._pool(segment, best, phrased, samples)

        neural = self.transformer.nbest_segments(segments, size, size)
        drawn = self.transformer.samples(segments, size)
        pools = in_threads(gather, zip(segments, neural, drawn, strict=True))
        sources = [s for s, pool in zip(segments, pools, strict=True) for _ in pool.texts]
        texts = [text for pool in pools for text in pool.texts]
        scores = iter(self.transformer.log_probabilities(sources, texts))
        column = list(FEATURES).index("transformer_score")
        for pool in pools:
            pool.features[:, column] = list(islice(scores, len(pool.texts)))
        return pools

    def _pool(
        self, segment: str, best: list[str], phrased: list[list[Scored]], samples: list[str]
    ) -> Candidates:
        """The Transformer's score is left at 0, to be found in batches."""
        lists = [best, *([text for text, _ in found] for found in phrased), samples]
        texts = list(dict.fromkeys(chain(*lists)))
        places = [[*map(texts.index, each)] for each in lists]
        targets, trust = self._neighbours(segment)
        chrf = pairwise(texts + targets, "chrf", language=self.target_language)[: len(texts)]
        *consensus, sample_consensus = (chrf[:, rows].mean(axis=1) for rows in places)
        gaps = np.full(len(texts), -np.inf)
        for rows, found in zip(places[1:-1], phrased, strict=True):
            np.maximum.at(gaps, rows, [score - found[0][1] for _, score in found])
        columns = [
            *consensus,
            np.zeros(len(texts)),
            np.nan_to_num(gaps, neginf=0),
            np.isin(np.arange(len(texts)), places[0] + places[-1]),
            [*map(len, texts)],
            sample_consensus,
            chrf[:, len(texts) :] @ trust,
            support(self.smt, segment, texts),
        ]
        return Candidates(texts, np.column_stack(columns))

    def _neighbours(self, segment: str) -> tuple[list[str], np.ndarray]:
        """The targets of the most similar training pairs, and a weight for each."""
        if self.nearest is None:
            return [], np.empty(0)
        pairs = list(islice(self.nearest.similar(segment), self.neighbours))
        resemblance = np.array([self.nearest.resemblance(segment, source) for source, _ in pairs])
        return [target for _, target in pairs], resemblance**_SHARPNESS / self.neighbours
