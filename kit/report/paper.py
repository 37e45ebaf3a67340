"""Writing a task's findings, as one HTML file and as LaTeX."""

from dataclasses import dataclass
from pathlib import Path

from ..base.fonts import undrawable
from ..formats.display.table import Table
from ..render.html import render
from ..render.pdf import pdf
from ..task import Task, access
from .findings import findings
from .folder import write_folder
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
    document = findings(task)
    tables, figures = {}, {}
    for each in (exhibit for section in document.sections for exhibit in section.exhibits):
        if isinstance(each.content, Table):
            tables[f"tables/{each.name}.csv"] = each.content.render("csv")
        else:
            figures[f"figures/{each.name}.pdf"] = pdf(each.content)
    files = latex_files(document) | figures
    page = render(
        "report/report",
        document=document,
        unpublished=[
            track.name
            for track in task.tracks
            if track.has("test") and not access.scores_published(task, track)
        ],
    )
    write_folder(folder, "report", {"report.html": page, **files, **tables}, overwrite)
    text = "".join([document.title, *tables.values()]).replace("\n", "")
    return Report(folder / "report.html", folder / "report.tex", undrawable(text))
