"""Rounds of human evaluation: which there are, and which one counts."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Literal

from ..base.errors import InputError
from ..base.refusals import Refusal
from ..formats.documents import SourceText
from ..store.connection import insert, reading, stamp, writing
from ..store.runs import Run, select_runs
from ..store.sources import difference, remember
from ..task import Task, Track
from .scales import ESA, SCALES, Criterion

State = Literal["open", "closed", "discarded"]


@dataclass(frozen=True)
class Round:
    """Raters answer while a round is open. Once closed it is fixed, and can be ranked by.

    `lines` gives each segment's line in the test set, where that is known, and `domains` its
    domain, where the score is a mean over domains. `outcome` is the signature and the basis of the
    scores, while they are the stored ones.
    """

    id: int
    track: str
    scale: str
    state: State
    simulated: bool
    seed: int | None
    imported_from: str | None
    lines: tuple[int, ...] | None
    domains: tuple[str, ...] | None
    source_hash: str
    keep_failed: bool
    outcome: str | None

    @property
    def criteria(self) -> tuple[Criterion, ...]:
        return SCALES[self.scale]

    @property
    def is_esa(self) -> bool:
        return self.scale == ESA

    @property
    def decimals(self) -> int:
        """ESA's scores run to 100, and the others are z-scores."""
        return 2 if self.is_esa else 3

    def fits(self, task: Task, database: sqlite3.Connection) -> bool:
        """Whether the test set is still the one that was rated, typing corrections aside."""
        if self.track not in task.rules.tracks or not task.track(self.track).has("test"):
            return False
        return not difference(database, self.source_hash, task.track(self.track).sources("test"))

    def require_fit(self, task: Task, database: sqlite3.Connection) -> None:
        if not self.fits(task, database):
            raise InputError(
                f"Round {self.id} rated an earlier test set of {self.track}, so it cannot count. "
                "Discard it with `mtkit human discard`, and start a new round."
            )

    def require_open(self) -> None:
        if self.state != "open":
            raise Refusal(
                f"Round {self.id} is {self.state} and takes no more answers. "
                "The organizer can reopen it with `mtkit human reopen`."
            )


def select_rounds(database: sqlite3.Connection, track: str | None = None) -> list[Round]:
    """Newest first."""
    query = "SELECT * FROM human_rounds WHERE track = coalesce(?, track) ORDER BY id DESC"
    return [_round(row) for row in database.execute(query, (track,))]


def select_round(database: sqlite3.Connection, number: int) -> Round:
    query = "SELECT * FROM human_rounds WHERE id = ?"
    row = database.execute(query, (number,)).fetchone() if 0 < number < 2**63 else None
    if row is None:
        raise InputError(f"There is no round {number}. `mtkit human status` lists the rounds.")
    return _round(row)


def _round(row: sqlite3.Row) -> Round:
    values = {field.name: row[field.name] for field in fields(Round)}
    values |= {flag: bool(row[flag]) for flag in ("simulated", "keep_failed")}
    values |= {key: row[key] and tuple(json.loads(row[key])) for key in ("lines", "domains")}
    return Round(**values)


def counting_round(task: Task, track: Track) -> Round | None:
    """The newest closed round on the present test set. Real ratings go before simulated ones."""
    with reading(task) as database:
        closed = [each for each in select_rounds(database, track.name) if each.state == "closed"]
        closed.sort(key=lambda each: each.simulated)
        return next((each for each in closed if each.fits(task, database)), None)


def find_round(task: Task, track: str | None = None, number: int | None = None) -> Round:
    """The numbered round; otherwise the track's open one, the one that counts, or its newest."""
    with reading(task) as database:
        if number is not None:
            found = select_round(database, number)
            if track is not None and task.track(track).name != found.track:
                raise InputError(f"Round {number} is of {found.track}. Leave out `track=`.")
            return found
        rounds = select_rounds(database, None if track is None else task.track(track).name)
    rounds = [each for each in rounds if each.state != "discarded"]
    if not rounds:
        raise InputError(
            f"{task.folder} has no round of human evaluation{f' for {track}' if track else ''}. "
            "Begin one with `mtkit human start`, or name a discarded one with `round=`."
        )
    if len(tracks := sorted({each.track for each in rounds})) > 1:
        raise InputError(f"Name a track with `track=`. Choose from: {', '.join(tracks)}.")
    opened = next((each for each in rounds if each.state == "open"), None)
    return opened or counting_round(task, task.track(tracks[0])) or rounds[0]


def discard_round(task: Task, round: Round) -> None:
    """Take a round from its raters and from the ranking. Its answers are kept."""
    with writing(task) as database:
        _set_state(database, round, "discarded")


def reopen_round(task: Task, round: Round) -> None:
    """Take answers again. The round does not count until it is closed anew."""
    if round.imported_from:
        raise InputError(
            f"Round {round.id} was imported and has no raters. `mtkit human close` makes it count."
        )
    with writing(task) as database:
        require_no_open_round(database, round.track, besides=round.id)
        _set_state(database, round, "open")


def _set_state(database: sqlite3.Connection, round: Round, state: State) -> None:
    query = "UPDATE human_rounds SET state = ?, outcome = NULL WHERE id = ?"
    database.execute(query, (state, round.id))


def require_no_open_round(database: sqlite3.Connection, track: str, besides: int = 0) -> None:
    for each in select_rounds(database, track):
        if each.state == "open" and each.id != besides:
            raise InputError(
                f"Round {each.id} of {track} is still open. "
                "End it with `mtkit human close` or `mtkit human discard`."
            )


def insert_round(
    database: sqlite3.Connection,
    track: Track,
    test: SourceText,
    lines: Sequence[int] | None,
    *,
    scale: str,
    simulated: bool,
    seed: int | None = None,
    imported_from: str | None = None,
) -> Round:
    """A new, open round. WMT's ESA score is a mean over domains, if the test set has any."""
    domains = [test.layout.line_documents[line].domain for line in lines or ()]
    row = {
        "track": track.name,
        "scale": scale,
        "state": "open",
        "simulated": simulated,
        "seed": seed,
        "imported_from": imported_from,
        "lines": None if lines is None else json.dumps(lines),
        "domains": json.dumps(domains) if scale == ESA and any(domains) else None,
        "source_hash": remember(database, test.lines),
        "created_at": stamp(),
    }
    return select_round(database, insert(database, "human_rounds", **row))


def insert_item(
    database: sqlite3.Connection,
    round: Round,
    segment: int,
    run_ids: Iterable[int],
    source: str = "",
    translation: str = "",
    original_id: int | None = None,
) -> int:
    cursor = database.execute(
        "INSERT INTO human_items VALUES (NULL, ?, ?, ?, ?, ?, ?)",
        (round.id, segment, source, translation, json.dumps(list(run_ids)), original_id),
    )
    return cursor.lastrowid or 0


def runs_to_rate(database: sqlite3.Connection, track: Track, sources: Sequence[str]) -> list[Run]:
    """The primary runs, which must translate the test set as it now is."""
    runs = [run for run in select_runs(database, track.name, "test") if run.primary]
    if not runs:
        raise InputError(f"Track {track.name} has no runs yet. Add them with `mtkit submit`.")
    if any(difference(database, key, sources) for key in {run.source_hash for run in runs}):
        raise InputError(
            f"The test set of {track.name} changed after its runs came. Run `mtkit task rescore`."
        )
    return runs
