"""A copy of a whole task, references included, that can be taken while it is served."""

import sqlite3
import zipfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from ..base.atomic import PARTIAL, replacing
from ..base.errors import InputError
from ..base.outputs import check_output
from ..store.connection import reading, store_path
from . import RULES_FILE, Task


def backup(task: Task | Path | str, output: Path | str) -> None:
    """Write a zip that unpacks to a working task folder. Only its owner can read it.

    It replaces an earlier backup only if the task is whole and the zip reads back without fault.
    """
    task, output = Task.open(task), Path(output)
    check_output(output, ".zip", backup_of=(task.private / "seed").read_bytes().strip())
    if output.resolve().is_relative_to(task.private.resolve()):
        raise InputError(f"{output} is inside the task's own files. Write the backup elsewhere.")
    top = Path(task.folder.resolve().name)
    with task.locked() as task, replacing(output) as scratch:
        paths = [path for name in (RULES_FILE, "public", "private") for path in _walk(task, name)]
        _require_tracks(task)
        snapshot = scratch.with_suffix(".sqlite")
        for path in (scratch, snapshot):
            path.touch(mode=0o600)
        _copy_store(task, snapshot)
        with zipfile.ZipFile(
            scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
        ) as archive:
            for path in paths:
                archive.write(task.folder / path, top / path)
            archive.write(snapshot, top / store_path(task).relative_to(task.folder))
        with zipfile.ZipFile(scratch) as archive:
            if name := archive.testzip():
                raise InputError(f"{output}: {name} did not read back as written. Check the disk.")


def _walk(task: Task, name: Path | str) -> Iterator[Path]:
    """Through links too. Left out: caches, unfinished writes, locks, and the live store."""
    name, path = Path(name), task.folder / name
    is_scratch = name.name.startswith((PARTIAL, store_path(task).name)) or name.suffix == ".lock"
    if is_scratch or name == Path("private/cache"):
        return
    if not path.exists():
        raise InputError(f"{path} is missing, or is a link to nothing. Restore it or remove it.")
    yield name
    if path.is_dir():
        if any(path.samefile(task.folder / parent) for parent in name.parents):
            raise InputError(f"{path} is a link to a folder that holds it. Remove the link.")
        for entry in sorted(path.iterdir()):
            yield from _walk(task, name / entry.name)


def _require_tracks(task: Task) -> None:
    for track in task.tracks:
        if not any(map(track.has, ("train", "dev", "test"))):
            raise InputError(
                f"{track.public} holds no text. Restore it, or take the track out of {RULES_FILE}."
            )
        for split in filter(track.has, ("dev", "test")):
            track.references(split)


def _copy_store(task: Task, snapshot: Path) -> None:
    with reading(task) as database, closing(sqlite3.connect(snapshot)) as copy:
        database.backup(copy)
        if (verdict := copy.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
            raise InputError(
                f"{store_path(task)} is damaged ({' '.join(verdict.split())}), so no backup was "
                "written. Restore it from the last one."
            )
