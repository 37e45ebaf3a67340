"""A rater's workbook, laid out for reading sentences and typing numbers."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..base.languages import is_right_to_left
from ..formats.display.table import Cell
from ..task import Track

_TEXT_WIDTH = 60  # characters
_GUIDE_WIDTH = 140
_LINE_HEIGHT = 18  # points
_MAX_HEIGHT = 409


def write_workbook(
    path: Path,
    guide: Sequence[str],
    titles: Sequence[str],
    rows: Sequence[Sequence[Cell]],
    track: Track,
    values: range,
) -> None:
    """The columns are the item, the source, the translation, then answers out of `values`."""
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Border, Font, NamedStyle, PatternFill, Side
    from openpyxl.worksheet.datavalidation import DataValidation

    def reading(language: str) -> Alignment:
        if is_right_to_left(language):
            return Alignment("right", "top", wrap_text=True, readingOrder=2)
        return Alignment("left", "top", wrap_text=True, readingOrder=1)

    def put(line: int, column: int, value: Cell) -> Any:
        if not isinstance(value, str):
            return sheet.cell(line, column, value)
        # U+FFFE and U+FFFF would make the file's XML unreadable.
        cell = sheet.cell(line, column, value.replace("\ufffe", "").replace("\uffff", ""))
        cell.data_type = "s"  # Text that starts with `=` is no formula.
        return cell

    workbook = Workbook()
    sheet = workbook.active
    sheet.title = "Ratings"
    for line, text in enumerate(guide, 1):
        put(line, 1, text).alignment = reading("en")
        sheet.merge_cells(None, line, 1, line, len(titles))
        sheet.row_dimensions[line].height = _height(len(text), _GUIDE_WIDTH)
    header = len(guide) + 1
    font = Font(name="Calibri", size=11)
    border = Border(*[Side("thin", color="CCCCCC")] * 4)
    shade = PatternFill("solid", fgColor="FFF8E1")
    languages = ["en", track.source_language, track.target_language]
    # A named style for each column is several times quicker than styling each cell.
    for column, title in enumerate(titles):
        style = NamedStyle(title, font, border=border, alignment=Alignment("center", "top"))
        if column < len(languages):
            style.alignment = reading(languages[column])
        else:
            style.fill = shade
        workbook.add_named_style(style)
    for line, row in enumerate([titles, *rows], header):
        for column, (value, title) in enumerate(zip(row, titles, strict=True), 1):
            put(line, column, value).style = title
        # Tamil and Malayalam letters are wider than the digits that measure a column.
        longest = max(len(str(value)) for value in row)
        sheet.row_dimensions[line].height = _height(longest, 0.7 * _TEXT_WIDTH)
    for cell in sheet[header]:
        cell.font = Font(name=font.name, size=font.size, bold=True)
    for letter, width in zip("ABCDE", (16, _TEXT_WIDTH, _TEXT_WIDTH, 11, 11), strict=True):
        sheet.column_dimensions[letter].width = width
    sheet.freeze_panes = f"A{header + 1}"
    sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
    sheet.sheet_properties.pageSetUpPr.fitToPage = True
    check = DataValidation(
        "whole",
        formula1=values[0],
        formula2=values[-1],
        allow_blank=True,
        showErrorMessage=True,
        error=f"Write a whole number from {values[0]} to {values[-1]}.",
    )
    check.add(f"D{header + 1}:{'ABCDE'[len(titles) - 1]}{header + len(rows)}")
    sheet.add_data_validation(check)
    workbook.save(path)


def _height(characters: int, per_line: float) -> int:
    """Not every program grows a row to fit its text."""
    return min(_LINE_HEIGHT * math.ceil(characters / per_line), _MAX_HEIGHT)
