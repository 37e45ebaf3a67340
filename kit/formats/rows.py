"""The rows of a table, as text with ids."""

from ..base.errors import InputError
from .columns import Columns
from .documents import WHOLE, Dataset, Document, Layout, Role, Version, add_segment, plain_id
from .table import Row, heading

# What a spreadsheet makes of a sentence that starts with -, + or =.
_FORMULA_ERRORS = {"#NAME?", "#VALUE!", "#REF!", "#ERROR!", "#N/A"}


def read_rows(columns: Columns, role: Role) -> Dataset:
    """The first column of text has the `role`, and any others are its references.

    With a `doc_id` and no `id`, a row is a whole document, or one of its segments in order.
    """
    name, header, ids = columns.sheet.name, columns.header, columns.ids
    is_corpus = len(columns.texts) > 1
    indexed = not ids and not is_corpus and not heading(header.cells[0])
    places = [0] if indexed else list(ids.values())  # pandas leaves its index unnamed.
    rows = list(columns.sheet.body(header))
    if not rows:
        raise InputError(f"{name} has no rows under its header. Check that it is the right file.")
    keys = [[plain_id(row.cell(place)) for place in places] for row in rows]
    versions = [Version("ref" if n else role, "") for n in range(len(columns.texts))]
    documents: dict[str, Document] = {}
    for number, (row, key) in enumerate(zip(rows, keys, strict=True)):
        if not all(key):
            raise InputError(f"{name}, line {row.line}: the id is missing. Give each row its id.")
        id, segment, *_ = [*(key or [str(number + 1)]), WHOLE]
        [segments] = documents.setdefault(id, Document(id, [[]])).paragraphs
        is_counted = list(ids) == ["doc_id"] and (
            segments or keys[number + 1 : number + 2] == [key]
        )
        if is_counted:
            segment = str(len(segments) + 1)
        for version, place in zip(versions, columns.texts, strict=True):
            add_segment(version, (id, segment), row.cell(place), name, row.line)
        if segments and (is_counted or role == "src") and keys[number - 1][0] != id:
            raise InputError(
                f"{name}, line {row.line}: the rows of document '{id}' lie apart. "
                "Sort the table by document."
            )
        if is_corpus:
            _require_segment(name, row, columns.texts)
        segments.append(segment or "1")
    positional = list(documents) == list(map(str, range(len(rows)))) if indexed else not ids
    # The file's name could tell participants where a test set is from, so it names no dataset.
    layout = Layout("", list(documents.values()))
    return Dataset(layout, versions, positional, [row.line for row in rows])


def _require_segment(name: str, row: Row, places: list[int]) -> None:
    if not row.cell(places[0]):
        raise InputError(
            f"{name}, line {row.line}: there is no source. Add it, or if this is a title or "
            "a note, remove the row."
        )
    if errors := _FORMULA_ERRORS.intersection(map(row.cell, places)):
        raise InputError(
            f"{name}, line {row.line}: {min(errors)} is a spreadsheet's error, where it took the "
            "text for a formula. Restore the text, in a cell that is formatted as text."
        )
