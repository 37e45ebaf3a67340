"""A team's page: upload a run, read the verdict, and look after the runs sent so far."""

from dataclasses import astuple
from functools import partial
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from mtkit.base.refusals import Refusal, SuspectFile
from mtkit.formats.display.table import Column, Table
from mtkit.render.html import track_title
from mtkit.store.runs import DESCRIPTION_FIELDS
from mtkit.submissions.choices import own_run
from mtkit.submissions.intake import Receipt, Upload, submit
from mtkit.submissions.quota import Quota, remaining
from mtkit.task import Task, Track, access
from mtkit.task.teams import Caller

from .. import actions, markup, visit
from ..limits import UPLOADS
from ..markup import pieces
from ..problems import worded
from ..status import open_phases, own_runs
from . import run_list
from .controls import choose_file, has_tracks, keep_fresh
from .overview import phase_cards

Targets = dict[str, tuple[Track, str]]  # tracks and phases, by their labels
_CONSTRAINED = {"Constrained: only the task’s data": True, "Unconstrained: other data too": False}


def page(task: Task, caller: Caller) -> None:
    keep_fresh()
    markup.heading(caller.name)
    if not has_tracks(task):
        return
    targets: Targets = {
        f"{track_title(track)} ({track.name}), {phase} set": (track, phase)
        for track, phase in open_phases(task)
    }
    left, right = st.columns([2, 3], gap="large")
    with left:
        markup.section("Submit a run")
        _form(targets)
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
            markup.empty("No runs yet", "A file that the checks refuse uses no quota.")


def _form(open_now: Targets) -> None:
    if not open_now:
        markup.notice("No track is taking runs now.", "warning")
    with actions.panel("upload", form=True, clear=True) as panel:
        # A target that closes stays in the list, or another would take its place under the file.
        targets: Targets = st.session_state.setdefault(f"{panel.key}-targets", {})
        targets |= open_now
        doubted = st.session_state.setdefault(f"{panel.key}-doubted", set())
        if not targets:
            return
        # Of several, none is chosen: a run in the wrong track would spend that track's quota.
        only = 0 if len(targets) == 1 else None
        st.selectbox("Track", list(targets), only, key=panel.field("target"))
        choose_file(
            "Translation",
            panel.field("file"),
            help="Text with one line for each source line, a table with ids, WMT XML, SGML or "
            "JSONL. It may be packed as .gz or .zip.",
        )
        line, *details = DESCRIPTION_FIELDS
        run_list.description_fields(panel, [line])
        with st.expander("More about the system, now or later"):
            run_list.description_fields(panel, details)
        st.radio(
            "Training data",
            list(_CONSTRAINED),
            None,
            key=panel.field("data"),
            help="With no answer, a file that you sent before stays as it was. A new one is "
            "constrained, unless its name has the word “unconstrained”.",
        )
        st.checkbox("Keep as primary, even after later runs", key=panel.field("primary"))
        send = partial(_send, targets, doubted)
        with st.container(horizontal=True):
            panel.button("Check and submit", partial(send, False), type="primary")
            if doubted:
                panel.button("Insist: the file is right as it is", partial(send, True))


def _send(
    targets: Targets,
    doubted: set[tuple[str, str]],
    insists: bool,
    task: Task,
    caller: Caller,
    *,
    target: str | None,
    file: UploadedFile | None,
    data: str | None,
    primary: bool,
    **said: Any,
) -> actions.Said:
    """Insisting overrules only the doubts that were shown: those of this file in this track."""
    if target is None or target not in targets:
        raise Refusal("Choose a track first.")
    if not isinstance(file, UploadedFile):
        raise Refusal("Nothing was submitted, as no file has arrived. Choose your file.")
    track, phase = targets[target]
    said["insist"] = insists and (file.file_id, target) in doubted
    # An untouched control is no choice, and must change nothing.
    chosen = (primary and phase == "test") or None, _CONSTRAINED.get(data or "")
    upload = Upload(file.name, file.getvalue(), track.name, phase, *chosen, **said)
    UPLOADS.count(caller)
    doubted.clear()
    try:
        return partial(_show_receipt, file.name, submit(task, caller, upload))
    except SuspectFile:
        doubted.add((file.file_id, target))
        raise


def _show_receipt(file_name: str, receipt: Receipt) -> None:
    """With the run as it is now."""
    task, caller = visit.current()
    run = own_run(task, caller, receipt.run.id)
    card = run_list.cards(task, caller, [run])[run]
    visibility = access.score_visibility(task, task.track(run.track), caller, run.phase)
    st.html(pieces("team").receipt(file_name, receipt.duplicate, run, card, visibility))
    for remark in receipt.remarks:
        markup.notice(worded(remark), "warning")


def _quotas(task: Task, caller: Caller, targets: Targets) -> None:
    rows = [
        [track.name, phase, *("no limit" if left is None else left for left in astuple(quota))]
        for track, phase in targets.values()
        if (quota := remaining(task, caller, track, phase)) != Quota(None, None)
    ]
    columns = [Column("Track"), Column("Phase"), Column("Runs left", True), Column("Today", True)]
    if rows:
        markup.table(Table(columns, rows))
