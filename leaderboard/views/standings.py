"""A track's leaderboard."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlencode

import streamlit as st

from mtkit.ranking.standings import Entry, Standings, metric_sign, metric_title
from mtkit.task import Task, access
from mtkit.task.teams import Caller

from .. import markup
from ..markup import pieces, track_title
from ..rankings import standings
from . import charts
from .controls import (
    choose_metric,
    choose_track,
    has_tracks,
    keep_fresh,
    page_of,
    warn_if_unpublished,
)

ROWS_PER_PAGE = 50


@dataclass(frozen=True)
class MetricColumn:
    name: str
    title: str
    higher_is_better: bool
    best: float | None


def page(task: Task, caller: Caller) -> None:
    if not has_tracks(task):
        return
    keep_fresh()
    title = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom", gap="small"):
        track = choose_track(task)
        metric = choose_metric(task, track, caller, "Rank by")
        primary = st.toggle("Primary runs only", key="primary", bind="query-params")
        constrained = st.toggle("Constrained only", key="constrained", bind="query-params")
    with title:
        markup.heading(track_title(track))
    board = standings(
        task, track, caller, metric=metric, primary_only=primary, constrained_only=constrained
    )
    if not board.entries:
        if constrained:
            markup.empty("No run matches", "Turn off the filters to see every run.")
        else:
            markup.empty("No runs yet", "The first run to be submitted appears here at once.")
        return
    warn_if_unpublished(task, caller, [track])
    for note in board.notes:
        markup.notice(note)

    place = st.container()
    entries = page_of(board.entries, "page", ROWS_PER_PAGE)
    if board.visibility == "hidden":
        place.html(pieces("standings").entrants(entries, task.rules.show_time))
        return
    scale = _scale(entries, board)
    place.html(pieces("standings").table(entries, _columns(board), scale, caller.team_id))
    query = {"track": track.name, "metric": metric}
    filters = {"primary_only": str(primary).lower(), "constrained_only": str(constrained).lower()}
    references = access.references_published(task, track) and len(track.reference_paths("test"))
    titles = {metric_title(name): text for name, text in board.signatures.items()}
    st.html(pieces("standings").footer(board, urlencode(query | filters), references, titles))
    charts.progress(task, board)


def _columns(board: Standings) -> list[MetricColumn]:
    columns = []
    for name in sorted(board.signatures, key=lambda name: name != board.metric):
        higher = metric_sign(name) > 0
        scores = [entry.scores[name] for entry in board.entries if name in entry.scores]
        best = (max if higher else min)(scores, default=None)
        columns.append(MetricColumn(name, metric_title(name), higher, best))
    return columns


def _scale(entries: Sequence[Entry], board: Standings) -> tuple[float, float]:
    """The ends of the axis that the intervals are drawn on."""
    values = [entry.scores[board.metric] for entry in entries if board.metric in entry.scores]
    values += [end for entry in entries for end in entry.interval or ()]
    low, high = min(values, default=0.0), max(values, default=0.0)
    return (low, high) if low < high else (low - 1, high + 1)
