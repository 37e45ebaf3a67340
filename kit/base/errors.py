"""The error that every layer raises for a user's mistake."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A mistake that the user can fix. The message says where it is and what to do."""


def unknown(kind: str, name: str, choices: Iterable[str]) -> InputError:
    """The error for a name that is not one of `choices`, suggesting the nearest."""
    choices = list(choices)
    nearest = get_close_matches(name.lower(), choices, n=1)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    listing = f"Choose from: {', '.join(choices)}." if choices else "There are none yet."
    return InputError(f"Unknown {kind} '{name}'.{hint} {listing}")
