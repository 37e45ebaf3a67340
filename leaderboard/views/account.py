"""Signing in and out, for every role."""

import streamlit as st

from mtkit.task import Task
from mtkit.task.teams import PUBLIC, Caller

from ..cookie import was_revoked
from ..markup import pieces

_PROBLEMS = {
    "NotAllowed": "This token is unknown or was revoked. Ask the organizers for a new one.",
    "Unavailable": "The server could not check the token. Try again in a minute.",
}


def page(task: Task, caller: Caller) -> None:
    if caller != PUBLIC:
        st.html(pieces("account").sign_out(caller))
        return
    revoked = "NotAllowed" if was_revoked(task, st.context.cookies) else ""
    st.html(pieces("account").sign_in(_PROBLEMS.get(st.query_params.get("problem", revoked))))
