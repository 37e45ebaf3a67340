"""The source text that runs translated, kept to tell a corrected test set from a new one."""

import json
import sqlite3
from collections.abc import Iterable, Sequence

from ..base.hashing import digest

# Lines this alike, in percent, differ by a typing correction or a Unicode form.
_CORRECTION_SIMILARITY = 70


def source_hash(sources: Sequence[str]) -> str:
    return digest(["\n".join(sources).encode()])


def references_hash(references: Iterable[Sequence[str]]) -> str:
    """The same in any order of the files, and with any blank lines at their ends."""
    return digest(sorted("\n".join(lines).rstrip().encode() for lines in references))


def remember(database: sqlite3.Connection, sources: Sequence[str]) -> str:
    key = source_hash(sources)
    if not database.execute("SELECT 1 FROM sources WHERE hash = ?", (key,)).fetchone():
        segments = json.dumps(list(sources), ensure_ascii=False)
        database.execute("INSERT INTO sources VALUES (?, ?)", (key, segments))
    return key


def difference(database: sqlite3.Connection, key: str, sources: Sequence[str]) -> str | None:
    """How `sources` is another set than the remembered one; `None` if it is at most corrected."""
    if key == source_hash(sources):
        return None
    from rapidfuzz.fuzz import ratio

    row = database.execute("SELECT segments FROM sources WHERE hash = ?", (key,)).fetchone()
    earlier = json.loads(row["segments"])
    if len(earlier) != len(sources):
        return f"it translates {len(earlier):,} lines, and the source now has {len(sources):,}"
    known = set(earlier)
    for number, (old, new) in enumerate(zip(earlier, sources, strict=True), 1):
        if old != new and (new in known or ratio(old, new) < _CORRECTION_SIMILARITY):
            return f"line {number} of the source is now another sentence"
    return None
