"""The last good rules, which keep a server going while `task.toml` has a mistake."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from ..base.errors import InputError
from .rules import Rules, parse_rules, read_rule_lines

# The words of the keys that can close something, and what each closes.
_GATES = {
    **dict.fromkeys(("phases", "opens", "closes", "deadline", "runs", "timezone"), "phases"),
    **dict.fromkeys(("show", "scores", "partial"), "scores"),
    "registration": "registration",
}

_last_good: dict[Path, tuple[list[str], Rules]] = {}


@dataclass(frozen=True)
class Slip:
    """`held` is what the mistaken edit may have been meant to close, and so is closed meanwhile."""

    message: str
    held: tuple[str, ...]


def keep_rules(path: Path) -> None:
    """From now on, in this process, a mistake in the file leaves its last good rules in force."""
    lines = read_rule_lines(path)
    _last_good[path] = lines, parse_rules(path, lines)


def served_organizers() -> str:
    """Whom a server's visitors are sent to, even when its task no longer opens."""
    return next((rules.organizers for _, rules in _last_good.values()), "the organizers")


def rules_in_force(path: Path) -> tuple[Rules, Slip | None]:
    lines: list[str] = []
    try:
        lines = read_rule_lines(path)
        rules = parse_rules(path, lines)
    except InputError as error:
        if path not in _last_good:
            raise
        good_lines, rules = _last_good[path]
        slip = Slip(str(error), _gates_touched(good_lines, lines))
        return _closed(rules, slip), slip
    if path in _last_good:
        _last_good[path] = lines, rules
    return rules, None


def _gates_touched(old: list[str], new: list[str]) -> tuple[str, ...]:
    """By the keys on the lines that changed, which may themselves be misspelt."""
    old, new = ([line.partition("#")[0].strip() for line in lines] for lines in (old, new))
    gates = set()
    for line in set(old) ^ set(new):
        key = line.partition("=")[0][:40].lower()
        for word in re.findall("[a-z]+", key)[: 3 if "=" in line or "[" in line else 1]:
            gates |= {_GATES[each] for each in get_close_matches(word, _GATES, 1, 0.7)}
    return tuple(sorted(gates))


def _closed(rules: Rules, slip: Slip) -> Rules:
    if "registration" in slip.held:
        rules = rules.model_copy(update={"registration": "closed"})
    if "scores" in slip.held:
        hidden = rules.scoring.model_copy(update={"show_scores": "published"})
        rules = rules.model_copy(update={"scoring": hidden})
    return rules
