"""Two systems side by side. Until the references are published, it shows corpus scores only."""

from dataclasses import dataclass

import streamlit as st

from mtkit.metrics.significance import SIGNIFICANCE_LEVEL
from mtkit.ranking.standings import Entry, Standings
from mtkit.render.html import track_title
from mtkit.render.matrix import Matrix
from mtkit.report.runs import systems_of
from mtkit.report.systems import Systems
from mtkit.task import Task, access
from mtkit.task.metrics import RankedMetric
from mtkit.task.teams import Caller

from .. import address, markup
from ..markup import pieces
from ..rankings import standings
from .controls import choose_domain, choose_metric, choose_track, has_tracks, warn_if_unpublished
from .marks import show_marks
from .standings import show_progress

VIEWS = ("Metrics", "Segments", "Marked errors", "Length and frequency", "Win matrix", "Progress")
MATRIX_SIZE = 20
SEGMENTS_SHOWN = 10


@dataclass(frozen=True)
class Difference:
    """`lead` is positive where the first system is better, whichever way the metric runs."""

    metric: RankedMetric
    first: float
    second: float
    lead: float


def page(task: Task, caller: Caller) -> None:
    if not has_tracks(task):
        return
    title = st.container()
    controls = st.container(horizontal=True, vertical_alignment="bottom", gap="small")
    with controls:
        track = choose_track(task)
        metric = choose_metric(task, track, caller, "Metric")
        domain = choose_domain(task, track, caller)
    with title:
        markup.heading(f"Compare: {track_title(track)}")
    board = standings(task, track, caller, metric=metric, domain=domain)
    if board.visibility == "hidden":
        markup.empty("Scores are hidden", "Systems can be compared once the scores are published.")
        return
    # Ranked runs lead, so the page opens on the top two teams.
    scored = [entry for entry in board.entries if board.metric in entry.scores]
    scored.sort(key=lambda entry: entry.rank is None)
    if len(scored) < 2:
        markup.empty(
            "Nothing to compare yet", f"This needs two runs with a {board.lead.title} score."
        )
        return
    with controls:
        first, second = _choose_runs(scored)
    if first is None or second is None:
        markup.empty("A run is missing", "It may be withdrawn, or in another track.")
        return
    warn_if_unpublished(task, caller, [track])
    for note in board.notes:
        markup.notice(note)
    if first is second:
        markup.empty("A and B are the same run", "Choose another run as system A or B.")
        return

    differences = _differences(board, first, second)
    p_value = _p_value(task, caller, board, first, second)
    st.html(pieces("compare").verdict(first, second, differences[0], p_value, SIGNIFICANCE_LEVEL))
    metrics, segments, marks, breakdowns, matrix, history = address.tabs("view", VIEWS)
    if metrics.open:
        metrics.html(pieces("compare").metrics(first, second, differences))
    runs = [first.run, second.run]
    for tab, view in (
        (segments, lambda: _segments(systems_of(task, caller, board, runs))),
        (marks, lambda: show_marks(task, track, caller, runs, domain)),
        (breakdowns, lambda: _breakdowns(systems_of(task, caller, board, runs))),
    ):
        if tab.open:
            with tab:
                if access.may_read_references(task, track, caller):
                    view()
                else:
                    markup.empty("The references are hidden", "This opens when they are published.")
    if matrix.open:
        with matrix:
            _win_matrix(board, first, second)
    if history.open:
        with history:
            show_progress(task, board, [first.run.team, second.run.team])


def _choose_runs(scored: list[Entry]) -> list[Entry | None]:
    entries: dict[int | None, Entry] = {entry.run.id: entry for entry in scored}
    titles = {entry.run.id: f"{entry.run.team} (run {entry.run.id})" for entry in scored}
    numbers = [
        address.numbered(f"System {side.upper()}", side, titles, usual, under="track", width=240)
        for side, usual in zip("ab", titles, strict=False)
    ]
    return [entries.get(number) for number in numbers]


def _differences(board: Standings, first: Entry, second: Entry) -> list[Difference]:
    return [
        Difference(each, one, other, (one - other) * each.sign)
        for each in board.shown
        if (one := first.scores.get(each.name)) is not None
        and (other := second.scores.get(each.name)) is not None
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
    runs = [first.run, second.run]
    statistics = access.statistics(task, board.track, caller, runs, *board.lead.stored)
    return float(board.lead.compare(statistics, board.scope).p_values[0, 1])


def _segments(systems: Systems) -> None:
    gains = zip("AB", systems.gains(0, 1, SEGMENTS_SHOWN), strict=True)
    ahead = {f"System {side}": segments for side, segments in gains if segments}
    if not ahead:
        markup.empty("No segment differs", f"The two runs have the same {systems.metric.title}.")
        return
    label = "Show the segments with the largest lead for"
    segments = address.choice(label, "ahead", ahead, draw=st.segmented_control, required=True)
    st.html("".join(systems.example(segment, 0, 1) for segment in segments))


def _breakdowns(systems: Systems) -> None:
    with st.spinner("Counting words"):
        found = systems.by_length(), systems.words.accuracy_by_frequency()
    for column, each in zip(st.columns(2, gap="large"), found, strict=True):
        with column:
            markup.section(each.title)
            st.html(each.chart(systems.names).html())


def _win_matrix(board: Standings, first: Entry, second: Entry) -> None:
    matrix, count = Matrix.of(board), len(board.ranked)
    starts = {
        f"Places {n + 1} to {min(n + MATRIX_SIZE, count)}": n for n in range(0, count, MATRIX_SIZE)
    }
    start = 0
    if len(starts) > 1:
        start = address.choice("Columns", "columns", starts, under="track", width=200)
    markup.notice(f"{matrix.legend} Point at a cell for its p-value.")
    st.html(matrix.html(slice(start, start + MATRIX_SIZE), {first.run.team, second.run.team}))
