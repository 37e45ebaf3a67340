"""Scoring a track's runs under the task's rules, and telling which stored scores still hold."""

import hashlib
import json
import re
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from mtkit.metrics import Scorer, Settings, get_metric

from ..base.hashing import digest
from ..base.refusals import StaleScores
from ..store.runs import Run
from ..store.scores import Origin, StoredScore, pack, select_scores
from ..store.sources import source_hash
from . import Task, Track

_VERSIONS = re.compile(r"\|(alike|rules|revision):[^|]*")


@dataclass(frozen=True)
class TrackScorer:
    """One split's references under the task's scoring rules.

    `part` indexes the segments that `show_scores = "partial"` reports on.
    """

    settings: Settings
    sources: list[str]
    references: tuple[tuple[str, ...], ...]
    part: np.ndarray

    @classmethod
    def of(cls, task: Task, track: Track, split: str) -> "TrackScorer":
        rules, sources = task.rules.scoring, track.sources(split)
        references = tuple(map(tuple, track.references(split)))
        part = _part(task.seed("partial", track.name), len(sources), rules.partial_share)
        return cls(rules.settings(track.target_language), sources, references, part)

    def scorer(self, metrics: Sequence[str] = ()) -> Scorer:
        """For some of the task's metrics, or all."""
        chosen = replace(self.settings, metrics=metrics or self.settings.metrics)
        return _scorer(self.references, tuple(self.sources), chosen)

    @property
    def signatures(self) -> dict[str, str]:
        return self.scorer().signatures

    def score(self, hypotheses: Sequence[str], metrics: Sequence[str] = ()) -> list[StoredScore]:
        basis = self._basis({})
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
        return select_scores(database, runs, self.origins(database), partial=partial)

    def complete_scores(
        self, database: sqlite3.Connection, runs: Sequence[Run], *, partial: bool = False
    ) -> dict[int, dict[str, float]]:
        """Every metric's score of every run, fit to be ranked together, or else `StaleScores`."""
        origins = self.origins(database, runs)
        scores = select_scores(database, runs, origins, partial=partial)
        if any(len(each) < len(origins) for each in scores.values()):
            raise StaleScores(
                f"The {runs[0].phase} set or the scoring rules of {runs[0].track} changed after "
                "its runs were scored. The organizer must run `mtkit task rescore`."
            )
        return scores

    def origins(self, database: sqlite3.Connection, like: Sequence[Run] = ()) -> list[Origin]:
        """One for each metric, in today's version of its rules or in that of `like`'s first run.

        So an upgrade of mtkit leaves a finished task's results as they were, and they can be shown
        where a metric's model is missing or has another revision.
        """
        earlier = database.execute("SELECT DISTINCT signatures FROM format_1_bases")
        bases = (self._basis({}), *(self._basis(json.loads(each)) for (each,) in earlier))
        query = "SELECT signature FROM scores WHERE run_id = ?"
        stored = [each for run in like[:1] for (each,) in database.execute(query, (run.id,))]
        versions = {_VERSIONS.sub("", each): each for each in stored}
        return [
            Origin(metric, versions.get(_VERSIONS.sub("", signature), signature), bases)
            for metric, signature in self.signatures.items()
        ]

    def _basis(self, format_1_signatures: dict[str, str]) -> str:
        """A hash of all that a score depends on, besides its run and its signature."""
        settings = json.dumps([*self._text_hashes, sorted(format_1_signatures.items())])
        return digest([settings.encode(), self.part.tobytes()])

    @cached_property
    def _text_hashes(self) -> tuple[str, str]:
        references = ("\n".join(reference).encode() for reference in self.references)
        return source_hash(self.sources), digest(references)


@lru_cache(maxsize=128)
def _scorer(
    references: tuple[tuple[str, ...], ...], source: tuple[str, ...], settings: Settings
) -> Scorer:
    return Scorer(references, source=source, settings=settings)


@lru_cache(maxsize=128)
def _part(seed: int, segments: int, share: float) -> np.ndarray:
    # Ordered by a hash, not by NumPy's generator, whose stream may change between its releases.
    order = sorted(range(segments), key=lambda i: hashlib.sha256(f"{seed} {i}".encode()).digest())
    return np.array(sorted(order[: max(1, round(segments * share))]), dtype="<i8")
