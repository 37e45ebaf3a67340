"""Stored scores: one for each run and metric, with its statistics for each segment.

A score holds for as long as its signature and its basis do. The signature says how it was
computed, and the basis says from what.
"""

import io
import json
import sqlite3
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..base.refusals import StaleScores
from .connection import Owner, reading
from .runs import Run


@dataclass(frozen=True)
class StoredScore:
    metric: str
    signature: str
    basis: str
    score: float
    partial_score: float | None
    packed_statistics: bytes


@dataclass(frozen=True)
class Origin:
    """Which stored scores of a metric hold: those with this signature and one of these bases.

    `notes` belong under any table that shows them.
    """

    metric: str
    signature: str
    bases: tuple[str, ...]
    notes: tuple[str, ...] = ()


def save_scores(database: sqlite3.Connection, run_id: int, scores: Iterable[StoredScore]) -> None:
    """Add or replace these scores of a run, and leave its others."""
    for each in scores:
        row = vars(each) | {"run_id": run_id}
        database.execute(
            "REPLACE INTO scores "
            "VALUES (:run_id, :metric, :signature, :basis, :score, :partial_score)",
            row,
        )
        database.execute(
            "REPLACE INTO statistics VALUES (:run_id, :metric, :packed_statistics)", row
        )
        database.execute("DELETE FROM attempts WHERE run_id = :run_id AND metric = :metric", row)


def load_score(database: sqlite3.Connection, run_id: int, metric: str) -> StoredScore:
    query = (
        "SELECT metric, signature, basis, score, partial_score, array "
        "FROM scores JOIN statistics USING (run_id, metric) WHERE run_id = ? AND metric = ?"
    )
    return StoredScore(*database.execute(query, (run_id, metric)).fetchone())


def select_scores(
    database: sqlite3.Connection,
    runs: Iterable[Run],
    origins: Iterable[Origin],
    *,
    partial: bool = False,
) -> dict[int, dict[str, float]]:
    """The scores that hold, by run id and metric."""
    scores: dict[int, dict[str, float]] = {run.id: {} for run in runs}
    valid = {(each.metric, each.signature, basis) for each in origins for basis in each.bases}
    for run_id, metric, signature, basis, score in database.execute(
        f"SELECT run_id, metric, signature, basis, {'partial_score' if partial else 'score'} "
        "FROM scores WHERE run_id IN (SELECT value FROM json_each(?))",
        (json.dumps(list(scores)),),
    ):
        if (metric, signature, basis) in valid:
            scores[run_id][metric] = score
    return scores


def stored_statistics(task: Owner, runs: Sequence[Run], *metrics: str | Origin) -> list[np.ndarray]:
    """[segments, k] for each run, with metrics side by side: the latest, or those of an origin.

    For anyone but the organizer, go through `access.statistics`.
    """
    query = "SELECT array FROM statistics WHERE run_id = ? AND metric = ?"
    origins = [each for each in metrics if isinstance(each, Origin)]
    names = [each if isinstance(each, str) else each.metric for each in metrics]
    with reading(task) as database:
        valid = select_scores(database, runs, origins).values()
        rows = [[database.execute(query, (run.id, n)).fetchone() for n in names] for run in runs]
    if any(len(each) < len(origins) for each in valid) or not all(map(all, rows)):
        raise StaleScores("The runs are being scored. Try again in a moment.")
    return [np.hstack([unpack(row["array"]) for row in each]) for each in rows]


def pack(statistics: np.ndarray) -> bytes:
    """Counts, which most statistics are, take a quarter of the room as 16-bit integers."""
    with np.errstate(invalid="ignore"):
        counts = statistics.astype(np.uint16)
    buffer = io.BytesIO()
    np.save(
        buffer, counts if np.array_equal(counts, statistics) else statistics, allow_pickle=False
    )
    return zlib.compress(buffer.getvalue(), 1)


def unpack(packed: bytes) -> np.ndarray:
    return np.load(io.BytesIO(zlib.decompress(packed)), allow_pickle=False).astype(np.float64)
