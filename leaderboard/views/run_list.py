"""Runs as cards, with what their team or the organizer can do to them."""

from collections.abc import Callable, Sequence

import streamlit as st

from mtkit.base.refusals import StaleScores
from mtkit.store.runs import Run
from mtkit.submissions import choices
from mtkit.task import Task, access
from mtkit.task.metrics import ranked_metric
from mtkit.task.teams import Caller

from .. import actions
from ..markup import pieces
from ..rankings import standings
from .controls import page_of

RUNS_PER_PAGE = 10


def show(task: Task, caller: Caller, runs: Sequence[Run]) -> None:
    """Newest first."""
    place = st.container()
    shown = page_of(runs[::-1], "page", RUNS_PER_PAGE)
    scores: dict[int, dict[str, float]] = {}
    marks: dict[int, list[str]] = {}
    withdrawn = not all(run.counts for run in shown)
    remarks, changeable = {}, {}
    for entry in dict.fromkeys((run.track, run.phase) for run in shown):
        if entry[0] not in task.rules.tracks:
            remarks[entry], changeable[entry] = "This track is no longer in the task.", False
            continue
        track, phase = task.track(entry[0]), entry[1]
        changeable[entry] = caller.is_organizer or access.takes_runs(task, track, phase)
        try:
            board = standings(task, track, caller, phase=phase, withdrawn=withdrawn)
        except StaleScores as error:
            remarks[entry] = str(error)
        else:
            scores |= {each.run.id: each.scores for each in board.entries}
            marks |= {each.run.id: each.marks for each in board.entries}
            remarks[entry] = " ".join(board.notes)
    for run in shown:
        entry = run.track, run.phase
        with place.container(border=True, gap="xsmall", key=f"run-{run.id}"):
            headed = headed_scores(task, run.track, scores.get(run.id, {}))
            received = task.rules.show_time(run.received_at)
            about = received, marks.get(run.id, run.marks), headed, remarks[entry]
            st.html(pieces("team").run(run, caller.is_organizer, *about))
            with actions.panel(f"run-{run.id}") as panel:
                if changeable[entry] and not choices.why_not_restorable(task, caller, run):
                    _actions(panel, run)


def headed_scores(task: Task, track: str, scores: dict[str, float]) -> dict[str, float]:
    """By heading, in the task's order, with the ranking metric first."""
    scoring = task.rules.scoring_of(track)
    return {ranked_metric(n, scoring).heading: scores[n] for n in scoring.names if n in scores}


def _actions(panel: actions.Panel, run: Run) -> None:
    def offer(label: str, change: Callable[[Task, Caller, int], Run], state: str) -> None:
        def do(task: Task, caller: Caller) -> str:
            changed = change(task, caller, run.id)
            return f"Run {changed.id} of {changed.team} in {changed.track} is {state}."

        panel.button(label, do, size="small")

    with st.container(horizontal=True, gap="xsmall"):
        if run.is_rankable and not run.primary:
            offer("Make primary", choices.choose_primary, "now the primary run")
        if run.withdrawn:
            offer("Restore", choices.restore, "restored")
        else:
            offer("Withdraw", choices.withdraw, "withdrawn")
