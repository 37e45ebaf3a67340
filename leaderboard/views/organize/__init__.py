"""The organizer's page: everything that a task needs once its data is added."""

from mtkit.task import Task
from mtkit.task.teams import Caller

from ... import address, markup
from . import downloads, human, publish, rules, runs, teams

PARTS = {
    "Runs": runs.part,
    "Teams and tokens": teams.part,
    "Rules": rules.part,
    "Human evaluation": human.part,
    "Publish": publish.part,
    "Downloads": downloads.part,
}


def page(task: Task, caller: Caller) -> None:
    markup.heading("Organize")
    tabs = address.tabs("part", list(PARTS))
    for tab, part in zip(tabs, PARTS.values(), strict=True):
        if tab.open:
            with tab, markup.problems_shown(caller):
                part(task, caller)
