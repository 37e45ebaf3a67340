"""The task's SQLite file: the connection, the schema and its migrations."""
