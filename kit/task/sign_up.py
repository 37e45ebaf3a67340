"""Teams that register themselves, and approving them."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass

from mtkit.baselines.registry import MODELS

from ..base.errors import InputError, unknown
from ..base.refusals import NameTaken, PhaseClosed, Refusal, refused_as
from ..store.connection import now, stamp, writing
from . import Task, access
from .rules import is_email
from .teams import (
    Caller,
    clean_name,
    ensure_team,
    find_team,
    former_names,
    has_applied,
    insert_token,
    name_key,
    new_token,
    token_hash,
)

MAX_SIGN_UPS = 2_000


@dataclass(frozen=True)
class SignUp:
    """The only copy of the token, which works once the team is `approved`."""

    name: str
    token: str
    approved: bool


def why_closed(task: Task) -> str | None:
    rules, tracks = task.rules, task.tracks
    if (
        rules.registration == "closed"
        or rules.phases.test.has_closed(now())
        or (tracks and all(access.ended_by(task, each, "test", now()) for each in tracks))
    ):
        return f"Registration is closed. Ask {rules.organizers} for a token."
    return None


def sign_up(task: Task, name: str, email: str) -> SignUp:
    """For anyone. A team's name is refused even if it has no token, since it owns runs.

    So is a former name: the organizer's files may still use it for that team's runs.
    """
    if reason := why_closed(task):
        raise PhaseClosed(reason)
    with refused_as():
        name, email = clean_name(name), email.strip()
    if not is_email(email):
        raise Refusal("Give one email address, like team@example.org.")
    made = SignUp(name, new_token(), task.rules.registration == "open")
    with writing(task) as database:
        reserved = {*map(name_key, MODELS), *former_names(task)}
        if is_taken(database, name) or name_key(name) in reserved:
            raise NameTaken(
                f"The name '{name}' is taken. Choose another. If it is your team's and you have "
                f"no token, ask {task.rules.organizers}."
            )
        count = "SELECT (SELECT count(*) FROM applications) + total(signed_up) FROM teams"
        if database.execute(count).fetchone()[0] >= MAX_SIGN_UPS:
            raise PhaseClosed(
                f"The limit of {MAX_SIGN_UPS:,} sign-ups is reached. "
                f"Ask {task.rules.organizers} for a token."
            )
        row = name_key(name), name, email, token_hash(made.token), stamp()
        database.execute("INSERT INTO applications VALUES (?, ?, ?, ?, ?)", row)
        if made.approved:
            _admit(database, name)
    return made


def is_taken(database: sqlite3.Connection, name: str) -> bool:
    return bool(find_team(database, name)) or has_applied(database, name)


def approve(task: Task, caller: Caller, names: Sequence[str]) -> list[str]:
    """Make the tokens of these sign-ups work: all, or none. Returns their names as registered."""
    caller.require("organizer")
    with writing(task) as database:
        return [_admit(database, name) for name in names]


def _admit(database: sqlite3.Connection, name: str) -> str:
    key = (name_key(name),)
    row = database.execute("SELECT * FROM applications WHERE key = ?", key).fetchone()
    if row is None:
        waiting = [each for (each,) in database.execute("SELECT name FROM applications")]
        raise unknown("waiting team", name, waiting)
    if find_team(database, name):
        raise InputError(
            f"A team '{name}' was entered after this sign-up, which would own its runs. "
            "Rename the sign-up or remove it."
        )
    team_id = ensure_team(database, row["name"])
    query = "UPDATE teams SET email = ?, signed_up = 1 WHERE id = ?"
    database.execute(query, (row["email"], team_id))
    # The team has seen its token, so reissuing must leave it alone.
    insert_token(database, row["sha256"], "team", row["name"], used=True)
    database.execute("DELETE FROM applications WHERE key = ?", key)
    return row["name"]
