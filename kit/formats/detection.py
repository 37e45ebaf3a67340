"""Which format a file is in. Content counts before the name, since uploads are often misnamed."""

import re
from typing import Literal

from ..base.errors import InputError
from . import table, tmx
from .archive import is_archive, is_zip, suffix_of

Format = Literal["text", "table", "xml", "sgml", "jsonl"]

_BY_SUFFIX: dict[str, Format] = dict.fromkeys((*table.SUFFIXES, ".parquet", ".tmx"), "table")
_BY_SUFFIX |= {".xml": "xml", ".sgm": "sgml", ".sgml": "sgml", ".jsonl": "jsonl", ".json": "jsonl"}
_FOREIGN = {
    rb"%PDF-": "a PDF",
    rb"\{\\rtf": "rich text (RTF)",
    rb"Rar!\x1a": "a RAR archive",
    rb"7z\xbc\xaf": "a 7z archive",
    rb"\xfd7zXZ\0": "an xz archive",
    rb"\x28\xb5\x2f\xfd": "a Zstandard archive",
    rb"BZh\d1AY&SY": "a bzip2 archive",
    rb"(?s).{257}ustar(?:\x0000|  \0)": "a tar archive",
}


def format_by_name(name: str) -> Format:
    return _BY_SUFFIX.get(suffix_of(name), "text")


def detect(name: str, data: bytes) -> Format:
    fix = "Give UTF-8 text, a table or a WMT file, zipped or not."
    head = data[:4096].removeprefix(b"\xef\xbb\xbf").lstrip()
    for mark, kind in _FOREIGN.items():
        if re.match(mark, head):
            raise InputError(f"{name} is {kind}. {fix}")
    if is_archive(data):
        raise InputError(f"{name} is a zip archive. Unzip it, and give the file inside it.")
    if is_zip(data):
        if b"xl/workbook." not in data:
            raise InputError(f"{name} is an Office document, but not a workbook. {fix}")
        return "table"
    if table.is_parquet(data) or tmx.is_tmx(data):
        return "table"
    if head.startswith(b"<") and re.search(rb"<(?:src|ref|tst)set[\s>]", head, re.IGNORECASE):
        return "sgml"
    if re.match(rb"<(?:\?xml\s|dataset[\s>])", head, re.IGNORECASE):
        return "xml"
    if re.match(rb'(?:\[\s*)?\{\s*"\w+"\s*:', head):
        return "jsonl"
    if re.match(rb'\[ *"', head) and format_by_name(name) == "jsonl":
        return "text"  # Lists of strings have no ids.
    return format_by_name(name)
