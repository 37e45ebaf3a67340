"""A client for a leaderboard's HTTP API. Every call can be repeated safely, so each is retried."""

import ssl
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

import httpx

from .base.atomic import replacing
from .base.errors import InputError, reword
from .base.outputs import check_output
from .base.refusals import NotAllowed, Refusal, kinds
from .formats.text import read_bytes

if TYPE_CHECKING:
    from .submissions.delivery import Delivery
    from .submissions.intake import Upload
    from .task import Task

# Together they outlast a restart of the server.
PAUSES = (0.5, 1.0, 2.0, 4.0, 8.0)
_PASSING_TROUBLE = (429, 502, 503, 504)
_TIMEOUT = httpx.Timeout(300, connect=10)
_LONGEST_PAUSE = 60
# A server that is down cannot say who they are.
_WHOM_TO_ASK = "If it lasts, ask the organizers: see `contact` in the task's task.toml."


class Client:
    """The server's refusals are raised as the `Refusal` that the rules raised there."""

    def __init__(self, url: str, token: str | None = None) -> None:
        self.url = url.strip().rstrip("/")
        token = (token or "").strip()
        if not (token.isascii() and token.isprintable()):
            raise NotAllowed("The token has characters that no token has. Copy it again.")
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

    def describe(self, run: int, **said: str | None) -> dict[str, Any]:
        """Change what is said of a run's system, by the names in `Upload`. "" empties a field."""
        data = {name: text for name, text in said.items() if text is not None}
        return self._json("POST", f"runs/{run}/description", data=data)

    def results(self, track: str | None = None, format: str = "json", **view: Any) -> str:
        """What the token's holder may see, as text. `view` holds the options of `mtkit.results`."""
        query = {"track": track, "format": format, **view}
        asked = {key: value for key, value in query.items() if value}
        with self._reply("GET", "results", params=asked) as reply:
            return reply.text

    def download(self, path: Path) -> None:
        """Save the participants' copy of the task, a zip file."""
        check_output(Path(path))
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
                f"address and try again; sending the same file twice spends no quota. "
                f"{_WHOM_TO_ASK}"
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
            return kinds().get(body["error"], Refusal)(reword(body["message"], _keyword))
        if reply.has_redirect_location:
            moved = reply.headers["location"].partition("/api/v1/")[0]
            return InputError(f"{self.url} has moved to {moved}. Use that address if you trust it.")
        advice = (
            f"Try again later. {_WHOM_TO_ASK}"
            if reply.status_code in (413, *_PASSING_TROUBLE)
            else "Give the address of the task's first page."
        )
        return InputError(
            f"{self.url} answers {reply.status_code} {reply.reason_phrase}, "
            f"and not as a leaderboard does. {advice}"
        )


def submit_files(
    paths: Iterable[Path | str],
    to: "Task | Path | str",
    *,
    token: str | None = None,
    received_at: datetime | str | None = None,
    **choices: Any,
) -> "Delivery":
    """Submit to the server at `to` if a token is given, or else into the folder, as its organizer.

    `choices` are the fields of `Upload`. One refused file stops no other.
    """
    from .submissions.delivery import Delivery, import_files
    from .submissions.intake import MAX_UPLOAD_BYTES, Upload
    from .task.rules import parse_time, zone_key

    files = [Path(path) for path in paths]
    if token is None:
        return import_files(to, files, received_at=received_at, **choices)
    if choices.get("primary") and choices.get("track") and len(files) > 1:
        raise InputError("Only one run of a track can be primary. Submit that one by itself.")
    contents = [read_bytes(path, MAX_UPLOAD_BYTES, unpack=False) for path in files]
    delivery = Delivery()
    with closing(Client(str(to), token)) as client:
        if received_at is not None:
            zone = ZoneInfo(zone_key(client.status()["timezone"]))
            choices["received_at"] = parse_time(received_at, zone)
        for count, (path, content) in enumerate(zip(files, contents, strict=True), 1):
            try:
                delivery.add(str(path), client.submit(Upload(path.name, content, **choices)))
            except InputError as error:
                delivery.note(path.name, str(error), refused=True)
                if isinstance(error, NotAllowed) or not isinstance(error, Refusal):
                    # The token or the server is at fault, so the rest would fail alike.
                    delivery.refusals += [f"{rest.name}: not sent." for rest in files[count:]]
                    break
    return delivery


def _keyword(name: str, value: str) -> str:
    return f"`{name}={value.title() if value in ('true', 'false') else value}`"


def _is_bad_certificate(error: BaseException | None) -> bool:
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None
