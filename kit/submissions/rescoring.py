"""Keeping stored scores true: redoing them after a change, and proving them with other code."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from ..base.errors import InputError
from ..store.connection import reading, writing
from ..store.runs import Run, primary_runs, select_runs, stored_segments
from ..store.scores import Yardstick, save_measurements, select_scores, yardstick
from ..store.sources import difference
from ..task import Task
from ..task.rules import PHASES


@dataclass(frozen=True)
class Rescoring:
    rescored: list[Run] = field(default_factory=list)
    set_aside: list[tuple[Run, str]] = field(default_factory=list)


def rescore(
    task: Task | Path | str, track: str | None = None, *, everything: bool = False
) -> Rescoring:
    """Score again the runs whose references or rules have changed, or all of them.

    A run that translates another test set is set aside: kept, unranked and not held against the
    quota. It returns if that test set does. Stopping midway is safe, and running again goes on.
    """
    task = Task.open(task)
    outcome = Rescoring()
    for each in task.chosen_tracks(track):
        for phase in PHASES:
            with reading(task) as database:
                runs = select_runs(database, each.name, phase)
            current = yardstick(task, each, phase) if runs and each.has(phase) else None
            for run in runs:
                if reason := _misfit(task, run, current):
                    if reason != run.set_aside:
                        with writing(task) as database:
                            database.execute(
                                "UPDATE runs SET set_aside = ? WHERE id = ?", (reason, run.id)
                            )
                        outcome.set_aside.append((run, reason))
                elif current and (everything or run.set_aside or run.basis != current.basis):
                    _score_again(task, run, current)
                    outcome.rescored.append(run)
    return outcome


def _misfit(task: Task, run: Run, current: Yardstick | None) -> str | None:
    if current is None:
        return f"the track has no {run.phase} set now"
    with reading(task) as database:
        return difference(database, run.source_hash, current.sources)


def _score_again(task: Task, run: Run, current: Yardstick) -> None:
    measurements = current.measure(stored_segments(task, run))
    with writing(task) as database:
        save_measurements(database, run.id, measurements)
        database.execute(
            "UPDATE runs SET basis = ?, set_aside = NULL WHERE id = ?", (current.basis, run.id)
        )


@dataclass(frozen=True)
class Proof:
    """`unchecked` names the plugged-in metrics, which have no reference library."""

    runs: int
    libraries: list[str]
    differences: list[str]
    unchecked: list[str]

    def __str__(self) -> str:
        rest = f" No library has {', '.join(self.unchecked)}." if self.unchecked else ""
        return f"Ranked runs: {self.runs:,}. Their scores equal {', '.join(self.libraries)}.{rest}"


def verify(task: Task | Path | str, track: str | None = None) -> Proof:
    """Compare the stored scores of the primary runs with the reference libraries' own."""
    from mtkit.metrics import get_metric
    from mtkit.metrics.verify import LIBRARIES, verify

    task = Task.open(task)
    count, libraries, differences = 0, set(), []
    for each in task.chosen_tracks(track):
        if not (runs := primary_runs(task, each)):
            continue
        current = yardstick(task, each, "test")
        current.require_current(runs)
        with reading(task) as database:
            stored = select_scores(database, runs)
        for run in runs:
            count += 1
            for fresh in verify(current.scorer, stored_segments(task, run)):
                libraries.add(fresh.library)
                check = replace(fresh, score=stored[run.id][fresh.metric])
                if not check.passed:
                    title = get_metric(check.metric).title
                    differences.append(
                        f"Run {run.id} of {run.team} in {run.track}: {title} is stored as "
                        f"{check.score}, but {check.library} gives {check.expected}."
                    )
    if not libraries:
        raise InputError(f"{task.folder} has no ranked scores to verify. Submit a run first.")
    unchecked = [metric for metric in task.rules.scoring.metrics if metric not in LIBRARIES]
    return Proof(count, sorted(libraries), differences, unchecked)
