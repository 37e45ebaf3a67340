"""A client for a leaderboard's HTTP API. Every call can be repeated safely, so each is retried."""

import ssl
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any

import httpx

from .base import refusals
from .base.atomic import replacing
from .base.errors import InputError

if TYPE_CHECKING:
    from .submissions.intake import Upload

# Together they outlast a restart of the server.
PAUSES = (0.5, 1.0, 2.0, 4.0, 8.0)
_PASSING_TROUBLE = (429, 502, 503, 504)
_TIMEOUT = httpx.Timeout(300, connect=10)
_LONGEST_PAUSE = 60


class Client:
    """The server's refusals are raised as the `Refusal` that the rules raised there."""

    def __init__(self, url: str, token: str | None = None) -> None:
        self.url = url.strip().rstrip("/")
        token = (token or "").strip()
        if not (token.isascii() and token.isprintable()):
            raise refusals.NotAllowed("The token has characters that no token has. Copy it again.")
        try:
            address = httpx.URL(f"{self.url}/api/v1/")
        except httpx.InvalidURL:
            address = httpx.URL()
        if address.scheme not in ("http", "https") or not address.host or address.query:
            raise InputError(f"'{url}' is not a task's address. Write it like https://example.org.")
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._http = httpx.Client(base_url=address, headers=headers, timeout=_TIMEOUT)

    def close(self) -> None:
        self._http.close()

    def status(self) -> dict[str, Any]:
        """Phases and tracks; with a team's token, also its runs and how many it has left."""
        return self._json("GET", "status")

    def submit(self, upload: "Upload") -> dict[str, Any]:
        """The server knows a file by its hash, so sending it again spends no quota."""
        fields = vars(upload).copy()
        file = PurePath(fields.pop("name")).name or "run.txt", fields.pop("content")
        data = {key: str(value) for key, value in fields.items() if value is not None}
        return self._json("POST", "runs", data=data, files={"file": file})

    def choose_primary(self, run: int) -> dict[str, Any]:
        return self._json("POST", f"runs/{run}/primary")

    def withdraw(self, run: int) -> dict[str, Any]:
        return self._json("POST", f"runs/{run}/withdraw")

    def restore(self, run: int) -> dict[str, Any]:
        return self._json("POST", f"runs/{run}/restore")

    def results(
        self,
        track: str | None = None,
        format: str = "json",
        *,
        metric: str | None = None,
        primary_only: bool = False,
        constrained_only: bool = False,
        withdrawn: bool = False,
    ) -> str:
        """What the token's holder may see, as `Results.render` writes it."""
        query = {
            "track": track,
            "format": format,
            "metric": metric,
            "primary_only": primary_only,
            "constrained_only": constrained_only,
            "withdrawn": withdrawn,
        }
        asked = {key: value for key, value in query.items() if value}
        with self._reply("GET", "results", params=asked) as reply:
            return reply.text

    def download(self, path: Path) -> None:
        """Save the participants' copy of the task, a zip file."""
        with (
            self._reply("GET", "task.zip", stream=True) as reply,
            replacing(path) as scratch,
            scratch.open("wb") as file,
        ):
            file.writelines(reply.iter_bytes())

    def _json(self, method: str, route: str, **content: Any) -> dict[str, Any]:
        with self._reply(method, route, **content) as reply:
            return reply.json()

    @contextmanager
    def _reply(
        self, method: str, route: str, *, stream: bool = False, **content: Any
    ) -> Iterator[httpx.Response]:
        try:
            request = self._http.build_request(method, route, **content)
            with closing(self._send(request, stream)) as reply:
                if not (reply.is_success and "mtkit-api" in reply.headers):
                    raise self._failure(reply)
                yield reply
        except httpx.RequestError as error:
            raise InputError(
                f"No answer from {self.url}: {str(error) or type(error).__name__}. Check the "
                "address and try again; sending the same file twice spends no quota."
            ) from None

    def _send(self, request: httpx.Request, stream: bool) -> httpx.Response:
        for pause in PAUSES:
            try:
                reply = self._http.send(request, stream=stream)
            except httpx.TransportError as error:
                if _is_bad_certificate(error):
                    raise
            else:
                if reply.status_code not in _PASSING_TROUBLE:
                    return reply
                reply.close()
                if (asked := reply.headers.get("retry-after", "")).isdecimal():
                    pause = min(int(asked), _LONGEST_PAUSE)
            if sys.stderr.isatty():
                print(f"{self.url} is busy or down; trying again in {pause:g} s.", file=sys.stderr)
            time.sleep(pause)
        return self._http.send(request, stream=stream)

    def _failure(self, reply: httpx.Response) -> InputError:
        reply.read()
        if "mtkit-api" in reply.headers:
            body = reply.json()
            kinds = {name: kind for name, kind in vars(refusals).items() if isinstance(kind, type)}
            return kinds.get(body["error"], refusals.Refusal)(body["message"])
        if reply.has_redirect_location:
            moved = reply.headers["location"].partition("/api/v1/")[0]
            return InputError(f"{self.url} has moved to {moved}. Use that address if you trust it.")
        advice = (
            "Try again later, or ask the organizers."
            if reply.status_code in (413, *_PASSING_TROUBLE)
            else "Give the address of the task's first page."
        )
        return InputError(
            f"{self.url} answers {reply.status_code} {reply.reason_phrase}, "
            f"and not as a leaderboard does. {advice}"
        )


def _is_bad_certificate(error: BaseException | None) -> bool:
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None
