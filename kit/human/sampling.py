"""Starting a round: which segments are rated, by whom, and in what order."""

import math
import random
import secrets
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, repeat

from mtkit.metrics import normalize

from ..base.errors import InputError, one_of, unknown
from ..formats.documents import Layout, SourceText
from ..store.connection import now, reading, writing
from ..store.runs import Run, stored_segments
from ..task import Task, Track
from ..task.metrics import ranked_metric
from ..task.teams import clean_name, name_key, token_holders
from .controls import degrade
from .rounds import (
    Round,
    insert_item,
    insert_round,
    require_no_open_round,
    runs_to_rate,
    select_round,
)
from .scales import DIRECT, ESA, SCALES

SEGMENTS = 100
RATINGS = 2
CONTROL_SHARE = 0.1
MIN_CONTROLS = 15
MAX_RATINGS = 500_000
# A longer document is cut, so that one page is no more than an hour's work.
MAX_PAGE_SEGMENTS = 100
# No spreadsheet takes a string of consonants for a number, a date or a misspelt word.
_CODE_LETTERS = "bcdfghjkmnpqrstvwxz"

_Text = tuple[str, ...]


@dataclass(frozen=True)
class _Passage:
    """What a rater sees at once: one segment, or in ESA one document.

    `outputs` maps each distinct translation to the runs that gave it, the best run's first.
    """

    lines: Sequence[int]
    sources: _Text
    outputs: dict[_Text, list[int]]

    def __len__(self) -> int:
        return len(self.lines)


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

    ESA takes whole documents until it has that many, about equally many from each domain.
    A rater gets all translations of a segment, so no system meets stricter raters than another.
    `seed` is mixed with the task's secret, so teams cannot tell which segments will be rated.
    """
    scale = one_of("scale", scale, SCALES)
    if segments < 2 or ratings < 1 or not 0 <= seed < 2**63:
        raise InputError("Give at least 2 segments, at least 1 rating, and a seed of 0 or more.")
    closes = task.rules.phases.test.closes
    if closes and now() <= closes and not simulated:
        raise InputError(
            f"The test phase runs until {task.rules.show_time(closes)}, and teams can still change "
            "their primary runs. Wait, or move `closes` in task.toml, or make a trial with "
            "`simulated=True`."
        )
    test = track.source_text("test")
    with reading(task) as database:
        runs = _best_first(task, database, runs_to_rate(database, track, test.lines))
    names = _rater_names(task, raters)
    generator = random.Random(task.seed("human", track.name, str(seed)))
    sample = _sample(task, track, test, runs, _pools(test.layout, scale), segments, generator)
    ratings = min(ratings, len(names))
    if ratings * sum(len(each) * len(each.outputs) for each in sample) > MAX_RATINGS:
        raise InputError(f"A round holds at most {MAX_RATINGS:,} ratings. Lower `segments=`.")
    shares = _share_out(sample, names, ratings, generator)

    with writing(task) as database:
        require_no_open_round(database, track.name)
        lines = [line for passage in sample for line in passage.lines]
        round = insert_round(
            database, track, test, lines, scale=scale, simulated=simulated, seed=seed
        )
        segment_of = {line: segment for segment, line in enumerate(lines)}

        def insert_page(
            passage: _Passage, texts: _Text, run_ids: Sequence[int], originals: Sequence[int] = ()
        ) -> list[int]:
            rows = zip(passage.lines, passage.sources, texts, originals or repeat(None))  # noqa: B905
            return [
                insert_item(database, round, segment_of[line], run_ids, source, text, original)
                for line, source, text, original in rows
            ]

        pages = [[insert_page(each, *output) for output in each.outputs.items()] for each in sample]
        for name, share in shares.items():
            queue = [page for index in share for page in pages[index]]
            wanted = max(MIN_CONTROLS, math.ceil(CONTROL_SHARE * sum(map(len, queue))))
            queue += [
                insert_page(sample[index], texts, [], pages[index][0])
                for index, texts in _controls(sample, share, wanted, generator)
            ]
            _insert_queue(database, round, name, queue, generator)
    return round


def add_rater(task: Task, round: Round, name: str, like: str) -> None:
    """Give a new rater another's items, to make up for one who left or failed the controls."""
    name = clean_name(name)
    with writing(task) as database:
        select_round(database, round.id).require_open()
        queues: dict[str, dict[int, list[int]]] = {}
        names = {}
        for key, rater, page, item_id in database.execute(
            "SELECT rater_key, rater, page, item_id FROM human_ratings WHERE round_id = ? "
            "ORDER BY rater_key, position",
            (round.id,),
        ):
            queues.setdefault(key, {}).setdefault(page, []).append(item_id)
            names[key] = rater
        if name_key(like) not in queues:
            raise unknown("rater", like, names.values())
        if name_key(name) in queues:
            raise InputError(f"{name} rates in round {round.id} already. Name someone else.")
        generator = random.Random(task.seed("human", str(round.id), name_key(name)))
        _insert_queue(database, round, name, list(queues[name_key(like)].values()), generator)


