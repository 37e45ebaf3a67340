"""WMT's XML (2021 to 2024) and the SGML before it."""

import html
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from xml.parsers import expat

from ..base.errors import InputError
from .dataset import MAX_SEGMENTS, Dataset, Label
from .documents import Document, Layout, Role, Version
from .text import decode

MAX_DEPTH = 32

_ELEMENTS_PER_SEGMENT = 5
_ROLES: dict[str, Role] = {"src": "src", "ref": "ref", "hyp": "hyp"}
_SETS: dict[str, Role] = {"srcset": "src", "refset": "ref", "tstset": "hyp"}
_DOCUMENT_ATTRIBUTES = ("origlang", "testsuite", "domain")
_SGML_TAG = re.compile(
    r"<(/?)(srcset|refset|tstset|doc|p|seg)(?=[\s>/])([^<>]{0,4096})>", re.IGNORECASE
)
_SGML_ATTRIBUTE = re.compile(r"""(?<!\w)(\w++)\s*+=\s*+(?:"([^"]*)"|'([^']*)'|([^\s"'/]+))""")
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});")
_NOT_XML = re.compile("[\x00-\x08\x0a-\x1f\ud800-\udfff\ufffe\uffff]")


class _Reader:
    """Builds a dataset from tags as they pass, so that no tree is ever held."""

    def __init__(self, name: str, limit: int) -> None:
        self.dataset = Dataset(name)
        self.max_elements = _ELEMENTS_PER_SEGMENT * limit
        self.line = 1
        self.collection = ""
        self.document: Document | None = None
        self.version: Label | None = None
        self.seen: Counter[tuple[str, str]] = Counter()
        self.segment: str | None = None
        self.text: list[str] = []
        self.count = self.depth = 0
        self.opens_paragraph = False

    def error(self, problem: str) -> InputError:
        return self.dataset.error(self.line, problem)

    def count_element(self) -> None:
        self.count += 1
        if self.count > self.max_elements:
            raise self.error(f"more than the limit of {self.max_elements:,} elements. Split it.")

    def required(self, tag: str, attributes: dict[str, str], key: str) -> str:
        if not attributes.get(key, "").strip():
            raise self.error(f"<{tag}> has no {key}. Copy it from the source file.")
        return attributes[key].strip()

    def open_document(self, id: str, attributes: dict[str, str]) -> None:
        kept = {key: attributes[key] for key in _DOCUMENT_ATTRIBUTES if key in attributes}
        document = Document(id, [], kept, self.collection)
        self.document = self.dataset.documents.setdefault(id, document)
        self.seen.clear()

    def open_version(self, role: Role, language: str, name: str) -> None:
        # References need not name their translators.
        if role == "ref":
            self.seen[language, name] += 1
            name += f"#{count}" if (count := self.seen[language, name]) > 1 else ""
        self.version = (role, language, name)
        self.opens_paragraph = False

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if self.segment is not None:
            if tag == "seg":
                raise self.error("a <seg> starts before the last one ended. Add its </seg>.")
        elif tag == "seg" and self.version is not None:
            self.segment, self.text = self.required(tag, attributes, "id"), []
        elif tag == "p":
            self.opens_paragraph = True
        elif tag == "dataset":
            self.dataset.id = attributes.get("id", "")
        elif tag == "collection":
            self.collection = attributes.get("id", "")
        elif tag == "doc":
            self.open_document(self.required(tag, attributes, "id"), attributes)
        elif tag in _ROLES and self.document is not None:
            language = attributes.get("lang") or attributes.get("language", "")
            name = attributes.get({"hyp": "system", "ref": "translator"}.get(tag, ""), "")
            self.open_version(_ROLES[tag], language, name)

    def characters(self, text: str) -> None:
        if self.segment is not None:
            self.text.append(text)

    def end(self, tag: str) -> None:
        if tag == "seg" and self.segment is not None and self.version and self.document:
            key = (self.document.id, self.segment)
            self.dataset.add(self.version, key, "".join(self.text), self.line)
            if self.version[0] == "src":  # The source alone sets the order.
                if self.opens_paragraph or not self.document.paragraphs:
                    self.document.paragraphs.append([])
                self.document.paragraphs[-1].append(self.segment)
            self.opens_paragraph = False
            self.segment = None
        elif self.segment is None and (tag in _ROLES or tag == "doc"):
            self.version = None
            self.document = None if tag == "doc" else self.document
        elif tag == "collection":
            self.collection = ""

    def finish(self) -> Dataset:
        if self.segment is not None:
            raise self.error("the file ends inside a <seg>. Check that it is complete.")
        if not self.dataset.versions:
            raise self.error("the file has no segments. Put each in a <seg> within a <doc>.")
        return self.dataset


