"""Which columns of a table hold the texts and the ids."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from ..base.errors import InputError
from ..base.languages import is_code_or_name, language_name, language_script, script_letters
from .documents import Role
from .headings import ID_COLUMNS, Meaning, meaning
from .table import Row, Sheet, find_header, heading, named_places

_NO_HEADER = Row(0, [])
_ID = r"(?=.*\d)\S*"  # An id or a number is one word with a digit in it.
# These can head a reference, but beside one they are likelier to head a system's output.
_REFERENCE_OR_OUTPUT = {"translation", "translated", "output"}


@dataclass
class Columns:
    """Places from 0. In a corpus, `texts` has the source's and then each reference's."""

    sheet: Sheet
    header: Row
    texts: list[int]
    given_ids: dict[str, int] = field(default_factory=dict)

    @property
    def ids(self) -> dict[str, int]:
        """The places of `doc_id` and `id`, as far as the table has them."""
        cells = ["" if n in self.texts else cell for n, cell in enumerate(self.header.cells)]
        header = self.header._replace(cells=cells)
        return self.given_ids or named_places(self.sheet.name, header, ID_COLUMNS)


def text_column(name: str, sheets: Sequence[Sheet], role: Role, language: str) -> Columns:
    """The column of sources or of translations. A header with ids counts before one without."""
    headed = [
        Columns(sheet, row, places)
        for sheet in sheets
        for row in sheet.header_rows
        if (places := _text_places(row, role, language))
        and not any(_holds_labels(sheet, place) for place in places)
    ]
    if not headed:
        return _without_header(name, sheets, role)
    found = next((each for each in headed if "id" in each.ids), headed[0])
    if len(found.texts) > 1:
        raise InputError(
            f"{name}, line {found.header.line}: any of {_names(found.header, found.texts)} could "
            f"be the {'source' if role == 'src' else 'translation'}. Keep one of those columns."
        )
    return found


def _holds_labels(sheet: Sheet, place: int) -> bool:
    """Whether a column names each row's language, so that its cells look like headings."""
    cells = [row.cell(place) for row in sheet.sample if len(row.cells) > 2]
    return len(set(cells)) < len(cells) and all(map(is_code_or_name, cells[1:]))


def _meanings(row: Row, languages: tuple[str, str]) -> dict[int, Meaning]:
    return {n: found for n, cell in enumerate(row.cells) if (found := meaning(cell, languages))}


def _text_places(row: Row, role: Role, language: str) -> list[int]:
    """The columns headed by the role; failing those by `target`, the language or `text`."""
    meanings = _meanings(row, (language, "") if role == "src" else ("", language))
    if outputs := [n for n, each in meanings.items() if each.role == role == "hyp"]:
        return outputs
    ranked = [
        (not each.words, each.rank, place)
        for place, each in meanings.items()
        if (each.role == "src") == (role == "src")
        and not (each.is_numbered or each.words & {"ref", "reference"})
    ]
    texts = [place for place, cell in enumerate(row.cells) if heading(cell) == "text"]
    return [place for *order, place in ranked if tuple(order) == min(ranked)[:2]] or texts


def _without_header(name: str, sheets: Sequence[Sheet], role: Role) -> Columns:
    column = "source" if role == "src" else "translation"
    for sheet in (sheet for sheet in sheets if sheet.width == 2):
        first = sheet.sample[0]
        if named_places(name, first._replace(cells=first.cells[:1]), ID_COLUMNS):
            raise InputError(
                f"{name}, line {first.line}: no column is called {column}, and "
                f"'{first.cell(1)[:40]}' is not a known heading. Rename that column."
            )
        # A translation's ids are compared with the source's. A source's must look like ids.
        pattern = _ID if role == "src" else r"[^ ]*"
        if all(re.fullmatch(pattern, row.cells[0]) for row in sheet.sample):
            return Columns(sheet, _NO_HEADER, [1], {"id": 0})
    raise InputError(
        f"{name}: no row names the columns. Start the table with the header id, {column}; "
        "or save plain text, one segment per line, as .txt."
    )


def corpus_columns(
    name: str, sheets: Sequence[Sheet], languages: tuple[str, str], asked: Sequence[str]
) -> Columns:
    """`asked` names or numbers the source's column and then each reference's."""
    sheets = [sheet for sheet in sheets if sheet.width > 1]
    if not sheets:
        raise InputError(
            f"{name} is not a table of two or more columns. For plain text, give the prefix of "
            "a pair of files, or name both as SOURCE_FILE,REFERENCE_FILE."
        )
    found = _choose(sheets, languages, asked)
    for sheet in (sheet for sheet in sheets if not sheet.is_text and sheet is not found.sheet):
        with suppress(InputError):
            if _choose([sheet], languages, asked):
                break
    else:
        return found
    raise InputError(
        f"{name} has text in more than one sheet. Save each sheet as a separate file, "
        "or hide the sheets that you do not need."
    )


