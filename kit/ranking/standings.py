"""A track's runs, ranked as far as the caller may see."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from mtkit.metrics.registry import metric_key
from mtkit.metrics.significance import Place, places

from ..base.errors import unknown
from ..formats.display.table import Cell, Column, Table
from ..human.scores import human_origin
from ..store.connection import reading
from ..store.runs import Run, select_runs
from ..store.scores import Origin, select_scores, stored_statistics
from ..task import Task, Track, access
from ..task.metrics import metric_heading, metric_sign, metric_title, place_columns, ranked_metric
from ..task.rules import HUMAN
from ..task.scoring import TrackScorer
from ..task.teams import ORGANIZER, Caller, name_key

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Entry(Place):
    """Only primary runs have a place, which is by the ranking metric."""

    run: Run
    scores: dict[str, float]


@dataclass(frozen=True)
class Standings:
    """Entries best first, or by name while scores are hidden.

    `signatures` names the metrics shown. `p_values` is [ranked, ranked], in the order of `ranked`.
    """

    track: Track
    phase: str
    metric: str
    visibility: access.Visibility
    entries: list[Entry]
    signatures: dict[str, str] = field(default_factory=dict)
    p_values: np.ndarray = field(default_factory=lambda: np.ones((0, 0)))
    notes: Sequence[str] = ()

    @property
    def ranked(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.rank is not None]

    def systems_json(self) -> list[dict[str, Any]]:
        systems = []
        for entry in self.entries:
            scores: dict[str, dict[str, Any]] = {
                metric: {"score": entry.scores[metric], "signature": signature}
                for metric, signature in self.signatures.items()
                if metric in entry.scores
            }
            if entry.interval:
                scores[self.metric]["interval"] = entry.interval
            place = {"rank": entry.rank, "rank_range": entry.rank_range, "cluster": entry.cluster}
            systems.append(entry.run.to_json() | place | {"scores": scores})
        return systems

    def table(self) -> Table:
        """The ranking metric leads, with its interval; columns that would be empty are left out."""
        entries = self.entries
        rank, interval, cluster = place_columns(entries, ranked_metric(self.metric).decimals)
        cells: dict[Column, list[Cell]] = rank if self.ranked else {}
        cells[Column("Team")] = [entry.run.team for entry in entries]
        cells[Column("Run", numeric=True)] = [entry.run.id for entry in entries]
        for metric in sorted(self.signatures, key=lambda metric: metric != self.metric):
            column = Column(metric_heading(metric), True, ranked_metric(metric).decimals)
            cells[column] = [entry.scores.get(metric) for entry in entries]
            if self.ranked and metric == self.metric:
                cells |= interval | cluster
        if any(entry.run.marks for entry in entries):
            cells[Column("Notes")] = [", ".join(entry.run.marks) for entry in entries]
        signatures = [f"{metric_title(name)}: {text}" for name, text in self.signatures.items()]
        rows = list(zip(*cells.values(), strict=True))
        return Table(
            list(cells), rows, [*self.notes, *signatures], f"{self.track.name} {self.phase}"
        )

    def frame(self) -> "pd.DataFrame":
        return self.table().frame()


def standings(
    task: Task,
    track: Track,
    caller: Caller = ORGANIZER,
    *,
    phase: str = "test",
    metric: str | None = None,
    primary_only: bool = False,
    constrained_only: bool = False,
    withdrawn: bool = False,
) -> Standings:
    """Rank by `metric`, or by the task's ranking metric. Raises `StaleScores` before a rescore."""
    scoring = task.rules.scoring_of(track.name)
    asked = metric_key(metric or scoring.ranking_metric)
    if asked not in (*scoring.metrics, HUMAN):
        raise unknown("metric", asked, scoring.metrics)
    visibility = access.score_visibility(task, track, caller, phase)
    with reading(task) as database:
        runs = [
            run
            for run in select_runs(database, track.name, phase)
            if access.may_list(caller, run)
            and (run.counts or withdrawn)
            and (run.primary or not primary_only)
            and (run.constrained or not constrained_only)
        ]
    runs.sort(key=lambda run: name_key(run.team))
    if visibility == "hidden" or not runs:
        notes = ["Scores are hidden until the organizers publish them."] if runs else []
        entries = [Entry(run, {}) for run in runs]
        return Standings(track, phase, asked, visibility, entries, notes=notes)

    scorer, partial = TrackScorer.of(task, track, phase), visibility == "partial"
    human = visible_human_scores(task, track, caller) if phase == "test" else []
    fitting = [run for run in runs if run.set_aside is None]
    with reading(task) as database:
        origins = {each.metric: each for each in [*scorer.origins(database, fitting), *human]}
        counted = scorer.complete_scores(database, fitting, partial=partial)
        rated = select_scores(database, [run for run in runs if run.primary], human)
    notes = [note for origin in origins.values() for note in origin.notes]
    if partial:
        notes.append(f"Scores are on {len(scorer.part):,} segments, a part of the test set.")
    metric = asked if asked in origins else scoring.automatic_metric
    if metric != asked:
        notes.append(f"Until there are human scores, the order is by {metric_title(metric)}.")

    sign = metric_sign(metric)
    scores = {run: counted.get(run.id, {}) | rated.get(run.id, {}) for run in runs}
    runs.sort(key=lambda run: (run.late, -sign * scores[run].get(metric, -sign * np.inf)))
    ranked = tuple(run for run in runs if run.primary and metric in scores[run])
    part = tuple(scorer.part.tolist()) if partial else None
    found, p_values = _tested(task.folder.resolve(), ranked, origins[metric], part)
    entries = [Entry(run, scores[run], **vars(found.get(run.id, Place()))) for run in runs]
    signatures = {name: origin.signature for name, origin in origins.items()}
    return Standings(track, phase, metric, visibility, entries, signatures, p_values, notes)


def visible_human_scores(task: Task, track: Track, caller: Caller) -> list[Origin]:
    """Participants see human scores only once the track is published, even if others are live."""
    may_see = caller.is_organizer or access.scores_published(task, track)
    origin = human_origin(task, track) if may_see else None
    return [origin] if origin else []


@lru_cache(maxsize=128)
def _tested(
    folder: Path, runs: tuple[Run, ...], origin: Origin, part: tuple[int, ...] | None
) -> tuple[dict[int, Place], np.ndarray]:
    """Places by run id, and p-values. The origin changes with the scores, so this cannot age."""
    if not runs:
        return {}, np.ones((0, 0))
    metric = ranked_metric(origin.metric)
    statistics = stored_statistics(Task.open(folder), runs, origin)
    comparison = metric.compare([each[list(part)] for each in statistics] if part else statistics)
    found = zip((run.id for run in runs), places(comparison, metric.sign), strict=True)
    return dict(found), comparison.p_values
