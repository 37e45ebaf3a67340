"""The first page: what the task is, where it stands, and how to take part."""

from dataclasses import dataclass
from datetime import timedelta

import streamlit as st

from mtkit.formats.text import read_lines
from mtkit.render.standings import overall_table
from mtkit.store.connection import now
from mtkit.store.runs import Run
from mtkit.task import Task, Track, access
from mtkit.task.metrics import model_table, ranked_metric
from mtkit.task.rules import PHASES
from mtkit.task.sign_up import why_closed
from mtkit.task.teams import PUBLIC, Caller

from .. import address, markup
from ..markup import pieces
from ..rankings import overall
from ..status import listed_runs, open_phases
from .controls import keep_fresh, page_of, site_address, warn_if_unpublished


@dataclass(frozen=True)
class PhaseCard:
    name: str
    state: str
    headline: str
    details: list[str]
    elapsed: float | None


def page(task: Task, caller: Caller) -> None:
    keep_fresh()
    runs = listed_runs(task, PUBLIC)
    teams = {run.team for run in runs if not run.baseline}
    scorings = [task.rules.scoring_of(track.name) for track in task.tracks] or [task.rules.scoring]
    metric = " or ".join({ranked_metric(each.ranked_by, each).title: 0 for each in scorings})
    st.html(pieces("overview").hero(task, len(teams), len(runs), metric, phase_cards(task)))
    if not task.tracks:
        markup.empty("No tracks yet", "The organizers add one with “mtkit task add”.")
        return
    with markup.problems_shown(caller):
        _overall(task, caller)
    markup.section("Tracks")
    with st.grid(4 if len(task.tracks) % 4 == 0 else min(len(task.tracks), 3)):
        for track in task.tracks:
            _track(task, track, [run for run in runs if run.track == track.name])
    _take_part(task)
    if models := model_table(task):
        markup.section("Models", "These metrics run a pretrained model, under its own licence.")
        markup.table(models)
    cards = [track for track in task.tracks if track.card_path.is_file()]
    if cards:
        markup.section("Data cards", "Where each track’s text comes from, and its terms of use.")
    for track in cards:
        card = address.expander(track.name, f"card-{track.name}")
        if card.open:
            card.html(pieces("overview").prose("\n".join(read_lines(track.card_path))))


def phase_cards(task: Task) -> list[PhaseCard]:
    moment, show = now(), task.rules.show_time
    cards = []
    for name in PHASES:
        if (phase := task.rules.phase(name)) is None:
            continue
        elapsed = None
        if access.phases_are_held(task):
            state, headline = "soon", "Paused until the rules are corrected"
        elif phase.opens and not phase.has_opened(moment):
            state, headline = "soon", f"Opens in {time_left(phase.opens - moment)}"
        elif not any(access.takes_runs(task, track, name) for track in task.tracks):
            ready = phase.has_closed(moment) or any(track.has(name) for track in task.tracks)
            state, headline = ("closed", "Closed") if ready else ("soon", "Waiting for data")
        elif phase.closes:
            state, headline = "open", f"{time_left(phase.closes - moment)} left"
            if phase.opens:
                elapsed = (moment - phase.opens) / (phase.closes - phase.opens)
        else:
            state, headline = "open", "Open, with no deadline"
        times = {
            "Opens": None if phase.has_opened(moment) else phase.opens,
            "Deadline": phase.closes,
        }
        quotas = {"in all": phase.runs_per_team, "a day": phase.runs_per_day}
        limits = ", ".join(f"{count} {period}" for period, count in quotas.items() if count)
        details = [f"{label}: {show(time)}" for label, time in times.items() if time]
        details += [f"Runs for each track: {limits}"] if limits else []
        cards.append(PhaseCard(name, state, headline, details, elapsed))
    return cards


def time_left(span: timedelta) -> str:
    """Rounded down, so that nobody counts on time that is not there."""
    hours, minutes = divmod(int(span.total_seconds()) // 60, 60)
    if hours >= 48:
        return f"{hours // 24} days {hours % 24} h"
    return f"{hours} h {minutes} min" if hours else f"{minutes} min" if minutes else "< 1 min"


def _take_part(task: Task) -> None:
    """By the example of a track that takes runs now, if any does."""
    track, phase = next(iter(open_phases(task)), (task.tracks[0], None))
    has_test = access.may_read_sources(task, PUBLIC) and track.has("test")
    markup.section("Take part")
    state = phase, has_test, not why_closed(task)
    st.html(pieces("overview").steps(site_address(), track, *state, task.rules))


def _overall(task: Task, caller: Caller) -> None:
    groups = {"All tracks": ""} | {name: name for name in task.rules.groups}
    rankings = {title: each for title in groups if (each := overall(task, caller, groups[title]))}
    if not rankings:
        return
    title, ranking = st.container(), next(iter(rankings.values()))
    if len(rankings) > 1 or ranking.group:
        ranking = address.choice("Tracks", "group", rankings, width=240)
    with title:
        markup.section("Overall ranking", ranking.rule if len(ranking.tracks) > 1 else "")
    warn_if_unpublished(task, caller, task.tracks)
    for note in ranking.notes:
        markup.notice(note)
    place = st.container()
    teams = page_of(ranking.teams, "overall", 15)
    place.html(overall_table(ranking, teams))


def _track(task: Task, track: Track, runs: list[Run]) -> None:
    if access.references_published(task, track):
        state = "scores and references published"
    elif access.scores_published(task, track):
        state = "scores published"
    else:
        shown = access.score_visibility(task, track, PUBLIC)
        state = {"full": "live scores", "partial": "partial scores"}.get(shown, "scores hidden")
    segments = len(track.sources("test")) if track.has("test") else 0
    with st.container(border=True, gap="xsmall"):
        st.html(pieces("overview").track(track, segments, len(runs), state))
        st.page_link(
            st.session_state["pages"]["leaderboard"],
            label="Leaderboard",
            icon=":material/arrow_forward:",
            icon_position="right",
            query_params={"track": track.name},
        )
