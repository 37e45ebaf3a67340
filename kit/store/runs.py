"""Submitted runs, and which of a team's is its primary one."""

import json
import sqlite3
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from .connection import Owner, reading

_RANKABLE = "withdrawn_at IS NULL AND set_aside IS NULL AND NOT late"
# What a team says of its system, with each field's title.
DESCRIPTION_FIELDS = {
    "description": "Description",
    "base_model": "Base model",
    "parameters": "Parameters",
    "data_used": "Data used",
    "paper": "Paper",
}


@dataclass(frozen=True)
class Run:
    id: int
    team_id: int
    team: str
    track: str
    phase: str
    file_name: str
    sha256: str
    received_at: datetime
    description: str
    base_model: str
    parameters: str
    data_used: str
    paper: str
    constrained: bool
    baseline: bool
    doubts: tuple[str, ...]
    withdrawn: bool
    withdrawn_by: str | None  # "team" or "organizer"
    late: bool  # it came after its track was published, and is never ranked
    set_aside: str | None
    primary: bool
    pinned: bool  # it was chosen, so no later run displaces it
    source_hash: str

    def __hash__(self) -> int:
        return self.id

    @property
    def said(self) -> dict[str, str]:
        return {name: getattr(self, name) for name in DESCRIPTION_FIELDS}

    @property
    def counts(self) -> bool:
        return not self.withdrawn and self.set_aside is None

    @property
    def is_rankable(self) -> bool:
        return self.counts and self.phase == "test" and not self.late

    @property
    def label(self) -> str:
        """A name that no other run of the track has."""
        return self.team if self.primary else f"{self.team} (run {self.id})"

    @property
    def marks(self) -> list[str]:
        marks = {
            "baseline": self.baseline,
            "contrastive": self.is_rankable and not self.primary,
            "late": self.late,
            "unconstrained": not self.constrained,
            "checks overruled": bool(self.doubts),
            "withdrawn": self.withdrawn,
            "set aside": self.set_aside is not None,
        }
        return [mark for mark, holds in marks.items() if holds]

    def to_json(self) -> dict[str, Any]:
        """What anyone may know of a run. The file's name and hash are the team's own business."""
        return {
            "name": self.team,
            "run": self.id,
            "track": self.track,
            "phase": self.phase,
            "received_at": self.received_at.isoformat(timespec="seconds"),
            **self.said,
            "primary": self.primary,
            "constrained": self.constrained,
            "baseline": self.baseline,
            "checks_overruled": bool(self.doubts),
            "withdrawn": self.withdrawn,
            "withdrawn_by": self.withdrawn_by,
            "late": self.late,
        }


def select_runs(
    database: sqlite3.Connection,
    track: str | None = None,
    phase: str | None = None,
    team_id: int | None = None,
) -> list[Run]:
    """Runs in the order received, withdrawn ones included.

    A team's primary run in a track is the one it chose, or else the one it sent last. One that was
    entered as contrastive is primary only if there is no other.
    """
    filters = {"track": track, "phase": phase, "team_id": team_id}
    conditions = [f"{column} = :{column}" for column, value in filters.items() if value is not None]
    rows = database.execute(
        "SELECT runs.*, teams.name AS team, withdrawn_at IS NOT NULL AS withdrawn, "
        "chosen = 2 AS pinned, "
        f"phase = 'test' AND {_RANKABLE} AND row_number() OVER ("
        f"  PARTITION BY track, phase, team_id ORDER BY {_RANKABLE} DESC, "
        "  chosen DESC, coalesce(resent_at, received_at) DESC, runs.id DESC) = 1 AS [primary] "
        f"FROM runs JOIN teams ON teams.id = team_id WHERE {' AND '.join(conditions) or 'TRUE'} "
        "ORDER BY received_at, runs.id",
        filters,
    )
    return [_run(row) for row in rows]


def find_run(task: Owner, run_id: int) -> Run | None:
    entry = "SELECT track, phase, team_id FROM runs WHERE id = ?"
    with reading(task) as database:
        row = database.execute(entry, (run_id,)).fetchone() if 0 < run_id < 2**63 else None
        return row and next(run for run in select_runs(database, *row) if run.id == run_id)


def primary_runs(task: Owner, track: str) -> list[Run]:
    with reading(task) as database:
        return [run for run in select_runs(database, track, "test") if run.primary]


def stored_segments(task: Owner, run: Run) -> list[str]:
    """A run's translation. For anyone but the organizer, go through `access.translation`."""
    return json.loads(_stored(task, run, "segments"))


def stored_file(task: Owner, run: Run) -> bytes:
    return _stored(task, run, "content")


def _stored(task: Owner, run: Run, column: str) -> bytes:
    query = f"SELECT {column} FROM files WHERE run_id = ?"
    with reading(task) as database:
        return database.execute(query, (run.id,)).fetchone()[0]


def _run(row: sqlite3.Row) -> Run:
    values: dict[str, Any] = {
        name: bool(row[name]) if kind is bool else row[name]
        for name, kind in Run.__annotations__.items()
    }
    values["received_at"] = datetime.fromisoformat(row["received_at"])
    values["doubts"] = tuple(json.loads(row["doubts"]))
    return Run(**values)
