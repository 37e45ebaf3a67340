"""The error that every layer raises for a user's mistake."""

import re
from collections.abc import Callable, Iterable
from difflib import get_close_matches

_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_OPTION = re.compile(r"`([a-z_]+)=([^`]*)`")


class InputError(ValueError):
    """A mistake that the user can fix. The message says where it is and what to do.

    A message names an option as Python and HTTP callers give it, in backticks: `track=`,
    `insist=True` or `phase=dev`. Other interfaces put their own terms in with `reword`.
    """

    def __str__(self) -> str:
        """Messages quote other people's file names and cells, which must not steer a terminal."""
        return "\n".join(escape_controls(_short(line)) for line in super().__str__().split("\n"))


def _short(line: str) -> str:
    """A cell can have any length. The place is at a message's start, and the fix at its end."""
    return f"{line[:1000]} … {line[-1000:]}" if len(line) > 2100 else line


def escape_controls(text: str) -> str:
    """With the characters that move a cursor or reverse a line written out, as in Python."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def reword(message: str, spell: Callable[[str, str], str]) -> str:
    """The message with each option that it names as `spell(name, value)` writes it."""
    return _OPTION.sub(lambda option: spell(*option.groups()), message)


def over_limit(place: str, limit: str, fix: str = "Check that it is the right file.") -> InputError:
    """The error for input past a stated limit, such as `200,000 lines`."""
    return InputError(f"{place}: more than the limit of {limit}. {fix}")


def unknown(kind: str, name: str, choices: Iterable[str], fix: str = "") -> InputError:
    """The error for a name that is not one of `choices`, suggesting the nearest.

    It lists the choices, unless there is a `fix` to say instead.
    """
    choices = list(choices)
    nearest = get_close_matches(name.lower(), choices, n=1)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    listing = f"Choose from: {', '.join(choices)}." if choices else "There are none yet."
    return InputError(f"Unknown {kind} '{name}'.{hint} {fix or listing}")


def some(names: Iterable[object], limit: int = 10) -> str:
    """The first few of a list, for a message."""
    names = list(names)
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(map(str, names[:limit])) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def one_of(kind: str, name: str, names: Iterable[str]) -> str:
    """`name`, in any letter case, as `names` spells it. `kind` is what the option is called."""
    if not (names := list(names)):
        raise InputError(f"There are no {kind}s to choose from. Leave out `{kind}=`.")
    if not (found := [each for each in names if each.casefold() == name.casefold()]):
        raise unknown(kind, name, names)
    return name if name in found else found[0]
