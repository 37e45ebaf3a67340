"""The HTTP API, as openapi.json describes it. Each route is one call to the rules."""

import os
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from importlib.resources import files
from inspect import iscoroutinefunction
from pathlib import Path
from typing import Any, TypeVar

from anyio import CapacityLimiter, Lock, to_thread
from pydantic import TypeAdapter, ValidationError
from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Mount, Route

from mtkit.base.errors import unknown
from mtkit.base.refusals import NotAllowed, NotFound, Refusal
from mtkit.formats.text import join_lines
from mtkit.ranking.results import results
from mtkit.store.connection import now
from mtkit.store.runs import DESCRIPTION_FIELDS, Run, find_run
from mtkit.submissions import choices, intake
from mtkit.submissions.queue import retry
from mtkit.task import Task, access, roster
from mtkit.task.rules import parse_time
from mtkit.task.sign_up import approve, sign_up
from mtkit.task.teams import PUBLIC, Caller, identify

from .cookie import signed_in
from .download import Download
from .limits import REQUESTS, SIGN_UPS, UPLOADS
from .problems import failure, find_track, require_tracks
from .rankings import shared
from .status import status

_FORM_ROOM_BYTES = 2**16
_TEAM_FORM_BYTES = 2**12
_FORMATS = {
    "json": ("application/json", "json"),
    "csv": ("text/csv", "csv"),
    "latex": ("text/x-tex", "tex"),
    "markdown": ("text/markdown", "md"),
    "table": ("text/plain", "txt"),
}

Fields = TypeVar("Fields")
Turns = defaultdict[int | None, Lock]


@dataclass(frozen=True)
class ResultsQuery:
    track: str | None = None
    format: str = "json"
    metric: str | None = None
    domain: str | None = None
    group: str | None = None
    primary_only: bool = False
    constrained_only: bool = False
    withdrawn: bool = False


@dataclass(frozen=True)
class Call:
    task: Task
    caller: Caller
    request: Request


def routes(folder: Path, download: Download) -> Mount:
    # Slow work waits in queues of its own, so threads stay free to serve files and admit uploads.
    scoring, ranking, packing = map(CapacityLimiter, (max(2, os.cpu_count() or 1), 32, 1))
    # A token's uploads wait for each other first, so that they hold one place in the queue.
    turns: Turns = defaultdict(Lock)

    def route(
        method: str, path: str, answer: Callable[[Call], Any], queue: CapacityLimiter | None = None
    ) -> Route:
        async def endpoint(request: Request) -> Response:
            caller = PUBLIC
            try:
                call = await to_thread.run_sync(_admit, folder, request)
                caller = call.caller
                if iscoroutinefunction(answer):
                    response = await answer(call)
                else:
                    response = await to_thread.run_sync(answer, call, limiter=queue)
            except Exception as error:  # noqa: BLE001
                response = failure(error, caller)
            response.headers["Mtkit-Api"] = "1"
            return response

        return Route(path, endpoint, methods=method.split())

    return Mount(
        "/api",
        routes=[
            route("GET", "/v1/openapi.json", _openapi),
            route("GET", "/v1/status", _status),
            route("GET", "/v1/results", _results, ranking),
            route("GET", "/v1/task.zip", partial(_task_zip, download), packing),
            route("GET", "/v1/tracks/{track}/references/{number:int}", _reference),
            route("POST", "/v1/teams", _sign_up),
            route("GET", "/v1/teams", _teams),
            route("POST", "/v1/teams/{change}", _change_team),
            route("POST", "/v1/runs", partial(_submit, turns, scoring)),
            route("GET", "/v1/runs/{run:int}/translation", _translation),
            route("POST", "/v1/runs/{run:int}/description", _describe),
            route("POST", "/v1/runs/{run:int}/primary", partial(_change, choices.choose_primary)),
            route("POST", "/v1/runs/{run:int}/withdraw", partial(_change, choices.withdraw)),
            route("POST", "/v1/runs/{run:int}/restore", partial(_change, choices.restore)),
            route("POST", "/v1/queue/retry", _retry),
            route("GET POST PUT PATCH DELETE", "/{unknown:path}", _no_route),
        ],
    )


