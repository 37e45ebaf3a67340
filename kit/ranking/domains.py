"""A ranking beside that of each domain."""

from functools import partial

from ..formats.display.table import Cell, Column, Table
from ..task import Task
from ..task.teams import Caller
from .standings import Standings, standings


def domain_table(task: Task, board: Standings, caller: Caller) -> Table | None:
    """The ranked runs, by the board's metric. `None` unless the caller may see several domains."""
    if len(board.domains) < 2 or not board.ranked:
        return None
    lead, runs = board.lead, [entry.run for entry in board.ranked]
    columns = [Column("Team")]
    cells: list[list[Cell]] = [[run.team for run in runs]]
    ranking = partial(standings, task, board.track, caller, metric=lead.name, primary_only=True)
    boards = [(name, ranking(domain=name)) for name in board.domains]
    for title, each in [("All", board), *boards]:
        if each.metric == lead.name and (ranked := {entry.run.id: entry for entry in each.ranked}):
            entries = [ranked.get(run.id) for run in runs]
            columns += [Column(title, True, lead.decimals), Column(f"{title} rank", True)]
            cells.append([entry.scores[lead.name] if entry else None for entry in entries])
            cells.append([entry.rank_range_text if entry else None for entry in entries])
    notes = ["A rank range shows a system's possible ranks in that domain.", *board.notes]
    notes.append(f"{lead.heading}: {board.signatures[lead.name]}")
    rows = list(zip(*cells, strict=True))
    return Table(columns, rows, notes, f"{lead.title} by domain") if len(columns) > 3 else None
