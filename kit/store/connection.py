"""The task's SQLite file. A committed transaction survives a crash or a power cut.

Queries keep to SQLite 3.26, which long-lived servers still have: no `RETURNING`, and no `iif`.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path

from ..base.atomic import replacing
from ..base.errors import InputError
from ..task import Task

FORMAT = 1
_WAIT_SECONDS = 60


def store_path(task: Task) -> Path:
    return task.private / "store.sqlite"


def reading(task: Task) -> AbstractContextManager[sqlite3.Connection]:
    """A consistent view, which neither waits for writers nor holds them up."""
    return _transaction(task, "BEGIN")


def writing(task: Task) -> AbstractContextManager[sqlite3.Connection]:
    """The only writer until the block ends; an exception undoes everything in it."""
    return _transaction(task, "BEGIN IMMEDIATE")


def now() -> datetime:
    return datetime.now(UTC)


def stamp(moment: datetime | None = None) -> str:
    return (moment or now()).astimezone(UTC).isoformat(timespec="microseconds")


@contextmanager
def _transaction(task: Task, begin: str) -> Iterator[sqlite3.Connection]:
    path = store_path(task)
    if not path.exists():
        _create(path)
    try:
        with closing(
            sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None)
        ) as database:
            database.row_factory = sqlite3.Row
            database.execute("PRAGMA foreign_keys = ON")
            database.execute("PRAGMA synchronous = FULL")
            database.execute("PRAGMA fullfsync = ON")  # On macOS, fsync stops at the disk's cache.
            database.execute(begin)
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > FORMAT:
                raise InputError(f"{path} has format {version}, from a newer mtkit. Upgrade mtkit.")
            if version < 1:
                raise InputError(f"{path} is not a task's store. Restore it from a backup.")
            yield database
            database.commit()
    except sqlite3.DatabaseError as error:
        if advice := _ADVICE.get(getattr(error, "sqlite_errorcode", 0) & 0xFF):
            raise OSError(0, f"{error}. {advice}", str(path)) from error
        raise


_ADVICE = {
    sqlite3.SQLITE_BUSY: "Another program holds it; try again",
    sqlite3.SQLITE_CANTOPEN: "Check the permissions of its folder",
    sqlite3.SQLITE_CORRUPT: "Restore it from a backup",
    sqlite3.SQLITE_FULL: "Free some space and try again",
    sqlite3.SQLITE_IOERR: "Check the disk and try again",
    sqlite3.SQLITE_NOTADB: "Restore it from a backup",
    sqlite3.SQLITE_READONLY: "Check the permissions of its folder",
}


def _create(path: Path) -> None:
    from filelock import FileLock

    with FileLock(path.with_suffix(".lock")):
        if path.exists():
            return
        with replacing(path) as scratch, closing(sqlite3.connect(scratch)) as database:
            schemas = [
                files(__package__).joinpath(name).read_text("utf-8")
                for name in ("schema.sql", "human.sql")
            ]
            database.executescript(
                f"BEGIN; {''.join(schemas)}\nPRAGMA user_version = {FORMAT}; COMMIT;"
                "PRAGMA journal_mode = WAL;"
            )
