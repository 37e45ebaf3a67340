"""Stored scores: one for each run and metric, with its statistics for each segment.

A score holds for as long as its signature and its basis do. The signature says how it was
computed, and the basis says from what.
"""

import io
import json
import sqlite3
import zlib
from collections.abc import Iterable, Mapping, Sequence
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


def select_scores(
    database: sqlite3.Connection,
    runs: Iterable[Run],
    signatures: Mapping[str, str],
    bases: Sequence[str],
    *,
    partial: bool = False,
) -> dict[int, dict[str, float]]:
    """By run id and metric, the scores that have one of these signatures and one of these bases."""
    scores: dict[int, dict[str, float]] = {run.id: {} for run in runs}
    listed = "IN (SELECT value FROM json_each(?))"
    for run_id, metric, score in database.execute(
        f"SELECT run_id, metric, {'partial_score' if partial else 'score'} FROM scores "
        f"WHERE run_id {listed} AND signature {listed} AND basis {listed}",
        [json.dumps(list(each)) for each in (scores, signatures.values(), bases)],
    ):
        scores[run_id][metric] = score
    return scores


def stored_statistics(task: Owner, runs: Sequence[Run], metric: str) -> list[np.ndarray]:
    """[segments, k] for each run. For anyone but the organizer, go through `access.statistics`."""
    query = "SELECT array FROM statistics WHERE run_id = ? AND metric = ?"
    with reading(task) as database:
        rows = [database.execute(query, (run.id, metric)).fetchone() for run in runs]
    if not all(rows):
        raise StaleScores("The runs are being rescored. Try again in a moment.")
    return [_unpack(row["array"]) for row in rows]


def pack(statistics: np.ndarray) -> bytes:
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
