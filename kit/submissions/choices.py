"""What a team can do with a run once it is in: make it primary, or withdraw it."""

import sqlite3

from ..base.refusals import NotFound, Refusal
from ..store.connection import now, reading, stamp, writing
from ..store.runs import Run, select_run
from ..task import Task, access
from ..task.teams import Caller


def choose_primary(task: Task, caller: Caller, run_id: int) -> Run:
    with writing(task) as database:
        run = _changeable(task, caller, database, run_id)
        if run.phase != "test" or not run.counts:
            raise Refusal(f"Run {run_id} cannot be primary. Choose a test run that still counts.")
        mark_primary(database, run_id)
        return _own(database, caller, run_id)


def withdraw(task: Task, caller: Caller, run_id: int) -> Run:
    """Hide a run. Nothing is deleted, and its quota stays spent."""
    with writing(task) as database:
        _changeable(task, caller, database, run_id)
        database.execute(
            "UPDATE runs SET withdrawn_at = coalesce(withdrawn_at, ?), chosen = min(chosen, 0) "
            "WHERE id = ?",
            (stamp(), run_id),
        )
        return _own(database, caller, run_id)


def restore(task: Task, caller: Caller, run_id: int) -> Run:
    """Undo a withdrawal."""
    with writing(task) as database:
        if reason := _changeable(task, caller, database, run_id).set_aside:
            raise Refusal(f"Run {run_id} is set aside, because {reason}. Submit a new run.")
        database.execute("UPDATE runs SET withdrawn_at = NULL WHERE id = ?", (run_id,))
        return _own(database, caller, run_id)


def own_run(task: Task, caller: Caller, run_id: int) -> Run:
    with reading(task) as database:
        return _own(database, caller, run_id)


def mark_primary(database: sqlite3.Connection, run_id: int) -> None:
    database.execute(
        "UPDATE runs SET chosen = CASE id WHEN :id THEN 1 ELSE min(chosen, 0) END "
        "WHERE (track, phase, team_id) = "
        "(SELECT track, phase, team_id FROM runs WHERE id = :id AND withdrawn_at IS NULL)",
        {"id": run_id},
    )


def _own(database: sqlite3.Connection, caller: Caller, run_id: int) -> Run:
    caller.require("team", "organizer")
    run = select_run(database, run_id)
    if run is None or not access.owns(caller, run):
        raise NotFound(f"You have no run {run_id}. Check the number in your list of runs.")
    return run


def _changeable(task: Task, caller: Caller, database: sqlite3.Connection, run_id: int) -> Run:
    """A team's choices end with the phase, or it could pick its best run once scores are out."""
    run = _own(database, caller, run_id)
    if not caller.is_organizer:
        access.require_open(task, run.phase, now())
        access.require_not_ended(task, task.track(run.track), run.phase)
    return run
