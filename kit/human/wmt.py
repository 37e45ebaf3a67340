"""WMT's files of human scores: ESA since 2024, and direct assessment's `ad-seg-scores`."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..base.errors import InputError
from ..base.languages import language_code
from ..formats.table import Row, Sheet, find_header, read_table, sheets
from ..formats.text import decode, join_lines, read_bytes, split_lines
from .scales import DIRECT, ESA
from .spans import SEVERITIES, Span, widened

MAX_FILE_BYTES = 64 * 2**20

_DIRECT_COLUMNS: dict[str, list[str]] = {"SYS": [], "SID": [], "RAW.SCR": [], "Z.SCR": []}
# WMT21's FLORES ids: pair, batch, document, a serial number that differs for each system, segment.
_FLORES_ID = re.compile(r"([a-z]+-[a-z]+)-\d+-(\d{1,9})-\d+\.(\d{1,9})_\d+", re.IGNORECASE)
_ESA_KINDS = ("TGT", "BAD")
# Practice, and the copies that only fill up a rater's work.
_FILLER = re.compile(r"^canary$|#incomplete|#dup")


@dataclass(frozen=True)
class Score:
    """`segment` is a line of the test set, a document's and a segment's number, or an id.

    `errors` give the first and the last UTF-16 unit, or `None` for something missing.
    """

    file: str
    line: int
    system: str
    pair: str | None
    segment: int | tuple[int, int] | str
    raw: float
    z: float | None = None
    rater: str = ""
    document: str = ""
    errors: tuple[tuple[int | None, int | None, str], ...] = ()
    time: float = 0

    @property
    def place(self) -> str:
        return f"{self.file}, line {self.line}"

    def spans(self, text: str) -> tuple[Span, ...]:
        """The errors in code points of the text that was rated."""
        if not self.errors:
            return ()
        points = [n for n, letter in enumerate(text) for _ in range(1 + (letter > "\uffff"))]
        spans = []
        for first, last, severity in self.errors:
            if severity in SEVERITIES:
                # The word "missing" stood after the text, and could be marked with it.
                inside = [] if first is None or last is None else points[first : last + 1]
                start, end = (inside[0], inside[-1] + 1) if inside else (len(text), len(text))
                spans.append(Span(start, end, severity))
        return widened(spans, text)


def read_scores(path: Path) -> tuple[str, list[Score]]:
    """The file's scale, and the scores in it that WMT counts."""
    name, data = str(path), read_bytes(path, MAX_FILE_BYTES)
    readings = sheets(name, data)
    esa = next((each for each in readings if any(map(_is_esa, each.sample))), None)
    if not esa and find_header(readings, _DIRECT_COLUMNS) is None:
        # As WMT publishes it, the table has spaces between its columns.
        lines = split_lines(decode(data, name))
        data = join_lines("\t".join(line.split()) for line in lines).encode()
    scores = list(_esa_scores(esa) if esa else _direct_scores(name, data))
    if not scores:
        raise InputError(
            f"{name} holds no scores. "
            "Give a file like esa_generalMT2024_wave2.csv or ad-seg-scores-hi-bn.csv."
        )
    return ESA if esa else DIRECT, scores


def _is_esa(row: Row) -> bool:
    return row.cell(3).upper() in _ESA_KINDS


def _esa_scores(sheet: Sheet) -> Iterator[Score]:
    for row in sheet.rows(below=next(filter(_is_esa, sheet.sample)).line - 1):
        try:
            rater, system, line, kind, source, target, raw, document, _, spans, _, end = row.cells
            score = Score(
                sheet.name,
                row.line,
                system,
                f"{language_code(source)}-{language_code(target)}",
                int(line.removesuffix(".0")),
                _number(raw),
                rater=rater,
                document=document,
                errors=tuple(
                    (_offset(each["start_i"]), _offset(each["end_i"]), each["severity"])
                    for each in json.loads(spans)
                ),
                time=_number(end),
            )
            if not (_is_esa(row) and 0 <= score.raw <= 100 and math.isfinite(score.time)):
                raise ValueError
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError, InputError):
            raise InputError(
                f"{sheet.name}, line {row.line}: expected a rater, a system, a line, TGT or BAD, "
                "two languages, a score from 0 to 100, a document, a flag, errors as JSON and two "
                "times. Correct the row, or download the file again."
            ) from None
        if kind.upper() == "TGT" and not _FILLER.search(document) and "tutorial" not in system:
            yield score


def _direct_scores(name: str, data: bytes) -> Iterator[Score]:
    seen: dict[tuple[str, object], int] = {}
    for record in read_table(name, data, _DIRECT_COLUMNS):
        place, system = f"{name}, line {record.line}", record["SYS"]
        raw, z = _number(record["RAW.SCR"]), _number(record["Z.SCR"])
        if not (0 <= raw <= 100 and abs(z) < 1000 and system and record["SID"]):
            raise InputError(
                f"{place}: expected a system, a segment id, a score from 0 to 100 and a z-score. "
                "Correct the row, or download the file again."
            )
        found = _FLORES_ID.fullmatch(record["SID"])
        segment = (int(found[2]), int(found[3])) if found else record["SID"]
        if (first := seen.setdefault((system, segment), record.line)) != record.line:
            raise InputError(
                f"{place}: {system} has a score for this segment on line {first}. Keep one."
            )
        yield Score(name, record.line, system, found and found[1].lower(), segment, raw, z)


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan


def _offset(value: int | str) -> int | None:
    return None if value == "missing" else max(int(value), 0)
