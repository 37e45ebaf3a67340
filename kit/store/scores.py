"""Scoring runs against a track's references, and keeping their scores and statistics."""

import hashlib
import io
import json
import sqlite3
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from mtkit.metrics import Scorer, get_metric

from ..base.refusals import StaleScores
from ..task import Task, Track, digest
from .connection import reading
from .runs import Run
from .sources import source_hash


@dataclass(frozen=True)
class Measurement:
    """One metric's verdict on one run, as it is stored."""

    metric: str
    signature: str
    score: float
    partial_score: float
    packed_statistics: bytes


@dataclass(frozen=True)
class Yardstick:
    """A split's references under the task's scoring rules.

    `basis` changes whenever a run would score differently, which is how stale scores are found.
    `part` indexes the segments that `show_scores = "partial"` reports on.
    """

    scorer: Scorer
    part: np.ndarray
    sources: list[str]
    basis: str

    def measure(self, hypotheses: Sequence[str]) -> list[Measurement]:
        return [
            Measurement(
                metric,
                score.signature,
                score.score,
                float(get_metric(metric).reduce(score.statistics[self.part].sum(axis=0))),
                _pack(score.statistics),
            )
            for metric, score in self.scorer.score(hypotheses).scores.items()
        ]

    def require_current(self, runs: Iterable[Run]) -> None:
        if stale := [run for run in runs if run.basis != self.basis]:
            raise StaleScores(
                f"The {stale[0].phase} set or the scoring rules of {stale[0].track} changed after "
                "its runs were scored. The organizer must run `mtkit task rescore`."
            )


def yardstick(task: Task, track: Track, split: str) -> Yardstick:
    scoring = task.rules.scoring
    sources = track.sources(split)
    references = tuple(map(tuple, track.references(split)))
    scorer, reference_hash = _scorer(
        references,
        track.target_language,
        scoring.metrics,
        scoring.recipe,
        scoring.lowercase,
        scoring.meteor_synonyms,
    )
    part = _part(task.seed("partial", track.name), len(references[0]), scoring.partial_share)
    settings = json.dumps([source_hash(sources), reference_hash, sorted(scorer.signatures.items())])
    return Yardstick(scorer, part, sources, digest([settings.encode(), part.tobytes()]))


@lru_cache(maxsize=128)
def _scorer(
    references: tuple[tuple[str, ...], ...],
    language: str,
    metrics: tuple[str, ...],
    recipe: str,
    lowercase: bool,
    meteor_synonyms: bool,
) -> tuple[Scorer, str]:
    scorer = Scorer(
        [list(reference) for reference in references],
        language=language,
        metrics=metrics,
        recipe=recipe,
        lowercase=lowercase,
        meteor_synonyms=meteor_synonyms,
    )
    return scorer, digest("\n".join(reference).encode() for reference in references)


@lru_cache(maxsize=128)
def _part(seed: int, segments: int, share: float) -> np.ndarray:
    # Ordered by a hash, not by NumPy's generator, whose stream may change between its releases.
    order = sorted(range(segments), key=lambda i: hashlib.sha256(f"{seed} {i}".encode()).digest())
    return np.array(sorted(order[: max(1, round(segments * share))]), dtype="<i8")


def save_measurements(
    database: sqlite3.Connection, run_id: int, measurements: Sequence[Measurement]
) -> None:
    for table in ("scores", "statistics"):
        database.execute(f"DELETE FROM {table} WHERE run_id = ?", (run_id,))
    for each in measurements:
        database.execute(
            "INSERT INTO scores VALUES (?, ?, ?, ?, ?)",
            (run_id, each.metric, each.signature, each.score, each.partial_score),
        )
        database.execute(
            "INSERT INTO statistics VALUES (?, ?, ?)", (run_id, each.metric, each.packed_statistics)
        )


def select_scores(
    database: sqlite3.Connection, runs: Sequence[Run], *, partial: bool = False
) -> dict[int, dict[str, float]]:
    """Scores by run id and metric."""
    scores: dict[int, dict[str, float]] = {run.id: {} for run in runs}
    for run_id, metric, score in database.execute(
        f"SELECT run_id, metric, {'partial_score' if partial else 'score'} FROM scores "
        "WHERE run_id IN (SELECT value FROM json_each(?))",
        (json.dumps(list(scores)),),
    ):
        scores[run_id][metric] = score
    return scores


def stored_statistics(task: Task, runs: Sequence[Run], metric: str) -> list[np.ndarray]:
    """[segments, k] for each run. For anyone but the organizer, go through `access.statistics`."""
    query = (
        "SELECT array FROM statistics JOIN runs ON runs.id = run_id "
        "WHERE run_id = ? AND metric = ? AND basis = ?"
    )
    with reading(task) as database:
        rows = [database.execute(query, (run.id, metric, run.basis)).fetchone() for run in runs]
    if not all(rows):
        raise StaleScores("The runs are being rescored. Try again in a moment.")
    return [_unpack(row["array"]) for row in rows]


def _pack(statistics: np.ndarray) -> bytes:
    """Counts, which most statistics are, take a quarter of the room as 16-bit integers."""
    with np.errstate(invalid="ignore"):
        counts = statistics.astype(np.uint16)
    buffer = io.BytesIO()
    np.save(
        buffer, counts if np.array_equal(counts, statistics) else statistics, allow_pickle=False
    )
    return zlib.compress(buffer.getvalue(), 1)


def _unpack(packed: bytes) -> np.ndarray:
    return np.load(io.BytesIO(zlib.decompress(packed)), allow_pickle=False).astype(np.float64)
