"""The parts of a comparison that quote the references. `access` refuses them until those open."""

import streamlit as st

from mtkit.metrics import Settings
from mtkit.ranking.standings import Standings, metric_title
from mtkit.report.analysis import Analysis, most_different
from mtkit.report.examples import Examples, System
from mtkit.report.words import count_words
from mtkit.store.runs import Run
from mtkit.task import Task, Track, access
from mtkit.task.rules import HUMAN
from mtkit.task.teams import Caller

from .. import markup

SEGMENTS_SHOWN = 10


def segments(task: Task, caller: Caller, board: Standings, first: Run, second: Run) -> None:
    track, runs, metric = board.track, [first, second], _automatic_metric(task, board)
    statistics = access.statistics(task, track, caller, runs, metric)
    leads = most_different(statistics[0], statistics[1], metric, SEGMENTS_SHOWN)
    ahead = dict(zip("AB", leads, strict=True))
    if not any(ahead.values()):
        markup.empty("No segment differs", f"The two runs have the same {metric_title(metric)}.")
        return
    side = st.segmented_control(
        "Show the segments with the largest lead for",
        [side for side, numbers in ahead.items() if numbers],
        default="A" if ahead["A"] else "B",
        format_func=lambda side: f"System {side}",
        required=True,
    )
    systems = [
        System(run.label, access.translation(task, caller, run), {metric: rows})
        for run, rows in zip(runs, statistics, strict=True)
    ]
    texts = access.references(task, track, caller), track.sources("test")
    examples = Examples(metric, *texts, track.source_language, track.target_language)
    st.html(examples.html(ahead[side], *systems))


def breakdowns(task: Task, caller: Caller, board: Standings, first: Run, second: Run) -> None:
    track, runs, metric = board.track, (first, second), _automatic_metric(task, board)
    statistics = access.statistics(task, track, caller, runs, metric)
    references = access.references(task, track, caller)
    translations = [access.translation(task, caller, run) for run in runs]
    settings = task.rules.scoring.settings(track.target_language)
    training = _training_words(track, settings) if track.has("train") else None
    analysis = Analysis(references, translations, settings, training=training)
    found = analysis.scores_by_length(statistics, metric), analysis.accuracy_by_frequency()
    for column, each in zip(st.columns(2, gap="large"), found, strict=True):
        with column:
            markup.section(each.title)
            st.html(each.chart([run.label for run in runs]).html())


def _training_words(track: Track, settings: Settings) -> dict[str, int]:
    @st.cache_resource(max_entries=32, show_spinner="Counting words")
    def count(path: str, changed: int, settings: Settings) -> dict[str, int]:
        return count_words(track.references("train")[0], settings)

    path = track.reference_paths("train")[0]
    return count(str(path), path.stat().st_mtime_ns, settings)


def _automatic_metric(task: Task, board: Standings) -> str:
    """People rate only a sample, so segments are always picked by a metric."""
    scoring = task.rules.scoring_of(board.track.name)
    return scoring.automatic_metric if board.metric == HUMAN else board.metric
