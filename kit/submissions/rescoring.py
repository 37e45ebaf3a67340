"""Keeping stored scores true: redoing them after a change, and checking them with other code."""

import threading
from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path

from mtkit.metrics.verify import Verification
from mtkit.metrics.verify import verify as check_scores

from ..base.errors import InputError, some
from ..formats.display.progress import Progress, progress_bar
from ..store.connection import reading, writing
from ..store.queue import Job
from ..store.runs import Run, primary_runs, select_runs, stored_segments
from ..store.scores import load_score, save_scores
from ..store.sources import difference
from ..task import Task, Track
from ..task.rules import PHASES
from ..task.scoring import TrackScorer
from .queue import pending_jobs, work_on

_updates: defaultdict[tuple[Track, str], threading.Lock] = defaultdict(threading.Lock)


@dataclass(frozen=True)
class Rescoring:
    """`pending` holds the slow scores that are still missing, each with any `failure`."""

    rescored: list[Run] = field(default_factory=list)
    set_aside: list[tuple[Run, str]] = field(default_factory=list)
    pending: list[Job] = field(default_factory=list)

    def summary(self) -> str:
        lines = [
            f"Run {run.id} of {run.team} in {run.track} is set aside: {reason}."
            for run, reason in self.set_aside
        ]
        state = (
            f"Still pending: {some(self.pending)}" if self.pending else "Every score is up to date"
        )
        return "\n".join([*lines, f"Runs rescored: {len(self.rescored):,}. {state}."])

    def failures(self) -> list[str]:
        return [
            f"{some((job for job in self.pending if job.failure == failure), 3)} failed: {failure}"
            for failure in dict.fromkeys(job.failure for job in self.pending if job.failure)
        ]


def rescore(
    task: Task | Path | str,
    track: str | None = None,
    *,
    everything: bool = False,
    from_copy: Task | Path | str | None = None,
    slow: bool = True,
) -> Rescoring:
    """Compute the scores that are missing or stale, or all of them. Failed jobs are tried again.

    With `from_copy`, slow scores are not computed, but taken from that copy of the task.
    Without `slow`, they are left to the queue.
    A run that translates another test set is set aside: kept, unranked and not held against the
    quota. It returns if that test set does. Stopping midway is safe, and running again goes on.
    """
    task = Task.open(task)
    copy = Task.open(from_copy) if from_copy else None
    if copy and copy.seed("copy") != task.seed("copy"):
        raise InputError(f"{copy.folder} is another task. Name a copy of {task.folder}.")
    outcome, tracks = Rescoring(), task.chosen_tracks(track)
    for each, phase in product(tracks, PHASES):
        with progress_bar(f"Scoring {each.name} {phase}") as progress:
            _quick_scores(task, each, phase, everything, outcome, progress)
    with reading(task) as database:
        runs = [run for each in tracks for run in select_runs(database, each.name) if run.counts]
    changed = _copied_scores(task, copy, runs) if copy else []
    failed: list[Job] = []
    if slow and not copy:
        with progress_bar("Slow scores") as progress:
            changed, failed = _slow_scores(task, runs, everything, progress)
    rescored = {run.id: run for run in [*outcome.rescored, *changed]}
    waiting = [replace(job, failure=None) for job in pending_jobs(task, runs)]
    pending = {(job.run.id, job.metric): job for job in [*waiting, *failed]}
    return Rescoring(list(rescored.values()), outcome.set_aside, list(pending.values()))


def update_versions(task: Task, track: Track, phase: str, scorer: TrackScorer) -> None:
    """Redo the quick scores that an earlier mtkit made by other rules, so a new run can join them.

    They change in one step, since two versions are never ranked together.
    """
    with _updates[track, phase]:
        with reading(task) as database:
            if not (stale := scorer.earlier_versions(database)):
                return
            runs = [run for run in select_runs(database, track.name, phase) if run.id in stale]
        scores = [scorer.score(stored_segments(task, run), stale[run.id]) for run in runs]
        with writing(task) as database:
            for run, each in zip(runs, scores, strict=True):
                save_scores(database, run.id, each)


