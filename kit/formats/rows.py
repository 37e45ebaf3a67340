"""A table of sources or of translations, as text with ids."""

import re
from collections.abc import Sequence
from itertools import product
from pathlib import PurePosixPath

from ..base.errors import InputError
from ..base.languages import language_code, language_name
from .documents import WHOLE, Dataset, Document, Key, Layout, Role, Version, add_segment
from .table import Row, Sheet, find_header, heading

ID_COLUMNS = {
    "doc_id": ("document", "document id", "doc"),
    "id": (
        "seg_id",
        "segment id",
        "sent_id",
        "sentence id",
        "line",
        "index",
        "no",
        "s no",
        "sl no",
    ),
}
_SOURCE_COLUMNS = ("source", "src", "src_text", "source text", "source sentence")
_TARGET_COLUMNS = ("target", "tgt", "tgt_text", "target text", "target sentence")
_OUTPUTS = "translation translated hypothesis hyp prediction predicted pred output mt generated"
_QUALIFIERS = "s text sentence translation output model system machine"


def output_names(language: str) -> list[str]:
    """The headings of a system's output: `prediction`, `translated text`, `English output`."""
    qualifiers = (*_QUALIFIERS.split(), *language_names(language))
    pairs = (pair for word in _OUTPUTS.split() for pair in product([word], qualifiers))
    return [*_OUTPUTS.split(), *(heading(name) for a, b in pairs for name in (a + b, b + a))]


def language_names(language: str) -> tuple[str, ...]:
    return (language, language_code(language), language_name(language)) if language else ()


def read_rows(name: str, candidates: Sequence[Sheet], role: Role, language: str) -> Dataset:
    """The column of sources or of translations, which may be headed by its `language`."""
    outputs = output_names(language) if role == "hyp" else []
    by_role = _SOURCE_COLUMNS if role == "src" else (*outputs, *_TARGET_COLUMNS)
    names = (*by_role, *language_names(language), "text")
    columns = {**ID_COLUMNS, names[0]: names[1:]}
    sheet, header, places = (
        find_header(candidates, columns, optional=["doc_id"])
        or find_header(candidates, columns, optional=ID_COLUMNS)
        or _without_header(name, candidates, names[0])
    )
    if len(rivals := [cell for cell in header.cells if heading(cell) in outputs]) > 1:
        raise InputError(
            f"{name}, line {header.line}: any of {', '.join(rivals)} could be the translation. "
            "Keep one of those columns."
        )
    positional = not places.keys() & ID_COLUMNS
    if positional and header.line and not heading(header.cells[0]):
        places["id"] = 0  # pandas leaves its index unnamed.
    version = Version(role, "")
    documents: dict[str, Document] = {}
    for number, row in enumerate(sheet.body(header), 1):
        ids = [row.cell(places[column]) for column in ID_COLUMNS if column in places]
        key = row_key(ids or [str(number)], name, row.line)
        add_segment(version, key, row.cell(places[names[0]]), name, row.line)
        documents.setdefault(key[0], Document(key[0], [[]])).paragraphs[0].append(key[1] or "1")
    if not documents:
        raise InputError(f"{name} has no rows under its header. Check that it is the right file.")
    if positional and "id" in places:
        positional = list(documents) == list(map(str, range(len(documents))))
    layout = Layout(PurePosixPath(name).stem, list(documents.values()))
    return Dataset(layout, [version], positional)


def row_key(ids: Sequence[str], name: str, line: int) -> Key:
    """The key for a row's id, or for its document's and its segment's."""
    if not all(ids):
        raise InputError(f"{name}, line {line}: the id is missing. Give each row its id.")
    return plain_id(ids[0]), plain_id(ids[1]) if len(ids) > 1 else WHOLE


def plain_id(id: object) -> str:
    """A spreadsheet or pandas can save 7 as 7.0."""
    text = str(id).strip()
    return text[:-2] if text.endswith(".0") and text[:-2].isdecimal() else text


def _without_header(
    name: str, candidates: Sequence[Sheet], column: str
) -> tuple[Sheet, Row, dict[str, int]]:
    for sheet in candidates:
        if sheet.width != 2:
            continue
        ids = [row.cells[0] for row in sheet.sample]
        first = sheet.sample[0]
        if heading(ids[0]) in map(heading, ("id", *ID_COLUMNS["id"])):
            raise InputError(
                f"{name}, line {first.line}: no column is called {column}, and "
                f"'{first.cell(1)[:40]}' is not known to mean it. Rename that column."
            )
        # A translation's ids are compared with the source's. A source's must look like ids.
        if all(re.fullmatch(r"[^ ]*" if column != "source" else r"(?=.*\d)\S*", id) for id in ids):
            return sheet, Row(0, []), {"id": 0, column: 1}
    raise InputError(
        f"{name}: no row names the columns. Start the table with the header id, {column}; "
        "or save plain text, one segment a line, as .txt."
    )
