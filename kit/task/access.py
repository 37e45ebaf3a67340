"""Who may see what, and publishing. Pages, the API and exports all ask here."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

import numpy as np

from ..base.errors import InputError
from ..base.refusals import NotAllowed, PhaseClosed
from ..store.connection import now, reading, stamp, writing
from ..store.runs import Run, select_runs, stored_segments
from ..store.scores import stored_statistics
from ..store.sources import difference, remember
from . import Task, Track
from .scoring import TrackScorer
from .teams import Caller

Visibility = Literal["full", "partial", "hidden"]


def publish(
    task: Task, caller: Caller, *, references: bool = False, track: str | None = None
) -> list[Track]:
    """Open the scores of the tracks as they now are, which ends their test phase.

    Only where scores are live anyway does it go on, until the references are opened too.
    """
    caller.require("organizer")
    if references or not scores_are_live(task):
        _require_no_promised_time(task, references)
    tracks = [each for each in task.chosen_tracks(track) if each.has("test")]
    if not tracks:
        raise InputError(f"{task.folder} has no test set. Add one with `mtkit task add`.")
    if references and len(tracks) < len([each for each in task.tracks if each.has("test")]):
        raise InputError(
            "References are published for all tracks at once, since one track's can give away "
            "another's. Leave out --track."
        )
    scorers = {each: TrackScorer.of(task, each, "test") for each in tracks}
    with writing(task) as database:
        for each, current in scorers.items():
            runs = select_runs(database, each.name, "test")
            current.complete_scores(database, [run for run in runs if run.counts])
            for subject in ["scores", "references"] if references else ["scores"]:
                database.execute(
                    "INSERT OR IGNORE INTO publications VALUES (?, ?, ?, ?)",
                    (each.name, remember(database, current.sources), subject, stamp()),
                )
    return tracks


def _require_no_promised_time(task: Task, references: bool) -> None:
    phase, show = task.rules.phases.test, task.rules.show_time
    if phase.closes and not phase.has_closed(now()):
        promise, key = f"runs until {show(phase.closes)}", "closes"
    elif phase.opens and not phase.has_opened(now()):
        promise, key = f"opens at {show(phase.opens)}", "opens"
    else:
        return
    subject = "references" if references else "scores"
    live = "" if references else ' To show scores while runs come in, set show_scores = "live".'
    raise InputError(
        f"The test phase {promise}, and publishing the {subject} would end it. "
        f"Wait, or move `{key}` in task.toml.{live}"
    )


def scores_are_live(task: Task) -> bool:
    return task.rules.scoring.show_scores == "live"


def scores_published(task: Task, track: Track) -> bool:
    return _published(task, track, "scores")


def references_published(task: Task, track: Track) -> bool:
    return _published(task, track, "references")


def _published(task: Task, track: Track, subject: str) -> bool:
    if not track.has("test"):
        return False
    with reading(task) as database:
        hashes = database.execute(
            "SELECT source_hash FROM publications WHERE track = ? AND subject = ?",
            (track.name, subject),
        ).fetchall()
        return any(difference(database, key, track.sources("test")) is None for (key,) in hashes)


def require_open(task: Task, phase_name: str, moment: datetime) -> None:
    """Refuse unless a team could submit at that moment."""
    phase, show = task.rules.phase(phase_name), task.rules.show_time
    if phase is None:
        raise PhaseClosed(f"This task has no {phase_name} phase. Use `mtkit score` for practice.")
    if phase.opens and not phase.has_opened(moment):
        raise PhaseClosed(f"The {phase_name} phase opens at {show(phase.opens)}. Submit then.")
    if phase.closes and phase.has_closed(moment):
        precisions = ("minutes", "seconds")
        telling = (each for each in precisions if show(moment, each) != show(phase.closes, each))
        precision = next(telling, "microseconds")
        raise PhaseClosed(
            f"The {phase_name} phase closed at {show(phase.closes, precision)}, and this came at "
            f"{show(moment, precision)}. Only the organizers can make an exception."
        )


def require_not_ended(task: Task, track: Track, phase_name: str) -> None:
    """Refuse once publishing has told teams what would let them pick or make a better run."""
    if phase_name != "test":
        return
    if references_published(task, track):
        raise PhaseClosed("The references are published, so the test phase is over.")
    if not scores_are_live(task) and scores_published(task, track):
        raise PhaseClosed(f"The scores of {track.name} are published, so its test phase is over.")


def takes_runs(task: Task, track: Track, phase_name: str) -> bool:
    """Whether teams can submit now."""
    try:
        require_open(task, phase_name, now())
        require_not_ended(task, track, phase_name)
    except PhaseClosed:
        return False
    return track.has(phase_name)


def score_visibility(task: Task, track: Track, caller: Caller, phase: str = "test") -> Visibility:
    is_open = caller.is_organizer or phase == "dev" or scores_are_live(task)
    if is_open or scores_published(task, track):
        return "full"
    return "partial" if task.rules.scoring.show_scores == "partial" else "hidden"


def may_list(caller: Caller, run: Run) -> bool:
    """Practice runs, and runs that no longer count, are between a team and the organizer."""
    return owns(caller, run) or (run.phase == "test" and run.counts)


def may_read_sources(task: Task, caller: Caller) -> bool:
    return caller.is_organizer or task.rules.phases.test.has_opened(now())


def may_read_references(task: Task, track: Track, caller: Caller) -> bool:
    """This covers whatever quotes the test references or measures single segments on them."""
    return caller.is_organizer or references_published(task, track)


def may_read_translation(task: Task, caller: Caller, run: Run) -> bool:
    """Others' output can be resubmitted, and a good one all but quotes the references."""
    if owns(caller, run):
        return True
    return may_list(caller, run) and references_published(task, task.track(run.track))


def references(task: Task, track: Track, caller: Caller, split: str = "test") -> list[list[str]]:
    if split == "test" and not may_read_references(task, track, caller):
        raise NotAllowed("The references are not published yet.")
    return track.references(split)


def translation(task: Task, caller: Caller, run: Run) -> list[str]:
    if not may_read_translation(task, caller, run):
        raise NotAllowed("Other teams' translations open when the references are published.")
    return stored_segments(task, run)


def statistics(
    task: Task, track: Track, caller: Caller, runs: Sequence[Run], metric: str
) -> list[np.ndarray]:
    """Per-segment statistics, [segments, k] for each test run of the track."""
    allowed = all(may_list(caller, run) for run in runs)
    if not allowed or not may_read_references(task, track, caller):
        raise NotAllowed("Scores of single segments open when the references are published.")
    with reading(task) as database:
        TrackScorer.of(task, track, "test").complete_scores(database, runs)
    return stored_statistics(task, runs, metric)


def owns(caller: Caller, run: Run) -> bool:
    return caller.is_organizer or caller.team_id == run.team_id
