"""Keeping stored scores true: redoing them after a change, and checking them with other code."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from ..base.errors import InputError
from ..store.connection import reading, writing
from ..store.runs import Run, primary_runs, select_runs, stored_segments
from ..store.scores import save_scores
from ..store.sources import difference
from ..task import Task
from ..task.metrics import metric_title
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
    for each in task.chosen_tracks(track):
        for phase in PHASES:
            with reading(task) as database:
                runs = select_runs(database, each.name, phase)
            current = TrackScorer.of(task, each, phase) if runs and each.has(phase) else None
            for run in runs:
                if reason := _misfit(task, run, current):
                    if reason != run.set_aside:
                        with writing(task) as database:
                            database.execute(
                                "UPDATE runs SET set_aside = ? WHERE id = ?", (reason, run.id)
                            )
                        outcome.set_aside.append((run, reason))
                elif current and _score_again(task, run, current, everything):
                    outcome.rescored.append(run)
    return outcome


def _misfit(task: Task, run: Run, current: TrackScorer | None) -> str | None:
    if current is None:
        return f"the track has no {run.phase} set now"
    with reading(task) as database:
        return difference(database, run.source_hash, current.sources)


def _score_again(task: Task, run: Run, current: TrackScorer, everything: bool) -> bool:
    with reading(task) as database:
        valid = {} if everything else current.valid_scores(database, [run])[run.id]
    missing = [metric for metric in current.signatures if metric not in valid]
    if not missing and not run.set_aside:
        return False
    scores = current.score(stored_segments(task, run), missing) if missing else []
    with writing(task) as database:
        save_scores(database, run.id, scores)
        database.execute("UPDATE runs SET set_aside = NULL WHERE id = ?", (run.id,))
    return True


@dataclass(frozen=True)
class Verification:
    """`unchecked` names the plugged-in metrics, which have no reference library."""

    runs: int
    libraries: list[str]
    differences: list[str]
    unchecked: list[str]

    def __str__(self) -> str:
        rest = f" No library has {', '.join(self.unchecked)}." if self.unchecked else ""
        return f"Ranked runs: {self.runs:,}. Their scores equal {', '.join(self.libraries)}.{rest}"


def verify(task: Task | Path | str, track: str | None = None) -> Verification:
    """Compare the stored scores of the primary runs with the reference libraries' own."""
    from mtkit.metrics.verify import LIBRARIES, verify

    task = Task.open(task)
    count, libraries, differences = 0, set(), []
    for each in task.chosen_tracks(track):
        if not (runs := primary_runs(task, each.name)):
            continue
        current = TrackScorer.of(task, each, "test")
        with reading(task) as database:
            stored = current.complete_scores(database, runs)
        for run in runs:
            count += 1
            for fresh in verify(current.scorer(), stored_segments(task, run)):
                libraries.add(fresh.library)
                check = replace(fresh, score=stored[run.id][fresh.metric])
                if not check.passed:
                    differences.append(
                        f"Run {run.id} of {run.team} in {run.track}: {metric_title(check.metric)} "
                        f"is stored as {check.score}, but {check.library} gives {check.expected}."
                    )
    if not libraries:
        raise InputError(f"{task.folder} has no ranked scores to verify. Submit a run first.")
    unchecked = [metric for metric in task.rules.scoring.metrics if metric not in LIBRARIES]
    return Verification(count, sorted(libraries), differences, unchecked)
