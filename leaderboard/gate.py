"""Checks in front of every route.

Streamlit takes files from any visitor, and gives one to anyone who has its address. So its routes
are closed, all but those of the empty page: one that it adds or renames stays closed.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from anyio import to_thread
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.routing import BaseRoute, Match
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from mtkit.base.refusals import NotAllowed
from mtkit.task import Task
from mtkit.task.teams import PUBLIC

from .cookie import signed_in
from .limits import PAGE_FILES
from .problems import failure

_HEADERS = {
    "Content-Security-Policy": "img-src 'self' data: blob:; form-action 'self'; object-src 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_EMPTY_PAGE = re.compile(
    r"/[^/]*/?|/static/(css|js|media)/[^/]+|(/[^/]+)?/_stcore/(health|host-config)"
)


class Gate:
    """`own_routes` are ours, which check their callers themselves."""

    def __init__(self, app: ASGIApp, folder: Path, own_routes: Sequence[BaseRoute]) -> None:
        self._app = app
        self._folder = folder
        self._own_routes = own_routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        connection = HTTPConnection(scope)
        if scope["type"] == "websocket":
            app = self._app if _from_our_pages(connection) else WebSocketClose(1008)
            # Streamlit's own check of the origin can ask an outside service for our address.
            del MutableHeaders(scope=scope)["origin"]
            return await app(scope, receive, send)

        reads = scope["method"] in ("GET", "HEAD")
        is_ours = any(route.matches(scope)[0] != Match.NONE for route in self._own_routes)
        is_empty_page = reads and not is_ours and _EMPTY_PAGE.fullmatch(scope["path"])

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                if not is_empty_page:
                    headers["Cache-Control"] = "no-store"
            await send(message)

        app = self._app
        try:
            if not reads and not _from_our_pages(connection):
                raise NotAllowed("This request came from a page of another site.")
            if not is_ours and not is_empty_page:
                await to_thread.run_sync(self._admit_file, connection, reads)
        except Exception as error:  # noqa: BLE001
            app = failure(error, PUBLIC)
        return await app(scope, receive, send_with_headers)

    def _admit_file(self, connection: HTTPConnection, reads: bool) -> None:
        caller = signed_in(Task.open(self._folder), connection.cookies)
        if reads:
            caller.require("organizer")
        else:
            caller.require("team", "organizer")
            if connection.scope["method"] != "DELETE":
                PAGE_FILES.count(caller)


def _from_our_pages(connection: HTTPConnection) -> bool:
    """A browser names the page's origin, and a page cannot set any of these headers."""
    headers = connection.headers
    hosts = [*headers.getlist("host"), *headers.getlist("x-forwarded-host")]
    return "origin" not in headers or headers["origin"].partition("://")[2] in hosts
