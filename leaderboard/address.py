"""Controls whose state is the page's address, so that a link, a reload and Back show the same view.

A control is drawn from the address and from nothing else. A change writes a new address, which is a
step in the browser's history. What the page chose by default is then added, without a step.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import urlencode

import streamlit as st

from . import markup

# `st.query_params` always adds a step, and Back would then seem to do nothing.
_COMPLETE = """<script data-drawing="{drawing}">
if (location.pathname.endsWith("/{page}")) history.replaceState(null, "", "./{page}{query}");
</script>"""
_ANY = "*"

Value = TypeVar("Value")


@dataclass
class _View:
    """One browser tab's address, as last drawn or changed."""

    values: dict[str, str] = field(default_factory=dict)
    under: dict[str, str] = field(default_factory=dict)  # each control, and what it depends on
    carried: dict[str, str] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    drawings: int = 0

    def put(self, name: str, text: str | None) -> None:
        if text is None:
            self.values.pop(name, None)
        else:
            self.values[name] = text

    def miss(self, label: str, asked: str, sequel: str) -> None:
        self.missing.append(f"{label}: there is no “{asked[:60]}” here{sequel}.")


@contextmanager
def page(path: str) -> Iterator[None]:
    """Around every page. What a link asks for in vain is said at the top."""
    view, top = _view(), st.container()
    view.values, view.under, view.missing = st.query_params.to_dict(), {}, []
    view.drawings += 1
    yield
    with top:
        for message in view.missing:
            markup.notice(message, "warning")
    if view.under:
        query = f"?{urlencode(view.values)}" if view.values else ""
        script = _COMPLETE.format(drawing=view.drawings, page=path, query=query)
        st.html(script, unsafe_allow_javascript=True)


def choice(
    label: str,
    name: str,
    options: Mapping[str, Value],
    *,
    under: str = "",
    carry: bool = False,
    hide_single: bool = False,
    draw: Callable[..., object] = st.selectbox,
    **looks: Any,
) -> Value:
    """One of `options`, by default the first. Even that goes in the address, as it can change.

    A change to the control named `under` starts this one afresh. `carry` takes the choice along to
    other pages.
    """
    view, texts = _view(), list(options)
    usual = view.carried[name] if view.carried.get(name) in options else texts[0]
    text = _asked(label, name, texts, usual)
    view.put(name, text)
    if carry:
        view.carried[name] = text
    elif text == usual:
        under = _ANY  # Another track, for one, may have another default.
    if len(texts) > 1 or not hide_single:
        draw(label, texts, **_bound(name, text, str, under), **looks)
    return options[text]


def numbered(
    label: str, name: str, titles: Mapping[int, str], default: int, *, under: str, **looks: Any
) -> int | None:
    """A thing that no other may stand in for, such as a run. A link names it by its last number."""
    view = _view()
    asked = view.values.get(name) or str(default)
    digits = re.findall(r"\d+", asked)[-1:]
    number = next((each for each in titles if [str(each)] == digits), None)
    view.put(name, asked if number is None else str(number))
    if number is None:
        view.miss(label, asked, ". Choose another")
    bound = _bound(name, number, lambda number: number and str(number), under)
    st.selectbox(label, list(titles), format_func=titles.__getitem__, **bound, **looks)
    return number


def optional(label: str, name: str, texts: Sequence[str], **looks: Any) -> str | None:
    """A filter, which can be cleared."""
    text = _asked(label, name, texts, "") or None
    _view().put(name, text)
    st.selectbox(label, texts, None, placeholder="All", **_bound(name, text, lambda t: t), **looks)
    return text


def toggle(label: str, name: str) -> bool:
    return st.toggle(label, **_switch(label, name))


def expander(label: str, name: str) -> Any:
    """Draw in it only if it is `open`."""
    return st.expander(label, **_switch(label, name))


def tabs(name: str, labels: Sequence[str]) -> Sequence[Any]:
    """Draw only in the one that is `open`."""

    def spell(label: str) -> str | None:
        return None if label == labels[0] else label

    shown = _asked("Tab", name, labels, labels[0])
    _view().put(name, spell(shown))
    return st.tabs(labels, **_bound(name, shown, spell))


def pager(name: str, count: int) -> int:
    """A page's number, from 1. Any other change goes back to the first."""

    def spell(number: int) -> str | None:
        return str(number) if number > 1 else None

    number = int(_asked("Page", name, [str(n + 1) for n in range(count)], "1"))
    _view().put(name, spell(number))
    if count > 1:
        st.pagination(count, **_bound(name, number, spell, _ANY))
    return number


def _view() -> _View:
    return st.session_state.setdefault("address", _View())


def _asked(label: str, name: str, texts: Sequence[str], usual: str) -> str:
    """The one of `texts` that the address names, in any letter case, or else `usual`."""
    view = _view()
    view.under.setdefault(name, "")
    asked = view.values.get(name) or usual
    if asked == usual or asked in texts:
        return asked
    # In an address that was typed, the signs of chrF++ read as spaces.
    folded = {text.casefold().replace("+", " "): text for text in texts}
    if not (found := folded.get(asked.casefold().replace("+", " "))):
        view.miss(label, asked, f", so this shows “{usual or 'All'}”")
    return found or usual


def _switch(label: str, name: str) -> dict[str, Any]:
    def spell(is_on: bool) -> str | None:
        return "true" if is_on else None

    is_on = _asked(label, name, ["true", "false"], "false") == "true"
    _view().put(name, spell(is_on))
    return _bound(name, is_on, spell)


def _bound(
    name: str, value: Any, spell: Callable[[Any], str | None], under: str = ""
) -> dict[str, Any]:
    """The options that make a widget show `value`, and write its changes to the address."""
    view, key = _view(), f"address-{name}"
    view.under[name] = under
    st.session_state[key] = value

    def change() -> None:
        for other, parent in view.under.items():
            if parent in (name, _ANY):
                view.put(other, None)
        view.put(name, spell(st.session_state[key]))
        st.query_params.from_dict(view.values)

    return {"key": key, "on_change": change}
