"""Text with ids: what WMT XML, SGML, JSONL and tables are all read into."""

from dataclasses import dataclass, field

from ..base.errors import InputError, over_limit
from ..base.languages import language_name
from .documents import WHOLE, Document, Key, Layout, Role, Version, describe, may_be, stated_pair
from .text import one_line, paragraph, split_document

MAX_SEGMENTS = 1_000_000
MAX_VERSIONS = 10_000
MAX_REFERENCES = 32

# A version's role, language and name.
Label = tuple[Role, str, str]

_KINDS = {"src": "source text", "ref": "references", "hyp": "translations"}
_FIXES = {
    "src": "",
    "ref": " If they are in another file, name both as SOURCE_FILE,REFERENCE_FILE.",
    "hyp": ' A run has a <hyp> in each <doc> of XML, <tstset> in SGML, or "hypothesis" in JSONL.',
}


@dataclass
class Dataset:
    """What the file `name` holds. If it is `positional`, its ids only count its rows."""

    name: str
    id: str = ""
    documents: dict[str, Document] = field(default_factory=dict)
    versions: dict[Label, Version] = field(default_factory=dict)
    positional: bool = False
    row_lines: list[int] | None = None  # In a table, each segment's line.

    def error(self, line: int, problem: str) -> InputError:
        return InputError(f"{self.name}, line {line}: {problem}")

    def add(self, label: Label, key: Key, text: str, line: int) -> None:
        if label not in self.versions:
            if len(self.versions) == MAX_VERSIONS:
                raise over_limit(self.name, f"{MAX_VERSIONS:,} references and systems")
            self.versions[label] = Version(*label)
        if key in (segments := self.versions[label].segments):
            raise self.error(line, f"{describe(key)} appears twice. Keep one.")
        segments[key] = text

    @property
    def layout(self) -> Layout:
        return Layout(self.id, list(self.documents.values()))

    def having(self, role: Role, language: str = "") -> list[Version]:
        """The versions of a role, in one language or in any. There is at least one."""
        found = [version for version in self.versions.values() if version.role == role]
        if wanted := [version for version in found if may_be(version.language, language)]:
            return wanted
        if mistyped := [version for version in found if _is_no_language(version.language)]:
            return mistyped
        where = f" in {language_name(language)}" if language else ""
        stated = ", ".join(sorted({version.language for version in found}))
        raise InputError(
            f"{self.name} has no {_KINDS[role]}{where}{stated and f', only in {stated}'}. "
            f"Check the file and the direction.{'' if found else _FIXES[role]}"
        )

    def segments(self, given: dict[Key, str], layout: Layout) -> dict[Key, str]:
        """Whole documents are cut as the layout cuts them. Only their segments keep line breaks."""
        documents, segments = layout.by_id, {}
        for key, text in given.items():
            if key[1] != WHOLE or key[0] not in documents:
                segments[key] = one_line(text)
                continue
            document = documents[key[0]]
            keys = document.keys
            parts = split_document(text, len(keys))
            if len(parts) != len(keys):
                if {segment for _, segment in keys}.difference(document.unscored):
                    raise InputError(
                        f"{self.name}: document '{key[0]}' has {len(parts)} paragraphs, and its "
                        f"source has {len(keys)}. Keep one blank line between paragraphs, as the "
                        "source does, and none inside one."
                    )
                parts = [paragraph(text), *[""] * (len(keys) - 1)]
            segments.update(
                zip(keys, parts if document.separator else map(one_line, parts), strict=True)
            )
        return segments

    def require_one_pair(self) -> None:
        documents = self.documents.values()
        pairs = {stated_pair(each.id) or each.attributes.get("tgt_lang", "") for each in documents}
        if len(stated := sorted(pairs - {""})) > 1:
            raise InputError(
                f"{self.name} has several pairs ({', '.join(stated[:9])}). Name one in full, "
                "with its script or region, or keep only its lines."
            )

    def source(self, language: str) -> tuple[Layout, list[str]]:
        """The documents that have a source in this language, and their segments."""
        self.require_one_pair()
        layout, versions = self.layout, self.having("src", language)
        sourced = {key[0] for version in self.having("src") for key in version.segments}
        if id := next((id for id in self.documents if id not in sourced), None):
            raise InputError(f"{self.name}: document '{id}' has no source. Add it.")
        given = {key: text for version in versions for key, text in version.segments.items()}
        segments, keys = self.segments(given, layout), layout.keys
        # A segment is listed again for a source in another language, or on its own line in JSONL.
        firsts = {key: place for place, key in reversed(list(enumerate(keys))) if key in segments}
        layout = layout.select(firsts.get(key) == place for place, key in enumerate(keys))
        texts = [segments[key] for key in layout.keys]
        return layout.with_breaks(texts), [text.replace("\n", " ") for text in texts]


def require_few_references(place: str, count: int) -> None:
    if count > MAX_REFERENCES:
        raise over_limit(place, f"{MAX_REFERENCES} references")


def _is_no_language(tag: str) -> bool:
    """Such as `us` or `cz`. Every true code of two letters has a name."""
    return len(tag) == 2 and language_name(tag) == tag
