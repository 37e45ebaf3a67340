"""What a team can do with a run once it is in: describe it, make it primary, or withdraw it."""

import sqlite3
from pathlib import Path

from ..base.atomic import write_bytes
from ..base.outputs import check_output
from ..base.refusals import NotAllowed, NotFound, PhaseClosed, Refusal
from ..store.connection import now, stamp, writing
from ..store.runs import Run, find_run, stored_file
from ..task import Task, access
from ..task.teams import ORGANIZER, Caller
from . import description


def choose_primary(task: Task, caller: Caller, run_id: int) -> Run:
    with writing(task) as database:
        run = _changeable(task, caller, run_id)
        if not run.is_rankable:
            advice = "It came late." if run.late else "Choose a test run that still counts."
            raise Refusal(f"Run {run_id} cannot be primary. {advice}")
        mark_primary(database, run_id)
    return own_run(task, caller, run_id)


def withdraw(task: Task, caller: Caller, run_id: int) -> Run:
    """Hide a run. Nothing is deleted, its quota stays spent, and it stays chosen for its return."""
    with writing(task) as database:
        _changeable(task, caller, run_id)
        database.execute(
            "UPDATE runs SET withdrawn_at = coalesce(withdrawn_at, ?), withdrawn_by = ? "
            "WHERE id = ? AND withdrawn_by IS NOT 'organizer'",
            (stamp(), caller.role, run_id),
        )
    return own_run(task, caller, run_id)


def restore(task: Task, caller: Caller, run_id: int) -> Run:
    """Undo a withdrawal."""
    with writing(task) as database:
        run = _changeable(task, caller, run_id)
        if reason := why_not_restorable(task, caller, run):
            raise (Refusal if run.set_aside else NotAllowed)(reason)
        mark_restored(database, run_id)
    return own_run(task, caller, run_id)


def describe(task: Task, caller: Caller, run_id: int, **said: str | None) -> Run:
    """Change fields of a run's description. None leaves one as it is, and "" empties it."""
    fields = description.checked(said)
    with writing(task) as database:
        run = own_run(task, caller, run_id)
        if not is_describable(task, caller, run):
            raise PhaseClosed(
                f"{run.track} is published, so its descriptions are final. "
                f"Only {task.rules.organizers} can correct one."
            )
        description.save(database, run_id, fields)
    return own_run(task, caller, run_id)


def is_describable(task: Task, caller: Caller, run: Run) -> bool:
    """Papers are written after the deadline, so only publishing ends this."""
    return caller.is_organizer or not access.ended_by(task, task.track(run.track), "test", now())


def why_not_restorable(task: Task, caller: Caller, run: Run) -> str | None:
    if run.set_aside:
        return f"Run {run.id} is set aside, because {run.set_aside}. Submit a new run."
    if run.withdrawn_by == "organizer" and not caller.is_organizer:
        return (
            f"The organizers withdrew run {run.id}, and only they can restore it. "
            f"Ask {task.rules.organizers} why."
        )
    return None


def own_run(task: Task, caller: Caller, run_id: int) -> Run:
    caller.require("team", "organizer")
    run = find_run(task, run_id)
    if run is None or not access.owns(caller, run):
        raise NotFound(f"You have no run {run_id}. Check the number in your list of runs.")
    return run


def save_file(task: Task, run_id: int, output: Path) -> Run:
    """For the organizer: write out a run's file as it was received."""
    run = own_run(task, ORGANIZER, run_id)
    check_output(output)
    write_bytes(output, stored_file(task, run))
    return run


def mark_primary(database: sqlite3.Connection, run_id: int, *, by_name: bool = False) -> None:
    """A word in a file's name weighs 1 and a choice 2, so a name never displaces a choice."""
    database.execute(
        "UPDATE runs SET chosen = CASE WHEN id = :id THEN :weight "
        "WHEN chosen BETWEEN 1 AND :weight THEN 0 ELSE chosen END "
        "WHERE (track, phase, team_id) = (SELECT track, phase, team_id FROM runs "
        "WHERE id = :id AND phase = 'test' AND withdrawn_at IS NULL AND NOT late)",
        {"id": run_id, "weight": 1 if by_name else 2},
    )


def mark_restored(database: sqlite3.Connection, run_id: int) -> None:
    query = "UPDATE runs SET withdrawn_at = NULL, withdrawn_by = NULL WHERE id = ?"
    database.execute(query, (run_id,))


def _changeable(task: Task, caller: Caller, run_id: int) -> Run:
    """A team's choices end with the phase, or it could pick its best run once scores are out."""
    run = own_run(task, caller, run_id)
    if not caller.is_organizer:
        access.require_changeable(task, task.track(run.track), run.phase, now())
    return run
