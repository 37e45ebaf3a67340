"""A rater's side of a round: the items to judge, and saving answers.

Nothing here can tell a rater whose output an item is, or whether it is a control.
"""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..base.refusals import NotFound, Refusal
from ..store.connection import reading, stamp, writing
from ..task import Task
from ..task.teams import Caller, name_key
from .rounds import Round, select_round, select_rounds
from .spans import SEVERITIES, Span, load_spans, widened

_ITEMS = (
    "SELECT code, position, source, translation, answer, errors FROM human_ratings AS ratings "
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
    errors: tuple[Span, ...]


@dataclass(frozen=True)
class Answer:
    values: tuple[int, ...]
    errors: tuple[Span, ...] = ()


@dataclass(frozen=True)
class Queue:
    """A rater's progress in a round. A page holds one item, or in ESA one document's."""

    round: Round
    rater: str
    items: int
    answered: int
    pages: int


def select_queues(
    database: sqlite3.Connection, round: Round, rater: str | None = None
) -> list[Queue]:
    """Everyone's, or the one rater's."""
    whose = "" if rater is None else "AND rater_key = :key"
    rows = database.execute(
        "SELECT rater, count(*), count(answer), max(page) "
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


def next_page(task: Task, caller: Caller, round: Round, after: int = 0) -> int | None:
    """The next page that lacks an answer, going on from the start once the end is reached."""
    caller.require("rater")
    with reading(task) as database:
        row = database.execute(
            "SELECT page FROM human_ratings WHERE round_id = ? AND rater_key = ? "
            "AND answer IS NULL ORDER BY page <= ?, page LIMIT 1",
            (round.id, name_key(caller.name), after),
        ).fetchone()
    return row and row["page"]


def items_on(task: Task, caller: Caller, round: Round, page: int) -> list[Item]:
    caller.require("rater")
    place = (round.id, name_key(caller.name), page)
    with reading(task) as database:
        rows = database.execute(f"{_ITEMS} AND page = ? ORDER BY position", place)
        return [_item(row) for row in rows]


def save_answers(task: Task, caller: Caller, number: int, answers: Mapping[str, Answer]) -> None:
    """Store or correct answers in the numbered round, by their items' codes: all, or none.

    They are on disk when this returns. Sending them again does no harm.
    """
    caller.require("rater")
    with writing(task) as database:
        for code, answer in answers.items():
            place = (number, name_key(caller.name), code)
            if (row := database.execute(f"{_ITEMS} AND code = ?", place).fetchone()) is None:
                raise NotFound(f"You have no such item in round {number}. Is this your token?")
            item, round = _item(row), select_round(database, number)
            _check(round, item, answer)
            errors = widened(answer.errors, item.translation)
            if (answer.values, errors) == (item.answer, item.errors):
                continue
            if round.state != "open":
                raise Refusal(f"Round {number} is {round.state}, and takes no more answers.")
            write_answer(database, code, answer.values, errors)


def _check(round: Round, item: Item, answer: Answer) -> None:
    criteria, length = round.criteria, len(item.translation)
    if len(answer.values) != len(criteria) or any(
        value not in each.values for value, each in zip(answer.values, criteria, strict=True)
    ):
        wanted = " and ".join(f"{each.title.lower()} from {each.span}" for each in criteria)
        raise Refusal(f"Give the {wanted}.")
    for start, end, severity in answer.errors:
        fits = 0 <= start < end <= length or start == end == length
        if not (round.is_esa and fits and severity in SEVERITIES):
            raise Refusal("An error is a minor or major part of the translation, in an ESA round.")


def write_answer(
    database: sqlite3.Connection, code: str, values: Sequence[int], errors: Sequence[Span] = ()
) -> None:
    database.execute(
        "UPDATE human_ratings SET answer = ?, errors = ?, answered_at = ? WHERE code = ?",
        (json.dumps([int(value) for value in values]), json.dumps(errors), stamp(), code),
    )


def _item(row: sqlite3.Row) -> Item:
    code, position, source, translation, answer, errors = row
    values = answer and tuple(json.loads(answer))
    return Item(code, position, source, translation, values, load_spans(errors))
