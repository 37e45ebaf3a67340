"""Importing WMT's human scores, as a closed round."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..base.errors import InputError
from ..base.languages import language_code
from ..formats.documents import Layout
from ..store.connection import reading, stamp, writing
from ..store.runs import Run, stored_segments
from ..task import Task, Track
from ..task.teams import by_team_name, name_key
from .rounds import Round, insert_item, insert_round, runs_to_rate
from .scales import ESA
from .scores import store_scores
from .wmt import Score, read_scores


@dataclass(frozen=True)
class Imported:
    """`skipped` names the file's systems that have no primary run in the track."""

    round: Round
    skipped: list[str]


def import_wmt(
    task: Task, paths: Sequence[Path], track: str | None = None, *, simulated: bool = False
) -> Imported:
    """Make a closed round of ESA files, one for each wave, or of one direct-assessment file.

    Raters are not checked. A segment that two waves rated counts twice, as it did at WMT.
    """
    files = [read_scores(path) for path in paths]
    if len(files) != 1 and {scale for scale, _ in files} != {ESA}:
        raise InputError("Give ESA files only, or one ad-seg-scores file.")
    scale, scores = files[0][0], [score for _, each in files for score in each]
    pairs = {score.pair for score in scores}
    chosen = task.track(track or (scores[0].pair if len(pairs) == 1 else None))
    scores = _of_track(chosen, scores, mixed=scale == ESA)
    test = chosen.source_text("test")
    if scale == ESA:
        by_time = sorted(scores, key=lambda each: each.time)
        latest = {(each.rater, each.system, each.segment): each for each in by_time}
        scores = list(latest.values())
        line_of = {(each.file, each.segment): _line(test.layout, each) for each in scores}
        lines: list[int] | None = list(line_of.values())
    else:
        lines = _direct_lines(chosen, test.layout, scores)
    keys = dict.fromkeys((each.file, each.segment) for each in scores)
    segments = {key: number for number, key in enumerate(keys)}
    with reading(task) as database:
        runs = _match(task, paths[0], scores, runs_to_rate(database, chosen, test.lines))
    # Errors are marked in the text exactly as it was submitted.
    texts = {system: stored_segments(task, run) for system, run in runs.items() if scale == ESA}

    with writing(task) as database:
        names = ", ".join(path.name for path in paths)
        round = insert_round(
            database, chosen, test, lines, scale=scale, simulated=simulated, imported_from=names
        )
        items: dict[tuple[int, int], int] = {}
        for position, score in enumerate((each for each in scores if each.system in runs), 1):
            segment, run = segments[score.file, score.segment], runs[score.system]
            text = texts[score.system][lines[segment]] if texts and lines else ""
            if (segment, run.id) not in items:
                items[segment, run.id] = insert_item(database, round, segment, [run.id], "", text)
            answer = json.dumps([score.raw]), json.dumps(score.spans(text)), score.z, stamp()
            database.execute(
                "INSERT INTO human_ratings (round_id, rater_key, rater, position, item_id, "
                "answer, errors, imported_z, answered_at) VALUES (?, '', '', ?, ?, ?, ?, ?, ?)",
                (round.id, position, items[segment, run.id], *answer),
            )
        skipped = sorted({score.system for score in scores} - runs.keys())
        return Imported(store_scores(task, database, round), skipped)


def _of_track(track: Track, scores: Sequence[Score], mixed: bool) -> list[Score]:
    """ESA files hold all of a year's language pairs."""
    pair = "-".join(map(language_code, track.languages))
    own = [score for score in scores if score.pair in (None, pair)]
    if not own or (len(own) < len(scores) and not mixed):
        other = next(score for score in scores if score.pair not in (None, pair))
        raise InputError(
            f"{other.place}: a score for {other.pair}, but the track is {pair}. "
            "Give the track's own file."
        )
    return own


def _line(layout: Layout, score: Score) -> int:
    """An ESA score's line, which its document must bear out."""
    line, documents = score.segment, layout.line_documents
    if not isinstance(line, int) or not 0 <= line < len(documents):
        found = f"the test set has {len(documents):,} lines"
    elif documents[line].id != score.document:
        found = f"that line of the test set is in document '{documents[line].id}'"
    elif not layout.is_scored[line]:
        found = "that line of the test set is not scored"
    else:
        return line
    raise InputError(
        f"{score.place}: a score for line {line} (from 0) of '{score.document}', but {found}. "
        "Build the track from WMT's files with their canary line, without test suites, and with "
        "`documents=`."
    )


def _match(task: Task, path: Path, scores: Sequence[Score], runs: Sequence[Run]) -> dict[str, Run]:
    """Each system's primary run. WMT puts a number after a team's name: `UEdin.4`."""
    teams = by_team_name(task, runs)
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


def _direct_lines(track: Track, layout: Layout, scores: Sequence[Score]) -> list[int] | None:
    """Each segment's line in the test set, if the track's ids prove it.

    Documents are numbered from 1 in the order of their ids, not of the test set. That is taken
    as shown only if every document has just the segments that were scored.
    """
    path, segments = scores[0].file, list(dict.fromkeys(each.segment for each in scores))
    if len(segments) > len(layout.keys):
        raise InputError(
            f"{path} scores {len(segments):,} segments, but the test set of {track.name} has "
            f"{len(layout.keys):,}. Give the file that was made for this test set."
        )
    if len(segments) == len(scores) and len({score.system for score in scores}) > 1:
        raise InputError(
            f"{path}: the systems have no segment id in common, so they cannot be compared. "
            "Give a segment the same SID for every system."
        )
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
