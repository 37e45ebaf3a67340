"""One way into every format, for corpora, submissions and sources alike."""

from collections.abc import Sequence

from ..base.errors import InputError
from . import jsonl
from .columns import corpus_columns, text_column
from .dataset import MAX_SEGMENTS, Dataset
from .detection import Format
from .documents import Role
from .rows import read_rows
from .table import find_header, sheets
from .text import MAX_FILE_BYTES, one_line
from .wmt import read_sgml, read_xml

MAX_TRAINING_ROWS = 50_000_000


def read_dataset(
    name: str,
    data: bytes,
    format: Format,
    languages: tuple[str, str] = ("", ""),
    *,
    role: Role | None = None,
    columns: Sequence[str] = (),
    limits: tuple[int, int] = (MAX_SEGMENTS, MAX_FILE_BYTES),
) -> Dataset:
    """Text with ids. A table gives the one `role`, or else a corpus, perhaps from `columns`."""
    limit, max_bytes = limits
    if format == "jsonl":
        return jsonl.read_jsonl(name, data, languages, limit)
    if format in ("xml", "sgml"):
        return (read_sgml if format == "sgml" else read_xml)(name, data, limit)
    found = sheets(name, data, max_rows=limit, limit=max_bytes)
    if role:
        return read_rows(text_column(name, found, role, languages[role != "src"]), role)
    return read_rows(corpus_columns(name, found, languages, columns), "src")


def read_one_language(name: str, data: bytes, format: Format) -> list[str] | None:
    """The `text` of each row of a table or JSONL, as in FLORES+; or None if there is none."""
    if format == "jsonl":
        texts = []
        for _, entry in jsonl.objects(name, data):
            if not isinstance(entry.get("text"), str) or "doc_id" in entry:
                return None
            texts.append(entry["text"])
        return texts
    if format == "table":
        found = sheets(name, data, max_rows=MAX_TRAINING_ROWS, limit=MAX_FILE_BYTES)
        if headed := find_header(found, {"text": ()}):
            sheet, header, places = headed
            return [row.cell(places["text"]) for row in sheet.body(header)]
    return None


def read_pairs(
    name: str, data: bytes, format: Format, languages: tuple[str, str], columns: Sequence[str]
) -> tuple[list[list[str]], list[int]]:
    """The sides of training text in JSONL or a table, and each pair's line.

    It needs no ids, so millions of pairs take no more memory than their text.
    """
    if format == "jsonl":
        width, rows = 2, jsonl.read_pairs(name, data, languages)
    else:
        found = sheets(name, data, max_rows=MAX_TRAINING_ROWS, limit=MAX_FILE_BYTES)
        table = corpus_columns(name, found, languages, columns)
        width, body = len(table.texts), table.sheet.body(table.header)
        rows = ((row.line, [one_line(row.cell(place)) for place in table.texts]) for row in body)
    cells, lines = [], []
    for line, texts in rows:
        cells += texts
        lines.append(line)
    sides = [cells[place::width] for place in range(width)]
    if lines and not all(map(any, sides[:2])):
        raise InputError(f'{name} has no sentence pairs. Give each line a "source" and a "target".')
    return sides, lines
