"""Who may see what, and publishing. Pages, the API and exports all ask here."""

import sqlite3
from collections.abc import Sequence
from datetime import datetime
from typing import Literal

import numpy as np

from ..base.errors import InputError, some
from ..base.refusals import NotAllowed, PhaseClosed
from ..store.connection import now, reading, stamp, writing
from ..store.runs import Run, select_runs, stored_segments
from ..store.scores import stored_statistics
from ..store.sources import difference, references_hash, remember
from . import Task, Track
from .metrics import ranked_metric
from .rules import HUMAN, Scoring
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
    require_publishable(task, references)
    tracks = [each for each in task.chosen_tracks(track) if each.has("test")]
    if not tracks:
        raise InputError(f"{task.folder} has no test set. Add one with `mtkit task add`.")
    if references and len(tracks) < len([each for each in task.tracks if each.has("test")]):
        raise InputError(
            "References are published for all tracks at once, since one track's can reveal "
            "another's. Leave out `track=`."
        )
    scorers = {each: TrackScorer.of(task, each, "test") for each in tracks}
    with writing(task) as database:
        for each, current in scorers.items():
            runs = select_runs(database, each.name, "test")
            scores = current.complete_scores(database, [run for run in runs if run.counts])
            _require_ranked(current.rules, {run: scores[run.id] for run in runs if run.primary})
            texts = remember(database, current.sources), references_hash(current.test.references)
            for subject in ["scores", "references"] if references else ["scores"]:
                database.execute(
                    "INSERT OR IGNORE INTO publications VALUES (?, ?, ?, ?, ?)",
                    (each.name, *texts, subject, stamp()),
                )
    return tracks


def _require_ranked(scoring: Scoring, scores: dict[Run, dict[str, float]]) -> None:
    """What is published is the official ranking. Other scores may follow it."""
    for metric in scoring.ranking_metrics:
        teams = [run.team for run in scores if metric not in scores[run]]
        if teams and metric != HUMAN:
            fix = "import-scores" if metric in scoring.imports else "rescore"
            raise InputError(
                f"{next(iter(scores)).track} is ranked by {ranked_metric(metric, scoring).title}, "
                f"and the primary runs of {some(teams)} have no such score yet. "
                f"Add it with `mtkit task {fix}`, and then publish."
            )


def require_publishable(task: Task, references: bool) -> None:
    """Refuse while the rules promise teams more time, or may do so."""
    if task.slip:
        raise InputError(task.slip.message)
    if scores_are_live(task) and not references:
        return
    phase, show = task.rules.phases.test, task.rules.show_time
    if phase.closes and not phase.has_closed(now()):
        promise, key = f"is open until {show(phase.closes)}", "closes"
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


def references_were_published(task: Task, track: Track) -> bool:
    """Whether any references of this source are out, even if others have replaced them since."""
    return any(row["subject"] == "references" for row in _publications(task, track))


def _published(
    task: Task, track: Track, subject: str, references: list[list[str]] | None = None
) -> bool:
    """Only for the very references that were published: by default, those now on disk."""
    rows = _publications(task, track)
    hashes = [row["references_hash"] for row in rows if row["subject"] == subject]
    return bool(hashes) and references_hash(references or track.references("test")) in hashes


def _publications(task: Task, track: Track) -> list[sqlite3.Row]:
    """Those of the track's present source, with any references. What was seen stays seen."""
    if not track.has("test"):
        return []
    with reading(task) as database:
        query = "SELECT * FROM publications WHERE track = ?"
        rows = database.execute(query, (track.name,)).fetchall()
        sources = track.sources("test") if rows else []
        return [row for row in rows if difference(database, row["source_hash"], sources) is None]


def ended_by(task: Task, track: Track, phase_name: str, moment: datetime) -> str | None:
    """What had been published by then that would let a team pick or make a better run."""
    rows = _publications(task, track) if phase_name == "test" else []
    seen = {row["subject"] for row in rows if row["published_at"] <= stamp(moment)}
    if scores_are_live(task) and not task.rules.phases.test.has_closed(moment):
        seen.discard("scores")
    return "references" if "references" in seen else next(iter(seen), None)


def require_open(task: Task, phase_name: str, moment: datetime) -> None:
    """Refuse unless a team could submit at that moment."""
    phase, show = task.rules.phase(phase_name), task.rules.show_time
    if phase is None:
        raise PhaseClosed(f"This task has no {phase_name} phase. Use `mtkit score` for practice.")
    if phases_are_held(task):
        raise PhaseClosed(
            f"Runs are paused until {task.rules.organizers} correct a mistake in the task's rules."
        )
    if phase.opens and not phase.has_opened(moment):
        raise PhaseClosed(f"The {phase_name} phase opens at {show(phase.opens)}. Submit then.")
    if phase.closes and phase.has_closed(moment):
        precisions = ("minutes", "seconds")
        telling = (each for each in precisions if show(moment, each) != show(phase.closes, each))
        precision = next(telling, "microseconds")
        raise PhaseClosed(
            f"The {phase_name} phase closed at {show(phase.closes, precision)}, and this came at "
            f"{show(moment, precision)}. Only {task.rules.organizers} can make an exception."
        )


def phases_are_held(task: Task) -> bool:
    return task.slip is not None and "phases" in task.slip.held


def require_changeable(task: Task, track: Track, phase_name: str, moment: datetime) -> None:
    """Refuse what a team asked for at that moment, if the phase was closed or has ended since."""
    require_open(task, phase_name, moment)
    if subject := ended_by(task, track, phase_name, now()):
        raise PhaseClosed(
            f"The {subject} of {track.name} were published, so its test phase is over."
        )


def takes_runs(task: Task, track: Track, phase_name: str) -> bool:
    """Whether teams can submit now."""
    try:
        require_changeable(task, track, phase_name, now())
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
    is_open = task.rules.phases.test.has_opened(now()) and not phases_are_held(task)
    return caller.is_organizer or is_open


def may_read_references(task: Task, track: Track, caller: Caller) -> bool:
    """This covers whatever quotes the test references or measures single segments on them."""
    return caller.is_organizer or references_published(task, track)


def may_read_translation(task: Task, caller: Caller, run: Run) -> bool:
    """Others' output can be resubmitted, and a good one all but quotes the references."""
    if owns(caller, run):
        return True
    return may_list(caller, run) and references_published(task, task.track(run.track))


def references(task: Task, track: Track, caller: Caller, split: str = "test") -> list[list[str]]:
    if split != "test" or caller.is_organizer:
        return track.references(split)
    # What is judged is what was read, so replacing the files meanwhile gives nothing away.
    texts = track.references(split) if references_were_published(task, track) else []
    if not texts or not _published(task, track, "references", texts):
        raise NotAllowed("The references are not published yet.")
    return texts


def translation(task: Task, caller: Caller, run: Run) -> list[str]:
    if not may_read_translation(task, caller, run):
        raise NotAllowed("Other teams' translations open when the references are published.")
    return stored_segments(task, run)


def statistics(
    task: Task, track: Track, caller: Caller, runs: Sequence[Run], *metrics: str
) -> list[np.ndarray]:
    """Per-segment statistics, [segments, k] for each test run, with the metrics side by side."""
    allowed = all(may_list(caller, run) for run in runs)
    if not allowed or not may_read_references(task, track, caller):
        raise NotAllowed("Scores of single segments open when the references are published.")
    with reading(task) as database:
        TrackScorer.of(task, track, "test").complete_scores(database, runs)
    return stored_statistics(task, runs, *metrics)


def owns(caller: Caller, run: Run) -> bool:
    return caller.is_organizer or caller.team_id == run.team_id
