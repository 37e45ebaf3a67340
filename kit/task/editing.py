"""Changing `task.toml` for an organizer who has no text editor at hand. Remarks stay."""

from collections.abc import Callable, Mapping
from datetime import datetime, time
from typing import Any

from ..base.atomic import write_text
from ..base.errors import some
from ..formats.text import split_lines
from ..store.connection import now
from . import RULES_FILE, Task
from .rewriting import rewritten
from .rules import Rules, parse_rules
from .teams import Caller

Value = str | int | bool | None  # None takes a key out; for a section, whether it is there
Edit = Callable[[Task], str]  # the new text of the file, given the task as it then is


def setting(rules: Rules, key: str) -> Value:
    """The value of a dotted key, as an organizer would type it."""
    value: Any = rules
    for name in key.split("."):
        value = getattr(value, name, None)
    if key == "timezone":
        return rules.zone_name
    if isinstance(value, datetime):
        local = value.astimezone(rules.zone).replace(tzinfo=None)
        if local.time() == time.max:
            return local.date().isoformat()
        return local.isoformat(" ", "seconds" if local.second else "minutes")
    return value if isinstance(value, str | int | None) else True


def with_settings(changes: Mapping[str, Value], task: Task) -> str:
    """An `Edit` of these dotted keys alone, so it undoes no other organizer's."""
    nested: dict[tuple[str, ...], object] = {
        tuple(key.split(".")): {} if new is True else new for key, new in changes.items()
    }
    return rewritten(task.folder / RULES_FILE, nested)


def edited(task: Task, edit: Edit) -> Rules:
    """The rules that an edit would give. One that would break the file is refused."""
    return parse_rules(task.folder / RULES_FILE, split_lines(edit(task)))


def save(task: Task, caller: Caller, edit: Edit) -> None:
    caller.require("organizer")
    with task.locked() as task:
        text = edit(task)
        edited(task, lambda _: text)
        write_text(task.folder / RULES_FILE, text)


def consequences(old: Rules, new: Rules) -> list[str]:
    """What teams would notice at once, and what could not be hidden again."""
    moment, before, after = now(), old.phases.test, new.phases.test
    openness = ("published", "partial", "live").index
    shown, was_shown = new.scoring.show_scores, old.scoring.show_scores
    part = "on the whole test set" if shown == "live" else "on a part of the test set"
    gone = [name for name in old.tracks if name not in new.tracks]
    rescored = [n for n in old.tracks if n not in gone and _basis(old, n) != _basis(new, n)]
    effects = {
        f"These tracks and their rankings leave the task: {some(gone)}.": gone,
        f"The scoring of {some(rescored)} changes. Use `mtkit task rescore` next.": rescored,
        f"Everyone sees the scores {part} at once.": openness(shown) > openness(was_shown),
        "Everyone sees the scores on a larger part of the test set at once.": (
            shown == was_shown == "partial"
            and new.scoring.partial_share > old.scoring.partial_share
        ),
        "The test phase opens, and everyone can download its source at once.": (
            after.has_opened(moment) and not before.has_opened(moment)
        ),
        "The test phase closes at once: teams can no longer submit or choose a run.": (
            after.has_closed(moment) and not before.has_closed(moment)
        ),
        "The test phase opens again in the tracks that are not published.": (
            before.has_closed(moment) and not after.has_closed(moment)
        ),
    }
    return [effect for effect, holds in effects.items() if holds]


def _basis(rules: Rules, track: str) -> object:
    """The rules that a track's stored scores depend on."""
    return rules.scoring_of(track).settings(rules.tracks[track].target), rules.scoring.partial_share
