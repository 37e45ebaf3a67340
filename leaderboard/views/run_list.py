"""Runs as cards, with what their team or the organizer can do to them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import streamlit as st

from mtkit.base.refusals import NotFound, StaleScores
from mtkit.store.runs import DESCRIPTION_FIELDS, Run
from mtkit.submissions import choices
from mtkit.submissions.description import MAX_LENGTH
from mtkit.task import Task, access
from mtkit.task.metrics import RankedMetric
from mtkit.task.teams import Caller

from .. import actions, address
from ..markup import pieces
from ..problems import worded
from ..rankings import standings
from .controls import page_of

RUNS_PER_PAGE = 10
_EXAMPLES = {
    "description": "A line that everyone will see",
    "base_model": "Such as NLLB-200, or none",
    "parameters": "Such as 600M or 1.3B",
    "data_used": "Such as the task’s data and Samanantar",
    "paper": "https://",
}


@dataclass(frozen=True)
class Card:
    """What the caller may know of a run. `scores` begin with the ranking metric's."""

    marks: list[str]
    scores: Sequence[tuple[RankedMetric, float]] = ()
    remark: str = ""


def show(task: Task, caller: Caller, runs: Sequence[Run]) -> None:
    """Newest first."""
    place = st.container()
    for run, card in cards(task, caller, page_of(runs[::-1], "page", RUNS_PER_PAGE)).items():
        with place.container(border=True, gap="xsmall", key=f"run-{run.id}"):
            received = task.rules.show_time(run.received_at)
            st.html(pieces("team").run(run, caller.is_organizer, received, card))
            if run.track in task.rules.tracks:
                _choices(task, caller, run)
                _description(task, caller, run)


def cards(task: Task, caller: Caller, runs: Sequence[Run]) -> dict[Run, Card]:
    found = {run: Card(run.marks) for run in runs}
    withdrawn = not all(run.counts for run in runs)
    for track, phase in dict.fromkeys((run.track, run.phase) for run in runs):
        entered = [run for run in runs if (run.track, run.phase) == (track, phase)]
        try:
            if track not in task.rules.tracks:
                raise NotFound("This track is no longer in the task.")
            board = standings(task, task.track(track), caller, phase=phase, withdrawn=withdrawn)
        except (NotFound, StaleScores) as error:
            found |= {run: Card(run.marks, remark=worded(str(error))) for run in entered}
            continue
        for entry in filter(lambda entry: entry.run in found, board.entries):
            shown = [each for each in board.metrics.values() if each.name in entry.scores]
            scores = [(each, entry.scores[each.name]) for each in shown]
            found[entry.run] = Card(entry.marks, scores, " ".join(board.notes))
    return found


def description_fields(panel: actions.Panel, names: Iterable[str], run: Run | None = None) -> None:
    for name in names:
        st.text_input(
            DESCRIPTION_FIELDS[name],
            run.said[name] if run else "",
            max_chars=MAX_LENGTH,
            key=panel.field(name),
            placeholder=_EXAMPLES[name],
        )


def _choices(task: Task, caller: Caller, run: Run) -> None:
    def offer(label: str, change: Callable[[Task, Caller, int], Run], state: str) -> None:
        def do(task: Task, caller: Caller) -> str:
            changed = change(task, caller, run.id)
            return f"Run {changed.id} of {changed.team} in {changed.track} was {state}."

        panel.button(label, do, size="small")

    is_open = caller.is_organizer or access.takes_runs(task, task.track(run.track), run.phase)
    with actions.panel(f"run-{run.id}") as panel:
        if not is_open or choices.why_not_restorable(task, caller, run):
            return
        with st.container(horizontal=True, gap="xsmall"):
            if run.is_rankable and not run.primary:
                offer("Make primary", choices.choose_primary, "made primary")
            elif run.primary and not run.pinned:
                offer("Keep as primary", choices.choose_primary, "pinned as primary")
            if run.withdrawn:
                offer("Restore", choices.restore, "restored")
            else:
                offer("Withdraw", choices.withdraw, "withdrawn")


def _description(task: Task, caller: Caller, run: Run) -> None:
    def save(task: Task, caller: Caller, **said: str) -> str:
        choices.describe(task, caller, run.id, **said)
        return f"The description of run {run.id} was saved."

    if run.counts and choices.is_describable(task, caller, run):
        box = address.expander("Describe the system", f"describe-{run.id}")
        if box.open:
            with box, actions.panel(f"describe-{run.id}", form=True) as panel:
                description_fields(panel, DESCRIPTION_FIELDS, run)
                panel.button("Save", save)
