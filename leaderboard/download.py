"""The participants' download, packed once for each state of the task."""

import threading
from contextlib import suppress
from pathlib import Path

from mtkit.base.hashing import digest
from mtkit.corpora.release import release
from mtkit.task import RULES_FILE, Task, access
from mtkit.task.teams import PUBLIC

from .problems import require_tracks


class Download:
    """Every caller reads the same file, so a hundred slow downloads take the room of one."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._packed: list[Path] = []
        self._lock = threading.Lock()

    def path(self, task: Task) -> Path:
        require_tracks(task)
        with self._lock:
            path = self._scratch / f"{_state(task)}.zip"
            if not path.exists():
                release(task, path)
                self._packed.append(path)
                # The one before stays for whoever has just been sent to it.
                if len(self._packed) > 2:
                    with suppress(OSError):  # Windows keeps a file that is still being read.
                        self._packed.pop(0).unlink()
            return path


def _state(task: Task) -> str:
    """Changes whenever the release could."""
    paths = [task.folder / RULES_FILE, *sorted((task.folder / "public").rglob("*"))]
    paths += [path for track in task.tracks for path in track.reference_paths("test")]
    files = [
        (path, (stat := path.stat()).st_size, stat.st_ctime_ns, stat.st_mtime_ns) for path in paths
    ]
    opened = [access.references_published(task, track) for track in task.tracks]
    return digest([ascii([files, opened, access.may_read_sources(task, PUBLIC)]).encode()])
