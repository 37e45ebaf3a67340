"""A copy of a whole task, references included, that can be taken while it is served."""

import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from ..base.atomic import replacing
from ..base.errors import InputError
from ..store.connection import reading, store_path
from . import RULES_FILE, Task
from .staging import locked


def backup(task: Task | Path | str, output: Path | str) -> None:
    """Write a zip that unpacks to a working task folder. Only its owner can read it."""
    task, output = Task.open(task), Path(output)
    folders = (task.folder / "public", task.private)
    if any(output.resolve().is_relative_to(folder.resolve()) for folder in folders):
        raise InputError(f"{output} is inside the task's own files. Write the backup elsewhere.")
    if output.suffix.lower() != ".zip":
        raise InputError(f"{output}: a backup is a zip. End its name in .zip.")
    store = store_path(task)
    top = Path(task.folder.resolve().name)
    with (
        locked(task),
        TemporaryDirectory() as temporary,
        replacing(output) as scratch,
    ):
        snapshot = Path(temporary, store.name)
        with reading(task) as database, closing(sqlite3.connect(snapshot)) as copy:
            database.backup(copy)
        scratch.touch(mode=0o600)
        with zipfile.ZipFile(
            scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
        ) as archive:
            archive.write(task.folder / RULES_FILE, top / RULES_FILE)
            for path in (
                path for folder in folders for path in [folder, *sorted(folder.rglob("*"))]
            ):
                if not _is_left_out(path.relative_to(task.folder), store.name):
                    archive.write(path, top / path.relative_to(task.folder))
            archive.write(snapshot, top / store.relative_to(task.folder))


def _is_left_out(path: Path, store_name: str) -> bool:
    """Caches, unfinished writes, locks, and the live store with its journal."""
    if path.is_relative_to("private/cache"):
        return True
    unfinished = any(part.startswith(".partial-") for part in path.parts)
    return unfinished or path.name.startswith(store_name) or path.name.endswith(".lock")
