"""Publishing the scores and the references, which cannot be undone."""

from functools import partial

import streamlit as st

from mtkit.formats.display.table import Column, Table
from mtkit.task import Task, access
from mtkit.task.teams import Caller

from ... import actions, markup
from .human import open_rounds

_SEEN = {
    "scores": "Everyone sees every counted run’s scores, ranks and p-values.",
    "references": "Everyone can read the references and each other’s translations, and sees "
    "the scores too.",
}
_ALL = "All tracks"


def part(task: Task, caller: Caller) -> None:
    tracks = [track for track in task.tracks if track.has("test")]
    if not tracks:
        markup.empty("Nothing to publish", "No track has a test set yet.")
        return
    scores = [access.scores_published(task, track) for track in tracks]
    references = [access.references_published(task, track) for track in tracks]
    rows = [
        [track.name, *("published" if published else "not published" for published in states)]
        for track, *states in zip(tracks, scores, references, strict=True)
    ]
    markup.table(Table([*map(Column, ("Track", "Scores", "References"))], rows))
    for column, subject, states in zip(st.columns(2), _SEEN, (scores, references), strict=True):
        with column, actions.panel(f"publish-{subject}", border=True) as panel:
            markup.section(subject.title(), "Published." if all(states) else _SEEN[subject])
            if all(states):
                continue
            if subject == "scores" and len(tracks) > 1:
                names = [track.name for track in tracks]
                st.selectbox("Track", [_ALL, *names], key=panel.field("track"))
            do, ask = partial(_publish, subject), partial(_effects, subject)
            panel.button(f"Publish the {subject}", do, ask=ask, type="primary")


def _effects(subject: str, task: Task, caller: Caller, track: str = _ALL) -> str:
    access.require_publishable(task, subject == "references")
    tracks = [each for each in task.tracks if each.has("test") and track in (_ALL, each.name)]
    names = [each.name for each in tracks]
    effects = [f"The {subject} of {', '.join(names)} cannot be hidden again."]
    taking = [each.name for each in tracks if access.takes_runs(task, each, "test")]
    if taking and (subject == "references" or not access.scores_are_live(task)):
        effects += [f"Teams can no longer submit or choose a run in {', '.join(taking)}."]
    blindness = ", and its raters could look up whose translation they see"
    effects += [
        f"Round {each.id} of {each.track} is still open. Its scores will be missing until you "
        f"close it{blindness * (subject == 'references')}."
        for each in open_rounds(task)
        if each.track in names
    ]
    return "\n".join(effects)


def _publish(subject: str, task: Task, caller: Caller, track: str = _ALL) -> str:
    chosen = None if track == _ALL else track
    tracks = access.publish(task, caller, references=subject == "references", track=chosen)
    return f"The {subject} of {', '.join(each.name for each in tracks)} are public."
