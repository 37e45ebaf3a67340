"""Importing WMT's direct-assessment scores of segments (`ad-seg-scores-*.csv`)."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..base.errors import InputError
from ..formats.table import find_header, read_table, sheets
from ..formats.text import decode, join_lines, read_bytes, split_lines
from ..store.connection import stamp, writing
from ..store.runs import Run
from ..task import Task, Track
from ..task.teams import name_key
from .rounds import Round, insert_item, insert_round, runs_to_rate
from .scales import DIRECT
from .scores import store_scores

MAX_FILE_BYTES = 64 * 2**20

_COLUMNS: dict[str, list[str]] = {"SYS": [], "SID": [], "RAW.SCR": [], "Z.SCR": []}
# WMT21's FLORES ids: pair, batch, document, a serial number that differs for each system, segment.
_FLORES_ID = re.compile(r"([a-z]+-[a-z]+)-\d+-(\d{1,9})-\d+\.(\d{1,9})_\d+", re.IGNORECASE)


@dataclass(frozen=True)
class _Score:
    """`segment` is a document's and a segment's number, or an id of some other form."""

    line: int
    system: str
    pair: str | None
    segment: tuple[int, int] | str
    raw: float
    z: float


@dataclass(frozen=True)
class Imported:
    """`skipped` names the file's systems that have no primary run in the track."""

    round: Round
    skipped: list[str]


def import_wmt(
    task: Task, path: Path, track: str | None = None, *, simulated: bool = False
) -> Imported:
    """Make a closed round of the file's scores, keeping its z-scores: it does not name raters."""
    scores = _read(path)
    chosen = task.track(track or scores[0].pair)
    pair = f"{chosen.source_language}-{chosen.target_language}"
    for score in scores:
        if score.pair not in (None, pair):
            raise InputError(
                f"{path}, line {score.line}: a score for {score.pair}, but the track is {pair}. "
                "Give the track's own file."
            )
    sources = chosen.sources("test")
    segments = {key: n for n, key in enumerate(dict.fromkeys(each.segment for each in scores))}
    if len(segments) > len(sources):
        raise InputError(
            f"{path} scores {len(segments):,} segments, but the test set of {chosen.name} has "
            f"{len(sources):,}. Give the file that was made for this test set."
        )
    if len(segments) == len(scores) and len({score.system for score in scores}) > 1:
        raise InputError(
            f"{path}: the systems have no segment id in common, so they cannot be compared. "
            "Give a segment the same SID for every system."
        )
    lines = _lines(chosen, list(segments))

    with writing(task) as database:
        runs = _match(path, scores, runs_to_rate(database, chosen, sources))
        round = insert_round(
            database,
            chosen,
            sources,
            lines,
            scale=DIRECT,
            simulated=simulated,
            imported_from=path.name,
        )
        for score in scores:
            if run := runs.get(score.system):
                item_id = insert_item(database, round, segments[score.segment], [run.id])
                database.execute(
                    "INSERT INTO human_ratings VALUES (?, '', ?, '', ?, NULL, ?, ?, ?)",
                    (round.id, score.line, item_id, json.dumps([score.raw]), score.z, stamp()),
                )
        skipped = sorted({score.system for score in scores} - runs.keys())
        return Imported(store_scores(task, database, round), skipped)


def _read(path: Path) -> list[_Score]:
    name, data = str(path), read_bytes(path, MAX_FILE_BYTES)
    if find_header(sheets(name, data), _COLUMNS) is None:
        # As WMT publishes it, the table has spaces between its columns.
        lines = split_lines(decode(data, name))
        data = join_lines("\t".join(line.split()) for line in lines).encode()
    scores: dict[tuple[str, object], _Score] = {}
    for record in read_table(name, data, _COLUMNS):
        place = f"{name}, line {record.line}"
        try:
            raw, z = (float(record[key].replace(",", ".")) for key in ("RAW.SCR", "Z.SCR"))
        except ValueError:
            raw = z = math.nan
        if not (0 <= raw <= 100 and abs(z) < 1000 and record["SYS"] and record["SID"]):
            raise InputError(
                f"{place}: expected a system, a segment id, a score from 0 to 100 and a z-score. "
                "Correct the row, or download the file again."
            )
        found = _FLORES_ID.fullmatch(record["SID"])
        segment = (int(found[2]), int(found[3])) if found else record["SID"]
        score = _Score(record.line, record["SYS"], found and found[1].lower(), segment, raw, z)
        if (first := scores.setdefault((score.system, segment), score)) is not score:
            raise InputError(
                f"{place}: {score.system} has a score for this segment on line {first.line}. "
                "Keep one."
            )
    if not scores:
        raise InputError(f"{name} holds no scores. Give a file like ad-seg-scores-hi-bn.csv.")
    return list(scores.values())


def _match(path: Path, scores: Sequence[_Score], runs: Sequence[Run]) -> dict[str, Run]:
    """Each system's primary run. WMT puts a number after a team's name: `UEdin.4`."""
    teams = {name_key(run.team): run for run in runs}
    systems = dict.fromkeys(score.system for score in scores)
    matched: dict[str, Run] = {}
    for system in systems:
        run = teams.get(name_key(system)) or teams.get(name_key(re.sub(r"\.\d+$", "", system)))
        if twin := next((other for other, taken in matched.items() if taken is run), None):
            raise InputError(
                f"{path}: {twin} and {system} are one team's. Submit each under its full name."
            )
        if run:
            matched[system] = run
    if not matched:
        raise InputError(
            f"{path} scores {', '.join(systems)}, but the track's teams are "
            f"{', '.join(run.team for run in runs)}. Submit the runs under the file's names."
        )
    return matched


def _lines(track: Track, segments: Sequence[tuple[int, int] | str]) -> list[int] | None:
    """Each segment's line in the test set, if the track's ids prove it.

    Documents are numbered from 1 in the order of their ids, not of the test set. That is taken
    as shown only if every document has just the segments that were scored.
    """
    layout = track.source_text("test").layout
    line_of = {key: line for line, key in enumerate(layout.keys)}
    documents = sorted(
        layout.documents, key=lambda each: re.sub(r"\d+", lambda n: n[0].zfill(12), each.id)
    )
    lines: dict[object, int] = {
        (number, place): line_of[key]
        for number, document in enumerate(documents, 1)
        for place, key in enumerate(document.keys, 1)
    }
    return [lines[segment] for segment in segments] if lines.keys() == set(segments) else None
