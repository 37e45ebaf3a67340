"""Segment scores that were computed elsewhere: a table, or WMT25's JSONL."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePath
from typing import NamedTuple

from ..base.errors import InputError, over_limit
from .archive import MAX_UNPACKED_BYTES, read_unpacked, without_gz
from .detection import detect
from .documents import plain_id
from .jsonl import objects
from .table import MAX_ROWS, heading, read_table
from .text import require_few_lines

MAX_SCORE = 1e9

_COLUMNS = {"system": ["team"], "line": [], "score": [], "metric": [], "track": ["language_pair"]}
_NO_SCORE = {"", "null", "none", "nan", "na", "n/a"}


class SegmentScore(NamedTuple):
    """What a file does not say is empty. `score` is NaN for a segment that has none."""

    place: str  # the file and its line, for messages
    pair: str
    system: str
    metric: str
    document: str
    number: int  # from 1: in the document, or else in the test set
    score: float


def read_scores(path: Path) -> Iterator[SegmentScore]:
    name, data = read_unpacked(path, MAX_UNPACKED_BYTES)
    read = _jsonl if detect(name, data) == "jsonl" else _table
    for count, score in enumerate(read(name, data)):
        if count == MAX_ROWS:
            raise over_limit(name, f"{MAX_ROWS:,} scores", "Split it into several files.")
        yield score


def _table(name: str, data: bytes) -> Iterator[SegmentScore]:
    for row in read_table(name, data, _COLUMNS, ("metric", "track")):
        yield _row(f"{name}, line {row.line}", row.cells)


def _row(place: str, cells: Mapping[str, object]) -> SegmentScore:
    pair, system, metric, line = (
        plain_id(cells.get(key, "")) for key in ("track", "system", "metric", "line")
    )
    if not (line.isascii() and line.isdecimal() and len(line) < 10):
        raise InputError(f"{place}: '{line[:40]}' is not a line number. Count the lines from 1.")
    return SegmentScore(place, pair, system, metric, "", int(line), _score(place, cells["score"]))


def _jsonl(name: str, data: bytes) -> Iterator[SegmentScore]:
    """A line has a document's scores. The file is named after the system."""
    stem = PurePath(without_gz(name)).stem
    require_few_lines(name, data, MAX_ROWS)
    for line, given in objects(name, data):
        place, entry = f"{name}, line {line}", {heading(key): given[key] for key in given}
        if entry.keys() >= {"system", "line", "score"}:
            yield _row(place, entry)
            continue
        document, metrics = entry.get("documentid", entry.get("docid")), entry.get("metricscores")
        if document is None or not isinstance(metrics, dict):
            raise InputError(
                f'{place}: give "document_id" and "metric_scores", as WMT25 does, or else '
                '"system", "line" and "score".'
            )
        about = str(entry.get("languagepair") or ""), str(entry.get("system") or stem)
        for metric, values in metrics.items():
            if not isinstance(values, list):
                raise InputError(f"{place}: give {metric} a list, with a score for each paragraph.")
            for number, value in enumerate(values, 1):
                score = _score(place, value)
                yield SegmentScore(place, *about, metric, plain_id(document), number, score)


def _score(place: str, value: object) -> float:
    """A decimal comma is read as a point, as no score has thousands."""
    text = str(value).strip()
    if text.lower() in _NO_SCORE:
        return math.nan
    try:
        score = float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        score = math.inf
    if not abs(score) <= MAX_SCORE:
        raise InputError(f"{place}: '{text[:40]}' is not a score. Write a number, or null.")
    return score
