"""Teams, and the tokens that say who is calling. Only a token's hash is kept."""

import hashlib
import secrets
import sqlite3
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

from ..base.errors import InputError, unknown
from ..base.refusals import NotAllowed, NotApproved, Refusal
from ..formats.display.table import plain
from ..store.connection import insert, reading, stamp, writing
from ..store.runs import Run, select_runs
from . import Task

MAX_NAME_LENGTH = 80

Role = Literal["public", "team", "organizer", "rater"]


@dataclass(frozen=True)
class Caller:
    role: Role
    name: str = ""
    team_id: int | None = None
    token_id: int | None = None

    @property
    def is_organizer(self) -> bool:
        return self.role == "organizer"

    def require(self, *roles: Role) -> None:
        if self.role not in roles:
            raise NotAllowed(f"This needs the token of: {' or '.join(roles)}.")


PUBLIC = Caller("public")
ORGANIZER = Caller("organizer")


def clean_name(name: str) -> str:
    # Sorting a long run of accents takes quadratic time. Composing leaves a quarter at least.
    cleaned = unicodedata.normalize("NFC", " ".join(name.split())[: 5 * MAX_NAME_LENGTH])
    if not name_key(cleaned) or len(cleaned) > MAX_NAME_LENGTH or plain(cleaned) != cleaned:
        raise InputError(
            f"{cleaned[:MAX_NAME_LENGTH]!r} cannot be a name. "
            f"Use 1 to {MAX_NAME_LENGTH} visible characters."
        )
    return cleaned


@lru_cache(maxsize=2**14)
def name_key(name: str) -> str:
    """What names have in common if they differ only in case, spacing or invisible characters."""
    folded = unicodedata.normalize("NFKC", name).casefold().replace("_", " ").replace("-", " ")
    return "".join(c for c in folded if unicodedata.category(c)[0] not in "CZ")


def find_team(database: sqlite3.Connection, name: str) -> int | None:
    row = database.execute("SELECT id FROM teams WHERE key = ?", (name_key(name),)).fetchone()
    return row and row["id"]


def has_applied(database: sqlite3.Connection, name: str) -> bool:
    query = "SELECT 1 FROM applications WHERE key = ?"
    return bool(database.execute(query, (name_key(name),)).fetchone())


def team_runs(database: sqlite3.Connection, team: str, track: str, phase: str) -> list[Run]:
    team_id = find_team(database, team)
    return select_runs(database, track, phase, team_id) if team_id else []


def ensure_team(database: sqlite3.Connection, name: str) -> int:
    name = clean_name(name)
    row = {"name": name, "key": name_key(name), "created_at": stamp()}
    return find_team(database, name) or insert(database, "teams", **row)


def require_no_baseline(database: sqlite3.Connection, *names: str) -> None:
    """A team that took a baseline's name would own its runs, and displace them in the ranking."""
    query = (
        "SELECT key FROM teams JOIN runs ON team_id = teams.id "
        "WHERE baseline AND withdrawn_at IS NULL"
    )
    taken = {key for (key,) in database.execute(query)}
    if name := next((name for name in names if name_key(name) in taken), None):
        raise Refusal(
            f"'{name}' is a baseline's name. Give the team another, or add `baseline=True` if "
            "this is a run of that baseline."
        )


def team_names(task: Task) -> list[str]:
    with reading(task) as database:
        return [row["name"] for row in database.execute("SELECT name FROM teams ORDER BY key")]


def former_names(task: Task) -> dict[str, str]:
    """Each renamed team's name now, by the key of an earlier one that nobody has taken since."""
    query = (
        "SELECT former_names.key, teams.name FROM former_names JOIN teams ON teams.id = team_id "
        "WHERE former_names.key NOT IN (SELECT key FROM teams UNION SELECT key FROM applications)"
    )
    with reading(task) as database:
        return dict(map(tuple, database.execute(query)))


def present_name(task: Task, name: str) -> str:
    return former_names(task).get(name_key(name), name)


def by_team_name(task: Task, runs: Sequence[Run]) -> dict[str, Run]:
    """For the key of each team's name, and of its former ones: its primary run, or else another."""
    teams = {name_key(run.team): run for run in sorted(runs, key=lambda run: run.primary)}
    renamed = {old: name_key(name) for old, name in former_names(task).items()}
    return teams | {old: teams[key] for old, key in renamed.items() if key in teams}


