"""Failures as HTTP replies."""

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from mtkit.base.refusals import Refusal
from mtkit.task.teams import Caller

from .limits import TooFast
from .problems import explain

_STATUS = {
    "NotAllowed": 403,
    "NotFound": 404,
    "PhaseClosed": 409,
    "OverQuota": 409,
    "StaleScores": 409,
    "BadFile": 422,
    "Doubted": 422,
    "TooFast": 429,
    "Unavailable": 503,
}


def failure(error: Exception, caller: Caller) -> JSONResponse:
    problem = explain(Refusal(error.detail) if isinstance(error, HTTPException) else error, caller)
    status, headers = _STATUS.get(problem.kind, 400), {}
    if isinstance(error, HTTPException):
        status, headers = error.status_code, dict(error.headers or {})
    elif isinstance(error, TooFast):
        headers["Retry-After"] = str(error.wait)
    elif status == 403 and caller.role == "public":
        status, headers["WWW-Authenticate"] = 401, "Bearer"
    return JSONResponse({"error": problem.kind, "message": problem.message}, status, headers)
