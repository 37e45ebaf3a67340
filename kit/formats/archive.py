"""Zip and gzip archives, read in memory. No name inside one is ever used as a path."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from ..base.errors import InputError
from .text import read_limited

MAX_UNPACKED_BYTES = 256 * 2**20
MAX_ENTRIES = 10_000
MAX_DEPTH = 3

_ENTRY_MARK = b"PK\x01\x02"
_LITTER = {"__macosx", "thumbs.db", "desktop.ini"}
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    ValueError,
    OverflowError,
    NotImplementedError,
)


def is_zip(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def is_archive(data: bytes) -> bool:
    """Whether this is a zip of files. An Office document is a zip too, but is one file."""
    # Only the directory counts, which ends the file: a member's own bytes can hold any name.
    end = data.rfind(b"PK\x05\x06") if is_zip(data) else 0
    directory = data[end - int.from_bytes(data[end + 12 : end + 16], "little") : end]
    return is_zip(data) and b"[Content_Types].xml" not in directory


def is_litter(name: str) -> bool:
    """Whether a system or an editor left this file: `__MACOSX/…`, `.DS_Store`, `~$run.xlsx`."""
    return any(
        part.lower() in _LITTER or (part.startswith((".", "~$")) and part != "..")
        for part in PurePosixPath(name.replace("\\", "/")).parts
    )


def is_note(name: str) -> bool:
    """Whether a file only describes the others: `README.md`, `LICENSE`, Tatoeba's `_about.txt`."""
    return PurePosixPath(name).name.lower().startswith(("readme", "license", "licence", "_about"))


def members(name: str, data: bytes, limit: int = MAX_UNPACKED_BYTES) -> Iterator[tuple[str, bytes]]:
    """The files in an archive, as `heron.zip/folder/run.txt`, with inner archives opened too.

    A gzip file loses its `.gz`. Anything that is not an archive is its own only member.
    `limit` bounds all the bytes that are unpacked, at every depth together.
    """
    entries = 0
    unpacked = 0

    def spend(size: int) -> None:
        nonlocal unpacked
        unpacked += size
        if unpacked > limit:
            raise _too_large(name, limit)

    def walk(inner: str, content: bytes, depth: int) -> Iterator[tuple[str, bytes]]:
        nonlocal entries
        gzipped = content.startswith(b"\x1f\x8b")
        if not gzipped and not is_archive(content):
            yield inner, content
            return
        if depth == MAX_DEPTH:
            raise InputError(
                f"{inner}: archives are nested deeper than the limit of {MAX_DEPTH}. "
                "Put the files straight into one zip."
            )
        if gzipped:
            with _reading(inner):
                content = read_limited(gzip.GzipFile(fileobj=io.BytesIO(content)), inner, limit)
            spend(len(content))
            yield from walk(without_gz(inner), content, depth + 1)
            return
        archive = open_zip(inner, content, limit)
        entries += len(archive.infolist())
        if entries > MAX_ENTRIES:
            raise _too_many(name)
        for entry_name, read in zip_files(inner, archive).items():
            member = read()
            spend(len(member))
            yield from walk(f"{inner}/{entry_name}", member, depth + 1)

    return walk(name, data, 0)


def without_gz(name: str) -> str:
    return name[:-3] if name.lower().endswith(".gz") else name


def suffix_of(name: str | Path) -> str:
    """The lower-case suffix that tells a file's format, under any `.gz`."""
    return PurePosixPath(without_gz(str(name))).suffix.lower()


def open_zip(name: str, data: bytes, limit: int) -> zipfile.ZipFile:
    """A zip within the limits. `zipfile` never returns more of an entry than it declares."""
    # Opening makes an object for each entry, so count their marks first.
    if data.count(_ENTRY_MARK) > MAX_ENTRIES:
        raise _too_many(name)
    with _reading(name):
        archive = zipfile.ZipFile(io.BytesIO(data))
    if sum(entry.file_size for entry in archive.infolist()) > limit:
        raise _too_large(name, limit)
    for entry in archive.infolist():
        if entry.flag_bits & 1:
            raise InputError(f"{name} is locked with a password. Pack it again without one.")
        # For bzip2 and LZMA, `zipfile` cannot bound what one read unpacks to.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"{name} uses an unusual compression. Pack it as an ordinary zip.")
    return archive


def zip_files(name: str, archive: zipfile.ZipFile) -> dict[str, Callable[[], bytes]]:
    """A reader for each file, in order of name."""

    def reader(entry: zipfile.ZipInfo) -> Callable[[], bytes]:
        def read() -> bytes:
            with _reading(name), archive.open(entry) as file:
                return read_limited(file, name, entry.file_size)

        return read

    files = {}
    for entry in sorted(archive.infolist(), key=lambda entry: entry.filename):
        path = entry.filename.replace("\\", "/")
        if path and not path.endswith("/") and not is_litter(path):
            if path in files:
                raise InputError(f"{name} holds two files called {path}. Keep one.")
            files[path] = reader(entry)
    return files


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{name} is damaged or cut short ({error}). Pack it again.") from None


def _too_large(name: str, limit: int) -> InputError:
    return InputError(
        f"{name} unpacks to more than the limit of {limit / 2**20:,.0f} MiB. "
        "Check that it is the right file."
    )


def _too_many(name: str) -> InputError:
    return InputError(
        f"{name} holds more than the limit of {MAX_ENTRIES:,} files. Pack only the ones needed."
    )
