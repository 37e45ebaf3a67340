"""A team's page: upload a run, read the verdict, and look after the runs sent so far."""

from dataclasses import astuple, replace

import streamlit as st

from mtkit.base.refusals import SuspectFile, api_name
from mtkit.formats.display.table import Column, Table
from mtkit.render.html import track_title
from mtkit.submissions.intake import MAX_DESCRIPTION_LENGTH, Receipt, Upload, submit
from mtkit.submissions.quota import Quota, remaining
from mtkit.task import Task, Track, access
from mtkit.task.rules import PHASES
from mtkit.task.teams import Caller

from .. import markup
from ..limits import UPLOADS
from ..markup import pieces
from ..problems import Problem, explain, worded
from ..status import own_runs
from . import run_list
from .controls import has_tracks
from .overview import phase_cards

Targets = dict[str, tuple[Track, str]]  # the open tracks and phases, by their labels
_CONSTRAINED = {"Constrained: only the task’s data": True, "Unconstrained: other data too": False}


def page(task: Task, caller: Caller) -> None:
    markup.heading(caller.name)
    if not has_tracks(task):
        return
    targets: Targets = {
        f"{track_title(track)} ({track.name}), {phase} set": (track, phase)
        for track in task.tracks
        for phase in reversed(PHASES)
        if access.takes_runs(task, track, phase)
    }
    left, right = st.columns([2, 3], gap="large")
    with left:
        markup.section("Submit a run")
        _form(task, caller, targets)
        st.html(pieces("overview").phases(phase_cards(task)))
    with right:
        markup.section("Your runs")
        _quotas(task, caller, targets)
        if runs := own_runs(task, caller):
            run_list.show(task, caller, runs)
            st.caption(
                "Your primary run is the one that is ranked: the one sent last, unless you choose. "
                "Withdrawing a run hides it, and does not give its quota back."
            )
        else:
            markup.empty("No runs yet", "A file that the checks refuse costs you nothing.")


def _form(task: Task, caller: Caller, targets: Targets) -> None:
    if not targets:
        markup.notice("No track is taking runs now.", "warning")
        return
    with st.form("upload", border=False):
        # Nothing is chosen beforehand: a run in the wrong track would spend that track's quota.
        target = st.selectbox("Track", list(targets), 0 if len(targets) == 1 else None)
        file = st.file_uploader(
            "Translation",
            help="Text with one line for each source line, a table with ids, WMT XML, SGML or "
            "JSONL. It may be packed as .gz or .zip.",
        )
        description = st.text_input("Description, for all to see", max_chars=MAX_DESCRIPTION_LENGTH)
        data = st.radio(
            "Training data",
            list(_CONSTRAINED),
            None,
            help="With no answer, a file that you sent before stays as it was. A new one is "
            "constrained, unless its name has the word “unconstrained”.",
        )
        primary = st.checkbox("Keep as primary, even after later runs")
        sent = st.form_submit_button("Check and submit", type="primary")
    if file is not None and target is not None:
        track, phase = targets[target]
        # An untouched control is no choice, and must change nothing.
        said = (primary and phase == "test") or None, _CONSTRAINED.get(data or ""), description
        upload = Upload(file.name, file.getvalue(), track.name, phase, *said)
        _take(task, caller, upload, (file.file_id, target), sent)
    elif sent:
        markup.notice(f"Choose a {'file' if target else 'track'} first.", "warning")


def _quotas(task: Task, caller: Caller, targets: Targets) -> None:
    rows = [
        [track.name, phase, *("no limit" if left is None else left for left in astuple(quota))]
        for track, phase in targets.values()
        if (quota := remaining(task, caller, track, phase)) != Quota(None, None)
    ]
    columns = [Column("Track"), Column("Phase"), Column("Runs left", True), Column("Today", True)]
    if rows:
        markup.table(Table(columns, rows))


def _take(task: Task, caller: Caller, upload: Upload, key: tuple[str, ...], sent: bool) -> None:
    """The verdict is kept for as long as the same file is chosen."""
    if sent:
        st.session_state["verdict"] = key, _send(task, caller, upload)
    verdict_key, verdict = st.session_state.get("verdict", (None, None))
    if verdict_key != key:
        return
    if isinstance(verdict, Receipt):
        scores = run_list.headed_scores(task, verdict.run.track, verdict.scores)
        st.html(pieces("team").receipt(verdict, scores))
        for remark in verdict.remarks:
            markup.notice(worded(remark), "warning")
    elif verdict.kind != api_name(SuspectFile):
        markup.notice(verdict.message, "error")
    else:
        markup.notice(verdict.message, "warning")
        if st.button("Insist: the file is right as it is"):
            st.session_state["verdict"] = key, _send(task, caller, replace(upload, insist=True))
            st.rerun()


def _send(task: Task, caller: Caller, upload: Upload) -> Receipt | Problem:
    try:
        UPLOADS.count(caller)
        return submit(task, caller, upload)
    except Exception as error:  # noqa: BLE001
        return explain(error, caller)
