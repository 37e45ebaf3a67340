"""Changing several tracks' files as one step that survives a crash.

New folders are written under `private/staging/`. Writing `plan.json` there commits the change;
what remains is renames, each safe to repeat, which the next holder of the lock finishes if need be.
"""

import json
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path

from filelock import FileLock

from ..base.atomic import write_text
from ..base.errors import InputError
from . import Task, Track

FORMAT = 1


@contextmanager
def locked(task: Task) -> Iterator[Task]:
    """Hold the task's files still, and yield the task as it is once any cut-off change is done."""
    with FileLock(task.lock_path):
        _finish(Task.open(task))
        try:
            yield Task.open(task)
        finally:
            if not (_folder(task) / "plan.json").exists():
                shutil.rmtree(_folder(task), ignore_errors=True)


def _folder(task: Task) -> Path:
    return task.private / "staging"


def staged(task: Task, track: Track) -> Track:
    """The same track, in the folders that will take the place of its own."""
    track = replace(track, folder=_folder(task))
    track.public.mkdir(parents=True, exist_ok=True)
    track.private.mkdir(parents=True, exist_ok=True)
    return track


def commit(task: Task, tracks: Sequence[Track]) -> Path | None:
    """Put the staged tracks in place, in this order. Returns where any old files are kept."""
    for path in _folder(task).rglob("*"):
        if path.is_file():
            with path.open("rb+") as file:
                os.fsync(file.fileno())
    attics = (task.private / "replaced" / str(number) for number in count(1))
    attic = next(path for path in attics if not path.exists())
    moves = []
    for track in tracks:
        new, old = staged(task, track), replace(track, folder=attic)
        # The source leaves first and arrives last, so it never meets another set's references.
        leaving = [(track.public, old.public), (track.private, old.private)]
        moves += [move for move in leaving if move[0].exists()]
        moves += [(new.private, track.private), (new.public, track.public)]
    plan = {
        "format": FORMAT,
        "moves": [[path.relative_to(task.folder).as_posix() for path in move] for move in moves],
        "tracks": [[each.name, each.source_language, each.target_language] for each in tracks],
    }
    write_text(_folder(task) / "plan.json", json.dumps(plan))
    _finish(task)
    return attic if attic.exists() else None


def _finish(task: Task) -> None:
    path = _folder(task) / "plan.json"
    if path.exists():
        plan = json.loads(path.read_bytes())
        if plan["format"] > FORMAT:
            raise InputError(f"{path} is from a newer mtkit. Upgrade mtkit.")
        for move in plan["moves"]:
            source, destination = (task.folder / part for part in move)
            if source.exists() and not destination.exists():
                destination.parent.mkdir(parents=True, exist_ok=True)
                source.rename(destination)
        for fields in plan["tracks"]:
            task = task.register(Track(task.folder, *fields))
        path.unlink()
    shutil.rmtree(_folder(task), ignore_errors=True)
