"""The fragments of `mtkit.render`, and those of the views, put on a page."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import streamlit as st

from mtkit.formats.display.table import Table
from mtkit.render.html import macros
from mtkit.task.teams import Caller

from .problems import explain


def pieces(name: str) -> Any:
    """The macros of `views/NAME.jinja`, as attributes."""
    return macros(f"leaderboard/views/{name}")


def isolated(name: str) -> str:
    """For a name within a sentence, which a right-to-left one would otherwise reorder."""
    return f"\u2068{name}\u2069"


def table(table: Table) -> None:
    st.html(macros("shared").table(table))


def heading(title: str, lead: str = "") -> None:
    st.html(macros("shared").heading(title, lead))


def section(title: str, lead: str = "") -> None:
    st.html(macros("shared").section(title, lead))


def empty(title: str, hint: str) -> None:
    st.html(macros("shared").empty(title, hint))


def notice(text: str, kind: Literal["info", "success", "warning", "error"] = "info") -> None:
    st.html(macros("shared").notice(text, kind))


@contextmanager
def problems_shown(caller: Caller) -> Iterator[None]:
    """End the block on an error, and say as much of it as the caller may know."""
    try:
        yield
    except Exception as error:  # noqa: BLE001
        notice(explain(error, caller).message, "error")
