"""Starting a round: which segments are rated, by whom, and in what order."""

import math
import random
import secrets
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mtkit.metrics import normalize

from ..base.errors import InputError, unknown
from ..store.connection import now, reading, writing
from ..store.runs import Run, stored_segments
from ..task import Task, Track
from ..task.metrics import ranked_metric
from ..task.teams import clean_name, name_key
from .controls import degrade
from .rounds import (
    Round,
    insert_item,
    insert_round,
    require_no_open_round,
    runs_to_rate,
    select_round,
)
from .scales import DIRECT, scale_name

SEGMENTS = 100
RATINGS = 2
CONTROL_SHARE = 0.1
MIN_CONTROLS = 15
MAX_RATINGS = 500_000
# No spreadsheet takes a string of consonants for a number, a date or a misspelt word.
_CODE_LETTERS = "bcdfghjkmnpqrstvwxz"


@dataclass(frozen=True)
class _Segment:
    """`outputs` maps each distinct translation to the runs that gave it, the best run's first."""

    line: int
    source: str
    outputs: dict[str, list[int]]


def start_round(
    task: Task,
    track: Track,
    raters: Sequence[str] = (),
    *,
    segments: int = SEGMENTS,
    ratings: int = RATINGS,
    scale: str = DIRECT,
    seed: int = 1,
    simulated: bool = False,
) -> Round:
    """Sample `segments` from the primary runs, and give each to `ratings` of the raters.

    A rater gets all translations of a segment, so no system meets stricter raters than another.
    `seed` is mixed with the task's secret, so teams cannot tell which segments will be rated.
    """
    scale = scale_name(scale)
    if segments < 2 or ratings < 1 or not 0 <= seed < 2**63:
        raise InputError("Give at least 2 segments, at least 1 rating, and a seed of 0 or more.")
    closes = task.rules.phases.test.closes
    if closes and now() <= closes and not simulated:
        raise InputError(
            f"The test phase runs until {task.rules.show_time(closes)}, and teams can still change "
            "their primary runs. Wait, or move `closes` in task.toml, or rehearse with "
            "`simulated=True`."
        )
    sources = track.sources("test")
    with reading(task) as database:
        runs = _best_first(task, database, runs_to_rate(database, track, sources))
        names = _rater_names(task, database, raters)
    generator = random.Random(task.seed("human", track.name, str(seed)))
    sample = _sample(task, track, sources, runs, segments, generator)
    ratings = min(ratings, len(names))
    if ratings * sum(len(segment.outputs) for segment in sample) > MAX_RATINGS:
        raise InputError(f"A round holds at most {MAX_RATINGS:,} ratings. Lower `segments=`.")
    shares = _share_out(sample, names, ratings, generator)

    with writing(task) as database:
        require_no_open_round(database, track.name)
        lines = [segment.line for segment in sample]
        round = insert_round(
            database, track, sources, lines, scale=scale, simulated=simulated, seed=seed
        )
        item_ids = [
            [
                insert_item(database, round, index, run_ids, segment.source, text)
                for text, run_ids in segment.outputs.items()
            ]
            for index, segment in enumerate(sample)
        ]
        for name, share in shares.items():
            queue = [item_id for index in share for item_id in item_ids[index]]
            wanted = max(MIN_CONTROLS, math.ceil(CONTROL_SHARE * len(queue)))
            queue += [
                insert_item(
                    database, round, index, [], sample[index].source, text, item_ids[index][0]
                )
                for index, text in _controls(sample, share, wanted, generator).items()
            ]
            _insert_queue(database, round, name, queue, generator)
    return round


def add_rater(task: Task, round: Round, name: str, like: str) -> None:
    """Give a new rater another's items, to make up for one who left or failed the controls."""
    name = clean_name(name)
    with writing(task) as database:
        select_round(database, round.id).require_open()
        queues: dict[str, list[int]] = {}
        names = {}
        for key, rater, item_id in database.execute(
            "SELECT rater_key, rater, item_id FROM human_ratings WHERE round_id = ?", (round.id,)
        ):
            queues.setdefault(key, []).append(item_id)
            names[key] = rater
        if name_key(like) not in queues:
            raise unknown("rater", like, names.values())
        if name_key(name) in queues:
            raise InputError(f"{name} rates in round {round.id} already. Name someone else.")
        generator = random.Random(task.seed("human", str(round.id), name_key(name)))
        _insert_queue(database, round, name, queues[name_key(like)], generator)


