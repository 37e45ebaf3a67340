"""A rater's side of a round: the items to judge, and saving answers.

Nothing here can tell a rater whose output an item is, or whether it is a control.
"""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass

from ..base.refusals import NotFound, Refusal
from ..store.connection import reading, stamp, writing
from ..task import Task
from ..task.teams import Caller, name_key
from .rounds import Round, select_round, select_rounds

_ITEMS = (
    "SELECT code, position, source, translation, answer FROM human_ratings AS ratings "
    "JOIN human_items ON human_items.id = item_id WHERE ratings.round_id = ? AND rater_key = ?"
)


@dataclass(frozen=True)
class Item:
    """`answer` has a number for each criterion of the round's scale."""

    code: str
    position: int
    source: str
    translation: str
    answer: tuple[int, ...] | None


@dataclass(frozen=True)
class Queue:
    """A rater's progress in a round. `next_position` is that of the first unanswered item."""

    round: Round
    rater: str
    items: int
    answered: int
    next_position: int | None


def select_queues(
    database: sqlite3.Connection, round: Round, rater: str | None = None
) -> list[Queue]:
    """Everyone's, or the one rater's."""
    whose = "" if rater is None else "AND rater_key = :key"
    rows = database.execute(
        "SELECT rater, count(*), count(answer), min(CASE WHEN answer IS NULL THEN position END) "
        f"FROM human_ratings WHERE round_id = :round {whose} GROUP BY rater_key",
        {"round": round.id, "key": name_key(rater or "")},
    )
    return [Queue(round, *row) for row in rows]


def select_items(database: sqlite3.Connection, round: Round, rater: str) -> list[Item]:
    rows = database.execute(f"{_ITEMS} ORDER BY position", (round.id, name_key(rater)))
    return [_item(row) for row in rows]


def open_queues(task: Task, caller: Caller) -> list[Queue]:
    """The caller's share of every open round, oldest first."""
    caller.require("rater")
    with reading(task) as database:
        return [
            queue
            for round in reversed(select_rounds(database))
            if round.state == "open" and round.fits(task, database)
            for queue in select_queues(database, round, caller.name)
        ]


def item_at(task: Task, caller: Caller, round: Round, position: int) -> Item:
    caller.require("rater")
    with reading(task) as database:
        return _own_item(database, caller, round, position)


def save_answer(
    task: Task, caller: Caller, round: Round, position: int, answer: Sequence[int]
) -> None:
    """Store an answer, or correct one. It is on disk when this returns."""
    caller.require("rater")
    criteria = round.criteria
    if len(answer) != len(criteria) or any(
        value not in criterion.values for value, criterion in zip(answer, criteria, strict=True)
    ):
        wanted = " and ".join(f"{each.title.lower()} from {each.span}" for each in criteria)
        raise Refusal(f"Give the {wanted}.")
    with writing(task) as database:
        select_round(database, round.id).require_open()
        write_answer(database, _own_item(database, caller, round, position).code, answer)


def write_answer(database: sqlite3.Connection, code: str, answer: Sequence[int]) -> None:
    database.execute(
        "UPDATE human_ratings SET answer = ?, answered_at = ? WHERE code = ?",
        (json.dumps([int(value) for value in answer]), stamp(), code),
    )


def _own_item(database: sqlite3.Connection, caller: Caller, round: Round, position: int) -> Item:
    place = (round.id, name_key(caller.name), position)
    if (row := database.execute(f"{_ITEMS} AND position = ?", place).fetchone()) is None:
        raise NotFound(f"You have no item {position} in this round.")
    return _item(row)


def _item(row: sqlite3.Row) -> Item:
    code, position, source, translation, answer = row
    return Item(code, position, source, translation, answer and tuple(json.loads(answer)))
