"""Writes that either happen whole or leave what was there."""

import os
import secrets
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

PARTIAL = ".partial-"
_PAUSES = (0.01, 0.05, 0.2, 0.7)  # seconds
_STALE_SECONDS = 24 * 60 * 60


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path, of the same name, that takes the place of `path` if the block succeeds.

    It lies in a folder of its own, which the next write beside it removes if this one is killed.
    """
    if path.exists() and not path.is_file() and not path.is_dir():
        yield path  # A device or a pipe, such as /dev/stdout, must be written in place.
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    remove_partials(path.parent)
    scratch = path.with_name(PARTIAL + secrets.token_hex(4)) / path.name
    try:
        scratch.parent.mkdir()
        with _held(scratch.parent):
            yield scratch
            flush(scratch)
            rename(scratch, path)
    except OSError as error:
        if Path(str(error.filename)).is_relative_to(scratch.parent):
            error.filename = str(path)  # The user knows nothing of the scratch file.
        raise
    finally:
        remove(scratch.parent)


def remove_partials(folder: Path) -> None:
    """Remove what killed writes left. A write that is under way holds its folder's lock."""
    for partial in folder.glob(PARTIAL + "[0-9a-f]" * 8 + "*"):
        with suppress(OSError):
            is_old = time.time() - partial.stat().st_mtime > _STALE_SECONDS
            # An empty one may be a moment old, and not yet locked.
            if is_old or any(partial.iterdir()):
                with _held(partial) as is_free:
                    if is_free or is_old:
                        remove(partial)


@contextmanager
def _held(folder: Path) -> Iterator[bool]:
    """Whether the folder's lock was taken. Windows and some network disks have none."""
    with ExitStack() as stack:
        is_taken = False
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):
                stack.callback(os.close, handle := os.open(folder, os.O_RDONLY))
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                is_taken = True
        yield is_taken


def remove(path: Path) -> None:
    """A file, a link or a whole folder, as far as that is possible."""
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()


def flush(path: Path) -> None:
    with suppress(PermissionError), path.open("rb+") as file:  # A copied file may be read-only.
        os.fsync(file.fileno())


def rename(source: Path, target: Path) -> None:
    """Windows refuses while either file is open, as it briefly is to a reader or a scanner."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause)
    source.replace(target)


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(data)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8, with line ends as given on every platform."""
    write_bytes(path, text.encode("utf-8"))
