"""A track's runs, for analysis. `access` refuses them to those who may not read the references."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from mtkit.metrics import Settings

from ..ranking.standings import Standings
from ..store.runs import Run
from ..task import Task, Track, access
from ..task.scopes import scope_of
from ..task.teams import Caller
from .systems import Systems
from .words import count_words


def systems_of(task: Task, caller: Caller, board: Standings, runs: Sequence[Run]) -> Systems:
    track, scoring = board.track, task.rules.scoring_of(board.track.name)
    settings = scoring.settings(track.target_language)
    # People rate only a sample, so segments are always picked by a metric.
    metric = board.lead if board.lead.measure else board.metrics[scoring.automatic_metric]
    statistics = access.statistics(task, track, caller, runs, *metric.stored)
    path, test = track.reference_path("train"), track.test_set()
    lines = test.layout.scored_in(board.domain)
    rows = np.searchsorted(test.layout.scored_lines, lines)

    def kept(texts: Sequence[str]) -> list[str]:
        return [texts[line] for line in lines]

    return Systems(
        [run.label for run in runs],
        [kept(access.translation(task, caller, run)) for run in runs],
        {metric.measure or metric.name: [each[rows] for each in statistics]},
        list(map(kept, access.references(task, track, caller))),
        settings,
        kept(test.texts),
        track.source_language,
        lambda: _words(track, settings, path.stat().st_mtime_ns) if track.has("train") else None,
        [line + 1 for line in lines],
        scope_of(test.layout, scoring, lines=lines),
    )


@lru_cache(maxsize=32)
def _words(track: Track, settings: Settings, changed: int) -> dict[str, int]:
    return count_words(track.references("train")[0], settings)