def xml_parser(
    start: Callable, end: Callable, characters: Callable, error: Callable[[str], InputError]
) -> expat.XMLParserType:
    """Entities cannot be declared, so nothing expands and no other file is opened."""

    def refuse_declarations(*declaration: object) -> None:
        raise error("entities and a DTD are not read. Remove the <!DOCTYPE>.")

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = characters
    parser.EntityDeclHandler = parser.AttlistDeclHandler = refuse_declarations
    parser.SkippedEntityHandler = refuse_declarations
    return parser


def read_xml(name: str, data: bytes, limit: int = MAX_SEGMENTS) -> Dataset:
    reader = _Reader(name, limit)
    # The parser builds all of a tag's attributes before any handler can object.
    if data.count(b"=") > reader.max_elements:
        raise reader.error(f"more than the limit of {reader.max_elements:,} attributes. Split it.")
    text = decode(data, name)
    body = text.lstrip()
    skipped = text.count("\n", 0, len(text) - len(body))

    def start(tag: str, attributes: dict[str, str]) -> None:
        reader.line = parser.CurrentLineNumber + skipped
        reader.count_element()
        reader.depth += 1
        if reader.depth > MAX_DEPTH:
            raise reader.error(f"elements are nested deeper than the limit of {MAX_DEPTH}.")
        lowered = {key.lower(): value for key, value in attributes.items()}
        reader.start(tag.rpartition(":")[2].lower(), lowered)

    def end(tag: str) -> None:
        reader.depth -= 1
        reader.end(tag.rpartition(":")[2].lower())

    def refusal(problem: str) -> InputError:
        return reader.dataset.error(parser.CurrentLineNumber + skipped, problem)

    parser = xml_parser(start, end, reader.characters, refusal)
    try:
        parser.Parse(body, True)
    except expat.ExpatError as error:
        reader.line = error.lineno + skipped
        raise reader.error(
            f"this is not well-formed XML ({expat.ErrorString(error.code)}). "
            "Close every tag, and write & as &amp; and < as &lt;."
        ) from None
    return reader.finish()


def read_sgml(name: str, data: bytes, limit: int = MAX_SEGMENTS) -> Dataset:
    """Real files are rarely XML: tags change case, attributes repeat, and & stands bare."""
    reader = _Reader(name, 2 * limit)  # Closing tags count here too.
    text = decode(data, name)
    role: Role = "hyp"
    outer: dict[str, str] = {}
    position = 0
    for match in _SGML_TAG.finditer(text):
        closing, tag = match[1], match[2].lower()
        reader.count_element()
        if reader.segment is not None and tag == "p":
            continue
        reader.characters(_unescape(text[position : match.start()]))
        reader.line += text.count("\n", position, match.end())
        position = match.end()
        found = reversed(_SGML_ATTRIBUTE.findall(match[3]))
        attributes = {key.lower(): _unescape("".join(values)) for key, *values in found}
        if reader.segment is not None and tag != "seg":
            raise reader.error("a <seg> is not closed. Add its </seg>.")
        if closing:
            reader.end(tag)
        elif tag in _SETS:
            role, outer = _SETS[tag], attributes
            reader.dataset.id = attributes.get("setid", "")
        elif tag == "doc":
            genre = {"domain": attributes["genre"]} if "genre" in attributes else {}
            reader.open_document(reader.required(tag, attributes, "docid"), genre | attributes)
            language = outer.get("srclang" if role == "src" else "trglang", "")
            system = outer.get("refid") or attributes.get("sysid") or outer.get("sysid", "")
            reader.open_version(role, language, "" if role == "src" else system)
        else:
            reader.start(tag, attributes)
            if match[3].endswith("/"):
                reader.end(tag)
    return reader.finish()


