"""One process that serves the pages and the API."""

import gc
import logging
import signal
import socket
import sys
import threading
import tomllib
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import streamlit as st
import uvicorn
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import RedirectResponse
from starlette.routing import Route
from streamlit.web.bootstrap import load_config_options

from mtkit.base.errors import InputError
from mtkit.ranking.standings import standings
from mtkit.render.html import source
from mtkit.submissions.checks import check_lines
from mtkit.submissions.intake import MAX_UPLOAD_BYTES
from mtkit.submissions.worker import worker
from mtkit.task import RULES_FILE, Task
from mtkit.task.rules import PHASES
from mtkit.task.scoring import TrackScorer
from mtkit.task.slips import keep_rules
from mtkit.task.teams import ORGANIZER, PUBLIC, add_token, token_holders

from . import api, cookie, exports, navigation
from .download import Download
from .gate import Gate
from .views import rate

DEFAULT_PORT = 8501

_log = logging.getLogger(__name__)


def run(folder: Path, host: str, port: int | None, open_browser: bool, with_worker: bool) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    package_log = logging.getLogger(__package__)
    package_log.addHandler(handler)
    package_log.setLevel(logging.INFO)
    package_log.propagate = False

    keep_rules(folder / RULES_FILE)
    with _listen(host, port) as listener, TemporaryDirectory(prefix="mtkit-") as scratch:
        load_config_options(_streamlit_options())
        routes = [api.routes(folder, Download(Path(scratch))), *cookie.routes(folder)]
        routes += [exports.route(folder), *rate.routes(folder)]
        routes.append(Route("/overview", _to_overview))
        gate = Middleware(Gate, folder=folder, own_routes=routes)
        app = st.App(partial(navigation.main, folder), routes=routes, middleware=[gate])
        _warm_up(Task.open(folder))
        # A request gives up the interpreter hundreds of times. Beside a thread that reads a large
        # upload, it would wait the default 5 ms for each return.
        sys.setswitchinterval(0.0002)
        shown = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        url = f"http://{f'[{shown}]' if ':' in shown else shown}:{listener.getsockname()[1]}"
        config = uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,
            ws_max_size=2**20,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=30,
        )
        scoring = worker(folder) if with_worker else nullcontext()
        with _stopped_by_signals(uvicorn.Server(config)) as server, scoring:
            print(url, flush=True)
            print(_greeting(Task.open(folder)), file=sys.stderr)
            if open_browser:
                threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
            server.run([listener])


def _to_overview(request: Request) -> RedirectResponse:
    """Streamlit gives its first page no name."""
    return RedirectResponse(f"./?{request.url.query}".removesuffix("?"))


def _greeting(task: Task) -> str:
    """A task's first organizer gets a token here, but only on a terminal: logs are kept."""
    token = "an organizer's token from `mtkit team add`."
    if sys.stderr.isatty() and not token_holders(task, "organizer"):
        made = add_token(task, ORGANIZER, "organizer", "organizer")
        token = f"this organizer's token. Save it, as it is shown only once:\n{made}"
    return (
        "The leaderboard is at that address. Stop it with Ctrl+C.\n"
        f"To run the task there, sign in with {token}"
    )


@contextmanager
def _stopped_by_signals(server: uvicorn.Server) -> Iterator[uvicorn.Server]:
    """Uvicorn heeds signals only while it serves, and raises them again once it has stopped."""
    is_main = threading.current_thread() is threading.main_thread()
    earlier = {
        number: signal.signal(number, lambda *_: setattr(server, "should_exit", True))
        for number in ((signal.SIGINT, signal.SIGTERM) if is_main else ())
    }
    try:
        yield server
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET

    def listen(port: int) -> socket.socket:
        listener = socket.create_server((host, port), family=family, backlog=2048)
        # asyncio sets this only on sockets of its own making. Without it, a reply waits 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener

    if port is None:
        with suppress(OSError):
            return listen(DEFAULT_PORT)
    try:
        return listen(port or 0)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise InputError(
            f"Cannot listen on {host}, port {port or DEFAULT_PORT}: {cause}. "
            "Choose another `port=` or `host=`."
        ) from None


def _streamlit_options() -> dict[str, Any]:
    """These outrank any Streamlit configuration that the machine has."""
    table = tomllib.loads(source("leaderboard/streamlit.toml"))
    return _dotted(table) | {"server.maxUploadSize": MAX_UPLOAD_BYTES >> 20}


def _dotted(table: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    options: dict[str, Any] = {}
    for key, value in table.items():
        nested = isinstance(value, dict)
        options |= _dotted(value, f"{prefix}{key}.") if nested else {prefix + key: value}
    return options


def _warm_up(task: Task) -> None:
    """Prepare the references and load the compiled metrics, so that no team waits for that."""
    for track in task.tracks:
        try:
            for phase in PHASES:
                if task.rules.phase(phase) and track.has(phase):
                    lines = track.references(phase)[0]
                    check_lines("", lines, track, phase)
                    scorer = TrackScorer.of(task, track, phase)
                    scorer.scorer()  # A model's folder is hashed for its signature.
                    scorer.score(lines[::-1], scorer.rules.quick_metrics)
            standings(task, track, PUBLIC)
        except InputError as error:
            _log.warning("%s", error)
    # What is loaded by now stays for good, and the collector need not walk it again.
    gc.freeze()
