"""Teams in bulk, from a registration spreadsheet or a list of names."""

from ..base.errors import InputError
from ..formats.archive import suffix_of
from ..formats.display.table import Column, Table
from ..formats.table import Record, read_table
from ..formats.text import decode, split_lines
from . import Task
from .teams import Caller, Role, add_tokens, clean_name, name_key

MAX_TEAMS = 10_000

_EMAIL = ["email address", "contact email", "mail", "contact"]


def register(
    task: Task,
    caller: Caller,
    name: str,
    content: bytes,
    column: str | None = None,
    role: Role = "team",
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
    tokens = add_tokens(task, caller, [team for team, _ in teams.values()], role)
    rows = [
        (team, "; ".join(filter(None, emails)), tokens[team])
        for team, emails in teams.values()
        if team in tokens
    ]
    known = len(teams) - len(rows)
    notes = [f"{known:,} of the {role}s had a token already, and keep it."] if known else []
    return Table([Column(role.title()), Column("Email"), Column("Token")], rows, notes)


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
