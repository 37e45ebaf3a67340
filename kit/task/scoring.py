"""Scoring a track's runs under the task's rules, and telling which stored scores still hold."""

import hashlib
import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from mtkit.metrics import Scorer, Settings
from mtkit.metrics.derived import Imported
from mtkit.metrics.scope import Scope

from ..base.hashing import digest
from ..base.refusals import StaleScores
from ..formats.testset import TestSet
from ..store.connection import reading
from ..store.queue import Job, with_attempts
from ..store.runs import Run
from ..store.scores import Origin, StoredScore, pack, select_scores
from ..store.sources import difference, source_hash
from . import Task, Track
from .metrics import ranked_metric
from .rules import Scoring
from .scopes import narrow, scope_of


@dataclass(frozen=True)
class TrackScorer:
    """One split's references under the task's scoring rules.

    `part` indexes the scored segments that `show_scores = "partial"` reports on.
    """

    rules: Scoring
    settings: Settings
    test: TestSet
    part: np.ndarray

    @classmethod
    def of(cls, task: Task, track: Track, split: str) -> "TrackScorer":
        rules, test = task.rules.scoring_of(track.name), track.test_set(split)
        part = _part(task.seed("partial", track.name), len(test.scored.lines), rules.partial_share)
        return cls(rules, rules.settings(track.target_language), test, part)

    @property
    def sources(self) -> list[str]:
        """All that a run translates, scored or not."""
        return self.test.lines

    def scorer(self, metrics: Sequence[str] = ()) -> Scorer:
        """For some of the task's metrics, or all."""
        chosen = replace(self.settings, metrics=metrics or self.settings.metrics)
        scored = self.test.scored
        return _scorer(tuple(map(tuple, scored.references)), tuple(scored.lines), chosen)

    @property
    def signatures(self) -> dict[str, str]:
        return self.scorer().signatures

    @cached_property
    def basis(self) -> str:
        return self._basis({})

    def scope(self, *, partial: bool = False, domain: str | None = None) -> Scope:
        part = self.part.tolist() if partial else None
        return scope_of(self.test.layout, self.rules, part=part, domain=domain)

    def score(
        self,
        hypotheses: Sequence[str],
        metrics: Sequence[str],
        progress: Callable[[float], None] | None = None,
    ) -> list[StoredScore]:
        lines = self.test.scored_only(hypotheses)
        scores = self.scorer(metrics).score(lines, progress=progress).scores if metrics else {}
        return [
            StoredScore(
                metric,
                score.signature,
                self.basis,
                score.score,
                self._partial(metric, score.statistics),
                pack(score.statistics),
            )
            for metric, score in scores.items()
        ]

    def imported(self, metric: str, run: Run, scores: np.ndarray) -> StoredScore:
        """From each scored segment's score. These cannot be redone, so their basis has no rule."""
        basis = f"{self._text_basis}:{digest([scores.tobytes()])[:16]}:{run.id}"
        mean, rows = float(np.nanmean(scores)), pack(Imported.rows(scores))
        return StoredScore(metric, _imported_signature(metric), basis, mean, None, rows)

    def valid_scores(
        self, database: sqlite3.Connection, runs: Iterable[Run]
    ) -> dict[int, dict[str, float]]:
        """By run id and metric, the stored scores that need no redoing."""
        return select_scores(database, runs, self.origins(database))

    def complete_scores(
        self, database: sqlite3.Connection, runs: Sequence[Run]
    ) -> dict[int, dict[str, float]]:
        """The scores on all segments, if they can be ranked together, or else `StaleScores`."""
        scores = select_scores(database, runs, self.origins(database, runs))
        self._require_complete(database, runs, scores)
        return scores

    def scores_in(
        self,
        scope: Scope,
        database: sqlite3.Connection,
        runs: Sequence[Run],
        origins: Sequence[Origin],
    ) -> dict[int, dict[str, float]]:
        """`complete_scores` as they are shown. Computed ones on `part` are stored too."""
        partial = not scope.label and len(scope.parts[0]) < len(scope.documents)
        scores = select_scores(database, runs, origins, partial=partial)
        self._require_complete(database, runs, scores)
        for origin in origins:
            if scope.label or (partial and origin.metric in self.rules.imports):
                narrow(database, runs, scores, origin, self.rules, scope)
        return scores

    def earlier_versions(self, database: sqlite3.Connection) -> dict[int, list[str]]:
        """By run id, the quick metrics whose scores are stale only by their version."""
        today = {metric: self.signatures[metric] for metric in self.rules.quick_metrics}
        found = defaultdict(list)
        for run_id, metric, signature in database.execute(
            "SELECT run_id, metric, signature FROM json_each(?) AS today CROSS JOIN scores "
            "ON metric = today.key AND signature != today.value "
            "WHERE basis IN (SELECT value FROM json_each(?))",
            (json.dumps(today), json.dumps(self._bases(database))),
        ):
            if _without_version(signature) == _without_version(today[metric]):
                found[run_id].append(metric)
        return dict(found)

    def jobs(
        self, database: sqlite3.Connection, runs: Iterable[Run], *, everything: bool = False
    ) -> list[Job]:
        """The slow scores that are missing, of the runs that count and translate this source."""
        if not (slow := self.rules.slow_metrics):
            return []
        runs = [run for run in runs if run.counts]
        sources = {run.source_hash for run in runs}
        fitting = {key for key in sources if not difference(database, key, self.sources)}
        scores, basis = self.valid_scores(database, runs), self.basis
        jobs = [
            Job(run, metric, basis)
            for run in runs
            for metric in slow
            if run.source_hash in fitting and (everything or metric not in scores[run.id])
        ]
        return with_attempts(database, jobs)

    def origins(self, database: sqlite3.Connection, like: Sequence[Run] = ()) -> list[Origin]:
        """One for each computed metric, and for each imported one that has scores.

        A metric is in today's version of its rules, or in that of `like`'s first run, so an upgrade
        of mtkit leaves a finished task's results as they were. A slow one is in its latest stored
        version until it has scores in today's: its model may be on another machine.
        """
        bases = self._bases(database)
        query = "SELECT signature FROM scores WHERE run_id = ?"
        like = [run for run in like if not run.late]
        first = [each for run in like[:1] for (each,) in database.execute(query, (run.id,))]
        query = (
            "SELECT signature FROM scores WHERE metric = ? AND basis = ? "
            "GROUP BY signature ORDER BY min(run_id)"
        )
        origins, slow = [], self.rules.slow_metrics
        for metric, today in self.signatures.items():
            stored = first
            if metric in slow:
                stored = [each for (each,) in database.execute(query, (metric, self.basis))]
            versions = {_without_version(each): each for each in stored}
            signature = today if today in stored else versions.get(_without_version(today), today)
            origins.append(Origin(metric, signature, bases))
        query = "SELECT DISTINCT basis FROM scores WHERE metric = ? AND basis LIKE ? ORDER BY basis"
        for metric in self.rules.imports:
            rows = database.execute(query, (metric, f"{self._text_basis}:%"))
            if found := tuple(basis for (basis,) in rows):
                origins.append(Origin(metric, _imported_signature(metric), found))
        return origins

    def _require_complete(
        self, database: sqlite3.Connection, runs: Sequence[Run], scores: dict[int, dict[str, float]]
    ) -> None:
        """Slow and imported scores may be missing. So may a late run's, as it is never ranked."""
        quick = set(self.rules.quick_metrics)
        sources = {run.source_hash for run in runs if not scores[run.id]}
        if not all(quick <= scores[run.id].keys() for run in runs if not run.late) or any(
            difference(database, key, self.sources) for key in sources
        ):
            raise StaleScores(
                f"The {runs[0].phase} set or the scoring rules of {runs[0].track} changed after "
                "its runs were scored. The organizer must run `mtkit task rescore`."
            )

    def _bases(self, database: sqlite3.Connection) -> tuple[str, ...]:
        """Today's basis, and what format 1 would have made of the same test set."""
        earlier = database.execute("SELECT DISTINCT signatures FROM format_1_bases")
        return self.basis, *(self._basis(json.loads(each)) for (each,) in earlier)

    def _partial(self, metric: str, statistics: np.ndarray) -> float:
        measure = ranked_metric(metric, self.rules).measure
        assert measure
        return float(measure.reduce(statistics[self.part].sum(axis=0)))

    @property
    def _text_basis(self) -> str:
        return digest(map(str.encode, self._text_hashes))

    def _basis(self, format_1_signatures: dict[str, str]) -> str:
        """A hash of all that a score depends on, besides its run and its signature."""
        settings = json.dumps([*self._text_hashes, sorted(format_1_signatures.items())])
        return digest([settings.encode(), self.part.tobytes()])

    @cached_property
    def _text_hashes(self) -> tuple[str, str]:
        references = ("\n".join(reference).encode() for reference in self.test.scored.references)
        return source_hash(self.sources), digest(references)


def track_jobs(
    task: Task, track: Track, phase: str, runs: Sequence[Run], *, everything: bool = False
) -> list[Job]:
    """What these runs wait for. Without slow metrics, this reads nothing."""
    if not (runs and task.rules.scoring_of(track.name).slow_metrics and track.has(phase)):
        return []
    scorer = TrackScorer.of(task, track, phase)
    with reading(task) as database:
        return scorer.jobs(database, runs, everything=everything)


def _without_version(signature: str) -> str:
    return re.sub(r"\|(alike|rules|revision):[^|]*", "", signature)


def _imported_signature(metric: str) -> str:
    return f"{metric}|scores:imported"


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
