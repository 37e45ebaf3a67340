"""A team signs itself up, and gets its token."""

from functools import partial

import streamlit as st

from mtkit.task import Task
from mtkit.task.sign_up import SignUp, sign_up, why_closed
from mtkit.task.teams import MAX_NAME_LENGTH, Caller

from .. import actions, markup
from ..limits import SIGN_UPS
from ..markup import pieces
from .account import show_tokens


def page(task: Task, caller: Caller) -> None:
    # The token stays for as long as the tab does, whatever else is clicked or closes meanwhile.
    made: list[SignUp] = st.session_state.setdefault("sign-ups", [])
    with st.container(horizontal_alignment="center"), st.container(width=560):
        markup.heading("Register a team", task.rules.name)
        for each in made:
            _token(task, each)
        reason = why_closed(task)
        with actions.panel("register", form=not (made or reason)) as panel:
            if reason and not made:
                markup.notice(reason, "warning")
            elif not made:
                _form(task, panel, made)


def _form(task: Task, panel: actions.Panel, made: list[SignUp]) -> None:
    name, email = panel.field("name"), panel.field("email")
    st.text_input("Team name, for all to see", max_chars=MAX_NAME_LENGTH, key=name)
    st.text_input("Email, for the organizers only", key=email, autocomplete="email")
    if task.rules.registration == "approval":
        st.caption("You get your token now. It works once the organizers approve your team.")
    panel.button("Register", partial(_register, st.context.ip_address, made), type="primary")


def _register(
    address: str | None, made: list[SignUp], task: Task, caller: Caller, name: str, email: str
) -> None:
    SIGN_UPS.count_address(address)
    made.append(sign_up(task, name, email))


def _token(task: Task, made: SignUp) -> None:
    state = "is registered" if made.approved else f"waits for {task.rules.organizers} to approve it"
    name = markup.isolated(made.name)
    markup.notice(f"{name} {state}. Save its token now: it is shown only once.", "success")
    show_tokens([(made.name, "team", "", made.token)])
    if made.approved:
        st.html(pieces("account").enter(made.token))
