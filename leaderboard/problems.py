"""What a visitor is told when something fails. Only a `Refusal` is written for participants."""

import logging
from dataclasses import dataclass

from mtkit.base.errors import InputError
from mtkit.base.refusals import NotFound, Refusal
from mtkit.task import Task, Track
from mtkit.task.teams import Caller

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Problem:
    """`kind` is the name of a `Refusal` class, or `Unavailable` for a fault of the server."""

    kind: str
    message: str


def explain(error: Exception, caller: Caller) -> Problem:
    if isinstance(error, Refusal):
        return Problem(type(error).__name__, str(error))
    if isinstance(error, InputError) and caller.is_organizer:
        return Problem(Refusal.__name__, str(error))
    _log.error("%s", error, exc_info=None if isinstance(error, InputError) else error)
    return Problem(
        "Unavailable",
        "The server has a problem, and its log says which. "
        "Try again in a minute, and tell the organizers if it lasts.",
    )


def require_tracks(task: Task) -> None:
    if not task.tracks:
        raise NotFound("This task has no tracks yet.")


def find_track(task: Task, name: str) -> Track:
    """`Task.track`, with a visitor's mistake as a refusal."""
    try:
        return task.track(name)
    except InputError as error:
        raise NotFound(str(error)) from None
