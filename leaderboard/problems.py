"""What a visitor is told when something fails. Only a `Refusal` is written for participants."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from mtkit.base.errors import InputError, reword
from mtkit.base.refusals import NotFound, Refusal, api_name, refused_as
from mtkit.task import Task, Track
from mtkit.task.slips import served_organizers
from mtkit.task.teams import Caller

from .limits import TooFast

_STATUS = {
    "NotAllowed": 403,
    "NotApproved": 403,
    "NameTaken": 409,
    "NotFound": 404,
    "PhaseClosed": 409,
    "OverQuota": 409,
    "StaleScores": 409,
    "BadFile": 422,
    "Doubted": 422,
    "TooFast": 429,
    "Unavailable": 503,
}
# Where the Organize page does what a message asks of a command.
_CONTROLS = {
    "task rescore": "Rescore",
    "task publish": "Publish",
    "human close": "Close the round",
    "human discard": "Discard",
    "human reopen": "Reopen",
    "human results": "Show the results",
}
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Problem:
    """`kind` is the API's name for a `Refusal`, or `Unavailable` for a fault of the server."""

    kind: str
    message: str


def _label(name: str, value: str) -> str:
    """A page's controls are named after the options, and a phase is a "dev set" or a "test set"."""
    label = f"{value} set" if name == "phase" and value else name.replace("_", " ").capitalize()
    return f"“{label}”"


def _field(name: str, value: str) -> str:
    return f"`{name}={value.lower() if value in ('True', 'False') else value}`"


def worded(message: str) -> str:
    """In the pages' terms."""
    for command, control in _CONTROLS.items():
        message = message.replace(f"`mtkit {command}`", f"“{control}”")
    return reword(message, _label)


def explain(error: Exception, caller: Caller, word: Callable[[str], str] = worded) -> Problem:
    if isinstance(error, Refusal) or (isinstance(error, InputError) and caller.is_organizer):
        kind = type(error) if isinstance(error, Refusal) else Refusal
        return Problem(api_name(kind), word(str(error)))
    _log.error("%s", error, exc_info=None if isinstance(error, InputError) else error)
    return Problem(
        "Unavailable",
        "The server has a problem, and its log says which. "
        f"Try again in a minute, and tell {served_organizers()} if it lasts.",
    )


def failure(error: Exception, caller: Caller) -> JSONResponse:
    """The API's reply to an error."""
    if isinstance(error, HTTPException):
        return JSONResponse({"error": "Refusal", "message": error.detail}, error.status_code)
    problem = explain(error, caller, partial(reword, spell=_field))
    status, headers = _STATUS.get(problem.kind, 400), {}
    if isinstance(error, TooFast):
        headers["Retry-After"] = str(error.wait)
    elif status == 403 and caller.role == "public":
        status, headers["WWW-Authenticate"] = 401, "Bearer"
    return JSONResponse({"error": problem.kind, "message": problem.message}, status, headers)


def require_tracks(task: Task) -> None:
    if not task.tracks:
        raise NotFound("This task has no tracks yet.")


def find_track(task: Task, name: str) -> Track:
    """`Task.track`, with a visitor's mistake as a refusal."""
    with refused_as(NotFound):
        return task.track(name)
