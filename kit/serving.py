"""Starting the leaderboard. It is named, not imported, so that nothing here depends on it."""

from importlib import import_module
from pathlib import Path

from .task import Task


def serve(
    folder: Task | Path | str,
    host: str = "127.0.0.1",
    port: int | None = None,
    open_browser: bool = False,
    worker: bool = True,
) -> None:
    """Serve the pages and the API until interrupted.

    Without a port, 8501 is used, or a free one if that is taken. Without the `worker`, slow scores
    wait for `mtkit.rescore`.
    """
    task = Task.open(folder)
    organizers_copy = task.private.parent.resolve()
    import_module("mtkit.leaderboard.server").run(organizers_copy, host, port, open_browser, worker)
