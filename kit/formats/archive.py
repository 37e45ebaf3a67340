"""Zip and gzip archives, read in memory. No name inside one is ever used as a path."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath

from ..base.errors import InputError, over_limit
from .text import file_name, read_bytes, read_limited, too_large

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
    return is_zip(data) and b"[Content_Types].xml" not in _directory(data)


def _directory(data: bytes) -> bytes:
    """The list of entries that ends a zip. A member's own bytes can hold any name or mark."""
    end = data.rfind(b"PK\x05\x06")
    return data[end - int.from_bytes(data[end + 12 : end + 16], "little") : end]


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
    entries = unpacked = 0

    def walk(inner: str, content: bytes, depth: int) -> Iterator[tuple[str, bytes]]:
        nonlocal entries, unpacked
        unpacked += len(content) if depth else 0
        _require_within(name, entries, unpacked, limit)
        gzipped = content.startswith(b"\x1f\x8b")
        if not gzipped and not is_archive(content):
            yield inner, content
        elif depth == MAX_DEPTH:
            raise InputError(
                f"{inner}: archives are nested deeper than the limit of {MAX_DEPTH}. "
                "Put the files in a single zip."
            )
        elif gzipped:
            with reading(inner):
                content = read_limited(gzip.GzipFile(fileobj=io.BytesIO(content)), inner, limit)
            yield from walk(without_gz(inner), content, depth + 1)
        else:
            entries += _directory(content).count(_ENTRY_MARK)
            for entry_name, read in zip_files(inner, content, limit).items():
                yield from walk(f"{inner}/{entry_name}", read(), depth + 1)

    return walk(name, data, 0)


def only_member(name: str, data: bytes, limit: int) -> tuple[str, bytes]:
    """The file itself, or the one file that it packs beside any README."""
    found = members(name, data, limit)
    files = list(islice((file for file in found if file[0] == name or not is_note(file[0])), 6))
    if len(files) != 1:
        listing = ", ".join(inner.removeprefix(f"{name}/") for inner, _ in files)
        held = f"several files ({listing})" if files else "no files"
        raise InputError(f"{name} contains {held}. Zip one file, or give each file separately.")
    return files[0]


def read_unpacked(path: Path, limit: int) -> tuple[str, bytes]:
    """The name and the content of a file that may be zipped or gzipped."""
    return only_member(file_name(path), read_bytes(path, limit), limit)


def without_gz(name: str) -> str:
    return name[:-3] if name.lower().endswith(".gz") else name


def suffix_of(name: str | Path) -> str:
    """The lower-case suffix that tells a file's format, under any `.gz`."""
    return PurePosixPath(without_gz(str(name))).suffix.lower()


def zip_files(name: str, data: bytes, limit: int) -> dict[str, Callable[[], bytes]]:
    """A reader for each file of a zip that is within the limits, in order of name."""

    def read(entry: zipfile.ZipInfo) -> bytes:
        with reading(name), archive.open(entry) as file:
            return read_limited(file, name, entry.file_size)

    # Opening makes an object for each entry, so count their marks first.
    _require_within(name, data.count(_ENTRY_MARK), 0, limit)
    with reading(name):
        archive = zipfile.ZipFile(io.BytesIO(data))
    # `zipfile` never returns more of an entry than it declares.
    _require_within(name, 0, sum(entry.file_size for entry in archive.infolist()), limit)
    files: dict[str, Callable[[], bytes]] = {}
    for entry in sorted(archive.infolist(), key=lambda entry: entry.filename):
        if entry.flag_bits & 1:
            raise InputError(f"{name} is protected by a password. Zip it again without one.")
        # For bzip2 and LZMA, `zipfile` cannot bound what one read unpacks to.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"{name} uses an unsupported compression. Make an ordinary zip.")
        path = entry.filename.replace("\\", "/")
        if path in files:
            raise InputError(f"{name} contains two files called {path}. Keep one.")
        if path and not path.endswith("/") and not is_litter(path):
            files[path] = partial(read, entry)
    return files


def _require_within(name: str, entries: int, size: int, limit: int) -> None:
    if entries > MAX_ENTRIES:
        raise over_limit(name, f"{MAX_ENTRIES:,} files", "Zip only the ones that are needed.")
    if size > limit:
        raise too_large(f"{name}, unpacked", limit)


@contextmanager
def reading(
    name: str, errors: tuple[type[Exception], ...] = _DAMAGE, fix: str = "Compress it again."
) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except errors as error:
        raise InputError(f"{name} is damaged or incomplete ({error}). {fix}") from None
