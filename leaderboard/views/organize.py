"""The organizer's page: runs, teams and tokens, and publishing."""

import streamlit as st

from mtkit.formats.display.table import Column, Table
from mtkit.task import Task, access
from mtkit.task.registration import register
from mtkit.task.teams import MAX_NAME_LENGTH, Caller, Role, add_token, revoke, roster

from .. import markup
from ..markup import pieces
from ..status import own_runs
from . import run_list

PARTS = ("Runs", "Teams and tokens", "Publish")
_ROLES: tuple[Role, ...] = ("team", "rater", "organizer")


def page(task: Task, caller: Caller) -> None:
    markup.heading("Organize")
    tabs = st.tabs(PARTS, key="part", on_change="rerun", bind="query-params")
    for tab, view in zip(tabs, (_runs, _teams, _publish), strict=True):
        if tab.open:
            with tab, markup.problems_shown(caller):
                view(task, caller)


def _runs(task: Task, caller: Caller) -> None:
    runs = own_runs(task, caller)
    if not runs:
        markup.empty("No runs yet", "Give each team a token, under Teams and tokens.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        track = st.selectbox("Track", list(task.rules.tracks), None, placeholder="All", width=150)
        teams = sorted({run.team for run in runs}, key=str.casefold)
        team = st.selectbox("Team", teams, None, placeholder="All", width=240)
        st.html(pieces("team").every_run(), width="content")
    runs = [run for run in runs if track in (None, run.track) and team in (None, run.team)]
    if not runs:
        markup.empty("No run matches", "That team has not entered that track.")
    run_list.show(task, caller, runs)


def _teams(task: Task, caller: Caller) -> None:
    fresh = st.container()
    left, right = st.columns([2, 3], gap="large")
    with left:
        for form in _add_one, _add_many, _revoke:
            with markup.problems_shown(caller):
                form(task, caller)
    with right:
        markup.table(roster(task, caller))
    if rows := st.session_state.get("new-tokens"):
        with fresh:
            _show_tokens(rows)


def _add_one(task: Task, caller: Caller) -> None:
    with st.form("add-one", clear_on_submit=True):
        name = st.text_input("Name", max_chars=MAX_NAME_LENGTH)
        role = st.radio("Role", _ROLES, horizontal=True)
        if st.form_submit_button("Create a token", type="primary"):
            token = add_token(task, caller, name, role)
            st.session_state.setdefault("new-tokens", []).append((name, "", token))


def _add_many(task: Task, caller: Caller) -> None:
    with st.form("add-many"):
        file = st.file_uploader("Registration spreadsheet (xlsx, CSV or TSV)")
        column = st.text_input("Column of team names", placeholder="Found by its heading")
        if st.form_submit_button("Create tokens for new teams"):
            if file is None:
                markup.notice("Choose a file first.", "warning")
                return
            added = register(task, caller, file.name, file.getvalue(), column or None)
            st.session_state.setdefault("new-tokens", []).extend(added.rows)
            for note in added.notes:
                markup.notice(note)


def _revoke(task: Task, caller: Caller) -> None:
    holders = {
        f"{name} ({role})": (str(name), role)
        for name, role, state, _ in roster(task, caller).rows
        if state == "active"
    }
    with st.form("revoke"):
        holder = st.selectbox("Token to revoke", list(holders), None, key="holder")
        if st.form_submit_button("Revoke") and holder:
            name, role = holders[holder]
            revoke(task, caller, name, _ROLES[_ROLES.index(role)])
            st.rerun()


def _show_tokens(rows: list[tuple[str, str, str]]) -> None:
    table = Table([Column("Name"), Column("Email"), Column("Token")], rows)
    markup.notice("Save these tokens now. They are stored hashed, and cannot be shown again.")
    markup.table(table)
    with st.container(horizontal=True):
        content = table.render("csv").encode("utf-8-sig")
        st.download_button(
            "Download as CSV", content, "tokens.csv", "text/csv", on_click="ignore", type="primary"
        )
        if st.button("I have saved them"):
            del st.session_state["new-tokens"]
            st.rerun()


def _publish(task: Task, caller: Caller) -> None:
    tracks = [track for track in task.tracks if track.has("test")]
    if not tracks:
        markup.empty("Nothing to publish", "No track has a test set yet.")
        return
    scores = [access.scores_published(task, track) for track in tracks]
    references = [access.references_published(task, track) for track in tracks]
    rows = [
        [track.name, *("published" if published else "not published" for published in states)]
        for track, *states in zip(tracks, scores, references, strict=True)
    ]
    markup.table(Table([*map(Column, ("Track", "Scores", "References"))], rows))
    left, right = st.columns(2)
    if not all(scores):
        effect = "Everyone sees every counted run’s scores, ranks and p-values."
        if not access.scores_are_live(task):
            effect += " This ends the test phase: teams can no longer submit or choose a run."
        with left:
            _publish_form(task, caller, "scores", effect)
    if not all(references):
        effect = (
            "This publishes the scores too, and ends the test phase. Everyone can read the "
            "references and each other’s translations."
        )
        with right:
            _publish_form(task, caller, "references", effect)


def _publish_form(task: Task, caller: Caller, subject: str, effect: str) -> None:
    with st.form(f"publish-{subject}"):
        markup.section(subject.title(), effect)
        sure = st.checkbox(f"I know that the {subject} cannot be hidden again")
        if st.form_submit_button(f"Publish the {subject}", type="primary"):
            if not sure:
                markup.notice("Tick the box first.", "warning")
                return
            with markup.problems_shown(caller):
                access.publish(task, caller, references=subject == "references")
                st.rerun()
