"""Reading who has registered, from a spreadsheet or a list of names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..base.errors import InputError
from ..formats.archive import suffix_of
from ..formats.table import HEADER_ROWS, MAX_ROWS, Row, heading, sheets
from ..formats.text import decode, require_few_lines, split_lines
from .teams import Role, clean_name, name_key

MAX_TEAMS = 10_000
MAX_SHEET_BYTES = 32 * 2**20

_ADDRESS = re.compile(r"[^\s@:,;<>]{1,64}@[^\s@,;<>]{1,190}")
_TOTAL = re.compile(
    r"(grand|sub)?(totals?|মোট|कुल|کل)((number|no)?(of)?(team|rater|registration|participant)s?)?"
)


@dataclass
class Listed:
    line: int
    name: str
    emails: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class TeamSheet:
    teams: list[Listed]
    notes: list[str]  # how the file was read


def read_teams(name: str, content: bytes, role: Role, column: str | None = None) -> TeamSheet:
    """Rows that repeat a team, as a form with one row for each member does, give it once."""
    header, place, rows = _table(name, content, role, column)
    mail = [n for n, cell in enumerate(header.cells) if re.search("mail|contact", heading(cell))]
    notes = [f"The names are from the column '{header.cell(place)}'."] if header.cells else []
    teams: dict[str, Listed] = {}
    for row in rows:
        emails = [each for n in mail for each in _ADDRESS.findall(row.cell(n))]
        if header.cells and row.cell(place) == header.cell(place):
            continue
        if not emails and any(_TOTAL.fullmatch(_letters(cell)) for cell in row.cells[: place + 1]):
            notes.append(f"Line {row.line} is a total, and is left out.")
            continue
        try:
            team = _enter(teams, row, place, role)
        except InputError as error:
            raise InputError(f"{name}, line {row.line}: {error}") from None
        team.emails += emails
        if len(teams) > MAX_TEAMS:
            break
    if not 0 < len(teams) <= MAX_TEAMS:
        raise InputError(f"{name} must list from 1 to {MAX_TEAMS:,} {role}s.")
    return TeamSheet(list(teams.values()), notes)


def _enter(teams: dict[str, Listed], row: Row, place: int, role: Role) -> Listed:
    if not row.cell(place):
        raise InputError(f"the {role}'s name is missing. Fill it in, or delete the row.")
    name = clean_name(row.cell(place))
    team = teams.setdefault(name_key(name), Listed(row.line, name))
    if team.name.casefold() != name.casefold():
        raise InputError(
            f"'{name}' is too similar to '{team.name}' on line {team.line}. "
            f"Spell them the same if they are one {role}, or else rename one."
        )
    return team


def _table(
    name: str, content: bytes, role: Role, column: str | None
) -> tuple[Row, int, Iterator[Row]]:
    """The header, the place of the names, and the rows."""
    if suffix_of(name) == ".txt" and column is None:
        require_few_lines(name, content, MAX_ROWS)
        lines = enumerate(map(str.strip, split_lines(decode(content, name))), 1)
        rows = [Row(number, [line]) for number, line in lines if line]
        # Excel saves a table as .txt too, with tabs.
        if not any("\t" in row.cell(0) for row in rows):
            has_header = bool(rows and _name_places(rows[0], role, None))
            return rows[0] if has_header else Row(0, []), 0, iter(rows[has_header:])
    for sheet in sheets(name, content, merged=True):
        for header in sheet.header_rows:
            if len(places := _name_places(header, role, column)) > 1:
                titles = " or ".join(f"'{header.cell(place)}'" for place in places)
                raise InputError(
                    f"{name}, line {header.line}: the names could be in {titles}. "
                    "Give the right heading as `column=`."
                )
            if places:
                return header, places[0], sheet.body(header)
    raise InputError(
        f"{name}: none of the first {HEADER_ROWS} rows has the heading '{column or role.title()}'. "
        "Put a header row above the data, or give the heading of the names as `column=`."
    )


def _name_places(row: Row, role: Role, column: str | None) -> list[int]:
    """A bare `Name` is a person's wherever another heading speaks of the team."""
    if column is not None:
        return [n for n, cell in enumerate(row.cells) if heading(cell) == heading(column)]
    titles = [heading(re.split(r"[(\[\n]", cell)[0]) for cell in row.cells]
    plain = rf"(your)?({role}s?(names?)?|nameof(the|your)?{role})"
    worded = rf"{role}s?name|nameof(the|your)?{role}(?!s?(lead|member|contact|captain))"
    exact = [n for n, title in enumerate(titles) if re.fullmatch(plain, title)]
    if found := exact or [n for n, title in enumerate(titles) if re.search(worded, title)]:
        return found
    bare = [n for n, title in enumerate(titles) if title in ("name", "names")]
    return bare and bare + [
        n for n, title in enumerate(titles) if re.search(f"{role}|group", title)
    ]


def _letters(text: str) -> str:
    return re.sub(r"[\s\d:=().-]+", "", text.casefold())
