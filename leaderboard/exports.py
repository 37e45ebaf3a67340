"""The organizer's downloads. Each is packed on request, and sent from disk."""

import shutil
from collections.abc import Callable
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from mtkit.base.refusals import NotFound
from mtkit.report.export import export
from mtkit.task import Task
from mtkit.task.backups import backup
from mtkit.task.teams import PUBLIC, Caller

from .cookie import signed_in
from .problems import failure


def _findings(task: Task, folder: Path) -> list[str]:
    from mtkit.report.paper import report

    missing = " ".join(report(task, folder).undrawable[:20])
    return [f"The server has no font for {missing}, so PDFs show code points."] * bool(missing)


_FOLDERS: dict[str, Callable[[Task, Path], list[str]]] = {
    "findings": _findings,
    "site": lambda task, folder: export(task, "site", folder),
}


def pack(task: Task, caller: Caller, name: str) -> list[str]:
    """Make `findings`, `site` or `backup` anew, for `exports/NAME.zip`. Returns remarks."""
    caller.require("organizer")
    with TemporaryDirectory(dir=_shelf().name) as scratch:
        packed, remarks = Path(scratch, f"{name}.zip"), []
        if name == "backup":
            backup(task, packed)
        else:
            remarks = _FOLDERS[name](task, folder := Path(scratch, name))
            shutil.make_archive(str(folder), "zip", scratch, name)
        packed.replace(Path(_shelf().name, packed.name))
    return remarks


def route(folder: Path) -> Route:
    def send(request: Request) -> Response:
        caller = PUBLIC
        try:
            caller = signed_in(Task.open(folder), request.cookies)
            caller.require("organizer")
            name = request.path_params["name"]
            path = Path(_shelf().name, f"{name}.zip")
            if name not in (*_FOLDERS, "backup") or not path.is_file():
                raise NotFound("Prepare this file first, on the Organize page under Downloads.")
        except Exception as error:  # noqa: BLE001
            return failure(error, caller)
        return FileResponse(path, filename=path.name, media_type="application/zip")

    return Route("/exports/{name}.zip", send)


@cache
def _shelf() -> TemporaryDirectory[str]:
    """Only its owner can enter it, and it goes when the server stops."""
    return TemporaryDirectory(prefix="mtkit-")