def _unescape(text: str) -> str:
    return _ENTITY.sub(lambda match: html.unescape(match[0]), text)


def write_xml(layout: Layout, versions: Sequence[Version]) -> str:
    """The source first, then any references and systems, as the schema orders them."""
    ordered = sorted(versions, key=lambda version: list(_ROLES).index(version.role))
    lines = ['<?xml version="1.0" encoding="utf-8"?>', _tag("dataset", id=layout.dataset or "test")]
    # The schema wants collections before loose documents.
    documents = sorted(layout.documents, key=lambda document: not document.collection)
    for collection, group in groupby(documents, lambda document: document.collection):
        lines += [_tag("collection", id=collection)] if collection else []
        for document in group:
            origin = _language_tag(document.attributes.get("origlang", ""))
            attributes = document.attributes | {"origlang": origin}
            kept = {key: attributes.get(key, "") for key in _DOCUMENT_ATTRIBUTES}
            lines.append("  " + _tag("doc", id=document.id, **kept))
            for version in ordered:
                if version.role == "ref" and not any(map(version.segments.get, document.keys)):
                    continue
                named = {"system" if version.role == "hyp" else "translator": version.name}
                language = _language_tag(version.language)
                lines.append("    " + _tag(version.role, lang=language, **named))
                paragraphs = _paragraphs(document, version, document.numbered, "  ")
                lines += ("      " + line for line in paragraphs)
                lines.append(f"    </{version.role}>")
            lines.append("  </doc>")
        lines += ["</collection>"] if collection else []
    return "\n".join([*lines, "</dataset>\n"])


def write_sgml(layout: Layout, version: Version, source_language: str) -> str:
    root = next(tag for tag, role in _SETS.items() if role == version.role)
    target = "" if version.role == "src" else version.language
    lines = [_tag(root, setid=layout.dataset, srclang=source_language or "any", trglang=target)]
    for document in layout.documents:
        genre, origin = (document.attributes.get(key, "") for key in ("domain", "origlang"))
        system = version.name or "ref"
        lines.append(_tag("doc", sysid=system, docid=document.id, genre=genre, origlang=origin))
        lines += [*_paragraphs(document, version, document, ""), "</doc>"]
    return "\n".join([*lines, f"</{root}>\n"])


def _language_tag(language: str) -> str:
    """One that the schema takes, where a table or SGML can have anything."""
    tag = language.strip().replace("_", "-")
    return tag if re.fullmatch(r"[A-Za-z]{1,8}(-[A-Za-z0-9]{1,8})*", tag) else "und"


def _paragraphs(
    document: Document, version: Version, as_written: Document, indent: str
) -> Iterator[str]:
    texts = (version.segments[key] for key in document.keys)
    for paragraph in as_written.paragraphs:
        yield "<p>"
        for id in paragraph:
            text = html.escape(_NOT_XML.sub(" ", next(texts)), quote=False)
            yield f"{indent}{_tag('seg', id=id)}{text}</seg>"
        yield "</p>"


def _tag(element: str, /, **attributes: str) -> str:
    pairs = (
        f' {key}="{html.escape(_NOT_XML.sub(" ", value))}"'
        for key, value in attributes.items()
        if value
    )
    return f"<{element}{''.join(pairs)}>"
