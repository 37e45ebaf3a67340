"""Lines of a large file, decoded one at a time so that its text is never held twice."""

import io
from collections.abc import Iterator
from functools import partial

from ..base.errors import over_limit
from .text import decode

MAX_LINE_CHARACTERS = 2**22


def require_few_lines(name: str, data: bytes, limit: int) -> None:
    """Refuse a file before any object is made for its lines."""
    if max(data.count(b"\n"), data.count(b"\r")) > limit:
        raise over_limit(name, f"{limit:,} lines")


def stream_lines(name: str, data: bytes) -> Iterator[str]:
    """Lines with their ends: LF or CRLF, or CR in a file that has no other."""
    ending = "\n" if data.find(b"\n", 0, -1) >= 0 or b"\r" not in data else "\r"
    stream = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", newline=ending)
    try:
        for number, line in enumerate(iter(partial(stream.readline, MAX_LINE_CHARACTERS), ""), 1):
            if "\0" in line:
                raise UnicodeError
            if len(line) == MAX_LINE_CHARACTERS:
                fix = "Put one segment or document on each line."
                raise over_limit(f"{name}, line {number}", f"{len(line):,} characters", fix)
            # Files that were joined keep a byte order mark each.
            yield line.removeprefix("\ufeff")
    except UnicodeError:
        decode(data, name)  # This names the line.
        raise
