"""TMX translation memories as rows of text: a row for each unit, a column for each language."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from xml.parsers import expat

from ..base.errors import InputError, over_limit
from .delimited import CELLS_PER_ROW, MAX_COLUMNS, Rows
from .wmt import MAX_DEPTH, xml_parser

# These hold the formatting codes of the document that was translated.
_CODES = frozenset({"bpt", "ept", "it", "ph", "ut"})
_LANGUAGE = re.compile(rb"""<tuv[^<]*?\s(?:xml:)?lang\s*+=\s*+["']([^"'<]*+)""")
_CHUNK_BYTES = 2**20


def is_tmx(data: bytes) -> bool:
    """Translation tools often save UTF-16, in which every other byte of a tag is zero."""
    head = data[:4096].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff \t\r\n")
    return bool(re.match(rb"(?s)(?:<\?.*?\?>\s*|<!.*?>\s*)*+<tmx[\s>]", head))


def reading(name: str, data: bytes, max_rows: int) -> Callable[[], Rows]:
    """The header needs every language. Searching for them is much faster than a second parse."""
    if max(data.count(b"<"), data.count(b"=")) > (most := CELLS_PER_ROW * max_rows):
        raise over_limit(name, f"{most:,} XML tags or attributes", "Split it.")
    languages: dict[bytes, None] = {}
    for match in _LANGUAGE.finditer(data.replace(b"\0", b"")):
        languages[match[1].lower()] = None
        if len(languages) > MAX_COLUMNS:
            raise over_limit(name, f"{MAX_COLUMNS:,} languages")
    return partial(_rows, name, data, [tag.decode(errors="replace") for tag in languages])


def _rows(name: str, data: bytes, languages: list[str]) -> Rows:
    yield 1, list(map(_usual_case, languages))
    for line, texts in _units(name, data):
        yield max(line, 2), ["".join(texts.get(language, ())) for language in languages]


def _usual_case(tag: str) -> str:
    """`en-US`, which tools also write as `EN-US` and `en-us`."""
    code, *rest = re.split("[-_]", tag)
    return "-".join([code, *(part.title() if len(part) == 4 else part.upper() for part in rest)])


def _units(name: str, data: bytes) -> Iterator[tuple[int, dict[str, list[str]]]]:
    """Each unit's line, and the pieces of its text in each language."""
    units: list[tuple[int, dict[str, list[str]]]] = []
    open_tags: list[str] = []
    pieces: list[str] = []

    def error(problem: str) -> InputError:
        return InputError(f"{name}, line {parser.CurrentLineNumber}: {problem}")

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal pieces
        open_tags.append(tag)
        if len(open_tags) > MAX_DEPTH:
            raise error(f"elements are nested deeper than the limit of {MAX_DEPTH}.")
        if tag == "tu":
            units.append((parser.CurrentLineNumber, {}))
        elif tag == "tuv" and units:
            language = (attributes.get("xml:lang") or attributes.get("lang", "")).lower()
            # Of two translations into one language, the first counts.
            pieces = []
            units[-1][1].setdefault(language, pieces)

    def characters(text: str) -> None:
        if "seg" in open_tags and _CODES.isdisjoint(open_tags):
            pieces.append(text)

    parser = xml_parser(start, lambda tag: open_tags.pop(), characters, error)
    try:
        for first in range(0, len(data), _CHUNK_BYTES):
            parser.Parse(data[first : first + _CHUNK_BYTES], first + _CHUNK_BYTES >= len(data))
            yield from units[:-1]  # The last may go on in the next chunk.
            del units[:-1]
    except InputError:
        raise
    except (expat.ExpatError, LookupError, ValueError):  # The last two: an unknown encoding.
        fault = expat.ErrorString(parser.ErrorCode)
        raise error(f"this is not well-formed XML ({fault}). Export it again as UTF-8.") from None
    yield from units
