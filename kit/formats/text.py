"""Plain text: UTF-8, one segment a line."""

import gzip
import io
import json
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO

from ..base.atomic import write_bytes
from ..base.errors import InputError, counted, over_limit

MAX_FILE_BYTES = 4 * 2**30
MAX_LINE_CHARACTERS = 2**22
_CHUNK_BYTES = 2**22


def file_name(path: Path) -> str:
    return "standard input" if str(path) == "-" else str(path)


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES, *, unpack: bool = True) -> bytes:
    """The file's content, unpacked if its name ends in `.gz`. `-` is standard input."""
    if str(path) == "-":
        return read_limited(sys.stdin.buffer, file_name(path), limit)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file inside it.")
    try:
        if path.stat().st_size > limit:
            raise too_large(str(path), limit)
        with (
            gzip.open(path) if unpack and path.suffix.lower() == ".gz" else path.open("rb") as file
        ):
            return read_limited(file, str(path), limit)
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{path}: no such file. Check the path.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(
            f"{path} is not a complete gzip file ({error}). Compress it again."
        ) from None


def read_limited(file: IO[bytes] | io.BufferedIOBase, name: str, limit: int) -> bytes:
    """Read a stream to its end, refusing it as soon as it passes `limit` bytes."""
    content = io.BytesIO()
    while chunk := file.read(_CHUNK_BYTES):
        if content.tell() + len(chunk) > limit:
            raise too_large(name, limit)
        content.write(chunk)
    return content.getvalue()


def too_large(name: str, limit: int) -> InputError:
    return over_limit(name, f"{limit / 2**20:,.0f} MiB")


def decode(data: bytes, name: str) -> str:
    """UTF-8 text without its byte order mark."""
    fix = "Save the file as UTF-8 text."
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = _line_number(error.object, error.start)
        raise InputError(f"{name}, line {line}: this is not UTF-8. {fix}") from None
    if (position := data.find(b"\0")) >= 0:
        line = _line_number(data, position)
        raise InputError(
            f"{name}, line {line}: a NUL character, so this is UTF-16 or binary. {fix}"
        )
    return text


def _line_number(data: bytes, position: int) -> int:
    return data.count(b"\n" if b"\n" in data else b"\r", 0, position) + 1


def split_lines(text: str) -> list[str]:
    """Segments, blank ones included.

    Lines end at LF or CRLF, or at CR in a file that has no other line ends. Any other separator
    (a stray CR, U+2028, a form feed) is whitespace inside its segment.
    """
    lines = text.split("\n" if "\n" in text else "\r")
    if not lines[-1]:
        lines.pop()
    return [line.rstrip("\r") for line in lines] if "\r" in text else lines


def unlisted(lines: list[str]) -> list[str]:
    """If each line is a JSON list of strings, as in WAT, the text inside them. Else the lines."""
    if all(line.lstrip().startswith(('["', '[ "', "[]")) for line in filter(str.strip, lines)):
        with suppress(ValueError, TypeError, RecursionError):
            texts = [one_line(" ".join(json.loads(line.strip() or "[]"))) for line in lines]
            "".join(texts).encode()  # Half a surrogate pair fails here.
            return texts
    return lines


def read_lines(path: Path) -> list[str]:
    return split_lines(decode(read_bytes(path), file_name(path)))


def require_few_lines(name: str, data: bytes, limit: int) -> None:
    """Refuse a file before any object is made for its lines."""
    if max(data.count(b"\n"), data.count(b"\r")) > limit:
        raise over_limit(name, f"{limit:,} lines")


def stream_lines(name: str, data: bytes) -> Iterator[str]:
    """Lines with their ends, decoded one at a time so that the text is never held twice."""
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


def one_line(text: str) -> str:
    """The text with each line break, and the indentation around it, as one space."""
    if "\n" not in text and "\r" not in text and "\0" not in text:
        return text.strip()
    lines = text.replace("\0", " ").replace("\r", "\n").split("\n")
    return " ".join(filter(None, map(str.strip, lines)))


def paragraph(text: str) -> str:
    """The text with its line breaks as LF, and no space around them."""
    return "\n".join(map(one_line, text.strip().split("\n")))


def split_document(text: str, count: int | None = None) -> list[str]:
    """A whole document's segments: the paragraphs between its blank lines, as WMT25 has them.

    Where that does not give `count` segments and its single lines do, they are taken instead.
    """
    if count == 1 or not text.strip():
        return [paragraph(text)] * (count or 1)
    text = text.replace("\r\n", "\n")
    readings = []
    for parts in text.split("\n\n"), text.split("\n"):
        readings += [list(filter(str.strip, parts)), parts]
    return list(map(paragraph, next((r for r in readings if len(r) == count), readings[0])))


def line_by_line(translate: Callable[[list[str]], list[str]], segments: list[str]) -> list[str]:
    """Translate each line of a paragraph by itself, and keep its line breaks."""
    lines = iter(translate([line for segment in segments for line in segment.split("\n")]))
    return ["\n".join(islice(lines, segment.count("\n") + 1)) for segment in segments]


def drop_surplus_blanks(lines: list[str], expected: int) -> list[str]:
    """Remove blank lines at the end, as far as they go beyond `expected` lines."""
    end = len(lines)
    while end > expected and not lines[end - 1].strip():
        end -= 1
    return lines[:end]


def fit_lines(name: object, lines: list[str], other: object, count: int, fix: str) -> list[str]:
    """A file's lines, which must be as many as the `count` of another. Blank ones may follow."""
    lines = drop_surplus_blanks(lines, count)
    if len(lines) != count:
        raise InputError(
            f"{name} has {counted(len(lines), 'line')}, but {other} has {count:,}. {fix}"
        )
    return lines


def join_lines(lines: Iterable[str]) -> str:
    """One line for each segment. A line break or a NUL inside one becomes a space."""
    return "".join(
        line.replace("\r", " ").replace("\n", " ").replace("\0", " ") + "\n" for line in lines
    )


def write_lines(path: Path, lines: Iterable[str]) -> None:
    """Write what `read_lines` reads back: gzipped if the name ends in `.gz`."""
    data = join_lines(lines).encode()
    write_bytes(path, gzip.compress(data, mtime=0) if path.suffix.lower() == ".gz" else data)
