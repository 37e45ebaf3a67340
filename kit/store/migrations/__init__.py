"""The steps that make a store, and that bring an older one up to date.

Step N turns format N - 1 into format N. It is a file `00N_name.sql`, or `00N_name.py` with a
function `migrate(database)`. A step that has been released never changes.
`python -m mtkit.store` prints the schema that the steps add up to.
"""

import sqlite3
from importlib import import_module
from pathlib import Path

STEPS = sorted(Path(__file__).parent.glob("[0-9][0-9][0-9]_*"))
FORMAT = len(STEPS)


def format_of(database: sqlite3.Connection) -> int:
    return database.execute("PRAGMA user_version").fetchone()[0]


def migrate(database: sqlite3.Connection) -> None:
    """Take the steps that `database` lacks, in the caller's transaction.

    Foreign keys must be off, so that a step can rebuild a table that others refer to.
    """
    for step in STEPS[format_of(database) :]:
        if step.suffix == ".sql":
            _run_script(database, step.read_text("utf-8"))
        else:
            import_module(f".{step.stem}", __name__).migrate(database)
        database.execute(f"PRAGMA user_version = {int(step.name[:3])}")


def _run_script(database: sqlite3.Connection, script: str) -> None:
    """`executescript` would commit the transaction."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            database.execute(statement)
            statement = ""
    database.execute(statement)
