"""Who takes part, for the organizer: listing, renaming and removing teams."""

import sqlite3
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Literal

from ..base.errors import InputError, unknown
from ..formats.display.table import Column, Table
from ..store.connection import reading, stamp, writing
from . import Task
from .sign_up import is_taken
from .teams import Caller, Role, clean_name, end_token, find_team, has_applied, name_key

_STATE = (
    "CASE WHEN count(tokens.id) = 0 THEN 'none' "
    "WHEN count(tokens.id) > count(revoked_at) THEN 'active' ELSE 'revoked' END, "
    "max(coalesce(used AND revoked_at IS NULL, 0))"
)


@dataclass(frozen=True)
class Member:
    name: str
    role: Role
    token: Literal["waiting", "none", "active", "revoked"]
    used: bool
    runs: int | None
    email: str


def members(task: Task, caller: Caller) -> list[Member]:
    """Sign-ups that wait, then every team, then every other holder of a token."""
    caller.require("organizer")
    queries = (
        "SELECT name, 'team', 'waiting', 0, 0, email FROM applications ORDER BY created_at",
        f"SELECT teams.name, 'team', {_STATE}, coalesce(runs, 0), email FROM teams "
        "LEFT JOIN tokens ON tokens.team_id = teams.id "
        "LEFT JOIN (SELECT team_id AS id, count(*) AS runs FROM runs GROUP BY 1) AS counts "
        "ON counts.id = teams.id GROUP BY teams.id ORDER BY teams.key",
        f"SELECT name, role, {_STATE}, NULL, '' FROM tokens WHERE role != 'team' "
        "GROUP BY role, key",
    )
    with reading(task) as database:
        return [Member(*row) for query in queries for row in database.execute(query)]


def roster(listed: Sequence[Member]) -> Table:
    columns = [*map(Column, ("Name", "Role", "Token")), Column("Runs", True), Column("Email")]
    return Table(columns, [(*astuple(each)[:3], each.runs, each.email) for each in listed])


def rename(task: Task, caller: Caller, name: str, new_name: str) -> str:
    """Its token and its runs stay. Of a team and a sign-up with one name, this is the sign-up."""
    caller.require("organizer")
    new_name = clean_name(new_name)
    with writing(task) as database:
        team_id = _team_id(database, name)
        if name_key(new_name) != name_key(name) and is_taken(database, new_name):
            raise InputError(f"The name '{new_name}' is taken. Choose another.")
        query = "REPLACE INTO former_names SELECT key, id FROM teams WHERE id = ?"
        database.execute(query, (team_id,))
        values = new_name, name_key(new_name), team_id or name_key(name)
        places = {"teams": "id", "tokens": "team_id"} if team_id else {"applications": "key"}
        for table, column in places.items():
            database.execute(f"UPDATE {table} SET name = ?, key = ? WHERE {column} = ?", values)
    return new_name


def remove(task: Task, caller: Caller, names: Sequence[str]) -> int:
    """End these teams' tokens, forget their addresses and withdraw their runs; returns how many.

    A team without runs is deleted, which frees its name.
    """
    caller.require("organizer")
    withdrawn = 0
    with writing(task) as database:
        for name in names:
            if not (team_id := _team_id(database, name)):
                database.execute("DELETE FROM applications WHERE key = ?", (name_key(name),))
                continue
            end_token(database, name, "team")
            database.execute("UPDATE teams SET email = '' WHERE id = ?", (team_id,))
            withdrawn += (
                runs := database.execute(
                    "UPDATE runs SET withdrawn_at = coalesce(withdrawn_at, ?), "
                    "withdrawn_by = 'organizer' WHERE team_id = ?",
                    (stamp(), team_id),
                ).rowcount
            )
            if not runs:
                database.execute("UPDATE tokens SET team_id = NULL WHERE team_id = ?", (team_id,))
                database.execute("DELETE FROM teams WHERE id = ?", (team_id,))
    return withdrawn


def _team_id(database: sqlite3.Connection, name: str) -> int | None:
    """None for a sign-up that waits."""
    if has_applied(database, name):
        return None
    if team_id := find_team(database, name):
        return team_id
    query = "SELECT name FROM teams UNION SELECT name FROM applications"
    raise unknown("team", name, [each for (each,) in database.execute(query)])
