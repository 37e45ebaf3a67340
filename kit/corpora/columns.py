"""A corpus in a table: which columns hold the source, the references and the ids."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from ..base.errors import InputError
from ..base.languages import language_code, language_name, language_script
from ..formats.archive import is_zip
from ..formats.documents import Document, Layout, Version, add_segment, one_line
from ..formats.rows import ID_COLUMNS, row_key
from ..formats.table import HEADER_ROWS, Row, Sheet, find_header, heading, sheets
from ..formats.text import MAX_FILE_BYTES
from .corpus import Corpus
from .measures import measure

MAX_ROWS = 50_000_000

_NO_HEADER = Row(0, [])
_ROLE_WORDS = (
    {"source", "src", "original", "input"},
    {"target", "tgt", "trg", "reference", "ref", "translation", "translated", "output"},
)
# These can head a reference, but beside one they are likelier to head a system's output.
_OUTPUT_WORDS = {"translation", "translated", "output"}
# What a spreadsheet makes of a sentence that starts with -, + or =.
_FORMULA_ERRORS = {"#NAME?", "#VALUE!", "#REF!", "#ERROR!", "#N/A"}
_FILLER_WORDS = {"text", "sentence", "sentences", "segment", "a", "b", "c", "d"}


@dataclass
class _Choice:
    sheet: Sheet
    header: Row
    texts: list[int]  # The source, then each reference.
    ids: list[int] = field(default_factory=list)


def read_corpus_table(
    name: str, data: bytes, languages: tuple[str, str], columns: Sequence[str], held_out: bool
) -> Corpus:
    """`columns` names or numbers the source's column and then each reference's.

    A `held_out` set, dev or test, keeps its ids and must have a source in every row.
    """
    candidates = sheets(name, data, max_rows=MAX_ROWS, limit=MAX_FILE_BYTES)
    if not any(sheet.width > 1 for sheet in candidates):
        raise InputError(
            f"{name} is not a table of two or more columns. For plain text, give the prefix of "
            "a pair of files, or name both as SOURCE_FILE,REFERENCE_FILE."
        )
    choice = _choose(name, candidates, languages, columns)
    if is_zip(data):
        rest = [sheet for sheet in candidates if sheet is not choice.sheet and sheet.width > 1]
        if any(_holds_corpus(sheet, languages, columns) for sheet in rest):
            raise InputError(
                f"{name} has text in more than one sheet. Save each sheet as a file of its own, "
                "or hide those that are not wanted."
            )
    if held_out:
        cells = [heading(cell) for cell in choice.header.cells]
        for column, others in ID_COLUMNS.items():
            places = (cells.index(n) for n in map(heading, (column, *others)) if n in cells)
            choice.ids += [place for place in places if place not in choice.texts][:1]

    texts: list[list[str]] = [[] for _ in choice.texts]
    numbers = []
    seen = Version("src", "")
    documents: list[Document] = []
    for row in choice.sheet.body(choice.header):
        numbers.append(row.line)
        for lines, place in zip(texts, choice.texts, strict=True):
            text = row.cell(place)
            lines.append(one_line(text) if "\n" in text or "\r" in text else text)
        if held_out:
            _require_segment(name, row, [lines[-1] for lines in texts])
        if choice.ids:
            ids = [row.cell(place) for place in choice.ids]
            continues = bool(documents) and documents[-1].id == row_key(ids, name, row.line)[0]
            if len(ids) == 1 and heading(choice.header.cells[choice.ids[0]]).startswith("doc"):
                ids.append(str(len(documents[-1].paragraphs[0]) + 1 if continues else 1))
            key = row_key(ids, name, row.line)
            add_segment(seen, key, "", name, row.line)
            if not continues:
                documents.append(Document(key[0], [[]]))
            documents[-1].paragraphs[0].append(key[1] or "1")
    if len({document.id for document in documents}) < len(documents):
        raise InputError(f"{name}: a document's rows lie apart. Sort the table by document.")
    # The file's name could tell participants where the test set is from, so it is not used.
    layout = Layout("-".join(languages), documents) if documents else None
    return Corpus.of(name, languages, texts[0], texts[1:], layout, numbers)


def _require_segment(name: str, row: Row, texts: list[str]) -> None:
    if not texts[0]:
        raise InputError(
            f"{name}, line {row.line}: there is no source. Add it, or if this is a title or "
            "a note, remove the row."
        )
    if errors := _FORMULA_ERRORS.intersection(texts):
        raise InputError(
            f"{name}, line {row.line}: {min(errors)} is a spreadsheet's error, where it took the "
            "text for a formula. Restore the text, in a cell that is formatted as text."
        )


def _choose(
    name: str, candidates: Sequence[Sheet], languages: tuple[str, str], columns: Sequence[str]
) -> _Choice:
    headed = _by_header(candidates, languages)
    if columns:
        return _as_asked(name, candidates, columns, headed)
    if headed is None:
        return _by_script(next(sheet for sheet in candidates if sheet.width > 1), languages)
    source, *references = (headed.header.cells[place] for place in headed.texts)
    sources = [source, *(cell for cell in references if _side_of(cell, languages) == 0)]
    if len(sources) > 1:
        doubt = f"several columns could be the source ({', '.join(sources)})"
    elif len({frozenset(_words(cell) & _OUTPUT_WORDS) for cell in references}) > 1:
        doubt = f"one of {', '.join(references)} could be a system's output, and no reference"
    else:
        return headed
    raise InputError(
        f"{headed.sheet.name}, line {headed.header.line}: {doubt}. "
        "Choose with --columns SOURCE,TARGET, and then any further references."
    )


def _holds_corpus(sheet: Sheet, languages: tuple[str, str], columns: Sequence[str]) -> bool:
    with suppress(InputError):
        return bool(_choose(sheet.name, [sheet], languages, columns))
    return False


def _by_header(candidates: Sequence[Sheet], languages: tuple[str, str]) -> _Choice | None:
    """Headings that name the languages, or else the roles: `Bangla text`, `en_2`, `source`."""
    for sheet in candidates:
        choice = None
        for row in sheet.sample[:HEADER_ROWS]:
            if places := _headed_columns(row, languages):
                choice = _Choice(sheet, row, places)  # Of a header in two rows, the lower counts.
            elif choice:
                break
        if choice:
            return choice
    return None


def _headed_columns(row: Row, languages: tuple[str, str]) -> list[int]:
    """The places of the sources and then the references, if this row names both."""
    sides = [_side_of(cell, languages) for cell in row.cells]
    found = []
    for side, language in enumerate(languages):
        places = [place for place, each in enumerate(sides) if each == side]
        if len(places) > 1:  # `id` and `no` are language codes too.
            places = [p for p in places if heading(row.cells[p]) not in ("id", "no")]
        # Beside a column named for its language, `source` says where the text is from.
        named = [p for p in places if _languages_in(row.cells[p]) == {language_code(language)}]
        further = [p for p in places if _words(row.cells[p]) & {"ref", "reference"}]
        found.append(sorted({*named, *further}) if named else places)
    return found[0] + found[1] if all(found) else []


def _words(cell: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", cell.lower())) - _FILLER_WORDS


def _languages_in(cell: str) -> set[str | None]:
    """The language that each word of a heading names, leaving out words for roles."""
    codes: set[str | None] = set()
    for word in _words(re.sub(r"_([A-Z][a-z]{3}|latn)$", "", cell)).difference(*_ROLE_WORDS):
        try:
            codes.add(language_code(word))
        except InputError:
            codes.add(None)
    return codes


def _side_of(cell: str, languages: tuple[str, str]) -> int | None:
    if len(cell) > 40:
        return None
    codes = _languages_in(cell)
    for side, language in enumerate(map(language_code, languages)):
        if codes == {language} or (not codes and _words(cell) & _ROLE_WORDS[side]):
            return side
    return None


def _as_asked(
    name: str, candidates: Sequence[Sheet], columns: Sequence[str], headed: _Choice | None
) -> _Choice:
    if len(set(columns)) < max(2, len(columns)):
        raise InputError("--columns takes the source and then each reference, as in 2,1 or bn,en.")
    sheet = headed.sheet if headed else next(s for s in candidates if s.width > 1)
    if all(column.isdecimal() for column in columns):
        width = max(len(row.cells) for row in sheet.sample)
        if not all(1 <= int(column) <= width for column in columns):
            raise InputError(f"{name} has columns 1 to {width}. Correct --columns.")
        header = headed.header if headed else _NO_HEADER
        return _Choice(sheet, header, [int(column) - 1 for column in columns])
    if found := find_header(candidates, dict.fromkeys(columns, ())):
        return _Choice(found[0], found[1], [found[2][column] for column in columns])
    raise InputError(
        f"{name}: no row names the columns {', '.join(columns)}. It starts with "
        f"{_preview(sheet)}. Give --columns those names, or numbers from 1."
    )


def _by_script(sheet: Sheet, languages: tuple[str, str]) -> _Choice:
    """With no header, the first two columns of text, in the order that their scripts show."""
    rows = [row for row in sheet.sample if len(row.cells) > 1]

    def is_native(cells: list[str], language: str) -> list[bool]:
        measures = measure(cells, language_script(language))
        return (measures["native"] > measures["foreign"]).tolist()

    fits = {}
    for place in range(sheet.width):
        cells = [row.cell(place) for row in rows]
        # An id or a number is one word with a digit in it.
        if 2 * sum(not re.search(r"^\S*\d\S*$|^$", cell) for cell in cells) > len(cells):
            fits[place] = [2 * sum(is_native(cells, code)) > len(cells) for code in languages]
    places = list(fits)[:2]
    if [fits[place] for place in places] == [[False, True], [True, False]]:
        places.reverse()
    if [fits[place] for place in places] != [[True, False], [False, True]]:
        source, target = map(language_name, languages)
        raise InputError(
            f"{sheet.name}: no header says which columns hold {source} and {target}, and the "
            f"scripts do not. It starts with {_preview(sheet)}. Give --columns SOURCE,TARGET, "
            "as names or as numbers from 1."
        )
    first = [rows[0].cell(place) for place in places]
    # A heading can be in its column's own script, as in `বাংলা, English`.
    if any(_side_of(cell, languages) is not None for cell in first) or not all(
        is_native([cell], code)[0] for cell, code in zip(first, languages, strict=True)
    ):
        raise InputError(
            f"{sheet.name}, line {rows[0].line}: {_preview(sheet)} may be a header. If so, give "
            f"--columns '{','.join(first)}'; if not, --columns {places[0] + 1},{places[1] + 1}."
        )
    return _Choice(sheet, _NO_HEADER, places)


def _preview(sheet: Sheet) -> str:
    row = next(row for row in sheet.sample if len(row.cells) > 1)
    return " | ".join(cell[:30] for cell in row.cells[:8])
