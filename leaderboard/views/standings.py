"""A track's leaderboard."""

from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import urlencode

import streamlit as st

from mtkit.human.results import human_results
from mtkit.ranking.domains import domain_table
from mtkit.ranking.standings import Standings
from mtkit.render.html import track_title
from mtkit.render.standings import MAX_DOTS, progress, ranking_footer, ranking_table
from mtkit.task import Task, access
from mtkit.task.teams import Caller

from .. import address, markup
from ..rankings import shared, standings
from .controls import (
    choose_domain,
    choose_metric,
    choose_track,
    has_tracks,
    keep_fresh,
    page_of,
    warn_if_unpublished,
)

ROWS_PER_PAGE = 50


def page(task: Task, caller: Caller) -> None:
    keep_fresh()
    if not has_tracks(task):
        return
    title = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom", gap="small"):
        track = choose_track(task)
        metric = choose_metric(task, track, caller, "Rank by")
        domain = choose_domain(task, track, caller)
        primary = address.toggle("Primary runs only", "primary")
        constrained = address.toggle("Constrained only", "constrained")
    with title:
        markup.heading(track_title(track))
    board = standings(
        task,
        track,
        caller,
        metric=metric,
        domain=domain,
        primary_only=primary,
        constrained_only=constrained,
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
    place.html(ranking_table(board, entries, task.rules, caller.team_id))
    if board.visibility == "hidden":
        return
    filters = {"primary_only": str(primary).lower(), "constrained_only": str(constrained).lower()}
    filters |= {"domain": domain} if domain else {}
    results = "api/v1/results?" + urlencode({"track": track.name, "metric": metric} | filters)
    downloads = {label: f"{results}&format={label.lower()}" for label in ("CSV", "LaTeX")}
    count = len(track.reference_paths("test")) if access.references_published(task, track) else 0
    for number in range(1, count + 1):
        label = f"Reference {number}" if count > 1 else "Reference"
        downloads[label] = f"api/v1/tracks/{track.name}/references/{number}"
    st.html(ranking_footer(board, downloads))
    if len(board.domains) > 1 and not domain and not constrained:
        _show_domains(task, board, caller)
    if board.has_human_scores and not domain:
        _show_accuracy(task, board)
    show_progress(task, board)


def _show_domains(task: Task, board: Standings, caller: Caller) -> None:
    panel = address.expander("All domains side by side", "domains")
    if panel.open and (table := domain_table(task, board, caller)):
        with panel:
            markup.table(replace(table, rows=table.rows[:ROWS_PER_PAGE]))


def _show_accuracy(task: Task, board: Standings) -> None:
    panel = address.expander("How well each metric orders the systems", "accuracy")
    if panel.open:
        human = shared(human_results, task, board.track)
        with panel:
            if human and (table := human.tables(anonymous=True).get("correlations")):
                markup.table(table)
            else:
                markup.empty("Too few systems", "This needs two rated runs.")


def show_progress(task: Task, board: Standings, teams: Sequence[str] = ()) -> None:
    count = sum(board.metric in entry.scores and not entry.run.late for entry in board.entries)
    lead = "Each dot is a run, and the line follows the best score so far."
    if count > MAX_DOTS:
        lead += f" Besides the records, only the latest {MAX_DOTS} are drawn."
    if count > 1:
        markup.section("Progress", lead)
        st.html(progress(board, task.rules, teams).html())
