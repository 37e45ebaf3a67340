"""A test set's documents and the ids of their segments."""

import itertools
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal, Self

from ..base.errors import InputError
from ..base.languages import is_code_or_name, names_language
from ..base.versions import read_json

# Format 2 added `unscored` and `breaks`.
FORMAT = 2

# A document's id and a segment's id. The segment's is WHOLE where one text holds a document.
Key = tuple[str, str]
WHOLE = ""
Role = Literal["src", "ref", "hyp"]


@dataclass
class Document:
    """`paragraphs` holds the segments' ids. A row of a table is a document of one segment."""

    id: str
    paragraphs: list[list[str]] = field(default_factory=lambda: [["1"]])
    attributes: dict[str, str] = field(default_factory=dict)  # origlang, domain, testsuite
    collection: str = ""
    separator: str = ""  # What joins the segments, if the document came as one text.
    unscored: list[str] = field(default_factory=list)  # Segments that are only collected.
    # By segment, where its source has a line break. The text file has a space there.
    breaks: dict[str, list[int]] = field(default_factory=dict)

    @property
    def domain(self) -> str:
        return self.attributes.get("domain", "")

    @property
    def suite(self) -> str:
        """The name of the test suite that it is part of, if any."""
        return self.attributes.get("testsuite", "")

    @property
    def keys(self) -> list[Key]:
        return [(self.id, segment) for paragraph in self.paragraphs for segment in paragraph]

    @property
    def numbered(self) -> Self:
        """With its segments counted from 1, unless their ids are the numbers that XML needs."""
        if all(id.isascii() and id.isdecimal() and id.strip("0") for _, id in self.keys):
            return self
        numbers = map(str, itertools.count(1))
        return replace(self, paragraphs=[[next(numbers) for _ in ids] for ids in self.paragraphs])


@dataclass
class Version:
    """The source, one translator's reference, or one system's output."""

    role: Role
    language: str
    name: str = ""
    segments: dict[Key, str] = field(default_factory=dict)


@lru_cache(maxsize=256)
def may_be(tag: str, language: str) -> bool:
    """False only if the tag names another language or variety. Files often say `any`."""
    tag = re.sub(r"[-_](\w\w)$", lambda end: f"_{end[1].upper()}", tag.strip().lower())
    code = re.split("[-_]", tag)[0]
    if code in ("any", "und", "un") or not (is_code_or_name(code) and is_code_or_name(language)):
        return True
    return names_language(tag if is_code_or_name(tag) else code, language)


def stated_pair(document_id: str) -> str:
    """WMT25's ids begin with their pair, as in `en-is_IS_#_news_#_ferry`."""
    pair, *rest = document_id.split("_#_")
    return pair if len(rest) > 1 and "-" in pair else ""


