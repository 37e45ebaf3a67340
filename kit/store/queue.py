"""The queue of slow scores. A job is a score that a run lacks, so no crash can lose one."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from mtkit.metrics import get_metric

from .runs import Run

MAX_CRASHES = 3


@dataclass(frozen=True)
class Job:
    """`progress` runs from 0 to 1, and is `None` while the job waits for its turn."""

    run: Run
    metric: str
    basis: str
    progress: float | None = None
    failure: str | None = None

    @property
    def state(self) -> str:
        return "failed" if self.failure else "waiting" if self.progress is None else "scoring"

    @property
    def mark(self) -> str:
        said = {"waiting": "pending", "scoring": f"pending ({self.progress or 0:.0%})"}
        return f"{get_metric(self.metric).short_title} {said.get(self.state, self.state)}"

    def __str__(self) -> str:
        run = self.run
        return f"{get_metric(self.metric).short_title} of run {run.id} ({run.team}, {run.track})"


def pending_json(jobs: Iterable[Job], *, failures: bool = False) -> dict[int, dict[str, Any]]:
    """By any run's id, and metric. The text of `failures` is for the organizer alone."""
    found: dict[int, dict[str, Any]] = defaultdict(dict)
    for job in jobs:
        failure = {"failure": job.failure} if failures and job.failure else {}
        found[job.run.id][job.metric] = {
            "state": job.state,
            "progress": job.progress or 0,
        } | failure
    return found


def with_attempts(database: sqlite3.Connection, jobs: list[Job]) -> list[Job]:
    rows = database.execute("SELECT run_id, metric, basis, progress, failure FROM attempts")
    attempts = {row[:3]: {"progress": row[3], "failure": row[4]} for row in rows}
    return [replace(job, **attempts.get((job.run.id, job.metric, job.basis), {})) for job in jobs]


def save_attempt(database: sqlite3.Connection, job: Job) -> None:
    database.execute(
        "INSERT INTO attempts (run_id, metric, basis, progress, failure) VALUES (?, ?, ?, ?, ?) "
        "ON CONFLICT (run_id, metric) DO UPDATE "
        "SET basis = excluded.basis, progress = excluded.progress, failure = excluded.failure",
        (job.run.id, job.metric, job.basis, job.progress, job.failure),
    )


def release_attempts(database: sqlite3.Connection, crash: str | None = None) -> None:
    """Put back what a worker had begun. A job that keeps crashing it fails, with that reason."""
    database.execute(
        "UPDATE attempts SET progress = NULL, crashes = crashes + (:crash IS NOT NULL), "
        "failure = CASE WHEN crashes + 1 >= :limit THEN :crash END WHERE progress IS NOT NULL",
        {"crash": crash, "limit": MAX_CRASHES},
    )


def forget_failures(database: sqlite3.Connection) -> None:
    database.execute("DELETE FROM attempts WHERE failure IS NOT NULL")
