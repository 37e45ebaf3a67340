"""A publication holds for the references that were published, not for any that replace them.

Earlier formats did not record which those were. They gave out the ones on disk, so those stay open.
"""

import re
import sqlite3
from pathlib import Path

from ...formats.text import split_lines
from ..sources import references_hash

_REFERENCE = re.compile(r"test\.[^.]+(\.\d+)?")
_TABLE = """
CREATE TABLE publications (
    track TEXT NOT NULL,
    source_hash TEXT NOT NULL REFERENCES sources,
    references_hash TEXT NOT NULL,
    subject TEXT NOT NULL CHECK (subject IN ('scores', 'references')),
    published_at TEXT NOT NULL,
    PRIMARY KEY (track, source_hash, references_hash, subject)
)"""


def migrate(database: sqlite3.Connection) -> None:
    private = Path(database.execute("PRAGMA database_list").fetchone()[2]).parent
    rows = database.execute("SELECT * FROM publications").fetchall()
    database.execute("DROP TABLE publications")
    database.execute(_TABLE)
    for track, source, subject, moment in rows:
        paths = [path for path in (private / track).glob("*") if _REFERENCE.fullmatch(path.name)]
        texts = [split_lines(path.read_bytes().decode("utf-8-sig", "replace")) for path in paths]
        row = track, source, references_hash(texts), subject, moment
        database.execute("INSERT INTO publications VALUES (?, ?, ?, ?, ?)", row)