def add_token(task: Task, caller: Caller, name: str, role: Role = "team", **options: Any) -> str:
    """A new token, which cannot be shown again. A team is created if need be."""
    name = clean_name(name)
    if not (token := add_tokens(task, caller, [name], role, **options).get(name)):
        raise InputError(f"The {role} '{name}' has a token already. Revoke it to get a new one.")
    return token


def add_tokens(
    task: Task,
    caller: Caller,
    names: Sequence[str],
    role: Role = "team",
    *,
    reissue: bool = False,
    deliver: Callable[[dict[str, str]], object] | None = None,
) -> dict[str, str]:
    """Tokens for those of `names` that have no live one, so a longer list can be given again.

    With `reissue`, a token that nobody has used gives way to a new one. Tokens are stored only
    once `deliver` has shown or saved them.
    """
    caller.require("organizer")
    tokens: dict[str, str] = {}
    with writing(task) as database:
        query = "SELECT key, used FROM tokens WHERE role = ? AND revoked_at IS NULL"
        holders = {key for key, used in database.execute(query, (role,)) if used or not reissue}
        for name in map(clean_name, names):
            if name_key(name) in holders:
                continue
            holders.add(name_key(name))
            if role == "team" and has_applied(database, name) and not find_team(database, name):
                raise InputError(f"'{name}' has signed up. Approve it, or remove it first.")
            if reissue:
                end_token(database, name, role)
            tokens[name] = new_token()
            insert_token(database, token_hash(tokens[name]), role, name)
        if role == "team":
            require_no_baseline(database, *tokens)
        if deliver:
            deliver(tokens)
    return tokens


def new_token() -> str:
    # The prefix keeps a token from being read as a number by a spreadsheet.
    return f"mtk_{secrets.token_hex(20)}"


def insert_token(
    database: sqlite3.Connection, sha256: str, role: Role, name: str, *, used: bool = False
) -> None:
    team_id = ensure_team(database, name) if role == "team" else None
    holder = {"role": role, "name": name, "key": name_key(name), "team_id": team_id}
    insert(database, "tokens", sha256=sha256, created_at=stamp(), used=used, **holder)


def token_holders(task: Task, role: Role) -> list[str]:
    with reading(task) as database:
        query = "SELECT name FROM tokens WHERE role = ? AND revoked_at IS NULL ORDER BY id"
        return [name for (name,) in database.execute(query, (role,))]


def revoke(task: Task, caller: Caller, name: str, role: Role = "team") -> None:
    """End a token. A team's runs stay."""
    caller.require("organizer")
    with writing(task) as database:
        if not end_token(database, name, role):
            held = "SELECT role FROM tokens WHERE key = ? AND revoked_at IS NULL"
            if other := database.execute(held, (name_key(name),)).fetchone():
                raise InputError(f"'{name}' has no {role}'s token. Give `role={other['role']}`.")
            raise unknown(f"{role} with a token", name, token_holders(task, role))


def end_token(database: sqlite3.Connection, name: str, role: Role) -> int:
    query = "UPDATE tokens SET revoked_at = ? WHERE role = ? AND key = ? AND revoked_at IS NULL"
    return database.execute(query, (stamp(), role, name_key(name))).rowcount


def identify(task: Task, token: str) -> Caller:
    sha256 = (token_hash(token.strip()),)
    with reading(task) as database:
        row = database.execute(
            "SELECT role, coalesce(teams.name, tokens.name), team_id, tokens.id, used FROM tokens "
            "LEFT JOIN teams ON teams.id = team_id WHERE sha256 = ? AND revoked_at IS NULL",
            sha256,
        ).fetchone()
        if row is None:
            query = "SELECT 1 FROM applications WHERE sha256 = ?"
            raise token_refusal(task, bool(database.execute(query, sha256).fetchone()))
    if not row["used"]:
        with writing(task) as database:
            database.execute("UPDATE tokens SET used = 1 WHERE id = ?", (row["id"],))
    return Caller(*row[:4])


def token_refusal(task: Task, is_waiting: bool = False) -> NotAllowed:
    organizers = task.rules.organizers
    if is_waiting:
        return NotApproved(f"This token works once {organizers} approve your team. Keep it.")
    return NotAllowed(f"This token is unknown or was revoked. Ask {organizers} for a new one.")


def token_hash(token: str) -> str:
    # 160 random bits need no salt or slow hash.
    return hashlib.sha256(token.encode("utf-8", "replace")).hexdigest()
