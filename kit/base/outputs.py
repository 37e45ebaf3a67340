"""Where a command may not write: over its own inputs, a task, a trained model or a backup.

These are known by the files that mark them, so the guard holds for commands that open none of them.
"""

import json
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from .errors import InputError

_TASK_MARK, _MODEL_MARK, _SEED = "task.toml", "run.json", "private/seed"


def check_output(
    path: Path, *suffixes: str, inputs: Iterable[Path | str | None] = (), backup_of: bytes = b""
) -> None:
    """Refuse a file that must not be written, or whose name has none of the `suffixes`.

    `backup_of` is the seed of the one task whose backup may be replaced.
    """
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file.")
    if suffixes and path.suffix.lower() not in suffixes:
        raise InputError(f"{path} is not the name of a {suffixes[0]} file. Change its suffix.")
    for other in map(Path, filter(None, inputs)):
        is_same = path.is_file() and other.is_file() and path.samefile(other)
        if is_same or (not path.exists() and path.resolve() == other.resolve()):
            raise InputError(f"{path} is named twice, and would be lost. Write to another file.")
    check_place(path)
    if _backup_seed(path) not in (None, backup_of):
        whose = "another" if backup_of else "a"
        raise InputError(f"{path} is a backup of {whose} task, and would be lost. Write elsewhere.")


def check_place(path: Path) -> None:
    """Refuse a file or folder among a task's or a trained model's own files."""
    for place in (path.absolute(), path.resolve()):  # A track's folder may be a link.
        for folder in place.parents:
            parts = place.relative_to(folder).parts
            if ".." not in parts and (owner := _owner(folder, parts)):
                raise InputError(f"{path} is among {owner}. Write to another folder.")


def _owner(folder: Path, parts: tuple[str, ...]) -> str | None:
    first, *rest = map(str.lower, parts)  # Many disks ignore case.
    if first in ("public", "private", _TASK_MARK) and (folder / _TASK_MARK).is_file():
        if first == "public":
            return "a task's public files"
        if first == _TASK_MARK or not rest or _is_private_data(folder, rest[0]):
            return "a task's own files"
    with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
        record = json.loads((folder / _MODEL_MARK).read_bytes())
        is_there = (folder / parts[0]).is_file()
        if parts[0] in record["files"] or (is_there and not record["finished"]):
            return "a trained model's files"
    return None


def _is_private_data(task: Path, name: str) -> bool:
    """An organizer may keep reports, exports and sheets of their own in `private/`."""
    ours = name.partition(".")[0] in ("cache", "replaced", "staging", "store")
    is_file = (task / "private" / name).is_file() and not name.endswith((".zip", ".csv", ".html"))
    return ours or is_file or (task / "public" / name).exists()


def _backup_seed(path: Path) -> bytes | None:
    if not path.is_file():
        return None
    with suppress(zipfile.BadZipFile, PermissionError), zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            if name.partition("/")[2] == _SEED:
                with archive.open(name) as seed:
                    return seed.read(1024).strip()
    return None
