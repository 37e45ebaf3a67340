"""TSV and CSV text as rows of cells."""

import csv
import re
from collections.abc import Callable, Iterator
from functools import partial

from ..base.errors import InputError
from .archive import suffix_of
from .text import stream_lines

MAX_COLUMNS = 1024
# In a workbook, TMX or Parquet, a few bytes can stand for many cells. XML tags have this limit too.
CELLS_PER_ROW = 10

# Each row's first line and its cells.
Rows = Iterator[tuple[int, list[str]]]

_SEPARATOR_HINT = re.compile(rb'"?sep=([\t -~])"?[ \t,;]*(?=[\r\n])', re.IGNORECASE)
_QUOTED_CELL = re.compile(rb'"(?<![^\t\r\n]")((?:[^"]++|"")*+)"(?![^\t\r\n])')
_NEEDS_QUOTES = re.compile(rb'[",;\t\r\n]|^\s|\s$|^$')
_LETTER = re.compile(rb"[A-Za-z\x80-\xff]")
_QUOTED_CELLS_CHECKED = 100_000


def readings(name: str, data: bytes) -> list[Callable[[], Rows]]:
    """A reader for each separator that the file could have. The suffix's own comes first."""
    separators = ",;\t|" if suffix_of(name) == ".csv" else "\t,;|"
    data = data.removeprefix(b"\xef\xbb\xbf")
    if hint := _SEPARATOR_HINT.match(data):
        data, separators = data[hint.end() :], hint[1].decode().replace('"', ",")
    return [
        partial(
            _quoted if separator != "\t" or _quotes_cells(data) else _bare, name, data, separator
        )
        for separator in separators
    ]


def _quotes_cells(data: bytes) -> bool:
    """Whether quotes in tab-separated text are a spreadsheet's, and not part of the sentences.

    A spreadsheet leaves no quote outside a quoted cell, and quotes all text or only what needs it.
    """
    position = cells = 0
    needless = False
    while (start := data.find(b'"', position)) >= 0 and cells < _QUOTED_CELLS_CHECKED:
        match = _QUOTED_CELL.match(data, start)
        # With a tab and a line break, it is a quotation that opens in one row and ends in another.
        if not match or (b"\t" in match[1] and b"\n" in match[1]):
            return False
        needless = needless or not _NEEDS_QUOTES.search(match[1])
        position, cells = match.end(), cells + 1
    if not needless:
        return cells > 0
    rows = _QUOTED_CELL.sub(b"", data if start < 0 else data[:position]).splitlines()
    # A title has no tab, and was perhaps typed in later.
    return not any(map(_LETTER.search, [row for row in rows if b"\t" in row] or rows))


def _bare(name: str, data: bytes, separator: str) -> Rows:
    for number, line in enumerate(stream_lines(name, data), 1):
        yield number, line.split(separator, MAX_COLUMNS)


def _quoted(name: str, data: bytes, separator: str) -> Rows:
    lines = stream_lines(name, data)
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f'{name}, line {line}: {error}. Close each "quoted" cell and double the quotes '
            "inside it, or save the table with tabs."
        ) from None
