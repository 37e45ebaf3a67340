"""Starting, following and closing rounds of human evaluation."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from mtkit.base.errors import InputError, counted
from mtkit.formats.display.table import Table
from mtkit.human.queues import select_queues
from mtkit.human.results import round_results
from mtkit.human.rounds import (
    Round,
    counting_round,
    discard_round,
    find_round,
    reopen_round,
    select_rounds,
)
from mtkit.human.sampling import RATINGS, SEGMENTS, add_rater, start_round
from mtkit.human.scales import SCALES
from mtkit.human.scores import close_round
from mtkit.human.status import status
from mtkit.store.connection import reading
from mtkit.task import Task, access
from mtkit.task.teams import Caller, token_holders

from ... import actions, address, markup


def part(task: Task, caller: Caller) -> None:
    raters = token_holders(task, "rater")
    left, right = st.columns([2, 3], gap="large")
    with left:
        markup.section("Start a round", "Raters judge an anonymous sample of the primary runs.")
        _start_form(task, raters)
    with right:
        markup.section("Rounds")
        with reading(task) as database:
            rounds = select_rounds(database)
        if not rounds:
            markup.empty("No rounds yet", "A closed round gives its track a Human column.")
        for round in rounds:
            with st.container(border=True), markup.problems_shown(caller):
                _card(task, round, raters)


def open_rounds(task: Task) -> list[Round]:
    with reading(task) as database:
        return [each for each in select_rounds(database) if each.state == "open"]


def _start_form(task: Task, raters: list[str]) -> None:
    if not raters:
        markup.notice("First give each rater a token, under Teams and tokens.")
        return
    tracks = [track.name for track in task.tracks if track.has("test")]
    with actions.panel("start-round", form=True) as panel:
        st.selectbox("Track", tracks, 0 if len(tracks) == 1 else None, key=panel.field("track"))
        st.multiselect("Raters who read its languages", raters, key=panel.field("raters"))
        st.selectbox("Scale", list(SCALES), key=panel.field("scale"))
        st.number_input("Segments", 2, value=SEGMENTS, key=panel.field("segments"))
        st.number_input("Ratings of each translation", 1, value=RATINGS, key=panel.field("ratings"))
        st.checkbox("Simulated: only a trial", key=panel.field("simulated"))
        panel.button("Start the round", _start, ask=_too_early, type="primary")


def _too_early(task: Task, caller: Caller, track: str | None, **options: Any) -> str:
    if not track or not options["raters"]:
        raise InputError("Choose a track and at least one rater.")
    if task.rules.phases.test.closes or not access.takes_runs(task, task.track(track), "test"):
        return ""
    return f"{track} still takes runs. The round rates today’s primary runs, and no later one."


def _start(task: Task, caller: Caller, track: str, **options: Any) -> str:
    caller.require("organizer")
    round = start_round(task, task.track(track), **options)
    return f"Round {round.id} of {track} is open. Its raters find their items when they sign in."


def _card(task: Task, round: Round, raters: list[str]) -> None:
    markup.section(f"Round {round.id} of {round.track}", f"{round.state.title()} · {round.scale}")
    progress = status(task, number=round.id)  # The heading has its first four columns.
    markup.table(Table(progress.columns[4:], [row[4:] for row in progress.rows]))
    with actions.panel(f"round-{round.id}") as panel:

        def offer(label: str, change: Callable[..., None], state: str, **more: Any) -> None:
            def do(task: Task, caller: Caller, **options: bool) -> str:
                caller.require("organizer")
                change(task, round, **options if change is close_round else {})
                return f"Round {round.id} of {round.track} is {state}."

            panel.button(label, do, **more)

        if round.state == "open":
            st.checkbox("Count raters who fail the controls", key=panel.field("keep_failed"))
        with st.container(horizontal=True):
            # An imported round has no raters to reopen it for.
            if round.state == "open" or (round.imported_from and round.state == "discarded"):
                offer("Close the round", close_round, "closed", ask=partial(_closing, round))
            elif not round.imported_from:
                offer("Reopen", reopen_round, "open again", ask=partial(_leaving, round))
            if round.state != "discarded":
                offer("Discard", discard_round, "discarded", ask=partial(_leaving, round))
    if round.state == "open":
        _stand_in(task, round, raters)
    if address.toggle("Show the results", f"results-{round.id}"):
        for table in round_results(task, round).tables().values():
            markup.table(table)


def _closing(round: Round, task: Task, caller: Caller, **_: bool) -> str:
    with reading(task) as database:
        behind = [
            each.rater for each in select_queues(database, round) if each.answered < each.items
        ]
    unfinished = ", ".join(map(markup.isolated, behind))
    is_public = access.scores_published(task, task.track(round.track))
    return (
        f"Raters can no longer answer, and the scores of round {round.id} go on the leaderboard"
        + (", for everyone to see at once." if is_public else ", hidden until you publish.")
        + f" Not finished: {counted(len(behind), 'rater')} ({unfinished})." * bool(behind)
    )


def _leaving(round: Round, task: Task, caller: Caller, **_: bool) -> str:
    if find_round(task, number=round.id).state == "open":
        return f"Round {round.id} is hidden from its raters. Their answers are kept."
    counting = round.track in task.rules.tracks and counting_round(task, task.track(round.track))
    is_shown = counting and counting.id == round.id
    return f"The scores of round {round.id} leave the leaderboard." if is_shown else ""


def _stand_in(task: Task, round: Round, raters: list[str]) -> None:
    def do(task: Task, caller: Caller, name: str, like: str) -> str:
        caller.require("organizer")
        add_rater(task, round, name, like)
        return f"{markup.isolated(name)} has the items of {markup.isolated(like)}."

    with reading(task) as database:
        present = [each.rater for each in select_queues(database, round)]
    if others := [name for name in raters if name not in present]:
        with st.expander("Add a rater"), actions.panel(f"stand-in-{round.id}", form=True) as panel:
            st.selectbox("New rater", others, key=panel.field("name"))
            st.selectbox("With the items of", present, key=panel.field("like"))
            panel.button("Add the rater", do)
