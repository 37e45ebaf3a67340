"""Made-up ratings, for demonstrations and rehearsals. Their round is marked as simulated."""

import json

import numpy as np
import regex

from ..store.connection import reading, writing
from ..store.runs import primary_runs
from ..task import Task, Track
from .queues import write_answer
from .results import segment_merits
from .rounds import Round, discard_round, select_round
from .sampling import SEGMENTS, start_round
from .scales import DIRECT
from .scores import close_round
from .spans import SEVERITIES, Span, widened

_RATERS = ("simulated-1", "simulated-2", "simulated-3", "simulated-careless")
_NOISE = 0.08
_CONTROL_DROP = 0.35


def simulate_round(
    task: Task, track: Track, *, segments: int = SEGMENTS, scale: str = DIRECT, seed: int = 1
) -> Round:
    """A closed round. Three raters follow a metric, each with a bias and noise; one guesses."""
    round = start_round(
        task, track, _RATERS, segments=segments, scale=scale, seed=seed, simulated=True
    )
    try:
        _answer(task, track, round, np.random.default_rng(seed))
        close_round(task, round)
    except BaseException:
        discard_round(task, round)
        raise
    with reading(task) as database:
        return select_round(database, round.id)


def _answer(task: Task, track: Track, round: Round, generator: np.random.Generator) -> None:
    metric = task.rules.scoring_of(track.name).automatic_metric
    runs = primary_runs(task, track.name)
    scores = segment_merits(task, runs, metric, round.lines or ())
    merit = 0.4 + 0.5 * (scores - scores.min()) / (np.ptp(scores) or 1)
    quality = dict(zip((run.id for run in runs), merit, strict=True))
    biases = dict(zip(_RATERS, generator.uniform(-0.1, 0.1, len(_RATERS)), strict=True))
    lowest, highest = round.criteria[0].values[0], round.criteria[0].values[-1]
    with writing(task) as database:
        for rater, code, text, segment, run_ids, is_control in database.execute(
            "SELECT rater, code, item.translation, item.segment, original.run_ids, "
            "item.id != original.id "
            "FROM human_ratings AS ratings JOIN human_items AS item ON item.id = item_id "
            "JOIN human_items AS original ON original.id = coalesce(item.original_id, item.id) "
            "WHERE ratings.round_id = ? ORDER BY rater_key, position",
            (round.id,),
        ).fetchall():
            level = quality[json.loads(run_ids)[0]][segment] - _CONTROL_DROP * is_control
            levels = generator.normal(level + biases[rater], _NOISE, len(round.criteria))
            if rater == _RATERS[-1]:
                levels = generator.random(len(round.criteria))
            answer = np.rint(lowest + (highest - lowest) * levels.clip(0, 1))
            errors = _errors(text, levels[0], generator) if round.is_esa else ()
            write_answer(database, code, answer.tolist(), errors)


def _errors(text: str, level: float, generator: np.random.Generator) -> tuple[Span, ...]:
    """Words at random: the worse the translation, the more of them, and the graver."""
    spans = [
        Span(word.start(), word.end(), SEVERITIES[int(generator.random() > level)])
        for word in regex.finditer(r"\w{1,12}", text)
        if generator.random() < (1 - level) / 4
    ]
    return widened(spans, text)
