"""Creating tokens. Each stays on the page, under its button, until the organizer has saved it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import streamlit as st

from mtkit.base.errors import InputError
from mtkit.formats.display.table import Cell, Column, Table
from mtkit.task import Task
from mtkit.task.registration import Plan, issue, plan_reissue, plan_sheet
from mtkit.task.teams import MAX_NAME_LENGTH, Caller, Role, add_token, clean_name

from ... import actions, markup
from ..account import show_tokens
from ..controls import choose_file

_ROLES = ("team", "rater", "organizer")

Unsaved = list[tuple[Cell, ...]]  # name, role, email and token


def forms() -> None:
    markup.section("New tokens")
    with _form("add-one") as (panel, unsaved):
        st.text_input("Name", max_chars=MAX_NAME_LENGTH, key=panel.field("name"))
        st.radio("Role", _ROLES, horizontal=True, key=panel.field("role"))
        panel.button("Create a token", partial(_add, unsaved), type="primary")
    with _form("add-many") as (panel, unsaved):
        choose_file("Registration spreadsheet (xlsx, CSV or TSV)", panel.field("file"))
        st.text_input("Column", placeholder="Found by its heading", key=panel.field("column"))
        st.caption("You will see what happens to each team before anything does.")
        _offer(panel, "Create tokens for new teams", _plan_sheet, unsaved)
    with _form("reissue") as (panel, unsaved):
        st.caption("If teams’ tokens were lost before you sent them, replace those never used.")
        _offer(panel, "Reissue unused tokens", plan_reissue, unsaved)


def as_csv(table: Table) -> bytes:
    return table.render("csv").encode("utf-8-sig")


@contextmanager
def _form(name: str) -> Iterator[tuple[actions.Panel, Unsaved]]:
    unsaved: Unsaved = st.session_state.setdefault(f"unsaved-{name}", [])
    with st.container(border=True):
        with actions.panel(name, form=True, clear=True) as panel:
            yield panel, unsaved
        if not unsaved:
            return
        markup.notice("Save these tokens now. They cannot be shown again.", "success")
        show_tokens(unsaved[::-1])
        content = as_csv(Table([*map(Column, ("Name", "Role", "Email", "Token"))], unsaved))
        with actions.panel(f"saved-{name}") as panel, st.container(horizontal=True):
            st.download_button(
                "Download as CSV", content, "tokens.csv", "text/csv", key=name, on_click="ignore"
            )
            panel.button("I have saved them", partial(_forget, unsaved, len(unsaved)))


def _forget(unsaved: Unsaved, shown: int, task: Task, caller: Caller) -> None:
    del unsaved[:shown]


def _add(unsaved: Unsaved, task: Task, caller: Caller, name: str, role: Role) -> None:
    unsaved.append((clean_name(name), role, "", add_token(task, caller, name, role)))


def _plan_sheet(task: Task, caller: Caller, file: Any, column: str) -> Plan:
    if file is None:
        raise InputError("Choose a file first.")
    return plan_sheet(task, caller, file.name, file.getvalue(), column.strip() or None)


def _offer(panel: actions.Panel, label: str, plan: Callable[..., Plan], unsaved: Unsaved) -> None:
    def ask(task: Task, caller: Caller, **fields: Any) -> Table:
        return plan(task, caller, **fields).table

    def do(task: Task, caller: Caller, **fields: Any) -> str | None:
        made = issue(task, caller, plan(task, caller, **fields)).rows
        unsaved.extend((name, "team", email, token) for name, email, token in made)
        return None if made else "No team needed a token."

    panel.button(label, do, ask=ask)
