"""Two systems side by side. Until the references are published, it shows corpus scores only."""

from dataclasses import dataclass

import streamlit as st

from mtkit.metrics import compare
from mtkit.metrics.significance import SIGNIFICANCE_LEVEL
from mtkit.ranking.standings import Entry, Standings, metric_sign, metric_title
from mtkit.task import Task, access
from mtkit.task.teams import Caller

from .. import markup
from ..markup import pieces, track_title
from ..rankings import standings
from . import charts, compare_segments
from .controls import choose_metric, choose_track, has_tracks, warn_if_unpublished

VIEWS = ("Metrics", "Segments", "Length and frequency", "Win matrix", "Progress")
MATRIX_SIZE = 20


@dataclass(frozen=True)
class Difference:
    """`lead` is positive where the first system is better, whichever way the metric runs."""

    metric: str
    title: str
    higher_is_better: bool
    first: float
    second: float

    @property
    def lead(self) -> float:
        return (self.first - self.second) * (1 if self.higher_is_better else -1)


def page(task: Task, caller: Caller) -> None:
    if not has_tracks(task):
        return
    title = st.container()
    controls = st.container(horizontal=True, vertical_alignment="bottom", gap="small")
    with controls:
        track = choose_track(task)
        metric = choose_metric(task, track, caller, "Metric")
    with title:
        markup.heading(f"Compare: {track_title(track)}")
    board = standings(task, track, caller, metric=metric)
    if board.visibility == "hidden":
        markup.empty("Scores are hidden", "Systems can be compared once the scores are published.")
        return
    # Ranked runs lead, so the page opens on the top two teams.
    scored = [entry for entry in board.entries if board.metric in entry.scores]
    scored.sort(key=lambda entry: entry.rank is None)
    if len(scored) < 2:
        markup.empty("Nothing to compare yet", "It takes two runs in this track.")
        return
    options = {f"{entry.run.team} (run {entry.run.id})": entry for entry in scored}
    with controls:
        first, second = (
            options[
                st.selectbox(label, list(options), index, key=key, bind="query-params", width=240)
            ]
            for index, (key, label) in enumerate({"a": "System A", "b": "System B"}.items())
        )
    warn_if_unpublished(task, caller, [track])
    for note in board.notes:
        markup.notice(note)
    if first is second:
        markup.empty("That is one run twice", "Choose another run as system A or B.")
        return

    differences = _differences(board, first, second)
    p_value = _p_value(task, caller, board, first, second)
    st.html(pieces("compare").verdict(first, second, differences[0], p_value, SIGNIFICANCE_LEVEL))
    metrics, segments, breakdowns, matrix, history = st.tabs(
        VIEWS, key="view", on_change="rerun", bind="query-params"
    )
    if metrics.open:
        metrics.html(pieces("compare").metrics(first, second, differences))
    for tab, view in (
        (segments, compare_segments.segments),
        (breakdowns, compare_segments.breakdowns),
    ):
        if tab.open:
            with tab:
                if access.may_read_references(task, track, caller):
                    view(task, caller, board, first.run, second.run)
                else:
                    markup.empty("The references are hidden", "This opens when they are published.")
    if matrix.open:
        with matrix:
            _win_matrix(board, first, second)
    if history.open:
        with history:
            charts.progress(task, board, [first.run.team, second.run.team])


def _differences(board: Standings, first: Entry, second: Entry) -> list[Difference]:
    return [
        Difference(
            name, metric_title(name), metric_sign(name) > 0, first.scores[name], second.scores[name]
        )
        for name in sorted(board.signatures, key=lambda name: name != board.metric)
        if name in first.scores and name in second.scores
    ]


def _p_value(
    task: Task, caller: Caller, board: Standings, first: Entry, second: Entry
) -> float | None:
    """The ranking tests primary runs. Testing others takes their per-segment statistics."""
    if first.rank and second.rank:
        places = {entry.run.id: place for place, entry in enumerate(board.ranked)}
        return float(board.p_values[places[first.run.id], places[second.run.id]])
    if not access.may_read_references(task, board.track, caller):
        return None
    statistics = access.statistics(task, board.track, caller, [first.run, second.run], board.metric)
    return float(compare(statistics, board.metric).p_values[0, 1])


def _win_matrix(board: Standings, first: Entry, second: Entry) -> None:
    ranked = board.ranked
    chosen = {first.run.id, second.run.id}
    pages = range(0, len(ranked), MATRIX_SIZE)
    start = pages[0] if pages else 0
    if len(pages) > 1:
        start = st.selectbox(
            "Columns",
            pages,
            format_func=lambda start: (
                f"Places {start + 1} to {min(start + MATRIX_SIZE, len(ranked))}"
            ),
            width=200,
        )
    columns = range(len(ranked))[start : start + MATRIX_SIZE]
    merit = [metric_sign(board.metric) * entry.scores[board.metric] for entry in ranked]
    p_values = board.p_values.tolist()
    st.html(
        pieces("compare").matrix(
            board, ranked, columns, merit, p_values, chosen, SIGNIFICANCE_LEVEL
        )
    )
