"""The rows of a table, as text with ids."""

from ..base.errors import InputError
from .columns import Columns
from .dataset import Dataset
from .documents import WHOLE, Document, Role, plain_id
from .table import heading, named_places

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
    domain = named_places(name, header, {"domain": ()}).get("domain") if is_corpus else None
    rows = list(columns.sheet.body(header))
    if not rows:
        raise InputError(f"{name} has no rows under its header. Check that it is the right file.")
    keys = [[plain_id(row.cell(place)) for place in places] for row in rows]
    # The file's name could tell participants where a test set is from, so the dataset has no id.
    dataset = Dataset(name, row_lines=[row.line for row in rows])
    for number, (row, key) in enumerate(zip(rows, keys, strict=True)):
        if not all(key):
            raise dataset.error(row.line, "the id is missing. Give each row its id.")
        id, segment, *_ = [*(key or [str(number + 1)]), WHOLE]
        about = {} if domain is None else {"domain": row.cell(domain)}
        [segments] = dataset.documents.setdefault(id, Document(id, [[]], about)).paragraphs
        is_counted = list(ids) == ["doc_id"] and (
            segments or keys[number + 1 : number + 2] == [key]
        )
        if is_counted:
            segment = str(len(segments) + 1)
        texts = list(map(row.cell, columns.texts))
        for n, text in enumerate(texts):
            dataset.add(("ref", "", str(n)) if n else (role, "", ""), (id, segment), text, row.line)
        if segments and (is_counted or role == "src") and keys[number - 1][0] != id:
            raise dataset.error(row.line, f"the rows of '{id}' are not together. Sort by document.")
        if is_corpus and not texts[0]:
            fix = "Add it, or if this is a title or a note, remove the row."
            raise dataset.error(row.line, f"there is no source. {fix}")
        if is_corpus and (errors := _FORMULA_ERRORS.intersection(texts)):
            fix = "The text was read as a formula. Format the cell as text, and type it again."
            raise dataset.error(row.line, f"{min(errors)} is a spreadsheet's error. {fix}")
        segments.append(segment or "1")
    counts_rows = list(dataset.documents) == list(map(str, range(len(rows))))
    dataset.positional = counts_rows if indexed else not ids
    return dataset
