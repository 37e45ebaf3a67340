"""The task and the visitor of the page being drawn."""

import streamlit as st

from mtkit.task import Task
from mtkit.task.teams import Caller

from .cookie import signed_in


def current() -> tuple[Task, Caller]:
    """As they are now. A callback or a fragment runs outside its page, so it must ask again."""
    task = Task.open(st.session_state["folder"])
    return task, signed_in(task, st.context.cookies)


def has_changed(caller: Caller) -> bool:
    """Whether the page on the screen was drawn for another token. A new name is no change."""
    return st.session_state.get("token_id", caller.token_id) != caller.token_id
