"""A track's runs, ranked as far as the caller may see."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from mtkit.metrics import compare, get_metric, rank_ranges

from ..base.errors import unknown
from ..formats.display.table import Cell, Column, Table
from ..human.scores import run_scores
from ..store.connection import reading
from ..store.runs import Run, select_runs
from ..store.scores import stored_statistics
from ..task import Task, Track, access
from ..task.rules import HUMAN
from ..task.scoring import TrackScorer
from ..task.teams import ORGANIZER, Caller, name_key

if TYPE_CHECKING:
    import pandas as pd


def metric_title(metric: str) -> str:
    return "Human" if metric == HUMAN else get_metric(metric).title


def metric_heading(metric: str) -> str:
    return f"{metric_title(metric)} {'↑' if metric_sign(metric) > 0 else '↓'}"


def metric_sign(metric: str) -> int:
    """1 where higher is better, -1 where lower is."""
    return 1 if metric == HUMAN or get_metric(metric).higher_is_better else -1


@dataclass(frozen=True)
class Entry:
    """Only primary runs are ranked. The interval (95%) is that of the ranking metric."""

    run: Run
    scores: dict[str, float]
    rank: int | None = None
    rank_range: tuple[int, int] | None = None
    cluster: int | None = None
    interval: tuple[float, float] | None = None

    @property
    def rank_range_text(self) -> str | None:
        return self.rank_range and "–".join(map(str, dict.fromkeys(self.rank_range)))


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
        cells: dict[Column, list[Cell]] = {}
        if self.ranked:
            cells[Column("Rank", numeric=True)] = [entry.rank for entry in entries]
        cells[Column("Team")] = [entry.run.team for entry in entries]
        cells[Column("Run", numeric=True)] = [entry.run.id for entry in entries]
        for metric in sorted(self.signatures, key=lambda metric: metric != self.metric):
            column = Column(metric_heading(metric), True, 3 if metric == HUMAN else 2)
            cells[column] = [entry.scores.get(metric) for entry in entries]
            if metric == self.metric and self.ranked:
                cells[Column("95% interval", numeric=True)] = [
                    entry.interval and " to ".join(map(column.show, entry.interval))
                    for entry in entries
                ]
                cells[Column("Rank range", numeric=True)] = [e.rank_range_text for e in entries]
                cells[Column("Cluster", numeric=True)] = [entry.cluster for entry in entries]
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
    scoring = task.rules.scoring
    asked = (metric or scoring.ranking_metric).lower()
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
        current = TrackScorer.of(task, track, phase)
        fitting = [run for run in runs if run.set_aside is None]
        scores = current.complete_scores(database, fitting, partial=visibility == "partial")

    scores |= {run.id: {} for run in runs if run.set_aside is not None}
    signatures = dict(current.signatures)
    notes = []
    if visibility == "partial":
        notes.append(f"Scores are on {len(current.part):,} segments, a part of the test set.")

    human = None
    if phase == "test" and (caller.is_organizer or access.scores_published(task, track)):
        human = run_scores(task, track)
    if human:
        signatures[HUMAN] = human.signature
        notes += human.notes
        for run_id, score in zip(human.run_ids, human.scores, strict=True):
            scores.get(run_id, {})[HUMAN] = float(score)
    metric = asked
    if metric == HUMAN and not human:
        metric = scoring.automatic_metric
        notes.append(f"Until there are human scores, the order is by {metric_title(metric)}.")

    sign = metric_sign(metric)
    entries = [Entry(run, scores[run.id]) for run in runs]
    entries.sort(key=lambda entry: -sign * entry.scores.get(metric, -sign * np.inf))
    ranked = [entry.run for entry in entries if entry.run.primary and metric in entry.scores]
    unranked = Standings(track, phase, metric, visibility, entries, signatures, notes=notes)
    if not ranked:
        return unranked
    if metric == HUMAN and human:
        order = [human.run_ids.index(run.id) for run in ranked]
        return _with_ranks(
            unranked, ranked, human.intervals[order], human.p_values[order][:, order]
        )
    part = tuple(current.part.tolist()) if visibility == "partial" else None
    intervals, p_values = _tested(
        task.folder.resolve(), tuple(ranked), metric, part, current.basis() + signatures[metric]
    )
    return _with_ranks(unranked, ranked, intervals, p_values)


@lru_cache(maxsize=128)
def _tested(
    folder: Path, runs: tuple[Run, ...], metric: str, part: tuple[int, ...] | None, origin: str
) -> tuple[np.ndarray, np.ndarray]:
    """Intervals and pairwise p-values. `origin` changes with the scores, so this cannot age."""
    statistics = stored_statistics(Task.open(folder), runs, metric)
    comparison = compare([each[list(part)] for each in statistics] if part else statistics, metric)
    return comparison.intervals, comparison.p_values


def _with_ranks(
    unranked: Standings, runs: Sequence[Run], intervals: np.ndarray, p_values: np.ndarray
) -> Standings:
    entries = {entry.run.id: entry for entry in unranked.entries}
    metric = unranked.metric
    merit = metric_sign(metric) * np.array([entries[run.id].scores[metric] for run in runs])
    ranges, clusters = rank_ranges(merit, p_values)
    for index, run in enumerate(runs):
        entries[run.id] = replace(
            entries[run.id],
            rank=shared_rank(merit, index),
            rank_range=(int(ranges[index, 0]), int(ranges[index, 1])),
            cluster=int(clusters[index]),
            interval=(float(intervals[index, 0]), float(intervals[index, 1])),
        )
    return replace(unranked, entries=list(entries.values()), p_values=p_values)


def shared_rank(merit: np.ndarray, index: int) -> int:
    """Equal scores share a rank, even if their sums were rounded in another order."""
    return 1 + int((merit > merit[index] + 1e-9).sum())