def _admit(folder: Path, request: Request) -> Call:
    """The cookie is for the pages' download links, and never changes anything."""
    task = Task.open(folder)
    if header := request.headers.get("authorization"):
        scheme, _, token = header.partition(" ")
        if scheme.lower() != "bearer":
            raise NotAllowed("Send the token in this header: 'Authorization: Bearer TOKEN'.")
        caller = identify(task, token)
    else:
        caller = signed_in(task, request.cookies) if request.method == "GET" else PUBLIC
    REQUESTS.count(caller)
    return Call(task, caller, request)


def _openapi(call: Call) -> Response:
    document = files(__package__).joinpath("openapi.json").read_bytes()
    return Response(document, media_type="application/json")


def _status(call: Call) -> Response:
    return JSONResponse(status(call.task, call.caller))


def _results(call: Call) -> Response:
    query = asdict(_parse(ResultsQuery, call.request.query_params))
    format = _one_of("format", query.pop("format"), list(_FORMATS))
    track = (asked := query.pop("track")) and find_track(call.task, asked).name
    require_tracks(call.task)
    scorings = (call.task.rules.scoring_of(each.name) for each in call.task.chosen_tracks(track))
    metrics = list(dict.fromkeys(name for each in scorings for name in each.names))
    query["metric"] = query["metric"] and _one_of("metric", query["metric"], metrics)
    found = shared(results, call.task, track, caller=call.caller, **query)
    media_type, suffix = _FORMATS[format]
    name = f"results-{track}" if track else "results"
    return _text(found.render(format), f"{name}.{suffix}", media_type)


def _task_zip(download: Download, call: Call) -> Response:
    return FileResponse(download.path(call.task), filename="task.zip", media_type="application/zip")


def _reference(call: Call) -> Response:
    track = find_track(call.task, call.request.path_params["track"])
    number = call.request.path_params["number"]
    references = access.references(call.task, track, call.caller) if track.has("test") else []
    if not 1 <= number <= len(references):
        raise NotFound(f"The test set of {track.name} has no reference {number}.")
    return _text(join_lines(references[number - 1]), track.reference_path("test", number).name)


async def _submit(turns: Turns, scoring: CapacityLimiter, call: Call) -> Response:
    call.caller.require("team", "organizer")
    UPLOADS.count(call.caller)
    require_tracks(call.task)
    if _length(call) > intake.MAX_UPLOAD_BYTES + _FORM_ROOM_BYTES:
        limit = intake.MAX_UPLOAD_BYTES >> 20
        raise HTTPException(413, f"The file is over the limit of {limit} MiB. Send one run.")
    form = await _form(call, files=1)
    arrived = now()

    def take() -> intake.Receipt:
        said: dict[str, Any] = {key.lower(): value for key, value in form.items()}
        file = said.pop("file", None)
        if not isinstance(file, UploadFile):
            raise Refusal("Attach the translation as the part 'file': curl -F file=@run.txt.")
        if said.get("received_at"):
            call.caller.require("organizer")
            said["received_at"] = parse_time(said["received_at"], call.task.rules.zone)
        name = file.filename or "run.txt"
        upload = _parse(intake.Upload, said, name=name, content=file.file.read())
        return intake.submit(call.task, call.caller, upload, arrived=arrived)

    try:
        async with turns[call.caller.token_id]:
            receipt = await to_thread.run_sync(take, limiter=scoring)
    finally:
        await form.close()
    return JSONResponse(receipt.to_json(), 200 if receipt.duplicate else 201)


async def _sign_up(call: Call) -> Response:
    SIGN_UPS.count_address(call.request.client and call.request.client.host)
    name, email = await _team_fields(call, "name", "email")
    made = await to_thread.run_sync(sign_up, call.task, name, email)
    return JSONResponse(asdict(made), 201)


