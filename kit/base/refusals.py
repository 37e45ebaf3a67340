"""Why the rules said no. These messages are written for participants and hold no secrets."""

from collections.abc import Iterator
from contextlib import contextmanager

from .errors import InputError


class Refusal(InputError):
    """The request breaks a rule of the task."""


class NotAllowed(Refusal):
    """The caller's token does not give this right."""


class NotApproved(NotAllowed):
    """The team has signed up, and waits for the organizers."""


class NameTaken(Refusal):
    """Another team has that name, or one too like it."""


class NotFound(Refusal):
    """There is no such thing, or none that the caller may know of."""


class PhaseClosed(Refusal):
    """The phase is over, or has not begun."""


class OverQuota(Refusal):
    """The team has no runs left."""


class BadFile(Refusal):
    """The file is certainly not a translation of this test set."""


class SuspectFile(BadFile):
    """Only a heuristic objects, so the team can insist."""


class StaleScores(Refusal):
    """The references or the scoring rules have changed since the runs were scored."""


@contextmanager
def refused_as(kind: type[Refusal] = Refusal) -> Iterator[None]:
    """A server tells a participant only of refusals. This block's errors must hold no secret."""
    try:
        yield
    except InputError as error:
        raise kind(str(error)) from None


def api_name(kind: type[Refusal]) -> str:
    """The `error` of an HTTP reply."""
    return "Doubted" if kind is SuspectFile else kind.__name__


def kinds(base: type[Refusal] = Refusal) -> dict[str, type[Refusal]]:
    """Every kind of refusal, by its `api_name`."""
    below = (each for kind in base.__subclasses__() for each in kinds(kind).items())
    return {api_name(base): base, **dict(below)}
