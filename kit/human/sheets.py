"""A round as spreadsheets: one for each rater to fill in, and their way back into the task."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from mtkit.metrics import normalize

from ..base.atomic import replacing, write_text
from ..base.errors import InputError, one_of, unknown
from ..base.languages import language_name
from ..base.outputs import check_place
from ..formats.display.table import Cell, Column, Table, escape_spreadsheet, plain
from ..formats.table import Record, read_table
from ..formats.text import read_bytes
from ..store.connection import reading, writing
from ..task import Task, Track
from .queues import Item, select_items, select_queues, write_answer
from .rounds import Round, select_round
from .scales import SCALES, Criterion
from .workbook import write_workbook

SHEET_FORMATS = ("xlsx", "csv")
MAX_SHEET_BYTES = 64 * 2**20
EMPTY = "(empty)"

_ANSWER_COLUMNS = [each.title for criteria in SCALES.values() for each in criteria]


@dataclass(frozen=True)
class Returned:
    """What one file held for one rater. `remaining` items of that rater still have no answer."""

    file: str
    rater: str
    round: int
    new: int
    changed: int
    remaining: int


def export_sheets(
    task: Task, round: Round, folder: Path, format: str = "xlsx", only: str | None = None
) -> list[Path]:
    """Write each rater's items, or `only` one's, in the page's order and with any answers."""
    format = one_of("format", format, SHEET_FORMATS)
    with reading(task) as database:
        select_round(database, round.id).require_open()
        _require_no_spans(round)
        queues = {
            queue.rater: select_items(database, round, queue.rater)
            for queue in select_queues(database, round, only)
        }
        if not queues:
            raise unknown("rater", only or "", [q.rater for q in select_queues(database, round)])
    paths: dict[str, Path] = {}
    for rater in queues:
        name = re.sub(r'[\s<>:"/\\|?*]+', "-", rater).encode()[:120].decode(errors="ignore")
        path = folder / f"{round.track}-round{round.id}-{name}.{format}"
        is_taken = path.name.casefold() in {each.name.casefold() for each in paths.values()}
        paths[rater] = path.with_stem(f"{path.stem}-{len(paths)}") if is_taken else path
        check_place(paths[rater])
        if paths[rater].exists():
            raise InputError(f"{paths[rater]} exists, and may hold answers. Choose another folder.")
    track = task.track(round.track)
    titles = ["Item", "Source", "Translation", *(each.title for each in round.criteria)]
    for rater, items in queues.items():
        rows = [_row(item, round) for item in items]
        if format == "csv":
            # Without the byte order mark, Excel misreads UTF-8.
            table = Table([Column(title) for title in titles], rows)
            write_text(paths[rater], "\ufeff" + table.render("csv"))
        else:
            with replacing(paths[rater]) as scratch:
                guide = _guide(track, round, rater)
                write_workbook(scratch, guide, titles, rows, track, round.criteria[0].values)
    return list(paths.values())


def _require_no_spans(round: Round) -> None:
    if round.is_esa:
        raise InputError(
            f"Round {round.id} is an ESA round, and errors cannot be marked in a spreadsheet. "
            "Its raters use the Rate page. For spreadsheets, start a round with `scale=direct`."
        )


def _row(item: Item, round: Round) -> list[Cell]:
    answer = item.answer or [None] * len(round.criteria)
    return [item.code, plain(item.source), plain(item.translation) or EMPTY, *answer]


def _guide(track: Track, round: Round, rater: str) -> list[str]:
    source, target = language_name(track.source_language), language_name(track.target_language)
    mark = " (simulated round)" if round.simulated else ""
    return [
        f"{source} to {target}, for {rater}{mark}. "
        "Judge each row by itself, and leave the first column as it is.",
        *(
            f"{each.title}, {each.span}: {each.question} "
            + "; ".join(f"{value} = {text.lower()}" for value, text in each.anchors.items())
            + "."
            for each in round.criteria
        ),
    ]


