"""Excel workbooks as rows of text."""

import io
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from openpyxl import Workbook, load_workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from ..base.atomic import replacing
from ..base.errors import InputError
from .archive import open_zip, zip_files
from .delimited import MAX_COLUMNS, Rows

MAX_SHEETS = 10
_EXCEL_ROWS = 2**20
_TAGS_PER_ROW = 10


@dataclass
class _Budget:
    """What all sheets have given. A small file can spread cells far apart, or repeat one text."""

    max_cells: int
    max_characters: int
    cells: int = 0
    characters: int = 0


def readings(name: str, data: bytes, limit: int, max_rows: int) -> list[Callable[[], Rows]]:
    """A reader for each visible sheet. A formula gives the value that was saved with it."""
    parts = zip_files(name, open_zip(name, data, limit))
    if sum(read().count(b"<") for read in parts.values()) > (most := _TAGS_PER_ROW * max_rows):
        raise InputError(f"{name} has more than the limit of {most:,} XML tags. Save it as CSV.")
    try:
        with warnings.catch_warnings(action="ignore"):
            workbook = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    except Exception as error:  # noqa: BLE001 - openpyxl raises all kinds on a damaged file.
        raise _unreadable(name, error) from None
    visible = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
    budget = _Budget(most, limit)
    return [partial(_rows, name, worksheet, budget) for worksheet in visible[:MAX_SHEETS]]


def _rows(name: str, worksheet: Any, budget: _Budget) -> Rows:
    for line, values in enumerate(_values(name, worksheet), 1):
        row = list(map(_text, values[: MAX_COLUMNS + 1]))
        budget.cells += len(values)
        budget.characters += sum(map(len, row))
        if budget.cells > budget.max_cells or budget.characters > budget.max_characters:
            raise InputError(
                f"{name}, line {line}: more than the limit of {budget.max_cells:,} cells or "
                f"{budget.max_characters:,} characters. Copy the table alone to a new workbook."
            )
        if row:
            yield line, row


def _values(name: str, worksheet: Any) -> Iterator[Sequence[object]]:
    # The size that a sheet declares is often wrong.
    worksheet.reset_dimensions()
    try:
        yield from islice(worksheet.values, _EXCEL_ROWS)
    except Exception as error:  # noqa: BLE001
        raise _unreadable(name, error) from None


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    # Excel's spelling of a carriage return, which openpyxl leaves as it is.
    return "" if value is None else str(value).replace("_x000D_", "\r")


def _unreadable(name: str, error: Exception) -> InputError:
    return InputError(f"{name} is not a readable workbook ({error}). Save it as xlsx or CSV.")


def write_workbook(path: Path, rows: Iterable[Sequence[str]]) -> None:
    """Every cell is text, never a formula."""
    workbook = Workbook()
    for line, row in enumerate(rows, 1):
        for column, text in enumerate(row, 1):
            workbook.active.cell(line, column, ILLEGAL_CHARACTERS_RE.sub(" ", text)).data_type = "s"
    with replacing(path) as scratch:
        workbook.save(scratch)
