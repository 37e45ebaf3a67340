"""The fingerprints of every line that a release has given out. It only ever grows."""

from pathlib import Path

import numpy as np

from ..base.atomic import write_bytes
from ..base.errors import InputError
from ..base.versions import check_format
from ..task import Task
from .measures import key_set

FORMAT = 1
_MARK = b"mtkit released "
_HEADER = _MARK + b"%d" % FORMAT


def _path(task: Task) -> Path:
    return task.private / "released.keys"


def given_out(task: Task) -> np.ndarray:
    """A `key_set`."""
    path = _path(task)
    if not path.exists():
        return key_set()
    data = path.read_bytes()
    if (version := data.removeprefix(_MARK)[:1]).isdigit():
        check_format(path, int(version), FORMAT)
    if not data.startswith(_HEADER) or len(data) % 8:
        raise InputError(f"{path} is damaged. Restore it from a backup.")
    return np.frombuffer(data, "<u8", offset=len(_HEADER))


def note_given_out(task: Task, keys: np.ndarray) -> None:
    """Call this with the task's lock held, and before anything is handed over."""
    before = given_out(task)
    if len(after := key_set(before, keys)) > len(before):
        write_bytes(_path(task), _HEADER + after.astype("<u8").tobytes())