def _teams(call: Call) -> Response:
    return JSONResponse(roster.roster(roster.members(call.task, call.caller)).records())


async def _change_team(call: Call) -> Response:
    call.caller.require("organizer")
    change = _one_of("change", call.request.path_params["change"], ["approve", "rename", "remove"])
    if change == "rename":
        name, new_name = await _team_fields(call, "name", "new_name")
        await to_thread.run_sync(roster.rename, call.task, call.caller, name, new_name)
    else:
        do = approve if change == "approve" else roster.remove
        await to_thread.run_sync(do, call.task, call.caller, await _team_fields(call, "name"))
    return await to_thread.run_sync(_teams, call)


async def _team_fields(call: Call, *names: str) -> list[str]:
    said = await _fields(call, list(names), _TEAM_FORM_BYTES)
    if missing := [name for name in names if not said.get(name)]:
        raise Refusal(f"Give the form field '{missing[0]}': curl -F {missing[0]}=...")
    return [said[name] for name in names]


async def _fields(call: Call, names: list[str], max_bytes: int) -> dict[str, str]:
    if _length(call) > max_bytes:
        raise HTTPException(413, f"The form is over the limit of {max_bytes:,} bytes.")
    form = await _form(call, files=0)
    return {_one_of("field", key, names): str(value) for key, value in form.items()}


def _length(call: Call) -> int:
    length = call.request.headers.get("content-length", "")
    if not length.isdecimal() or "transfer-encoding" in call.request.headers:
        raise HTTPException(411, "Send the form with a Content-Length, not in chunks.")
    return int(length)


async def _form(call: Call, files: int) -> FormData:
    try:
        return await call.request.form(
            max_files=files, max_fields=32, max_part_size=_FORM_ROOM_BYTES
        )
    except ClientDisconnect:
        raise Refusal("The upload broke off. Send it again.") from None


def _translation(call: Call) -> Response:
    number = call.request.path_params["run"]
    run = find_run(call.task, number)
    if run is None or not access.may_list(call.caller, run):
        raise NotFound(f"There is no run {number}.")
    return _text(join_lines(access.translation(call.task, call.caller, run)), f"run-{run.id}.txt")


def _change(action: Callable[[Task, Caller, int], Run], call: Call) -> Response:
    return JSONResponse(action(call.task, call.caller, call.request.path_params["run"]).to_json())


async def _describe(call: Call) -> Response:
    call.caller.require("team", "organizer")
    said: dict[str, Any] = await _fields(call, list(DESCRIPTION_FIELDS), _FORM_ROOM_BYTES)
    return await to_thread.run_sync(_change, partial(choices.describe, **said), call)


def _retry(call: Call) -> Response:
    retry(call.task, call.caller)
    return _status(call)


def _no_route(call: Call) -> Response:
    raise NotFound("No route has this method and path. They are listed in /api/v1/openapi.json.")


def _text(text: str, file_name: str, media_type: str = "text/plain") -> Response:
    disposition = {"Content-Disposition": f'inline; filename="{file_name}"'}
    return Response(text, headers=disposition, media_type=media_type)


def _parse(kind: type[Fields], given: Mapping[str, Any], **settled: Any) -> Fields:
    """An empty value counts as left out, which is how forms and shell scripts send one."""
    names = [name for name in kind.__annotations__ if name not in settled]
    fields = {_one_of("field", key, names): value for key, value in given.items() if value}
    try:
        return TypeAdapter(kind).validate_python(fields | settled)
    except ValidationError as error:
        first = error.errors()[0]
        wanted = "true or false" if first["type"].startswith("bool") else "text"
        raise Refusal(f"The field '{first['loc'][0]}' must be {wanted}.") from None


def _one_of(kind: str, name: str, options: list[str]) -> str:
    # In a query, a bare + reads as a space, and chrF++ is what most people will ask for.
    known = {option.lower().replace(" ", "+"): option for option in options}
    if (folded := name.lower().replace(" ", "+")) not in known:
        raise Refusal(str(unknown(kind, name[:80], options)))
    return known[folded]