def _best_first(task: Task, database: sqlite3.Connection, runs: list[Run]) -> list[Run]:
    """Controls start from the best run's output: spoiling nonsense would fail honest raters."""
    scoring = task.rules.scoring_of(runs[0].track)
    metric = scoring.automatic_metric
    sign = ranked_metric(metric, scoring).sign
    scores = dict(database.execute("SELECT run_id, score FROM scores WHERE metric = ?", (metric,)))
    return sorted(runs, key=lambda run: -sign * scores.get(run.id, 0.0))


def _rater_names(task: Task, database: sqlite3.Connection, raters: Sequence[str]) -> list[str]:
    if not raters:
        query = "SELECT name FROM tokens WHERE role = 'rater' AND revoked_at IS NULL"
        raters = [name for (name,) in database.execute(query)]
        if not raters:
            raise InputError(
                "There are no raters. Give each a token with `mtkit team add` and `role=rater`, "
                "or name those who will use a spreadsheet with `rater=`."
            )
        if len(task.tracks) > 1:
            raise InputError(
                "The task has several tracks, so say with `rater=` who reads this one's languages. "
                f"Choose from: {', '.join(raters)}."
            )
    names = {name_key(name): clean_name(name) for name in raters}
    return [names[key] for key in sorted(names)]


def _sample(
    task: Task,
    track: Track,
    sources: Sequence[str],
    runs: Sequence[Run],
    count: int,
    generator: random.Random,
) -> list[_Segment]:
    """Distinct sources at random. Text is normalized, so no system shows by its Unicode habits."""
    chosen: dict[str, _Segment] = {}
    for line in generator.sample(range(len(sources)), len(sources)):
        if source := normalize(sources[line], track.source_language):
            chosen.setdefault(source, _Segment(line, source, {}))
        if len(chosen) == count:
            break
    if len(chosen) < 2:
        raise InputError(f"The test set of {track.name} needs two different segments to be rated.")
    for run in runs:
        translations = stored_segments(task, run)
        for segment in chosen.values():
            text = normalize(translations[segment.line], track.target_language)
            segment.outputs.setdefault(text, []).append(run.id)
    return list(chosen.values())


def _share_out(
    sample: Sequence[_Segment], names: Sequence[str], ratings: int, generator: random.Random
) -> dict[str, list[int]]:
    """Each rater's segments: equally many, and shared with changing partners."""
    if len(sample) * ratings < len(names):
        raise InputError(f"That leaves some of the {len(names)} raters idle. Raise `segments=`.")
    shares: dict[str, list[int]] = {name: [] for name in names}
    for index in range(len(sample)):
        by_load = sorted(names, key=lambda name: (len(shares[name]), generator.random()))
        for name in by_load[:ratings]:
            shares[name].append(index)
    return shares


def _controls(
    sample: Sequence[_Segment], share: Sequence[int], wanted: int, generator: random.Random
) -> Mapping[int, str]:
    """Degraded copies of the first output, for some of a rater's segments."""
    best = [next(iter(segment.outputs)) for segment in sample]
    controls: dict[int, str] = {}
    for index in generator.sample(share, len(share)):
        text = degrade(best[index], best[:index] + best[index + 1 :], generator)
        if text is not None and text not in sample[index].outputs:
            controls[index] = text
        if len(controls) == wanted:
            break
    return controls


def _insert_queue(
    database: sqlite3.Connection,
    round: Round,
    rater: str,
    item_ids: Sequence[int],
    generator: random.Random,
) -> None:
    key = name_key(rater)
    database.executemany(
        "INSERT INTO human_ratings (round_id, rater_key, position, rater, item_id, code) "
        "VALUES (?, ?, ?, ?, ?, ?)",
        (
            (round.id, key, position, rater, item_id, _new_code())
            for position, item_id in enumerate(generator.sample(item_ids, len(item_ids)), 1)
        ),
    )


def _new_code() -> str:
    return "".join(_CODE_LETTERS[byte % len(_CODE_LETTERS)] for byte in secrets.token_bytes(12))