def _choose(sheets: Sequence[Sheet], languages: tuple[str, str], asked: Sequence[str]) -> Columns:
    headed = _by_header(sheets, languages)
    if asked:
        return _as_asked(sheets, asked, headed or Columns(sheets[0], _NO_HEADER, []))
    if headed is None:
        return _by_script(sheets[0], languages)
    header, meanings = headed.header, _meanings(headed.header, languages)
    if len(sources := [n for n in headed.texts if meanings[n].role == "src"]) > 1:
        doubt = f"several columns could be the source ({_names(header, sources)})"
    elif len({meanings[n].words & _REFERENCE_OR_OUTPUT for n in headed.texts[1:]}) > 1:
        doubt = f"one of {_names(header, headed.texts[1:])} could be a system's output"
    else:
        return headed
    raise InputError(
        f"{headed.sheet.name}, line {header.line}: {doubt}. "
        "Choose with `columns=SOURCE,TARGET`, and then any further references."
    )


def _by_header(sheets: Sequence[Sheet], languages: tuple[str, str]) -> Columns | None:
    for sheet in sheets:
        found = None
        for row in sheet.header_rows:
            places = _corpus_places(row, languages)
            if places and not any(_holds_labels(sheet, place) for place in places):
                found = Columns(sheet, row, places)  # Of a header in two rows, the lower counts.
            elif found:
                break
        if found:
            return found
    return None


def _corpus_places(row: Row, languages: tuple[str, str]) -> list[int]:
    """The sources and then the references, if this row names both."""
    sources: dict[int, Meaning] = {}
    targets: dict[int, Meaning] = {}
    for place, each in _meanings(row, languages).items():
        if each.role != "hyp" or each.words <= _REFERENCE_OR_OUTPUT:
            (sources if each.role == "src" else targets)[place] = each
    places = []
    for side in (sources, targets):
        named = any(each.has_language for each in side.values())
        places += [
            place
            for place, each in side.items()
            if each.has_language or each.words & {"ref", "reference"} or (each.words and not named)
        ] or list(side)
    return places if sources and targets else []


def _as_asked(sheets: Sequence[Sheet], asked: Sequence[str], headed: Columns) -> Columns:
    sheet = headed.sheet
    if len(set(asked)) < max(2, len(asked)):
        raise InputError("`columns=` takes the source and then each reference, as in 2,1 or bn,en.")
    if all(column.isdecimal() for column in asked):
        width = max(len(row.cells) for row in sheet.sample)
        if not all(1 <= int(column) <= width for column in asked):
            raise InputError(f"{sheet.name} has columns 1 to {width}. Correct `columns=`.")
        return Columns(sheet, headed.header, [int(column) - 1 for column in asked])
    if found := find_header(sheets, dict.fromkeys(asked, ())):
        return Columns(found[0], found[1], [found[2][column] for column in asked])
    raise InputError(
        f"{sheet.name}: no row names the columns {', '.join(asked)}. It starts with "
        f"{_preview(sheet)}. Give `columns=` those names, or numbers from 1."
    )


def _by_script(sheet: Sheet, languages: tuple[str, str]) -> Columns:
    """With no header, the first two columns of text, in the order that their scripts show."""
    rows = [row for row in sheet.sample if len(row.cells) > 1]
    fits = {}
    for place in range(sheet.width):
        cells = [row.cell(place) for row in rows]
        has_text = 2 * sum(not re.fullmatch(f"{_ID}|", cell) for cell in cells) > len(cells)
        if has_text and not _holds_labels(sheet, place):
            fits[place] = [_is_written_in(" ".join(cells), language) for language in languages]
    places = sorted(list(fits)[:2], key=lambda place: fits[place][1])
    if [fits[place] for place in places] != [[True, False], [False, True]]:
        source, target = map(language_name, languages)
        raise InputError(
            f"{sheet.name}: no header says which columns are {source} and {target}, and the "
            f"scripts do not show it. It starts with {_preview(sheet)}. "
            "Give `columns=SOURCE,TARGET`, as names or as numbers from 1."
        )
    first = [rows[0].cell(place) for place in places]
    # A heading can be in its column's own script, as in `বাংলা, English`.
    if any(meaning(c, languages) for c in first) or not all(map(_is_written_in, first, languages)):
        raise InputError(
            f"{sheet.name}, line {rows[0].line}: {_preview(sheet)} may be a header. If so, give "
            f"`columns='{','.join(first)}'`; if not, `columns={places[0] + 1},{places[1] + 1}`."
        )
    return Columns(sheet, _NO_HEADER, places)


def _is_written_in(text: str, language: str) -> bool:
    letters = "".join(filter(str.isalpha, text))
    native = script_letters(language_script(language))
    return native is None or 2 * len(native.findall(letters)) > len(letters)


def _names(header: Row, places: list[int]) -> str:
    return ", ".join(map(header.cell, places))


def _preview(sheet: Sheet) -> str:
    row = next(row for row in sheet.sample if len(row.cells) > 1)
    return " | ".join(cell[:30] for cell in row.cells[:8])
