"""The frame around every page: who is visiting, which pages they get, and what a failure shows."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import streamlit as st

from mtkit.render.html import source
from mtkit.task import Task
from mtkit.task.sign_up import why_closed
from mtkit.task.teams import PUBLIC, Caller

from . import actions, address, markup, visit
from .views import account, compare, organize, overview, rate, register, standings, team

_STYLE = source("style.css") + source("leaderboard/style.css")
_LOGO = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32" width="32" height="32">'
    '<rect width="32" height="32" rx="8" fill="#0b7568"/>'
    '<path d="M14 10h11M10 16h11M7 22h8" stroke="#fff" stroke-width="3" stroke-linecap="round"/>'
    "</svg>"
)

View = Callable[[Task, Caller], None]

# Address, title, icon, view, and the role that it is for.
_PAGES: list[tuple[str, str, str, View, str | None]] = [
    ("overview", "Overview", "home", overview.page, None),
    ("leaderboard", "Leaderboard", "leaderboard", standings.page, None),
    ("compare", "Compare", "compare_arrows", compare.page, None),
    ("register", "Register", "person_add", register.page, None),
    ("team", "Submit", "upload", team.page, "team"),
    ("organize", "Organize", "tune", organize.page, "organizer"),
    ("rate", "Rate", "rate_review", rate.page, "rater"),
]


def main(folder: Path) -> None:
    st.set_page_config(page_icon=_LOGO, layout="wide")
    st.logo(_LOGO)
    st.html(f"<style>{_STYLE}</style>")
    st.session_state["folder"] = folder
    with markup.problems_shown(PUBLIC):
        task, caller = visit.current()
        if visit.has_changed(caller):
            st.session_state.clear()
        st.session_state.update(folder=folder, token_id=caller.token_id)
        pages = st.session_state["pages"] = _pages(task, caller)
        page = st.navigation(list(pages.values()), position="top")
        st.set_page_config(page_title=f"{page.title} · {task.rules.name}")
        with address.page(page.url_path), actions.page(), markup.problems_shown(caller):
            _warn_of_slip(task, caller)
            page.run()
        if task.rules.contact:
            st.html(markup.pieces("overview").contact(task.rules))


def _warn_of_slip(task: Task, caller: Caller) -> None:
    if task.slip and caller.is_organizer:
        held = " and ".join(task.slip.held)
        markup.notice(
            f"{task.slip.message}\nThe last valid rules still apply"
            + f", with {held} closed, in case the edit was meant to do that" * bool(held)
            + ". Correct the file here: Organize, Rules.",
            "error",
        )


def _pages(task: Task, caller: Caller) -> dict[str, st.Page]:
    """Another role's page is left out of the menu, and its address asks for a token."""
    own = ("Sign in", "login") if caller == PUBLIC else ("Account", "person")
    can_register = caller == PUBLIC and not why_closed(task)
    return {
        path: st.Page(
            partial(
                view if role in (None, caller.role) else partial(account.page, needed=role),
                task,
                caller,
            ),
            title=title,
            icon=f":material/{icon}:",
            url_path=path,
            default=view is overview.page,
            visibility="visible"
            if role in (None, caller.role) and (can_register or view is not register.page)
            else "hidden",
        )
        for path, title, icon, view, role in [*_PAGES, ("account", *own, account.page, None)]
    }
