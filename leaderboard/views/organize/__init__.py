"""The organizer's page: everything that a task needs once its data is added."""

import streamlit as st

from mtkit.task import Task
from mtkit.task.teams import Caller

from ... import markup
from . import downloads, human, publish, rules, runs, teams

PARTS = {
    "Runs": runs.part,
    "Teams and tokens": teams.part,
    "Rules": rules.part,
    "Human evaluation": human.part,
    "Publish": publish.part,
    "Downloads": downloads.part,
}


def page(task: Task, caller: Caller) -> None:
    markup.heading("Organize")
    tabs = st.tabs(list(PARTS), key="part", on_change="rerun", bind="query-params")
    for tab, part in zip(tabs, PARTS.values(), strict=True):
        if tab.open:
            with tab, markup.problems_shown(caller):
                part(task, caller)