def _quick_scores(
    task: Task, track: Track, phase: str, everything: bool, outcome: Rescoring, progress: Progress
) -> None:
    # A track that is being replaced lacks its files for a moment.
    with task.locked(), reading(task) as database:
        runs = select_runs(database, track.name, phase)
        scorer = TrackScorer.of(task, track, phase) if runs and track.has(phase) else None
        valid = scorer.valid_scores(database, runs) if scorer and not everything else {}
        misfits = {
            key: difference(database, key, scorer.sources)
            if scorer
            else f"the track has no {phase} set now"
            for key in {run.source_hash for run in runs}
        }
    for done, run in enumerate(runs):
        progress(done, len(runs))
        reason, scores = misfits[run.source_hash], []
        if scorer and not reason:
            missing = [n for n in scorer.rules.quick_metrics if n not in valid.get(run.id, ())]
            scores = scorer.score(stored_segments(task, run), missing) if missing else []
        if not scores and reason == run.set_aside:
            continue
        with writing(task) as database:
            save_scores(database, run.id, scores)
            database.execute("UPDATE runs SET set_aside = ? WHERE id = ?", (reason, run.id))
        if reason:
            outcome.set_aside.append((run, reason))
        else:
            outcome.rescored.append(run)


def _slow_scores(
    task: Task, runs: list[Run], everything: bool, progress: Progress
) -> tuple[list[Run], list[Job]]:
    """The runs that got a score, and the jobs that failed.

    A server's worker may take jobs meanwhile, so this begins at the queue's other end, and looks
    at each job again when its turn comes. A score by a new model puts the older ones in the queue.
    """
    tried: set[tuple[int, str]] = set()
    scored, failed = [], []

    def untried(runs: list[Run]) -> list[Job]:
        jobs = pending_jobs(task, runs, everything=everything)
        return [job for job in reversed(jobs) if (job.run.id, job.metric) not in tried]

    while queue := untried(runs):
        total = len(tried) + len(queue)
        for job in queue:
            if (job.metric, job.basis) not in {(n.metric, n.basis) for n in untried([job.run])}:
                continue
            done = len(tried)
            tried.add((job.run.id, job.metric))
            if failure := work_on(task, job, lambda share: progress(done + share, total)):  # noqa: B023
                failed.append(replace(job, failure=failure))
            else:
                scored.append(job.run)
    return scored, failed


def _copied_scores(task: Task, copy: Task, runs: list[Run]) -> list[Run]:
    """Take the slow scores that the copy has of the same files, on the same test set and rules."""
    changed = []
    for name, phase in dict.fromkeys((run.track, run.phase) for run in runs):
        scorer = TrackScorer.of(task, task.track(name), phase)
        with reading(copy) as theirs, writing(task) as ours:
            known = select_runs(theirs, name, phase)
            valid = scorer.valid_scores(theirs, known)
            twins = {
                (run.sha256, run.source_hash, metric): load_score(theirs, run.id, metric)
                for run in known
                for metric in scorer.rules.slow_metrics
                if metric in valid[run.id]
            }
            own = [run for run in runs if (run.track, run.phase) == (name, phase)]
            have = scorer.valid_scores(ours, own)
            for run, metric in product(own, scorer.rules.slow_metrics):
                score = twins.get((run.sha256, run.source_hash, metric))
                if score and not (
                    metric in have[run.id]
                    and load_score(ours, run.id, metric).signature == score.signature
                ):
                    save_scores(ours, run.id, [score])
                    changed.append(run)
    return changed


def verify(task: Task | Path | str, track: str | None = None) -> Verification:
    """Compare the stored scores of the primary runs with the reference libraries' own."""
    task = Task.open(task)
    systems = []
    metrics: list[str] = []
    for each in task.chosen_tracks(track):
        if not (runs := primary_runs(task, each.name)):
            continue
        scorer = TrackScorer.of(task, each, "test")
        with reading(task) as database:
            stored = scorer.complete_scores(database, runs)
            earlier = scorer.earlier_versions(database)
        metrics += scorer.rules.metrics
        with progress_bar(f"Verifying {each.name}") as progress:
            for done, run in enumerate(runs):
                progress(done, len(runs))
                lines = scorer.test.scored_only(stored_segments(task, run))
                fresh = check_scores(scorer.scorer(scorer.rules.quick_metrics), lines)
                checks = [replace(check, score=stored[run.id][check.metric]) for check in fresh]
                if any(not c.passed and c.metric in earlier.get(run.id, ()) for c in checks):
                    raise InputError(
                        f"{each.name} was scored by an earlier mtkit, whose rules gave other "
                        "scores. Run `mtkit task rescore`, and then verify."
                    )
                systems.append((f"Run {run.id} of {run.team} in {run.track}", checks))
    if not systems:
        raise InputError(f"{task.folder} has no ranked scores to verify. Submit a run first.")
    return Verification(systems, tuple(dict.fromkeys(metrics)))
