"""Compare's tab of the errors that ESA raters marked in two runs."""

from collections.abc import Sequence
from statistics import fmean

import streamlit as st

from mtkit.human.marks import Marked, marked_errors
from mtkit.store.runs import Run
from mtkit.task import Task, Track
from mtkit.task.teams import Caller

from .. import markup
from ..markup import pieces
from .controls import page_of

_SEGMENTS_SHOWN = 10


def show_marks(
    task: Task, track: Track, caller: Caller, runs: Sequence[Run], domain: str | None
) -> None:
    marked = marked_errors(task, track, caller, runs)
    source = track.source_text("test")
    lines = [line for line in source.layout.scored_in(domain) if all(marked.get(line, [[]]))]
    if not lines:
        markup.empty("No errors are marked", "This needs a closed ESA round that rated both runs.")
        return
    lines.sort(key=lambda line: -_gap(marked[line]))
    st.html(pieces("marks").legend(len(lines)))
    sources, example = source.texts, pieces("marks").example
    shown = page_of(lines, "errors", _SEGMENTS_SHOWN)
    st.html("".join(example(track, line, sources[line], runs, marked[line]) for line in shown))


def _gap(sides: Sequence[Sequence[Marked]]) -> float:
    first, second = (fmean(each.score for each in side) for side in sides)
    return abs(first - second)
