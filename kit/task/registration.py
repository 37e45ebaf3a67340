"""Tokens from the organizer: for a name, for a registration spreadsheet, or anew."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..base.atomic import replacing
from ..base.errors import InputError
from ..base.outputs import check_output
from ..formats.display.table import Column, Table
from ..formats.text import read_bytes
from ..store.connection import reading, writing
from . import Task
from .roster import Member, members
from .team_sheet import MAX_SHEET_BYTES, read_teams
from .teams import ORGANIZER, Caller, Role, add_token, add_tokens, former_names, name_key

_KEEPS = "keeps its token"


@dataclass(frozen=True)
class Plan:
    """What issuing tokens would do. `table` shows it, and `emails` has those who get one."""

    role: Role
    reissue: bool
    emails: dict[str, str]
    table: Table


def issue_tokens(
    task: Task | Path | str,
    name: str | None = None,
    *,
    sheet: Path | None = None,
    column: str | None = None,
    role: Role = "team",
    reissue: bool = False,
    output: Path | None = None,
    dry_run: bool = False,
) -> list[str]:
    """Print one name's token or a sheet's CSV of them, or save that in a new file. Return remarks.

    `reissue` replaces tokens that nobody has used; with no name or sheet, all of them.
    `dry_run` prints what would happen instead.
    """
    task = Task.open(task)
    if name is not None and sheet is None:
        if dry_run:
            raise InputError("`dry_run=True` is for `sheet=FILE`, or for `reissue=True` alone.")

        def show(tokens: dict[str, str]) -> None:
            for token in tokens.values():
                _hand_over(f"{token}\n", output)

        add_token(task, ORGANIZER, name, role, reissue=reissue, deliver=show)
        return []

    if name is None and sheet is not None:
        file = str(sheet), read_bytes(sheet, MAX_SHEET_BYTES)
        plan = plan_sheet(task, ORGANIZER, *file, column, role, reissue=reissue)
    elif name is None and reissue:
        plan = plan_reissue(task, ORGANIZER, role)
    else:
        raise InputError("Give either a name or `sheet=FILE`.")
    if dry_run:
        print(plan.table.render("table"), end="")
        return []
    issue(task, ORGANIZER, plan, lambda table: _hand_over(table.render("csv"), output))
    is_kept = not reissue and any(_KEEPS in str(row[-1]) for row in plan.table.rows)
    return [*plan.table.notes, *["If their tokens are lost, add `reissue=True`."] * is_kept]


def _hand_over(text: str, output: Path | None) -> None:
    if output is None:
        if sys.stdout is None:
            raise InputError("Standard output is closed. Give `output=FILE`.")
        print(text, end="", flush=True)
        return
    check_output(output)
    if output.is_file():
        raise InputError(f"{output} exists, and may be the only copy of tokens. Name a new file.")
    with replacing(output) as scratch:
        scratch.touch(mode=0o600)
        scratch.write_bytes(text.encode())


def plan_sheet(
    task: Task,
    caller: Caller,
    name: str,
    content: bytes,
    column: str | None = None,
    role: Role = "team",
    *,
    reissue: bool = False,
) -> Plan:
    """A token for each listed team that has never had one. Nothing is changed yet."""
    known = {name_key(each.name): each for each in members(task, caller) if each.role == role}
    if role == "team":
        known |= {key: known[name_key(now)] for key, now in former_names(task).items()}
    with reading(task) as database:  # A team that was removed leaves only its token behind.
        had = {key for (key,) in database.execute("SELECT key FROM tokens WHERE role = ?", (role,))}
    sheet = read_teams(name, content, role, column)
    emails, rows, refused = {}, [], []
    for team in sheet.teams:
        key, email = name_key(team.name), "; ".join(dict.fromkeys(team.emails))
        member = known.get(key)
        gets_one, fate = _fate(member, name_key(member.name if member else key) in had, reissue)
        if member and member.name.casefold() != team.name.casefold():
            fate = f"is read as '{member.name}', and {fate}"
        if gets_one:
            emails[member.name if member else team.name] = email
        if fate != _KEEPS and not fate.startswith("gets"):
            refused.append(f"Line {team.line}: '{team.name}' {fate}.")
        rows.append((team.line, team.name, email, fate))
    columns = [Column("Line", True), *map(Column, (role.title(), "Email", "What happens"))]
    kept = sum(row[-1] == _KEEPS for row in rows)
    counts = f"New tokens: {len(emails):,}. Tokens that stay as they are: {kept:,}."
    return Plan(role, reissue, emails, Table(columns, rows, [*sheet.notes, *refused, counts]))


def _fate(member: Member | None, had_token: bool, reissue: bool) -> tuple[bool, str]:
    if member and member.token == "waiting":
        return False, "has signed up, and waits for approval"
    if member and member.token == "active":
        is_replaced = reissue and not member.used
        return is_replaced, "gets a token in place of its unused one" if is_replaced else _KEEPS
    if had_token:
        return False, "was revoked, and gets a token only if added by name"
    return True, "gets a token"


def plan_reissue(task: Task, caller: Caller, role: Role = "team") -> Plan:
    """A new token in place of each that nobody has used."""
    held = [each for each in members(task, caller) if (each.role, each.token) == (role, "active")]
    emails = {each.name: each.email for each in held if not each.used}
    note = f"Unused tokens that are replaced: {len(emails):,} of {len(held):,}."
    table = Table([Column(role.title()), Column("Email")], list(emails.items()), [note])
    return Plan(role, True, emails, table)


def issue(
    task: Task, caller: Caller, plan: Plan, deliver: Callable[[Table], None] | None = None
) -> Table:
    """Carry a plan out. The table is the tokens' only copy."""

    def table(tokens: dict[str, str]) -> Table:
        rows = [(name, plan.emails[name], token) for name, token in tokens.items()]
        return Table([Column(plan.role.title()), Column("Email"), Column("Token")], rows)

    show = (lambda tokens: deliver(table(tokens))) if deliver else None
    names = list(plan.emails)
    tokens = add_tokens(task, caller, names, plan.role, reissue=plan.reissue, deliver=show)
    if plan.role == "team":
        rows = [(plan.emails[name], name_key(name)) for name in tokens if plan.emails[name]]
        with writing(task) as database:
            database.executemany("UPDATE teams SET email = ? WHERE key = ?", rows)
    return table(tokens)
