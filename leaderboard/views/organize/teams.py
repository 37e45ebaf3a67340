"""Approving, renaming and removing teams."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from mtkit.base.errors import InputError, counted, some
from mtkit.formats.display.table import Column, Table
from mtkit.task import Task
from mtkit.task.roster import Member, members, remove, rename, roster
from mtkit.task.sign_up import approve
from mtkit.task.teams import MAX_NAME_LENGTH, Caller, revoke

from ... import actions, markup
from ..controls import paged_table
from . import tokens
from .human import open_rounds

MEMBERS_PER_PAGE = 50


def part(task: Task, caller: Caller) -> None:
    listed = members(task, caller)
    _waiting([each for each in listed if each.token == "waiting"])
    left, right = st.columns(2, gap="large")
    with left:
        tokens.forms()
    with right:
        markup.section("Teams, raters and organizers", "Only organizers see email addresses.")
        _change(listed)
        paged_table(table := roster(listed), "members", MEMBERS_PER_PAGE)
        content = partial(tokens.as_csv, table)
        st.download_button("The list as CSV", content, "teams.csv", "text/csv", on_click="ignore")


def _waiting(waiting: Sequence[Member]) -> None:
    names = [each.name for each in waiting]
    with actions.panel("waiting") as panel:
        if not waiting:
            return
        markup.section("Waiting for approval")
        rows = [(each.name, each.email) for each in waiting]
        paged_table(Table([Column("Team"), Column("Email")], rows), "waiting", MEMBERS_PER_PAGE)
        st.multiselect("Teams to approve or refuse", names, key=panel.field("names"))
        with st.container(horizontal=True):
            panel.button("Approve", _approve, type="primary")
            panel.button("Refuse", _remove, ask=_removal)
            panel.button(
                "Approve all",
                lambda task, caller, **_: _approve(task, caller, names),
                target=actions.fingerprint(names),
            )


def _approve(task: Task, caller: Caller, names: Sequence[str]) -> str:
    return f"Approved: {_listing(approve(task, caller, names))}. Their tokens work now."


def _change(listed: Sequence[Member]) -> None:
    by_label = {f"{each.name} ({each.role})": each for each in reversed(listed)}
    label = st.selectbox("Rename, revoke or remove", list(by_label)[::-1], None, key="member")
    with actions.panel("member", clear=True) as panel:
        if (member := by_label.get(label or "")) is None:
            return
        if member.role == "team":
            st.text_input("New name", max_chars=MAX_NAME_LENGTH, key=panel.field("new_name"))
        with st.container(horizontal=True):
            if member.role == "team":
                panel.button("Rename", partial(_rename, member.name), target=label)
                do, ask = (partial(step, names=[member.name]) for step in (_remove, _removal))
                panel.button("Remove the team", do, ask=ask, target=label)
            if member.token == "active":
                do, ask = (partial(step, member) for step in (_revoke, _revocation))
                panel.button("Revoke the token", do, ask=ask, target=label)


def _rename(name: str, task: Task, caller: Caller, new_name: str) -> str:
    new_name = rename(task, caller, name, new_name)
    return f"{_listing([name])} is now {_listing([new_name])}. It keeps its token and its runs."


def _removal(task: Task, caller: Caller, names: Sequence[str], **_: str) -> str:
    # Of a sign-up and a team with one name, the sign-up is listed first, and is the one removed.
    teams = {each.name: each for each in members(task, caller)[::-1] if each.role == "team"}
    runs = sum(teams[name].runs or 0 for name in names if name in teams)
    effect = f"This revokes the token of {_listing(names)}, and deletes the email address."
    if runs:
        effect += f" It withdraws {counted(runs, 'run')}, which you can restore under Runs."
        effect += "".join(
            f" Round {each.id} of {each.track} is open, and keeps the items that it has."
            for each in open_rounds(task)
        )
    return effect


def _remove(task: Task, caller: Caller, names: Sequence[str], **_: str) -> str:
    withdrawn = remove(task, caller, names)
    return f"Removed: {_listing(names)}." + f" Runs withdrawn: {withdrawn:,}." * bool(withdrawn)


def _revocation(member: Member, task: Task, caller: Caller, **_: str) -> str:
    effect = f"The token of {_listing([member.name])} stops working at once."
    if (member.role, member.name) == (caller.role, caller.name):
        return f"{effect} It is your own: you will be signed out, and cannot sign in with it again."
    return f"{effect} Runs and ratings stay, and a new token for that name gets them back."


def _revoke(member: Member, task: Task, caller: Caller, **_: str) -> str:
    revoke(task, caller, member.name, member.role)
    return f"The token of {_listing([member.name])} no longer works."


def _listing(names: Sequence[str]) -> str:
    if not names:
        raise InputError("Choose a team first.")
    return some(map(markup.isolated, names))
