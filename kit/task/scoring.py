"""Scoring a track's runs under the task's rules, and telling which stored scores still hold."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from mtkit.metrics import Scorer, get_metric

from ..base.hashing import digest
from ..base.refusals import StaleScores
from ..store.runs import Run
from ..store.scores import StoredScore, pack, select_scores
from ..store.sources import source_hash
from . import Task, Track
from .rules import Scoring


@dataclass(frozen=True)
class TrackScorer:
    """One split's references under the task's scoring rules.

    `part` indexes the segments that `show_scores = "partial"` reports on.
    """

    rules: Scoring
    language: str
    sources: list[str]
    references: tuple[tuple[str, ...], ...]
    part: np.ndarray

    @classmethod
    def of(cls, task: Task, track: Track, split: str) -> "TrackScorer":
        rules, sources = task.rules.scoring, track.sources(split)
        references = tuple(map(tuple, track.references(split)))
        part = _part(task.seed("partial", track.name), len(sources), rules.partial_share)
        return cls(rules, track.target_language, sources, references, part)

    def scorer(self, metrics: Sequence[str] = ()) -> Scorer:
        """For some of the task's metrics, or all."""
        rules = self.rules
        return _scorer(
            self.references,
            self.language,
            tuple(metrics) or rules.metrics,
            rules.recipe,
            rules.lowercase,
            rules.meteor_synonyms,
        )

    @property
    def signatures(self) -> dict[str, str]:
        return self.scorer().signatures

    def basis(self, format_1_signatures: Iterable[tuple[str, str]] = ()) -> str:
        """A hash of all that a score depends on, besides its run and its signature."""
        references = digest("\n".join(reference).encode() for reference in self.references)
        texts = json.dumps([source_hash(self.sources), references, sorted(format_1_signatures)])
        return digest([texts.encode(), self.part.tobytes()])

    def score(self, hypotheses: Sequence[str], metrics: Sequence[str] = ()) -> list[StoredScore]:
        basis = self.basis()
        return [
            StoredScore(
                metric,
                score.signature,
                basis,
                score.score,
                float(get_metric(metric).reduce(score.statistics[self.part].sum(axis=0))),
                pack(score.statistics),
            )
            for metric, score in self.scorer(metrics).score(hypotheses).scores.items()
        ]

    def valid_scores(
        self, database: sqlite3.Connection, runs: Iterable[Run], *, partial: bool = False
    ) -> dict[int, dict[str, float]]:
        """By run id and metric, the stored scores that scoring again would give."""
        earlier = database.execute("SELECT DISTINCT signatures FROM format_1_bases")
        bases = [self.basis(), *(self.basis(json.loads(each).items()) for (each,) in earlier)]
        return select_scores(database, runs, self.signatures, bases, partial=partial)

    def complete_scores(
        self, database: sqlite3.Connection, runs: Sequence[Run], *, partial: bool = False
    ) -> dict[int, dict[str, float]]:
        """As `valid_scores`, but refuses if any is missing or stale."""
        scores, expected = self.valid_scores(database, runs, partial=partial), len(self.signatures)
        if any(len(each) < expected for each in scores.values()):
            raise StaleScores(
                f"The {runs[0].phase} set or the scoring rules of {runs[0].track} changed after "
                "its runs were scored. The organizer must run `mtkit task rescore`."
            )
        return scores


@lru_cache(maxsize=128)
def _scorer(
    references: tuple[tuple[str, ...], ...],
    language: str,
    metrics: tuple[str, ...],
    recipe: str,
    lowercase: bool,
    meteor_synonyms: bool,
) -> Scorer:
    return Scorer(
        [list(reference) for reference in references],
        language=language,
        metrics=metrics,
        recipe=recipe,
        lowercase=lowercase,
        meteor_synonyms=meteor_synonyms,
    )


@lru_cache(maxsize=128)
def _part(seed: int, segments: int, share: float) -> np.ndarray:
    # Ordered by a hash, not by NumPy's generator, whose stream may change between its releases.
    order = sorted(range(segments), key=lambda i: hashlib.sha256(f"{seed} {i}".encode()).digest())
    return np.array(sorted(order[: max(1, round(segments * share))]), dtype="<i8")
