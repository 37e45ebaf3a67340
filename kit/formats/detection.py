"""Which format a file is in. Content counts before the name, since uploads are often misnamed."""

import re
from typing import Literal

from ..base.errors import InputError
from . import table
from .archive import is_zip, suffix_of
from .documents import MAX_SEGMENTS, Dataset
from .jsonl import read_jsonl
from .wmt import read_sgml, read_xml

Format = Literal["text", "table", "xml", "sgml", "jsonl"]

_BY_SUFFIX: dict[str, Format] = dict.fromkeys(table.SUFFIXES, "table")
_BY_SUFFIX |= {".xml": "xml", ".sgm": "sgml", ".sgml": "sgml", ".jsonl": "jsonl", ".json": "jsonl"}
_FOREIGN = {
    b"%PDF-": "a PDF",
    b"{\\rtf": "rich text",
    b"Rar!\x1a": "a RAR archive",
    b"7z\xbc\xaf": "a 7z archive",
    b"\xfd7zXZ\0": "an xz archive",
    b"\x28\xb5\x2f\xfd": "a Zstandard archive",
}


def format_by_name(name: str) -> Format:
    return _BY_SUFFIX.get(suffix_of(name), "text")


def detect(name: str, data: bytes) -> Format:
    fix = "Give UTF-8 text, a table or a WMT file, zipped or not."
    head = data[:4096].removeprefix(b"\xef\xbb\xbf").lstrip()
    for mark, kind in _FOREIGN.items():
        if head.startswith(mark):
            raise InputError(f"{name} is {kind}. {fix}")
    if data[257:265] in (b"ustar\x0000", b"ustar  \0"):
        raise InputError(f"{name} is a tar archive. Unpack it, or pack its files as a zip.")
    if re.match(rb"BZh\d1AY&SY", head):
        raise InputError(f"{name} is a bzip2 archive. {fix}")
    if is_zip(data):
        if b"xl/workbook." not in data:
            raise InputError(f"{name} is an Office document, but not a workbook. {fix}")
        return "table"
    if head.startswith(b"<") and re.search(rb"<(?:src|ref|tst)set[\s>]", head, re.IGNORECASE):
        return "sgml"
    if re.match(rb"<(?:\?xml\s|dataset[\s>])", head, re.IGNORECASE):
        return "xml"
    if re.match(rb'(?:\[\s*)?\{\s*"\w+"\s*:', head):
        return "jsonl"
    return format_by_name(name)


def read_dataset(
    name: str,
    data: bytes,
    format: Format,
    languages: tuple[str, str] = ("", ""),
    limit: int = MAX_SEGMENTS,
) -> Dataset:
    """Read one of the three WMT formats."""
    if format == "jsonl":
        return read_jsonl(name, data, languages, limit)
    return (read_sgml if format == "sgml" else read_xml)(name, data, limit)
