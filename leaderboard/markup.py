"""HTML for the pages. It comes from templates that escape every value, so text stays text."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, Literal

import streamlit as st
from markdown_it import MarkdownIt
from markupsafe import Markup

from mtkit.base.languages import is_right_to_left, language_name
from mtkit.render.html import escaping_environment
from mtkit.task import Track
from mtkit.task.teams import Caller

from .problems import explain

# Without raw HTML, and without images, which would tell another site who is reading.
_markdown = MarkdownIt("js-default").disable("image")


def track_title(track: Track) -> str:
    return f"{language_name(track.source_language)} → {language_name(track.target_language)}"


_environment = escaping_environment("mtkit.leaderboard", "views")
_environment.filters |= {
    "markdown": lambda text: Markup(_markdown.render(text)),
    "direction": lambda code: "rtl" if is_right_to_left(code) else "ltr",
    "track_title": track_title,
    "counted": lambda count, noun: f"{count:,} {noun}{'' if count == 1 else 's'}",
}


@cache
def pieces(name: str) -> Any:
    """The macros of `views/NAME.jinja`, as attributes."""
    return _environment.get_template(f"{name}.jinja").module


def heading(title: str, lead: str = "") -> None:
    st.html(pieces("shared").heading(title, lead))


def section(title: str, lead: str = "") -> None:
    st.html(pieces("shared").section(title, lead))


def segment(text: str, language: str, label: str = "") -> None:
    st.html(pieces("shared").segment(text, language, label))


def empty(title: str, hint: str) -> None:
    st.html(pieces("shared").empty(title, hint))


def notice(text: str, kind: Literal["info", "success", "warning", "error"] = "info") -> None:
    st.html(pieces("shared").notice(text, kind))


@contextmanager
def problems_shown(caller: Caller) -> Iterator[None]:
    """End the block on an error, and say as much of it as the caller may know."""
    try:
        yield
    except Exception as error:  # noqa: BLE001
        notice(explain(error, caller).message, "error")
