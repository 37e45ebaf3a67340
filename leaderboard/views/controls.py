"""Widgets and notices that several pages share."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar
from urllib.parse import urlsplit

import streamlit as st

from mtkit.formats.display.table import Table
from mtkit.ranking.standings import visible_domains, visible_human_scores
from mtkit.task import Task, Track, access
from mtkit.task.metrics import ranked_metric
from mtkit.task.teams import PUBLIC, Caller

from .. import address, markup

REFRESH_SECONDS = 30

Row = TypeVar("Row")


def keep_fresh() -> None:
    st.set_page_config(run_every=REFRESH_SECONDS)


def site_address() -> str:
    """As the visitor's browser has it, which behind a proxy is not where the server listens."""
    url = urlsplit(st.context.url or "")
    return f"{url.scheme}://{url.netloc}{url.path.rstrip('/')}"


def has_tracks(task: Task) -> bool:
    if not task.tracks:
        markup.empty("No tracks yet", "Come back when the organizers have added the data.")
    return bool(task.tracks)


def choose_track(task: Task) -> Track:
    tracks = {track.name: track for track in task.tracks}
    return address.choice("Track", "track", tracks, carry=True, hide_single=True, width=150)


def choose_metric(task: Task, track: Track, caller: Caller, label: str) -> str:
    scoring = task.rules.scoring_of(track.name)
    names = [scoring.ranked_by, *scoring.metrics, *scoring.imports]
    names += [each.metric for each in visible_human_scores(task, track, caller)]
    metrics = {ranked_metric(name, scoring).title: name for name in names}
    return address.choice(label, "metric", metrics, width=150)


def choose_domain(task: Task, track: Track, caller: Caller) -> str | None:
    if len(names := visible_domains(task, track, caller)) < 2:
        return None
    domains = {"All domains": None} | {name: name for name in names}
    return address.choice("Domain", "domain", domains, under="track", width=150)


def choose_file(label: str, key: str, help: str | None = None) -> None:
    """Its value is the file that was chosen last, or None if that one did not arrive."""
    st.file_uploader(label, key=key, help=help)
    st.html(markup.pieces("controls").last_file_only(), unsafe_allow_javascript=True)


def page_of(rows: Sequence[Row], key: str, size: int) -> Sequence[Row]:
    """The rows of the chosen page; the pager is drawn only if there are several."""
    number = address.pager(key, math.ceil(len(rows) / size))
    return rows[(number - 1) * size : number * size]


def paged_table(table: Table, key: str, size: int) -> None:
    place, rows = st.container(), page_of(table.rows, key, size)
    with place:
        markup.table(replace(table, rows=rows))


def warn_if_unpublished(task: Task, caller: Caller, tracks: Sequence[Track]) -> None:
    if caller.is_organizer and any(
        access.score_visibility(task, track, PUBLIC) != "full" for track in tracks
    ):
        markup.notice("Only organizers see these scores until they are published.", "warning")
