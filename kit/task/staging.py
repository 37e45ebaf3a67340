"""Changing several tracks' files as one step."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from . import Task, Track, staging_of


def staged(task: Task, track: Track) -> Track:
    """The same track, in the folders that will take the place of its own."""
    track = replace(track, folder=staging_of(task.folder).new)
    track.public.mkdir(parents=True, exist_ok=True)
    track.private.mkdir(parents=True, exist_ok=True)
    return track


def commit(task: Task, tracks: Sequence[Track]) -> Path | None:
    """Put the staged tracks in place, in this order. Returns where any old files are kept."""
    attics = (task.private / "replaced" / str(number) for number in count(1))
    attic = next(path for path in attics if not path.exists())
    # The source leaves first and arrives last, so it never meets another set's references.
    leaving = [f"{side}/{track.name}" for track in tracks for side in ("public", "private")]
    arriving = [f"{side}/{track.name}" for track in tracks for side in ("private", "public")]
    staging_of(task.folder).commit(leaving, arriving, attic)
    for track in tracks:
        task = task.register(track)
    return attic if attic.exists() else None
