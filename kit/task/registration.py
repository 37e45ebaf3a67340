"""Teams in bulk, from a registration spreadsheet or a list of names."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..base.atomic import replacing
from ..base.errors import InputError
from ..base.outputs import check_output
from ..formats.archive import suffix_of
from ..formats.display.table import Column, Table
from ..formats.table import Record, read_table
from ..formats.text import decode, read_bytes, split_lines
from . import Task
from .teams import (
    ORGANIZER,
    Caller,
    Role,
    add_token,
    add_tokens,
    clean_name,
    name_key,
    token_holders,
)

MAX_TEAMS = 10_000
MAX_SHEET_BYTES = 32 * 2**20

_EMAIL = ["email address", "contact email", "mail", "contact"]


def issue_tokens(
    task: Task | Path | str,
    name: str | None = None,
    *,
    sheet: Path | None = None,
    column: str | None = None,
    role: Role = "team",
    reissue: bool = False,
    output: Path | None = None,
) -> list[str]:
    """Print one name's token or a sheet's CSV of them, or save that in a new file. Return remarks.

    `reissue` replaces tokens that nobody has used; with no name or sheet, all of them.
    """
    task = Task.open(task)
    if name is not None and sheet is None:

        def show(tokens: dict[str, str]) -> None:
            for token in tokens.values():
                _hand_over(f"{token}\n", output)

        add_token(task, ORGANIZER, name, role, reissue=reissue, deliver=show)
        return []

    def deliver(table: Table) -> None:
        _hand_over(table.render("csv"), output)

    if name is None and sheet is not None:
        file = str(sheet), read_bytes(sheet, MAX_SHEET_BYTES)
        table = register(task, ORGANIZER, *file, column, role, reissue=reissue, deliver=deliver)
    elif name is None and reissue:
        holders = dict.fromkeys(token_holders(task, role), "")
        table = _issue(task, ORGANIZER, holders, role, reissue, deliver)
    else:
        raise InputError("Give either a name or `sheet=FILE`.")
    hint = "" if reissue else " If those tokens are lost, add `reissue=True`."
    return [note + hint for note in table.notes]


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


def register(
    task: Task,
    caller: Caller,
    name: str,
    content: bytes,
    column: str | None = None,
    role: Role = "team",
    **options: Any,
) -> Table:
    """Give a token to each listed team that lacks one. The table is the tokens' only copy.

    Rows that repeat a team, as a form with one row for each member does, give one token.
    """
    caller.require("organizer")
    records = _records(name, content, column or role, named=column is not None)
    if not 0 < len(records) <= MAX_TEAMS:
        raise InputError(f"{name} lists {len(records):,} {role}s. List from 1 to {MAX_TEAMS:,}.")
    teams: dict[str, tuple[str, dict[str, None]]] = {}
    for record in records:
        try:
            team = clean_name(record[column or role])
        except InputError as error:
            raise InputError(f"{name}, line {record.line}: {error}") from None
        teams.setdefault(name_key(team), (team, {}))[1][record["email"]] = None
    emails = {team: "; ".join(filter(None, found)) for team, found in teams.values()}
    return _issue(task, caller, emails, role, **options)


def _issue(
    task: Task,
    caller: Caller,
    emails: dict[str, str],
    role: Role,
    reissue: bool = False,
    deliver: Callable[[Table], None] | None = None,
) -> Table:
    def table(tokens: dict[str, str]) -> Table:
        rows = [(team, emails[team], token) for team, token in tokens.items()]
        known = len(emails) - len(rows)
        notes = [f"{known:,} of the {role}s had a token already, and keep it."] if known else []
        return Table([Column(role.title()), Column("Email"), Column("Token")], rows, notes)

    show = (lambda tokens: deliver(table(tokens))) if deliver else None
    return table(add_tokens(task, caller, list(emails), role, reissue=reissue, deliver=show))


def _records(name: str, content: bytes, column: str, *, named: bool) -> list[Record]:
    spellings = [] if named else [f"{column} name", f"name of the {column}", f"{column}s", "name"]
    if suffix_of(name) == ".txt" and not named:
        lines = enumerate(map(str.strip, split_lines(decode(content, name))), 1)
        listed = [Record(number, {column: line}) for number, line in lines if line]
        # Excel saves a table as .txt too, with tabs.
        if not any("\t" in record[column] for record in listed):
            headings = {name_key(heading) for heading in (column, *spellings)}
            has_heading = bool(listed) and name_key(listed[0][column].rstrip(":")) in headings
            return listed[has_heading:]
    return read_table(name, content, {column: spellings, "email": _EMAIL}, optional=["email"])
