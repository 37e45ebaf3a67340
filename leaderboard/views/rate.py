"""The raters' page. Its script loads and saves over HTTP, where every request gets a reply.

Streamlit's own connection drops what is sent while it is down, and a new session forgets what was
on the screen. So the address names the item, and so does each answer.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import streamlit as st
from anyio import to_thread
from pydantic import BaseModel, Field, ValidationError
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from mtkit.base.languages import language_name
from mtkit.base.refusals import NotFound, Refusal
from mtkit.human.queues import Answer, items_on, next_page, open_queues, save_answers
from mtkit.human.spans import graphemes
from mtkit.render.html import source
from mtkit.task import Task
from mtkit.task.teams import PUBLIC, Caller

from ..cookie import signed_in
from ..limits import REQUESTS
from ..markup import pieces
from ..problems import failure

_MAX_BODY_BYTES = 2**20

_Number = Annotated[int, Field(ge=0, lt=2**31)]


class _Asked(BaseModel):
    """`item` counts pages. 0 asks for the first round, or page, that has work left."""

    round: _Number = 0
    item: _Number = 0
    answers: dict[str, Answer] = {}


def page(task: Task, caller: Caller) -> None:
    script, style = (source(f"leaderboard/views/rate.{suffix}") for suffix in ("js", "css"))
    mount = st.components.v2.component("rate", js=script, css=style, isolate_styles=False)
    # New data makes the script look at the address again, which the menu may have changed.
    visits = st.session_state["rate-visits"] = st.session_state.get("rate-visits", 0) + 1
    mount(key="rate", data=visits)


def routes(folder: Path) -> list[Route]:
    def reply(act: Callable[..., Any], read: Callable[[], _Asked], request: Request) -> Response:
        caller = PUBLIC
        try:
            task = Task.open(folder)
            REQUESTS.count(caller := signed_in(task, request.cookies))
            if caller.role != "rater":
                raise Refusal("You are not signed in as a rater. Sign in, and come back here.")
            try:
                asked = read()
            except ValidationError:
                raise NotFound("There is no such item. Check the address.") from None
            return JSONResponse(act(task, caller, asked))
        except Exception as error:  # noqa: BLE001
            return failure(error, caller)

    def show(request: Request) -> Response:
        return reply(_view, partial(_Asked.model_validate, dict(request.query_params)), request)

    async def save(request: Request) -> Response:
        read = partial(_Asked.model_validate_json, await request.body())
        return await to_thread.run_sync(reply, _save, read, request)

    return [
        Route("/rating", show),
        Route("/rating", save, methods=["POST"], max_body_size=_MAX_BODY_BYTES),
    ]


def _save(task: Task, caller: Caller, asked: _Asked) -> dict[str, Any]:
    """The page stays until each of its segments has an answer."""
    save_answers(task, caller, asked.round, asked.answers)
    return _view(task, caller, asked, onward=True)


def _view(task: Task, caller: Caller, asked: _Asked, onward: bool = False) -> dict[str, Any]:
    """The page's HTML, and its address."""
    queues = open_queues(task, caller)
    tracks = {queue.round.id: task.track(queue.round.track) for queue in queues}
    by_need = sorted(queues, key=lambda queue: queue.answered == queue.items)
    queue = next((each for each in by_need if asked.round in (0, each.round.id)), None)
    if queue is None:
        return {"html": pieces("rate").closed(asked.round, queues, tracks), "round": asked.round}

    round, number = queue.round, asked.item
    if onward or not number:
        number = next_page(task, caller, round, after=number - 1) or 0
    items = items_on(task, caller, round, number)
    letters = [graphemes(item.translation) for item in items]
    html = pieces("rate").sheet(queue, queues, tracks, number, items, letters, language_name)
    return {"html": html, "round": round.id, "item": number}
