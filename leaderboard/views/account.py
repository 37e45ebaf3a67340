"""Signing in and out, for every role."""

from collections.abc import Sequence

import streamlit as st

from mtkit.formats.display.table import Cell
from mtkit.task import Task
from mtkit.task.sign_up import why_closed
from mtkit.task.teams import PUBLIC, Caller, token_refusal

from ..cookie import was_revoked
from ..markup import pieces


def page(task: Task, caller: Caller, needed: str | None = None) -> None:
    """It also stands in for a page that `needed` another role."""
    if caller != PUBLIC:
        st.html(pieces("account").sign_out(caller, needed))
        return
    problems = {
        "NotAllowed": str(token_refusal(task)),
        "NotApproved": str(token_refusal(task, is_waiting=True)),
        "Unavailable": "The server could not check the token. Try again in a minute.",
    }
    revoked = "NotAllowed" if was_revoked(task, st.context.cookies) else ""
    problem = problems.get(st.query_params.get("problem", revoked))
    st.html(pieces("account").sign_in(problem, needed, task.rules, not why_closed(task)))


def show_tokens(rows: Sequence[Sequence[Cell]]) -> None:
    """Each row is a name, a role, an email address and a token."""
    st.html(pieces("account").tokens(rows))
    st.html(pieces("account").copying(), unsafe_allow_javascript=True)
