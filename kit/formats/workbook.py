"""Excel workbooks as rows of text."""

import io
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from openpyxl import Workbook, load_workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.utils import range_boundaries

from ..base.atomic import replacing
from ..base.errors import over_limit
from .archive import reading, zip_files
from .delimited import CELLS_PER_ROW, MAX_COLUMNS, Rows

MAX_SHEETS = 10
_EXCEL_ROWS = 2**20
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
# openpyxl raises all kinds of error on a damaged file.
_reading = partial(reading, errors=(Exception,), fix="Save it again, as xlsx or CSV.")


def readings(
    name: str, data: bytes, limit: int, max_rows: int, merged: bool
) -> list[Callable[[], Rows]]:
    """A reader for each visible sheet. A formula gives the value that was saved with it."""
    parts = zip_files(name, data, limit)
    if sum(read().count(b"<") for read in parts.values()) > (most := CELLS_PER_ROW * max_rows):
        raise over_limit(name, f"{most:,} XML tags", "Save it as CSV.")
    with _reading(name), warnings.catch_warnings(action="ignore"):
        workbook = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    # Of all sheets together: a small file can spread cells far apart, or repeat one text.
    cells = characters = 0

    def rows(worksheet: Any) -> Rows:
        nonlocal cells, characters
        worksheet.reset_dimensions()  # The size that a sheet declares is often wrong.
        with _reading(name):
            lines: Iterator[Sequence[object]] = islice(worksheet.values, _EXCEL_ROWS)
            if merged:
                lines = _unmerged(lines, parts[worksheet._worksheet_path]())
            for line, values in enumerate(lines, 1):
                row = list(map(_text, values[: MAX_COLUMNS + 1]))
                cells, characters = cells + len(values), characters + sum(map(len, row))
                if cells > most or characters > limit:
                    amount = f"{most:,} cells or {limit:,} characters"
                    fix = "Copy the table alone to a new workbook."
                    raise over_limit(f"{name}, line {line}", amount, fix)
                if row:
                    yield line, row

    visible = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
    return [partial(rows, worksheet) for worksheet in visible[:MAX_SHEETS]]


def _unmerged(lines: Iterable[Sequence[object]], xml: bytes) -> Iterator[Sequence[object]]:
    """openpyxl knows of merged cells only if it loads a whole sheet, with no limit on its size."""
    starts = defaultdict(list)
    for cells in _MERGED.findall(xml):
        column, top, _, bottom = range_boundaries(cells.decode())
        starts[top].append((column - 1, bottom))
    spans: dict[int, tuple[int, object]] = {}
    for line, values in enumerate(lines, 1):
        row = dict(enumerate(values))
        spans |= {column: (bottom, row.get(column)) for column, bottom in starts.get(line, ())}
        spans = {column: span for column, span in spans.items() if line <= span[0]}
        row |= {column: value for column, (_, value) in spans.items()}
        yield [row.get(column) for column in range(max(row, default=-1) + 1)]


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    # Excel's spelling of a carriage return, which openpyxl leaves as it is.
    return "" if value is None else str(value).replace("_x000D_", "\r")


def write_workbook(path: Path, rows: Iterable[Sequence[str]]) -> None:
    """Every cell is text, never a formula."""
    workbook = Workbook()
    for line, row in enumerate(rows, 1):
        for column, text in enumerate(row, 1):
            workbook.active.cell(line, column, ILLEGAL_CHARACTERS_RE.sub(" ", text)).data_type = "s"
    with replacing(path) as scratch:
        workbook.save(scratch)
