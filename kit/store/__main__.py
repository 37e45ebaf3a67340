"""Print today's schema."""

import sqlite3

from .migrations import migrate

database = sqlite3.connect(":memory:")
database.row_factory = sqlite3.Row
migrate(database)
for (statement,) in database.execute("SELECT sql FROM sqlite_master WHERE sql IS NOT NULL"):
    print(f"{statement};\n")
