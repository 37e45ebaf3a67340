"""The findings, the static site and a backup."""

from functools import partial

import streamlit as st

from mtkit.store.connection import now
from mtkit.task import Task
from mtkit.task.teams import Caller

from ... import actions, exports, markup
from ...markup import pieces
from ...problems import worded

_LEADS = {
    "findings": "The overview paper’s tables and figures, as HTML and LaTeX, published or not.",
    "site": "A leaderboard that needs no server. It holds only what is published.",
    "backup": "The whole task, with its hidden references. Do not share it.",
}


def part(task: Task, caller: Caller) -> None:
    for column, (name, lead) in zip(st.columns(len(_LEADS)), _LEADS.items(), strict=True):
        with column, actions.panel(f"export-{name}", border=True) as panel:
            markup.section(name.title(), lead)
            panel.button(f"Prepare the {name}", partial(_prepare, name))


def _prepare(name: str, task: Task, caller: Caller) -> actions.Said:
    remarks = [f"As of {task.rules.show_time(now())}.", *exports.pack(task, caller, name)]
    return partial(st.html, pieces("organize/downloads").ready(name, worded(" ".join(remarks))))
