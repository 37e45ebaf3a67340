"""The task's SQLite file. A committed transaction survives a crash or a power cut.

Queries keep to SQLite 3.26, which long-lived servers still have: no `RETURNING`, and no `iif`.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Protocol

from ..base.atomic import replacing
from ..base.errors import InputError
from ..base.versions import check_format
from .migrations import FORMAT, format_of, migrate

_WAIT_SECONDS = 60


class Owner(Protocol):
    """Whatever has a private folder to keep a store in: a task."""

    @property
    def private(self) -> Path: ...


def store_path(task: Owner) -> Path:
    return task.private / "store.sqlite"


def reading(task: Owner) -> AbstractContextManager[sqlite3.Connection]:
    """A consistent view, which neither waits for writers nor holds them up."""
    return _transaction(task, "BEGIN")


def writing(task: Owner) -> AbstractContextManager[sqlite3.Connection]:
    """The only writer until the block ends; an exception undoes everything in it."""
    return _transaction(task, "BEGIN IMMEDIATE")


def insert(database: sqlite3.Connection, table: str, **row: object) -> int:
    """Add a row, and return its id."""
    query = f"INSERT INTO {table} ({', '.join(row)}) VALUES (:{', :'.join(row)})"
    return database.execute(query, row).lastrowid or 0


def now() -> datetime:
    return datetime.now(UTC)


def stamp(moment: datetime | None = None) -> str:
    return (moment or now()).astimezone(UTC).isoformat(timespec="microseconds")


@contextmanager
def _transaction(task: Owner, begin: str) -> Iterator[sqlite3.Connection]:
    path = store_path(task)
    try:
        if not path.exists():
            _create(path)
        with closing(_connect(path)) as database:
            if 0 < format_of(database) < FORMAT:
                _upgrade(database, path)
            database.execute("PRAGMA foreign_keys = ON")
            database.execute(begin)
            version = format_of(database)
            check_format(path, version, FORMAT)
            if version < 1:
                raise InputError(f"{path} is not a task's store. Restore it from a backup.")
            if not (marker := path.with_suffix(".made")).exists():
                marker.touch()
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


def _connect(path: Path, mode: str = "rw") -> sqlite3.Connection:
    address = f"{path.resolve().as_uri()}?mode={mode}"
    database = sqlite3.connect(address, uri=True, timeout=_WAIT_SECONDS, isolation_level=None)
    database.row_factory = sqlite3.Row
    database.execute("PRAGMA synchronous = FULL")
    database.execute("PRAGMA fullfsync = ON")  # On macOS, fsync stops at the disk's cache.
    return database


def _create(path: Path) -> None:
    """Make a task's first store. A second one would hide the loss of the first."""
    from filelock import FileLock

    with FileLock(f"{path}.lock"):
        if path.exists():
            return
        # A store of format 1 had no marker, but left its lock behind.
        traces = [path.with_suffix(suffix) for suffix in (".made", ".lock", ".sqlite-wal")]
        if found := [str(trace) for trace in traces if trace.exists()]:
            raise InputError(
                f"{path} is missing. It held the task's teams, runs and scores. Put it back, or "
                f"restore a backup. To start again with none of them, delete {' and '.join(found)}."
            )
        with replacing(path) as scratch, closing(_connect(scratch, "rwc")) as database:
            database.execute("BEGIN")
            migrate(database)
            database.commit()
            database.execute("PRAGMA journal_mode = WAL")


def _upgrade(database: sqlite3.Connection, path: Path) -> None:
    """Keep a copy and migrate, as the only writer. A failure leaves the store as it was."""
    database.execute("BEGIN IMMEDIATE")
    if (version := format_of(database)) < FORMAT:  # Another process may have been first.
        with replacing(Path(f"{path}.format-{version}")) as scratch:
            scratch.touch(mode=0o600)
            with closing(_connect(path)) as old, closing(_connect(scratch)) as copy:
                old.backup(copy)
        migrate(database)
    database.commit()
