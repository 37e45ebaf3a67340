"""How far each round has come."""

from ..formats.display.table import Cell, Column, Table
from ..store.connection import reading
from ..task import Task
from ..task.teams import name_key, token_holders
from .queues import select_queues
from .rounds import counting_round, select_rounds


def status(task: Task, track: str | None = None, number: int | None = None) -> Table:
    """A row for each rater of each round, or of the numbered one."""
    counting = [counting_round(task, each) for each in task.chosen_tracks(track)]
    rows: list[list[Cell]] = []
    holders = set(map(name_key, token_holders(task, "rater")))
    with reading(task) as database:
        for round in reversed(select_rounds(database, track and task.track(track).name)):
            if number not in (None, round.id):
                continue
            marks = {
                "on the leaderboard": round in counting,
                "simulated": round.simulated,
                "earlier test set": not round.fits(task, database),
                f"from {round.imported_from}": bool(round.imported_from),
            }
            for queue in select_queues(database, round):
                marks["no token"] = round.state == "open" and name_key(queue.rater) not in holders
                notes = ", ".join(mark for mark, holds in marks.items() if holds)
                progress = (queue.rater, queue.answered, queue.items)
                rows.append([round.id, round.track, round.scale, round.state, *progress, notes])
    titles = ("Round", "Track", "Scale", "State", "Rater", "Answered", "Items", "Notes")
    columns = [Column(title, title in ("Round", "Answered", "Items")) for title in titles]
    return Table(columns, rows, [] if rows else ["No rounds yet."])