def import_sheets(task: Task, paths: Sequence[Path], *, replace: bool = False) -> list[Returned]:
    """Store the answers of all the files, or of none. Rows are known by their item codes.

    A blank row stays unanswered. An answer that differs from a stored one needs `replace`.
    """
    optional = ["translation", *_ANSWER_COLUMNS]
    columns = dict.fromkeys(["item", *optional], ())
    files = [
        (str(path), read_table(str(path), read_bytes(path, MAX_SHEET_BYTES), columns, optional))
        for path in paths
    ]
    with writing(task) as database:
        returned = []
        seen: dict[str, tuple[str, tuple[int, ...]]] = {}
        for name, records in files:
            for (number, rater), own in _by_queue(database, name, records).items():
                round = select_round(database, number)
                _require_no_spans(round)
                items = {item.code: item for item in select_items(database, round, rater)}
                new = changed = 0
                for place, item, answer in _answers(name, own, round, items):
                    first_place, first = seen.setdefault(item.code, (place, answer))
                    if first != answer:
                        raise InputError(
                            f"{place}: {first_place} has another answer for this item. Keep one."
                        )
                    if answer == item.answer or first_place != place:
                        continue
                    round.require_open()
                    if item.answer and not replace:
                        raise InputError(
                            f"{place}: {rater} answered {', '.join(map(str, item.answer))} for "
                            "this item before. If the file is the newer, add `replace=True`."
                        )
                    write_answer(database, item.code, answer)
                    new, changed = new + (not item.answer), changed + bool(item.answer)
                remaining = sum(not item.answer for item in items.values()) - new
                returned.append(Returned(name, rater, round.id, new, changed, remaining))
    return returned


def _by_queue(
    database: sqlite3.Connection, name: str, records: Sequence[Record]
) -> dict[tuple[int, str], list[Record]]:
    """A file's rows by round and rater."""
    queues: dict[tuple[int, str], list[Record]] = {}
    query = "SELECT round_id, rater FROM human_ratings WHERE code = ?"
    for record in records:
        if row := database.execute(query, (record["item"].lower(),)).fetchone():
            queues.setdefault(tuple(row), []).append(record)
        elif any(record[title] for title in _ANSWER_COLUMNS) and not _is_summary(record):
            raise InputError(
                f"{name}, line {record.line}: '{record['item'][:40]}' is not an item of this task. "
                "Restore the Item column from the file that was sent out."
            )
    if not queues:
        raise InputError(f"{name} has no item of this task. Give a file from `mtkit human export`.")
    return queues


def _is_summary(record: Record) -> bool:
    """A row that the rater added, such as a mean under the scores."""
    return "translation" in record and not record["translation"]


def _answers(
    name: str, records: Sequence[Record], round: Round, items: dict[str, Item]
) -> Iterator[tuple[str, Item, tuple[int, ...]]]:
    """Each answered row's place in the file, its item and its answer."""
    if missing := [each.title for each in round.criteria if each.title not in records[0]]:
        raise InputError(f"{name} has no column '{missing[0]}'. Restore its heading.")
    texts = {_as_written(item.translation) for item in items.values()}
    for record in records:
        if not any(record[each.title] for each in round.criteria):
            continue
        place, item = f"{name}, line {record.line}", items[record["item"].lower()]
        # Text that a spreadsheet has mangled does no harm. Another item's text does.
        text = _as_written(record["translation"])
        if text and text in texts and text != _as_written(item.translation):
            raise InputError(
                f"{place}: this translation belongs to another item, as happens when some columns "
                "are sorted without the rest. Put each row together again."
            )
        yield place, item, tuple(_value(place, record[c.title], c) for c in round.criteria)


def _as_written(text: str) -> str:
    return escape_spreadsheet(plain(text).strip())


def _value(place: str, cell: str, criterion: Criterion) -> int:
    """A whole number in any script's digits: `৮৫` is 85, and so are `85.0` and `85,00`."""
    # `1,000` could be one or a thousand.
    found = re.fullmatch(r"'?(\+?\d{1,3}([.,]\d{1,2})?(e\+?\d\d?)?)", normalize(cell).lower())
    value = float(found[1].replace(",", ".")) if found else None
    if value is None or value not in criterion.values:
        raise InputError(
            f"{place}: {criterion.title} is {repr(cell[:40]) if cell else 'empty'}. "
            f"Write a whole number from {criterion.span}, or leave the whole answer empty."
        )
    return int(value)
