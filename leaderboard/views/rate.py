"""The raters' page: one translation at a time, with each answer saved as it is given."""

import streamlit as st

from mtkit.base.languages import language_name
from mtkit.human.queues import Item, Queue, item_at, open_queues, save_answer
from mtkit.human.scales import Criterion
from mtkit.render.html import track_title
from mtkit.task import Task
from mtkit.task.teams import Caller

from ..markup import empty, heading, notice, segment

# A slider must start somewhere, and a number there would anchor the rater or be saved by mistake.
_NO_ANSWER = "–"
# Narrow enough that a right-to-left translation stays near its source.
_WIDTH = 720


def page(task: Task, caller: Caller) -> None:
    with st.container(horizontal_alignment="center"), st.container(width=_WIDTH):
        _rate(task, caller)


def _rate(task: Task, caller: Caller) -> None:
    heading("Rate translations")
    queues = open_queues(task, caller)
    if not queues:
        empty("Nothing to rate", "Your items appear here while the organizers have a round open.")
        return
    queue = _choose(task, queues)
    if queue.round.simulated:
        notice("This round is a rehearsal. Its ratings are marked as simulated.")
    st.progress(queue.answered / queue.items, f"{queue.answered:,} of {queue.items:,} saved")

    # The place is kept until an answer is saved, so an answer always goes to the item on screen.
    position = st.session_state.setdefault(_place(queue), queue.next_position or queue.items + 1)
    if position <= queue.items:
        _ask(task, caller, queue, item_at(task, caller, queue.round, position))
        return
    if any(other.next_position for other in queues):
        empty("These languages are done", "Choose the next ones above.")
    else:
        empty("All done. Thank you!", "You can change your answers until the round ends.")
    if st.button("Back"):
        _go(queue, queue.items)


def _choose(task: Task, queues: list[Queue]) -> Queue:
    """The round to work on: at first, one with items left."""
    if len(queues) == 1:
        return queues[0]
    by_id = {queue.round.id: queue for queue in queues}
    chosen = st.selectbox(
        "Languages",
        list(by_id),
        index=next((index for index, queue in enumerate(queues) if queue.next_position), 0),
        format_func=lambda number: track_title(task.track(by_id[number].round.track)),
        key="rate-round",
    )
    return by_id[chosen]


def _ask(task: Task, caller: Caller, queue: Queue, item: Item) -> None:
    track = task.track(queue.round.track)
    source, target = track.source_language, track.target_language
    criteria = queue.round.criteria
    with st.form(f"rate-{item.code}", border=False):
        with st.container(border=True):
            segment(item.source, source, f"Source, in {language_name(source)}")
            if item.translation:
                segment(item.translation, target, f"Translation, in {language_name(target)}")
            else:
                notice("The translation is empty.", "warning")
        given = [
            _field(criterion, earlier, f"rate-{item.code}-{criterion.title}")
            for criterion, earlier in zip(
                criteria, item.answer or [None] * len(criteria), strict=True
            )
        ]
        with st.container(horizontal=True, vertical_alignment="center"):
            save = st.form_submit_button("Save and go on", type="primary")
            back = st.form_submit_button("Back", disabled=item.position == 1)
            st.caption(f"Item {item.position:,}", width="content")
    if back:
        _go(queue, item.position - 1)
    elif save and None in given:
        notice(f"Choose the {criteria[given.index(None)].title.lower()} first.", "warning")
    elif save:
        answer = [value for value in given if value is not None]
        save_answer(task, caller, queue.round, item.position, answer)
        _go(queue, None)


def _field(criterion: Criterion, earlier: int | None, key: str) -> int | None:
    values, anchors = criterion.values, criterion.anchors
    if len(anchors) == len(values):
        return st.radio(
            f"**{criterion.title}.** {criterion.question}",
            values,
            index=None if earlier is None else values.index(earlier),
            format_func=lambda value: f"{value} · {anchors[value]}",
            horizontal=True,
            key=key,
        )
    options: list[int | str] = [_NO_ANSWER, *values]
    chosen = st.select_slider(
        f"**{criterion.title}.** {criterion.question}",
        options,
        _NO_ANSWER if earlier is None else earlier,
        key=key,
    )
    st.caption(" ".join(f"**{value}:**\u00a0{text}." for value, text in anchors.items()))
    return chosen if isinstance(chosen, int) else None


def _place(queue: Queue) -> str:
    return f"rate-place-{queue.round.id}-{queue.rater}"


def _go(queue: Queue, position: int | None) -> None:
    """Show that item, or the first without an answer."""
    if position is None:
        del st.session_state[_place(queue)]
    else:
        st.session_state[_place(queue)] = position
    st.rerun()
