"""Tables as people save them: TSV, CSV, xlsx, Parquet and TMX, with any title and empty rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..base.atomic import write_text
from ..base.errors import InputError, over_limit
from . import delimited, tmx
from .archive import MAX_UNPACKED_BYTES, is_zip, only_member
from .delimited import CELLS_PER_ROW, MAX_COLUMNS, Rows
from .text import require_few_lines

SUFFIXES = (".tsv", ".tab", ".csv", ".xlsx")
MAX_ROWS = 1_000_000
HEADER_ROWS = 20
SAMPLE_ROWS = 200


class Row(NamedTuple):
    line: int
    cells: list[str]
    slots: int = 0  # In delimited text, the number of cells with the empty ones at the end.

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True)
class Record:
    """A row by column name. An optional column that the file lacks is not `in` it."""

    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def __contains__(self, column: str) -> bool:
        return column in self.cells


class Sheet:
    """One way to see a file as rows: a sheet of a workbook, or text under one separator."""

    def __init__(
        self, name: str, read: Callable[[], Rows], max_rows: int, is_text: bool = True
    ) -> None:
        self.name = name
        self._read = read
        self._max_rows = max_rows
        self.is_text = is_text
        self.sample: list[Row] = []
        # It comes again if this turns out to be the way to read the file.
        self.error: InputError | None = None
        try:
            self.sample.extend(islice(self.rows(), SAMPLE_ROWS))
        except InputError as error:
            self.error = error

    def rows(self, below: int = 0) -> Iterator[Row]:
        """The rows under line `below` that hold anything, with their cells trimmed."""
        fix = "Delete the columns that are not used."
        room = most = CELLS_PER_ROW * self._max_rows
        for count, (line, raw) in enumerate(self._read()):
            if len(raw) > MAX_COLUMNS:
                raise over_limit(f"{self.name}, line {line}", f"{MAX_COLUMNS:,} columns", fix)
            if not self.is_text and (room := room - len(raw)) < 0:
                raise over_limit(f"{self.name}, line {line}", f"{most:,} cells", fix)
            cells = list(map(str.strip, raw))
            if any(cells) and line > below:
                if count > self._max_rows:
                    raise over_limit(self.name, f"{self._max_rows:,} rows")
                while not cells[-1]:
                    cells.pop()
                yield Row(line, cells, len(raw) * self.is_text)

    def body(self, header: Row) -> Iterator[Row]:
        """The rows under a header. A longer row would lose text, so it is refused."""
        slots = _commonest(row.slots for row in self.sample)
        width, filled = header.slots or slots, self.width
        for row in self.rows(header.line):
            # A bare separator can also push text into a column that is mostly empty.
            spills = row.slots > max(width, slots) and len(row.cells) > filled
            if spills or (row.slots and len(row.cells) > width):
                raise InputError(
                    f"{self.name}, line {row.line}: {row.slots} cells, but the table has {width} "
                    f'column{"s" * (width > 1)}. Put "quotes" around a cell that contains the '
                    "separator."
                )
            if row.cells != header.cells:
                yield row

    @property
    def header_rows(self) -> list[Row]:
        """The rows that may be the header. A one-word title can be a column's name too."""
        least = min(2, self.width)
        return [row for row in self.sample[:HEADER_ROWS] if len(row.cells) >= least]

    @property
    def width(self) -> int:
        """The commonest number of cells."""
        return _commonest(len(row.cells) for row in self.sample)

    @property
    def regularity(self) -> float:
        """The share of rows with the commonest number of cells, if that is two or more."""
        slots = _commonest(row.slots for row in self.sample)
        return sum(row.slots == slots > 1 for row in self.sample) / max(len(self.sample), 1)


def _commonest(widths: Iterable[int]) -> int:
    """Of a tie the least, though never the 1 of a title."""
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width > 1, -width), default=0)


def heading(text: str) -> str:
    """A column's name without case, spacing and punctuation: `Doc ID` is `doc_id`."""
    return re.sub(r"[\W_]+", "", text.casefold())


def is_parquet(data: bytes) -> bool:
    return data.startswith(b"PAR1\x15")  # The mark, and the start of the first page's header.


def sheets(
    name: str,
    data: bytes,
    *,
    max_rows: int = MAX_ROWS,
    limit: int = MAX_UNPACKED_BYTES,
    merged: bool = False,
) -> list[Sheet]:
    """The ways to read a file, the likeliest first. `merged` repeats a merged cell in its rows."""
    name, data = only_member(name, data, limit)
    if is_zip(data):
        from . import workbook

        readings = workbook.readings(name, data, limit, max_rows, merged)
        found = [Sheet(name, read, max_rows, is_text=False) for read in readings]
    elif is_parquet(data):
        from .parquet import read_rows

        found = [Sheet(name, partial(read_rows, name, data, limit, max_rows), max_rows, False)]
    elif tmx.is_tmx(data):
        found = [Sheet(name, tmx.reading(name, data, max_rows), max_rows, is_text=False)]
    elif data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{name} is in an old Office format. Save it as xlsx or as CSV UTF-8.")
    else:
        require_few_lines(name, data, max_rows)
        found = [Sheet(name, read, max_rows) for read in delimited.readings(name, data)]
    errors = [sheet.error for sheet in found if sheet.error]
    if errors and len(errors) == len(found):
        raise errors[0]
    return sorted(found, key=lambda sheet: -round(sheet.regularity, 1))


def named_places(name: str, row: Row, columns: Mapping[str, Iterable[str]]) -> dict[str, int]:
    """The place of each column that the row names, by its own name or by another."""
    cells = [heading(cell) for cell in row.cells]
    places: dict[str, int] = {}
    for key, others in columns.items():
        found = (cells.index(each) for each in map(heading, (key, *others)) if each in cells)
        if (place := next((n for n in found if n not in places.values()), None)) is not None:
            places[key] = place
            if cells.count(cells[place]) > 1:
                raise InputError(
                    f"{name}, line {row.line}: two columns are called '{row.cells[place]}'. "
                    "Keep one."
                )
    return places


def find_header(
    candidates: Sequence[Sheet],
    columns: Mapping[str, Iterable[str]],
    optional: Collection[str] = (),
) -> tuple[Sheet, Row, dict[str, int]] | None:
    """The first row that names every column that is not optional, and each column's place."""
    for sheet in candidates:
        for row in sheet.header_rows:
            places = named_places(sheet.name, row, columns)
            if places and all(key in places or key in optional for key in columns):
                return sheet, row, places
    return None


def read_table(
    name: str, data: bytes, columns: Mapping[str, Iterable[str]], optional: Collection[str] = ()
) -> list[Record]:
    """The rows under the header. `columns` maps each column's name to its other names."""
    found = find_header(sheets(name, data), columns, optional)
    if found is None:
        required = ", ".join(key for key in columns if key not in optional)
        raise InputError(
            f"{name}: none of the first {HEADER_ROWS} rows names the columns {required}. "
            "Put a header row above the data."
        )
    sheet, header, places = found
    return [
        Record(row.line, {key: row.cell(place) for key, place in places.items()})
        for row in sheet.body(header)
    ]


def write_table(path: Path, rows: Iterable[Sequence[str]]) -> None:
    """Write cells exactly as they are, in the format that the suffix names."""
    if path.suffix.lower() == ".xlsx":
        from .workbook import write_workbook

        write_workbook(path, rows)
        return
    output = io.StringIO()
    separator = "," if path.suffix.lower() == ".csv" else "\t"
    csv.writer(output, delimiter=separator, lineterminator="\n").writerows(rows)
    write_text(path, output.getvalue())
