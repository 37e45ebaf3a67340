"""Buttons that change something. An action names its target, happens once, and says what it did.

Streamlit draws a page again before it reports a click, and stops a drawing when the next click
comes. So an action runs as a callback, which still holds what was on the screen, and its outcome
goes in a plain object that no later click can cut off.
"""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from mtkit.base.hashing import digest
from mtkit.formats.display.table import Table

from . import markup, visit
from .problems import explain

_PREFIX = "action-"
_REPEAT_SECONDS = 2
# The second half of a double click could land on the button that has replaced the first.
_SINGLE_CLICKS = f"""<script>
window.singleClicks ??= !document.addEventListener("click", (event) => {{
  if (event.detail > 1 && event.target.closest('[class*="st-key-{_PREFIX}"]')) {{
    event.stopPropagation();
  }}
}}, true);
</script>"""
_TOO_LATE = "Nothing was done: the page had changed before your click arrived. Check it again."

Said = str | Table | Callable[[], object] | None
Step = Callable[..., Said]  # called with the task, the caller and the panel's fields by name


@dataclass(frozen=True)
class _Click:
    key: str
    values: dict[str, Any]
    panel: str = field(compare=False)
    do: Step = field(compare=False)
    ask: Step | None = field(compare=False)


@dataclass
class _Outcome:
    panel: str
    said: Said
    kind: Literal["success", "warning", "error"]
    asker: str | None = None  # the button's key, if `said` is its question
    was_seen: bool = False


@dataclass
class _Ledger:
    """One browser tab's actions."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    offered: set[str] = field(default_factory=set)
    successes: Counter[str] = field(default_factory=Counter)
    last: tuple[_Click | None, float] = None, 0.0
    outcome: _Outcome | None = None
    is_shown: bool = False  # whether this drawing of the page has the outcome


class Panel:
    """Some buttons, the fields that they read, and a place for the outcome."""

    def __init__(self, name: str, is_form: bool, clear: bool) -> None:
        self._name = name
        self._draw: Callable[..., bool] = st.form_submit_button if is_form else st.button
        self._buttons: dict[str, tuple[str, Callable[..., None]]] = {}
        self._fields: dict[str, str] = {}
        self.key = f"{name}-{_ledger().successes[name]}" if clear else name

    def field(self, name: str) -> str:
        """The key for a widget, whose value at the click is passed to the action as `name`."""
        return self._fields.setdefault(name, f"{self.key}-{name}")

    def button(
        self, label: str, do: Step, *, target: object = "", ask: Step | None = None, **looks: Any
    ) -> None:
        """`do` returns what to say, or raises. It must not call Streamlit.

        `target` tells this button from one that would do the same to something else. If `ask`
        returns anything, that is shown first, and `do` waits for a yes.
        """
        key = f"{_PREFIX}{self.key}-{label}-{target}"

        def click(agreed: Said = None) -> None:
            values = {name: st.session_state.get(each) for name, each in self._fields.items()}
            _perform(_Click(key, values, self._name, do, ask), agreed)

        self._buttons[key] = label, click
        _offer(self._draw, label, key, click, **looks)

    def _ask(self, question: _Outcome) -> None:
        """A yes is a new click on the button, so it sends the fields as they then are."""
        if question.asker not in self._buttons:
            return
        _show(question)
        label, click = self._buttons[question.asker]
        yes, key = (
            f"Yes, {label[0].lower()}{label[1:]}",
            question.asker + fingerprint(question.said),
        )
        with st.container(horizontal=True):
            _offer(self._draw, yes, f"{key}-yes", partial(click, question.said), type="primary")
            _offer(self._draw, "Cancel", f"{key}-no", _cancel)


@contextmanager
def panel(
    name: str, *, form: bool = False, clear: bool = False, border: bool = False
) -> Iterator[Panel]:
    """A `form` sends its fields only with a click. `clear` empties them after a success."""
    ledger, made = _ledger(), Panel(name, form, clear)
    with st.container(border=border):
        with st.form(made.key, border=False) if form else st.container():
            yield made
            outcome = ledger.outcome if ledger.outcome and ledger.outcome.panel == name else None
            if outcome and outcome.asker:
                made._ask(outcome)
        if outcome and not outcome.asker:  # A form allows no other kind of button.
            _show(outcome)


@contextmanager
def page() -> Iterator[None]:
    """Around every page. An outcome whose panel has gone is shown at the foot of the window."""
    ledger, context = _ledger(), get_script_run_ctx()
    with ledger.lock:  # An action that is under way ends first, so the page shows its result.
        ledger.is_shown = False
    states = context.session_state.get_widget_states() if context else []
    clicked = [each.id for each in states if each.trigger_value and _PREFIX in each.id]
    yield
    if any(each[each.index(_PREFIX) :] not in ledger.offered for each in clicked):
        ledger.outcome, ledger.is_shown = _Outcome("", _TOO_LATE, "warning"), False
    if outcome := ledger.outcome:
        if not ledger.is_shown and outcome.was_seen:
            ledger.outcome = None
        elif not ledger.is_shown:
            with st.bottom:
                _show(replace(outcome, said=_TOO_LATE) if outcome.asker else outcome)
        outcome.was_seen = True
    if ledger.offered:
        st.html(_SINGLE_CLICKS, unsafe_allow_javascript=True)


def fingerprint(shown: object) -> str:
    """A `target` for a button that acts on something long, such as a list."""
    return digest([ascii(shown).encode()])[:16]


def _ledger() -> _Ledger:
    return st.session_state.setdefault("actions", _Ledger())


def _offer(
    draw: Callable[..., bool], label: str, key: str, click: Callable[[], None], **looks: Any
) -> None:
    """After a restart or a long disconnection, a click comes before its callback is known."""
    offered = _ledger().offered
    is_unheard = draw(label, key=key, on_click=click, **looks) and key not in offered
    offered.add(key)
    if is_unheard:
        click()
        st.rerun()


def _perform(click: _Click, agreed: Said) -> None:
    ledger = _ledger()
    task, caller = visit.current()
    if visit.has_changed(caller):  # So no step runs for a token that has been revoked since.
        return
    with ledger.lock:
        last, ended = ledger.last
        if click == last and time.monotonic() - ended < _REPEAT_SECONDS:
            return
        try:
            # Asked again after a yes, which holds only for what it was told.
            question = click.ask and click.ask(task, caller, **click.values)
            if question and question != agreed:
                ledger.outcome = _Outcome(click.panel, question, "warning", click.key)
                return
            said = click.do(task, caller, **click.values)
        except Exception as error:  # noqa: BLE001
            ledger.outcome = _Outcome(click.panel, explain(error, caller).message, "error")
        else:
            ledger.outcome = _Outcome(click.panel, said, "success")
            ledger.successes[click.panel] += 1
            ledger.last = click, time.monotonic()


def _show(outcome: _Outcome) -> None:
    _ledger().is_shown = True
    if isinstance(outcome.said, str):
        markup.notice(outcome.said, outcome.kind)
    elif isinstance(outcome.said, Table):
        with st.container(key="outcome"):
            markup.table(outcome.said)
    elif outcome.said:
        outcome.said()


def _cancel() -> None:
    _ledger().outcome = None