@dataclass(frozen=True)
class Layout:
    """The documents of a test set, in the order of its lines. Its lists are shared: change none."""

    dataset: str
    documents: list[Document]

    @classmethod
    @lru_cache(maxsize=16)
    def numbered(cls, dataset: str, count: int) -> Self:
        """For text that came without ids: each line's id is its number."""
        return cls(dataset, [Document(str(number)) for number in range(1, count + 1)])

    @classmethod
    def read(cls, path: Path, count: int) -> "Layout | None":
        """An ids file for `count` lines, if there is one."""
        if not path.is_file():
            return None
        status = path.stat()
        layout = _read_layout(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if len(layout.keys) != count:
            raise InputError(
                f"{path} has {len(layout.keys):,} ids for {count:,} lines. "
                "Restore the source file, or add the track again."
            )
        return layout

    @classmethod
    def beside(cls, text: Path, count: int, *, needed: bool = False) -> "Layout | None":
        """That of a task's text. Unless it is `needed`, the text may be cut to another length."""
        try:
            return cls.read(text.with_suffix(".ids.json"), count)
        except InputError:
            if needed:
                raise
            return None

    def to_json(self) -> str:
        documents = [{k: v for k, v in vars(each).items() if v} for each in self.documents]
        content = {"format": FORMAT, "dataset": self.dataset, "documents": documents}
        return json.dumps(content, ensure_ascii=False) + "\n"

    @cached_property
    def keys(self) -> list[Key]:
        return [key for document in self.documents for key in document.keys]

    @cached_property
    def by_id(self) -> dict[str, Document]:
        return {document.id: document for document in self.documents}

    @cached_property
    def line_documents(self) -> list[Document]:
        """Each line's document."""
        return [document for document in self.documents for _ in document.keys]

    @cached_property
    def is_scored(self) -> list[bool]:
        """For each line."""
        unscored = {(each.id, id) for each in self.documents for id in each.unscored}
        return [key not in unscored for key in self.keys]

    @cached_property
    def scored_lines(self) -> list[int]:
        """For each row of a run's statistics, its line in the released source, from 0."""
        return list(itertools.compress(itertools.count(), self.is_scored))

    def scored_in(self, domain: str | None) -> list[int]:
        """The scored lines of one domain, or all of them."""
        documents = self.line_documents
        return [n for n in self.scored_lines if not domain or documents[n].domain == domain]

    @cached_property
    def is_flat(self) -> bool:
        """Whether a document's id is enough to name a segment."""
        return all(len(document.keys) == 1 for document in self.documents)

    @property
    def has_whole_documents(self) -> bool:
        """Whether it came as WMT25's JSONL does."""
        return any(document.separator for document in self.documents)

    def version(self, role: Role, language: str, lines: Sequence[str], name: str = "") -> Version:
        return Version(role, language, name, dict(zip(self.keys, lines, strict=True)))

    def with_breaks(self, texts: Sequence[str]) -> Self:
        """With a note of where these sources, one for each line, have their line breaks."""
        breaks: dict[str, dict[str, list[int]]] = {}
        for (document, segment), text in zip(self.keys, texts, strict=True):
            if "\n" in text:
                places = [match.start() for match in re.finditer("\n", text)]
                breaks.setdefault(document, {})[segment] = places
        documents = [
            replace(d, breaks=breaks[d.id]) if d.id in breaks else d for d in self.documents
        ]
        return replace(self, documents=documents)

    def select(self, keep: Iterable[bool]) -> Self:
        """The layout of the lines that are kept."""
        flags = iter(keep)
        documents = []
        for document in self.documents:
            paragraphs = [[id for id in ids if next(flags)] for ids in document.paragraphs]
            if any(paragraphs):
                documents.append(replace(document, paragraphs=list(filter(None, paragraphs))))
        return replace(self, documents=documents)


@lru_cache(maxsize=64)
def _read_layout(path: Path, *stamp: int) -> Layout:
    return read_json(path, Layout, FORMAT, "Restore it, or get the task again.")


@dataclass(frozen=True)
class SourceText:
    """What a system is given to translate."""

    languages: tuple[str, str]
    lines: list[str]
    layout: Layout

    @cached_property
    def texts(self) -> list[str]:
        """The lines as they were written, with the line breaks inside their paragraphs."""
        texts = list(self.lines)
        for line, document in enumerate(self.layout.line_documents):
            if places := document.breaks.get(self.layout.keys[line][1]):
                characters = list(texts[line])
                # A correction to the text file can have moved them.
                if all(characters[place : place + 1] == [" "] for place in places):
                    for place in places:
                        characters[place] = "\n"
                    texts[line] = "".join(characters)
        return texts


def plain_id(id: object) -> str:
    """A spreadsheet or pandas can save 7 as 7.0."""
    text = str(id).strip()
    return text[:-2] if text.endswith(".0") and text[:-2].isdecimal() else text


def describe(key: Key) -> str:
    document, segment = key
    return f"document '{document}', segment {segment}" if segment else f"id '{document}'"
