"""Signing in. The token lives in a cookie, so it outlasts a reload and a restart of the server."""

import secrets
from collections.abc import Mapping
from pathlib import Path

from anyio import to_thread
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from mtkit.base.hashing import digest
from mtkit.base.refusals import NotAllowed
from mtkit.store.connection import reading, writing
from mtkit.task import Task
from mtkit.task.teams import PUBLIC, Caller, identify

from .limits import REQUESTS
from .problems import explain

_HOME = {"team": "team", "organizer": "organize", "rater": "rate"}


def signed_in(task: Task, cookies: Mapping[str, str]) -> Caller:
    """Asked anew for each page and file, so that revoking a token takes effect at once."""
    token = _token(task, cookies)
    try:
        return identify(task, token) if token else PUBLIC
    except NotAllowed:
        return PUBLIC


def was_revoked(task: Task, cookies: Mapping[str, str]) -> bool:
    """For a visitor who is not signed in: whether that is by no choice of theirs."""
    return bool(_token(task, cookies))


def _token(task: Task, cookies: Mapping[str, str]) -> str:
    """Another open tab keeps the cookie that it connected with, so sign-outs are stored."""
    visit, _, token = cookies.get(_name(task.folder), "").partition(".")
    if not token:
        return ""
    with reading(task) as database:
        ended = database.execute("SELECT 1 FROM sign_outs WHERE visit = ?", (visit,)).fetchone()
    return "" if ended else token


def _sign_out(task: Task, cookies: Mapping[str, str]) -> None:
    if (caller := signed_in(task, cookies)) != PUBLIC:
        REQUESTS.count(caller)
        visit = cookies[_name(task.folder)].partition(".")[0][:16]
        with writing(task) as database:
            database.execute("INSERT OR IGNORE INTO sign_outs VALUES (?)", (visit,))


def routes(folder: Path) -> list[Route]:
    """Redirects and the cookie's path are relative, so that a proxy can add a prefix."""

    async def sign_in(request: Request) -> Response:
        async with request.form() as form:
            token = str(form.get("token", "")).strip()
        try:
            caller = await to_thread.run_sync(lambda: identify(Task.open(folder), token))
        except Exception as error:  # noqa: BLE001
            return RedirectResponse(f"account?problem={explain(error, PUBLIC).kind}", 303)
        response = RedirectResponse(_HOME[caller.role], 303)
        secure = request.url.scheme == "https"
        value = f"{secrets.token_hex(8)}.{token}"
        response.set_cookie(_name(folder), value, path=None, secure=secure, httponly=True)
        return response

    async def sign_out(request: Request) -> Response:
        try:
            await to_thread.run_sync(lambda: _sign_out(Task.open(folder), request.cookies))
        except Exception as error:  # noqa: BLE001  The cookie must go all the same.
            explain(error, PUBLIC)
        response = RedirectResponse("./", 303)
        response.set_cookie(_name(folder), max_age=0, path=None)
        return response

    return [
        Route("/sign-in", sign_in, methods=["POST"], max_body_size=4096),
        Route("/sign-out", sign_out, methods=["POST"]),
    ]


def _name(folder: Path) -> str:
    """Browsers share cookies between a host's ports, so each task has a name of its own."""
    return f"mtkit-{digest([bytes(folder)])[:8]}"
