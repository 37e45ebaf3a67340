"""Who has submitted where, every run, and rescoring."""

from collections import Counter
from collections.abc import Sequence

import streamlit as st

from mtkit.base.errors import counted
from mtkit.formats.display.table import Column, Table
from mtkit.store.runs import Run
from mtkit.submissions.queue import pending_jobs, retry
from mtkit.submissions.rescoring import Rescoring, rescore
from mtkit.task import Task
from mtkit.task.roster import members
from mtkit.task.teams import Caller

from ... import actions, address, markup
from ...markup import pieces
from ...problems import worded
from ...status import own_runs
from .. import run_list
from ..controls import paged_table

TEAMS_PER_PAGE = 15


def part(task: Task, caller: Caller) -> None:
    runs = own_runs(task, caller)
    left, right = st.columns([2, 3], gap="large")
    with left:
        _entries(task, caller, runs)
        if runs:
            markup.section("Rescoring", "Needed after a change to a test set or to the scoring.")
            with actions.panel("rescore") as panel:
                panel.button("Rescore", _rescore)
            _slow_scores(task, runs)
    with right:
        markup.section("Runs")
        if runs:
            _list(task, caller, runs)
        else:
            markup.empty("No runs yet", "Let teams register under Rules, or give them tokens.")


def _entries(task: Task, caller: Caller, runs: Sequence[Run]) -> None:
    markup.section("Who has submitted where", "Test runs that count, in each track.")
    listed = members(task, caller)
    if waiting := sum(each.token == "waiting" for each in listed):
        markup.notice(f"To approve, under Teams and tokens: {counted(waiting, 'team')}.", "warning")
    counts = Counter((run.team, run.track) for run in runs if run.is_rankable)
    entered, tracks = {team for team, _ in counts}, list(task.rules.tracks)
    teams = [
        each.name
        for each in listed
        if each.role == "team" and (each.token == "active" or each.name in entered)
    ]
    if teams:
        rows = [[team, *(counts[team, track] or "–" for track in tracks)] for team in teams]
        columns = [Column("Team"), *(Column(track, numeric=True) for track in tracks)]
        note = f"With a run: {len(entered):,} of {counted(len(teams), 'team')}."
        paged_table(Table(columns, rows, [note]), "entries", TEAMS_PER_PAGE)


def _list(task: Task, caller: Caller, runs: Sequence[Run]) -> None:
    teams = sorted({run.team for run in runs}, key=str.casefold)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        track = address.optional("Track", "in", list(task.rules.tracks), width=130)
        team = address.optional("Team", "of", teams, width=200)
        st.html(pieces("team").every_run(), width="content")
    runs = [run for run in runs if track in (None, run.track) and team in (None, run.team)]
    if not runs:
        markup.empty("No run matches", "That team has not entered that track.")
    run_list.show(task, caller, runs)


def _rescore(task: Task, caller: Caller) -> str:
    caller.require("organizer")
    return rescore(task, slow=False).summary()


def _slow_scores(task: Task, runs: Sequence[Run]) -> None:
    state = Rescoring(pending=pending_jobs(task, runs))
    with actions.panel("retry") as panel:
        if state.pending:
            markup.section("Slow scores", f"{len(state.pending):,} pending.")
        for failure in state.failures():
            markup.notice(worded(failure), "error")
        if state.failures():
            panel.button("Try them again", _retry)


def _retry(task: Task, caller: Caller) -> str:
    retry(task, caller)
    return "The scores that failed are back in the queue."
