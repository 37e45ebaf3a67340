"""Writes that either happen whole or leave what was there."""

import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PAUSES = (0.01, 0.05, 0.2, 0.7)  # seconds


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` if the block succeeds.

    The scratch file keeps the suffix, for libraries that choose a format by it.
    """
    if path.exists() and not path.is_file() and not path.is_dir():
        yield path  # A device or a pipe, such as /dev/stdout, must be written in place.
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".partial-{secrets.token_hex(4)}{path.suffix}")
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        _replace(scratch, path)
    except OSError as error:
        if error.filename in (scratch, str(scratch)):
            error.filename = str(path)  # The user knows nothing of the scratch file.
        raise
    finally:
        with suppress(OSError):
            scratch.unlink()


def _replace(scratch: Path, path: Path) -> None:
    """Windows refuses while either file is open, as it briefly is to a reader or a scanner."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            scratch.replace(path)
            return
        time.sleep(pause)
    scratch.replace(path)


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(data)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8, with line ends as given on every platform."""
    write_bytes(path, text.encode("utf-8"))
