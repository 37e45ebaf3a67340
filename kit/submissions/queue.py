"""Slow scores: which are missing, and computing them one job at a time."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product

from ..base.errors import InputError
from ..store.connection import reading, writing
from ..store.queue import Job, forget_failures, save_attempt
from ..store.runs import Run, select_runs, stored_segments
from ..store.scores import save_scores
from ..task import Task
from ..task.rules import PHASES
from ..task.scoring import TrackScorer, track_jobs
from ..task.teams import Caller

_REPORT_SECONDS = 1


def pending_jobs(
    task: Task, runs: Sequence[Run] | None = None, *, everything: bool = False
) -> list[Job]:
    """Of these runs, or all. What a ranking waits for comes first, and then the oldest run."""
    if runs is None:
        with reading(task) as database:
            runs = select_runs(database)
    jobs = []
    for track, phase in product(task.tracks, PHASES):
        own = [run for run in runs if (run.track, run.phase) == (track.name, phase)]
        jobs += track_jobs(task, track, phase, own, everything=everything)

    def turn(job: Job) -> tuple[bool, bool, int]:
        ranks = job.metric in task.rules.scoring_of(job.run.track).ranking_metrics
        return not job.run.primary, not ranks, job.run.id

    return sorted(jobs, key=turn)


def retry(task: Task, caller: Caller) -> None:
    """Put the jobs that failed back in the queue."""
    caller.require("organizer")
    with writing(task) as database:
        forget_failures(database)


def work_on(task: Task, job: Job, progress: Callable[[float], None] | None = None) -> str | None:
    """Compute and store a job's score, or else store and return why it failed."""
    with task.locked() as task:
        scorer = TrackScorer.of(task, task.track(job.run.track), job.run.phase)
    if scorer.basis != job.basis:  # The test set changed meanwhile, and so did the queue.
        return None
    due, scores, failure = 0.0, [], None

    def report(share: float) -> None:
        nonlocal due
        if progress:
            progress(share)
        if due <= time.monotonic():
            due = time.monotonic() + _REPORT_SECONDS
            with writing(task) as database:
                save_attempt(database, replace(job, progress=share, failure=None))

    try:
        scores = scorer.score(stored_segments(task, job.run), [job.metric], report)
    except Exception as error:  # noqa: BLE001  A plug-in or a model can raise anything.
        failure = str(error) if isinstance(error, InputError) else repr(error)
    finally:
        with writing(task) as database:
            save_scores(database, job.run.id, scores)
            if scores and job.metric not in scorer.valid_scores(database, [job.run])[job.run.id]:
                failure = "Its model or its settings changed meanwhile. Restart mtkit."
            if failure or not scores:
                save_attempt(database, replace(job, progress=None, failure=failure))
    return failure
