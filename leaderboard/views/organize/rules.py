"""The rules, as a form and as the file itself."""

from collections.abc import Callable
from difflib import ndiff
from functools import partial
from typing import Any, TypeVar

import streamlit as st

from mtkit.base.errors import InputError
from mtkit.formats.text import join_lines
from mtkit.task import RULES_FILE, Task, editing
from mtkit.task.editing import Edit, Value
from mtkit.task.rules import read_rule_lines
from mtkit.task.teams import Caller

from ... import actions, address
from ...problems import worded
from .human import open_rounds

_LIMITS = {
    "opens": "opens",
    "closes": "closes",
    "runs_per_team": "runs for each team",
    "runs_per_day": "runs each day",
}
_LABELS = {
    "name": "Name",
    "description": "Description",
    "contact": "Contact",
    "timezone": "Time zone",
    "registration": "Registration",
    "scoring.show_scores": "Test scores",
    **{f"phases.test.{key}": f"Test phase: {label}" for key, label in _LIMITS.items()},
    **{f"phases.dev.{key}": f"Dev phase: {label}" for key, label in _LIMITS.items()},
    "phases.dev": "Take practice runs on the dev set",
}
_CHOICES = {
    "registration": {
        "closed": "Closed: you give out the tokens",
        "approval": "Teams sign up, and you approve them",
        "open": "Teams sign up, and can submit at once",
    },
    "scoring.show_scores": {
        "published": "Hidden until you publish them",
        "partial": "Live, on a part of the test set",
        "live": "Live, on the whole test set",
    },
}

Settings = dict[str, Value]
Stored = TypeVar("Stored")


def part(task: Task, caller: Caller) -> None:
    if not task.slip and not address.toggle(f"Edit every setting, as {RULES_FILE}", "file"):
        with actions.panel("rules", form=True, clear=True) as panel:
            _form(task, panel)
        return
    with actions.panel("rules-file", form=True, clear=True) as panel:
        key = panel.field("text")
        seen = _first_seen(key, _text(task))
        st.text_area(RULES_FILE, seen, height=420, key=key, label_visibility="collapsed")
        _offer(panel, "Save the file", partial(_file_edit, seen), seen)


def _form(task: Task, panel: actions.Panel) -> None:
    seen = _first_seen(panel.field("name"), _settings(task))

    def field(draw: Callable[..., object], key: str, **looks: Any) -> None:
        draw(_LABELS[key], value=seen[key], key=panel.field(key), **looks)

    left, right = st.columns(2, gap="large")
    with left:
        field(st.text_input, "name")
        field(st.text_area, "description", height=160, help="Markdown, shown on the Overview.")
        field(st.text_input, "contact", placeholder="An email address or a link")
        for key, choices in _CHOICES.items():
            index = list(choices).index(str(seen[key]))
            st.radio(_LABELS[key], list(choices), index, choices.__getitem__, panel.field(key))
    with right:
        field(st.text_input, "timezone", help="Like Asia/Dhaka, UTC or AoE.")
        st.caption(
            "Write a time like 2030-03-15 23:59. A date alone includes that whole day. "
            "Quotas count in each track. An empty box sets no limit."
        )
        for phase in "test", "dev":
            if phase == "dev":
                field(st.checkbox, "phases.dev")
            for column, name in zip([*st.columns(2), *st.columns(2)], _LIMITS, strict=True):
                if name.startswith("runs"):
                    field(column.number_input, f"phases.{phase}.{name}", min_value=1, step=1)
                else:
                    field(column.text_input, f"phases.{phase}.{name}")
    _offer(panel, "Save the rules", partial(_form_edit, seen), seen)


def _first_seen(key: str, stored: Stored) -> Stored:
    """What was stored when the field with that key appeared, to tell whose change is whose."""
    if key not in st.session_state or f"seen-{key}" not in st.session_state:
        st.session_state[f"seen-{key}"] = stored
    return st.session_state[f"seen-{key}"]


def _settings(task: Task) -> Settings:
    return {key: editing.setting(task.rules, key) for key in _LABELS}


def _text(task: Task) -> str:
    return join_lines(read_rule_lines(task.folder / RULES_FILE))


def _form_edit(seen: Settings, task: Task, **typed: Value) -> tuple[Edit, list[str]]:
    """The edit, and the changes of other organizers that it would undo."""
    given = {key: (each.strip() if isinstance(each, str) else each) for key, each in typed.items()}
    changes = {
        key: (given[key] or None) if "." in key else given[key]
        for key in _LABELS
        if (typed[key] or None) != (seen[key] or None)
    }
    if not changes:
        raise InputError("Nothing was changed.")
    if not given["phases.dev"] and any(changes[key] for key in changes if ".dev." in key):
        raise InputError(f"Tick “{_LABELS['phases.dev']}”, or leave that phase’s boxes empty.")
    undone = [
        f"Someone has meanwhile set “{_LABELS[key]}” to: {stored or 'nothing'}\nYours replaces it."
        for key, stored in _settings(task).items()
        if key in changes and stored not in (seen[key], changes[key])
    ]
    return partial(editing.with_settings, changes), undone


def _file_edit(seen: str, task: Task, text: str) -> tuple[Edit, list[str]]:
    lines = ndiff(seen.splitlines(), _text(task).splitlines())
    meanwhile = "\n".join(line for line in lines if line[0] in "+-")
    undone = f"Someone has meanwhile made these changes, which yours would undo:\n{meanwhile}"
    return (lambda _: text), [undone] * bool(meanwhile)


def _offer(
    panel: actions.Panel, label: str, prepare: Callable[..., tuple[Edit, list[str]]], seen: object
) -> None:
    def ask(task: Task, caller: Caller, **typed: Value) -> str:
        edit, undone = prepare(task, **typed)
        rules = editing.edited(task, edit)
        effects = list(map(worded, editing.consequences(task.rules, rules)))
        if rules.phases.test != task.rules.phases.test:
            effects += [
                f"Round {each.id} of {each.track} is open, and will not rate later runs."
                for each in open_rounds(task)
            ]
        return "\n".join([*undone, *effects])

    def do(task: Task, caller: Caller, **typed: Value) -> str:
        editing.save(task, caller, prepare(task, **typed)[0])
        return "Saved. The new rules apply now."

    panel.button(label, do, ask=ask, target=actions.fingerprint(seen), type="primary")
