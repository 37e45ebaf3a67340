"""Writing a task's findings, as one HTML file and as LaTeX."""

import base64
from dataclasses import dataclass
from pathlib import Path

from matplotlib import style

from ..formats.display.fonts import undrawable
from ..render.html import render
from ..render.pdf import STYLE
from ..task import Task, access
from .document import Listing, Picture
from .findings import findings
from .folder import require_outside_public, write_folder
from .latex import latex_files


@dataclass(frozen=True)
class Report:
    """`undrawable` holds the characters that no installed font has; PDFs show their code points."""

    html: Path
    latex: Path
    undrawable: list[str]


def report(
    task: Task | Path | str, output: Path | str | None = None, *, overwrite: bool = False
) -> Report:
    """Write the folder `output`. The default is under `private/`, as scores may still be hidden."""
    task = Task.open(task)
    default = task.private / "report"
    folder = Path(output or default)
    require_outside_public(task, folder)
    with style.context(["default", STYLE]):
        document = findings(task)
    pictures = [each for each in document.exhibits if isinstance(each, Picture)]
    files = latex_files(document) | {f"figures/{each.name}.pdf": each.pdf for each in pictures}
    listings = [each for each in document.exhibits if isinstance(each, Listing)]
    tables = {f"tables/{each.name}.csv": each.table.render("csv") for each in listings}
    page = render(
        "report",
        document=document,
        images={
            each.name: base64.b64encode(each.svg).decode()
            for each in document.exhibits
            if isinstance(each, Picture)
        },
        unpublished=[
            track.name
            for track in task.tracks
            if track.has("test") and not access.scores_published(task, track)
        ],
    )
    write_folder(folder, "report", {"report.html": page, **files, **tables}, overwrite)
    text = "".join([document.title, *tables.values()]).replace("\n", "")
    return Report(folder / "report.html", folder / "report.tex", undrawable(text))
