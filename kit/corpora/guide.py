"""The short guide that goes to participants with a release."""

from collections.abc import Collection
from importlib import resources

from jinja2 import Template

from ..formats.display.table import Column, Table, escape_markdown
from ..task import Task
from ..task.metrics import ranked_metric
from ..task.rules import PHASES


def guide_text(task: Task, files: Collection[str]) -> str:
    """`files` names the files of segments that the release holds."""
    rules = task.rules
    track = next((each for each in task.tracks if each.has("train")), task.tracks[0])
    template = resources.files(__package__).joinpath("guide.md.jinja").read_text("utf-8")
    return Template(template, trim_blocks=True, keep_trailing_newline=True).render(
        rules=rules,
        scoring=rules.scoring_of(track.name),
        track=track,
        files=files,
        table=_files(task, files).render("markdown"),
        phases=filter(rules.phase, PHASES),
        ranking=_ranking(task),
        escape=escape_markdown,
    )


def _ranking(task: Task) -> str:
    scorings = {name: task.rules.scoring_of(name) for name in task.rules.tracks}
    metrics = {name: ranked_metric(each.ranked_by, each).phrase for name, each in scorings.items()}
    if len(distinct := set(metrics.values())) == 1:
        return distinct.pop()
    return ", ".join(f"{metric} in {name}" for name, metric in metrics.items())


def _files(task: Task, files: Collection[str]) -> Table:
    rows = []
    for track in task.tracks:
        folder = f"public/{track.name}/"
        names = [name.removeprefix(folder) for name in files if name.startswith(folder)]
        rows.append([folder, ", ".join(names)])
    return Table([Column("Folder"), Column("Files")], rows)
