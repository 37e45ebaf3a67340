"""Where a task stands, as far as the caller may know."""

from dataclasses import asdict
from typing import Any

from mtkit.store.connection import now, reading
from mtkit.store.queue import pending_json
from mtkit.store.runs import Run, select_runs
from mtkit.submissions.queue import pending_jobs
from mtkit.submissions.quota import remaining
from mtkit.task import Task, Track, access
from mtkit.task.rules import PHASES
from mtkit.task.teams import Caller


def listed_runs(task: Task, caller: Caller) -> list[Run]:
    with reading(task) as database:
        return [run for run in select_runs(database) if access.may_list(caller, run)]


def own_runs(task: Task, caller: Caller) -> list[Run]:
    if caller.role not in ("team", "organizer"):
        return []
    with reading(task) as database:
        return select_runs(database, team_id=caller.team_id)


def open_phases(task: Task) -> list[tuple[Track, str]]:
    """Where teams can submit now, with test sets first."""
    every = [(track, phase) for phase in reversed(PHASES) for track in task.tracks]
    return [each for each in every if access.takes_runs(task, *each)]


def status(task: Task, caller: Caller) -> dict[str, Any]:
    rules = task.rules
    return {
        "task": rules.name,
        "time": now().isoformat(timespec="seconds"),
        "timezone": rules.zone_name,
        "ranking_metric": rules.scoring_of().ranked_by,
        "phases": rules.phases.model_dump(mode="json", exclude_none=False),
        "tracks": [_track_status(task, caller, track) for track in task.tracks],
        "caller": {"role": caller.role, "name": caller.name},
        "runs": _runs_status(task, caller),
    }


def _runs_status(task: Task, caller: Caller) -> list[dict[str, Any]]:
    runs = own_runs(task, caller)
    jobs = pending_json(pending_jobs(task, runs), failures=caller.is_organizer)
    return [run.to_json() | {"sha256": run.sha256, "pending": jobs[run.id]} for run in runs]


def _track_status(task: Task, caller: Caller, track: Track) -> dict[str, Any]:
    phases = [name for name in PHASES if task.rules.phase(name) and track.has(name)]
    quotas = phases if caller.role == "team" else []
    return {
        "track": track.name,
        "source": track.source_language,
        "target": track.target_language,
        "ranking_metric": task.rules.scoring_of(track.name).ranked_by,
        "open_phases": [name for name in phases if access.takes_runs(task, track, name)],
        "scores_published": access.scores_published(task, track),
        "references_published": access.references_published(task, track),
        "runs_left": {name: asdict(remaining(task, caller, track, name)) for name in quotas},
    }
