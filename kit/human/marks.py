"""The errors that raters marked, for those who may read the translations. It names no rater."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from ..base.refusals import NotAllowed
from ..store.connection import reading
from ..store.runs import Run
from ..task import Task, Track, access
from ..task.teams import Caller
from .ratings import select_ratings
from .rounds import counting_round
from .spans import SEVERITIES, Severity, Span, load_spans


@dataclass(frozen=True)
class Marked:
    """One rater's verdict on one translation."""

    text: str
    score: float
    errors: tuple[Span, ...]

    @property
    def missing(self) -> Severity | None:
        return _worst([each for each in self.errors if each.start == each.end])

    def pieces(self) -> list[tuple[str, Severity | None]]:
        """The whole text, cut wherever an error starts or ends."""
        edges = sorted({0, len(self.text), *(edge for each in self.errors for edge in each[:2])})
        return [
            (self.text[a:b], _worst([each for each in self.errors if each.start <= a < each.end]))
            for a, b in pairwise(edges)
        ]


def marked_errors(
    task: Task, track: Track, caller: Caller, runs: Sequence[Run]
) -> dict[int, list[list[Marked]]]:
    """By line of the test set, each run's ratings that count. Empty unless an ESA round counts."""
    allowed = all(access.may_read_translation(task, caller, run) for run in runs)
    if not allowed or not access.may_read_references(task, track, caller):
        raise NotAllowed("The marked errors open when the references are published.")
    round = counting_round(task, track)
    if not round or not round.is_esa or not round.lines:
        return {}
    with reading(task) as database:
        ratings = select_ratings(database, round, round.keep_failed)
        query = "SELECT translation FROM human_items WHERE round_id = ? ORDER BY id"
        texts = [text for (text,) in database.execute(query, (round.id,))]
    lines: dict[int, list[list[Marked]]] = {}
    for item, score, errors in zip(ratings.items, ratings.scores, ratings.errors, strict=True):
        for index, run in enumerate(runs):
            if run.id in ratings.run_ids[item]:
                marks = lines.setdefault(round.lines[ratings.segments[item]], [[] for _ in runs])
                marks[index].append(Marked(texts[item], float(score), load_spans(errors)))
    return dict(sorted(lines.items()))


def _worst(errors: Sequence[Span]) -> Severity | None:
    return max((each.severity for each in errors), key=SEVERITIES.index, default=None)