def _best_first(task: Task, database: sqlite3.Connection, runs: list[Run]) -> list[Run]:
    """Controls start from the best run's output: spoiling nonsense would fail honest raters."""
    scoring = task.rules.scoring_of(runs[0].track)
    metric = scoring.automatic_metric
    sign = ranked_metric(metric, scoring).sign
    scores = dict(database.execute("SELECT run_id, score FROM scores WHERE metric = ?", (metric,)))
    return sorted(runs, key=lambda run: -sign * scores.get(run.id, 0.0))


def _rater_names(task: Task, raters: Sequence[str]) -> list[str]:
    if not raters:
        if not (raters := token_holders(task, "rater")):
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


def _pools(layout: Layout, scale: str) -> list[list[list[int]]]:
    """The lines of each passage that can be rated. In ESA, each domain has a pool of its own."""
    if scale != ESA:
        return [[[line] for line in layout.scored_lines]]
    pools: dict[str, list[list[int]]] = {}
    for document, group in groupby(layout.scored_lines, layout.line_documents.__getitem__):
        lines = list(group)
        pools.setdefault(document.domain, []).extend(
            lines[start : start + MAX_PAGE_SEGMENTS]
            for start in range(0, len(lines), MAX_PAGE_SEGMENTS)
        )
    return list(pools.values())


def _sample(
    task: Task,
    track: Track,
    test: SourceText,
    runs: Sequence[Run],
    pools: Sequence[Sequence[Sequence[int]]],
    count: int,
    generator: random.Random,
) -> list[_Passage]:
    """Distinct sources at random."""
    left = [generator.sample(pool, len(pool))[::-1] for pool in pools]
    taken = [0] * len(pools)
    chosen: dict[_Text, _Passage] = {}
    while waiting := [index for index, pool in enumerate(left) if pool]:
        index = min(waiting, key=taken.__getitem__)
        if taken[index] and sum(taken) >= count:  # No domain goes without.
            break
        lines = left[index].pop()
        sources = tuple(_shown(test.texts[line], track.source_language) for line in lines)
        if any(sources) and sources not in chosen:
            chosen[sources] = _Passage(lines, sources, {})
            taken[index] += len(lines)
    if sum(taken) < 2:
        raise InputError(f"The test set of {track.name} needs two different segments to be rated.")
    for run in runs:
        translations = stored_segments(task, run)
        for passage in chosen.values():
            texts = (_shown(translations[line], track.target_language) for line in passage.lines)
            passage.outputs.setdefault(tuple(texts), []).append(run.id)
    return list(chosen.values())


def _shown(text: str, language: str) -> str:
    """Normalized, so that no system shows by its Unicode habits, but with its line breaks."""
    return "\n".join(filter(None, (normalize(line, language) for line in text.split("\n"))))


def _share_out(
    sample: Sequence[_Passage], names: Sequence[str], ratings: int, generator: random.Random
) -> dict[str, list[int]]:
    """Each rater's passages: about equally many segments, and shared with changing partners."""
    if len(sample) * ratings < len(names):
        raise InputError(f"Some of the {len(names)} raters would get no item. Raise `segments=`.")
    shares: dict[str, list[int]] = {name: [] for name in names}
    loads = dict.fromkeys(names, 0)
    for index in sorted(range(len(sample)), key=lambda index: -len(sample[index])):
        for name in sorted(names, key=lambda name: (loads[name], generator.random()))[:ratings]:
            shares[name].append(index)
            loads[name] += len(sample[index])
    return shares


def _controls(
    sample: Sequence[_Passage], share: Sequence[int], wanted: int, generator: random.Random
) -> Iterator[tuple[int, _Text]]:
    """Degraded copies of some passages' first outputs: about `wanted` segments in all."""
    best = [next(iter(passage.outputs)) for passage in sample]
    donors = [text for texts in best for text in texts]
    shuffled = generator.sample(share, len(share))
    # A long document would make for far more work than is wanted, so those come last.
    for index in sorted(shuffled, key=lambda index: max(len(sample[index]), wanted)):
        texts = tuple(degrade(text, donors, generator) or text for text in best[index])
        if texts not in sample[index].outputs:
            yield index, texts
            if (wanted := wanted - len(texts)) <= 0:
                return


def _insert_queue(
    database: sqlite3.Connection,
    round: Round,
    rater: str,
    pages: Sequence[Sequence[int]],
    generator: random.Random,
) -> None:
    shuffled = enumerate(generator.sample(pages, len(pages)), 1)
    places = [(page, item_id) for page, item_ids in shuffled for item_id in item_ids]
    key = name_key(rater)
    database.executemany(
        "INSERT INTO human_ratings (round_id, rater_key, position, rater, page, item_id, code) "
        "VALUES (?, ?, ?, ?, ?, ?, ?)",
        (
            (round.id, key, position, rater, *place, _new_code())
            for position, place in enumerate(places, 1)
        ),
    )


def _new_code() -> str:
    return "".join(_CODE_LETTERS[byte % len(_CODE_LETTERS)] for byte in secrets.token_bytes(12))
