"""Keeping stored scores true: redoing them after a change, and checking them with other code."""

from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path

from mtkit.metrics.verify import Verification
from mtkit.metrics.verify import verify as check_scores

from ..base.errors import InputError
from ..store.connection import reading, writing
from ..store.runs import Run, primary_runs, select_runs, stored_segments
from ..store.scores import save_scores
from ..store.sources import difference
from ..task import Task
from ..task.rules import PHASES
from ..task.scoring import TrackScorer


@dataclass(frozen=True)
class Rescoring:
    rescored: list[Run] = field(default_factory=list)
    set_aside: list[tuple[Run, str]] = field(default_factory=list)


def rescore(
    task: Task | Path | str, track: str | None = None, *, everything: bool = False
) -> Rescoring:
    """Compute the scores that are missing or stale, or all of them.

    A run that translates another test set is set aside: kept, unranked and not held against the
    quota. It returns if that test set does. Stopping midway is safe, and running again goes on.
    """
    task = Task.open(task)
    outcome = Rescoring()
    for each, phase in product(task.chosen_tracks(track), PHASES):
        # A track that is being replaced lacks its files for a moment.
        with task.locked(), reading(task) as database:
            runs = select_runs(database, each.name, phase)
            scorer = TrackScorer.of(task, each, phase) if runs and each.has(phase) else None
            valid = scorer.valid_scores(database, runs) if scorer and not everything else {}
            misfits = {
                key: difference(database, key, scorer.sources)
                if scorer
                else f"the track has no {phase} set now"
                for key in {run.source_hash for run in runs}
            }
        for run in runs:
            reason, scores = misfits[run.source_hash], []
            if scorer and not reason:
                missing = [name for name in scorer.signatures if name not in valid.get(run.id, ())]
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
    return outcome


def verify(task: Task | Path | str, track: str | None = None) -> Verification:
    """Compare the stored scores of the primary runs with the reference libraries' own."""
    task = Task.open(task)
    systems = []
    for each in task.chosen_tracks(track):
        if not (runs := primary_runs(task, each.name)):
            continue
        scorer = TrackScorer.of(task, each, "test")
        with reading(task) as database:
            stored = scorer.complete_scores(database, runs)
        for run in runs:
            fresh = check_scores(scorer.scorer(), stored_segments(task, run))
            checks = [replace(check, score=stored[run.id][check.metric]) for check in fresh]
            systems.append((f"Run {run.id} of {run.team} in {run.track}", checks))
    if not systems:
        raise InputError(f"{task.folder} has no ranked scores to verify. Submit a run first.")
    return Verification(systems, task.rules.scoring.metrics)
