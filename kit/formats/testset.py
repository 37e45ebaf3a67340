"""A test set: segments, each with a document, a domain and any number of references."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import TypeVar

from ..base.errors import InputError
from .documents import Document, Layout, SourceText
from .text import read_bytes

# What WMT's tools write for a missing reference, and how its first line marks a test set.
NO_REFERENCE = "NO TRANSLATION AVAILABLE"
_CANARY = "CANARY GUID"
_SUITE_NAME = re.compile(r"tsuite_[^_]+_([^_]+)")

Item = TypeVar("Item")


@dataclass(frozen=True)
class TestSet(SourceText):
    """Each of `references` has a line for each source line, blank where it has no text."""

    __test__ = False  # For pytest, which takes it for a test.
    references: list[list[str]]

    @cached_property
    def scored(self) -> "TestSet":
        """Only the segments that are scored: one for each row of a run's statistics."""
        if len(self.layout.scored_lines) == len(self.lines):
            return self
        references = list(map(self.scored_only, self.references))
        layout = self.layout.select(self.layout.is_scored)
        return TestSet(self.languages, self.scored_only(self.lines), layout, references)

    def scored_only(self, lines: Sequence[Item]) -> list[Item]:
        """Of one item for each released line, those of the segments that are scored."""
        if len(lines) != len(self.lines):
            raise InputError(f"{len(lines):,} lines are given for {len(self.lines):,} segments.")
        return [lines[line] for line in self.layout.scored_lines]


def is_canary(text: str) -> bool:
    return text.lstrip().startswith(_CANARY)


def blank_missing(references: list[str]) -> list[str]:
    return ["" if text.strip() == NO_REFERENCE else text for text in references]


def read_documents(path: Path, segments: Sequence[str], test_name: str) -> list[Document]:
    """WMT's `.docs` file, for segments with these ids. One that is blank is given its number."""
    # Opening a task needs no tables.
    from .archive import MAX_UNPACKED_BYTES
    from .headings import ID_COLUMNS
    from .table import Row, find_header, sheets

    fix = "Write a domain, a tab and a document id for each line of the source."
    found = sheets(str(path), read_bytes(path, MAX_UNPACKED_BYTES))
    headed = find_header(found, {"domain": (), "doc_id": ID_COLUMNS["doc_id"]}, ["doc_id"])
    sheet, header, places = headed or (found[0], Row(0, []), {})
    first = places.get("domain", 0)
    columns = first, places.get("doc_id", 0 if first else 1)
    rows = list(sheet.rows(below=header.line))
    if len(rows) != len(segments):
        raise InputError(
            f"{path} has {len(rows):,} rows, but {test_name} has {len(segments):,}. {fix}"
        )
    documents: dict[str, Document] = {}
    done = 0
    for (domain, id), group in groupby(rows, lambda row: tuple(map(row.cell, columns))):
        place = f"{path}, line {rows[done].line}"
        if not id:
            raise InputError(f"{place}: there is no document id. {fix}")
        if id in documents:
            raise InputError(
                f"{place}: document '{id}' appears again. Keep its lines together, in one domain."
            )
        ids = [segments[done + n] or str(n + 1) for n, _ in enumerate(group)]
        attributes = {"domain": domain}
        if domain.lower() == "none":
            attributes = {"testsuite": name[1] if (name := _SUITE_NAME.match(id)) else "suite"}
        documents[id] = Document(id, [ids], attributes)
        done += len(ids)
    return list(documents.values())


def merge_domains(layout: Layout) -> Layout:
    """`News` and `news` are one domain, which is spelled as it first appears."""
    spellings: dict[str, str] = {}
    documents = []
    for each in layout.documents:
        domain = spellings.setdefault(each.domain.strip().casefold(), each.domain.strip())
        attributes = each.attributes | {"domain": domain}
        documents.append(each if domain == each.domain else replace(each, attributes=attributes))
    return replace(layout, documents=documents)


def why_unscored(document: Document, source: str) -> str:
    """What keeps a segment from being scored, even if it has a reference."""
    if document.domain == "canary" or is_canary(source):
        return "the canary"
    if source.strip() == NO_REFERENCE:  # As in a test set that is turned round.
        return "no source"
    return "test suites" if document.suite else ""


def mark_unscored(layout: Layout, sources: Sequence[str], unreferenced: Sequence[bool]) -> Layout:
    """With a note of the segments that are only released and collected."""
    segments = zip(sources, unreferenced, strict=True)
    documents = []
    for document in layout.documents:
        unscored = [
            id
            for (_, id), (source, lacks) in zip(document.keys, segments, strict=False)
            if lacks or why_unscored(document, source)
        ]
        documents.append(replace(document, unscored=unscored))
    return replace(layout, documents=documents)
