"""What a round shows: system scores and clusters, agreement, and metrics against people."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from mtkit.metrics import get_metric, rank_ranges

from ..base.errors import InputError
from ..formats.display.table import Table
from ..ranking.standings import metric_sign, shared_rank
from ..store.connection import reading, writing
from ..store.runs import Run, select_runs
from ..store.scores import stored_statistics
from ..task import Task, Track
from ..task.scoring import TrackScorer
from . import statistics
from .ratings import Rater, Ratings, select_ratings
from .rounds import Round, counting_round, select_round
from .scores import RunScores

# Raise this when the same ratings would give other scores.
METHOD_VERSION = 1


@dataclass(frozen=True)
class System:
    """`z` is the mean z-score, with its 95% interval. `means` holds each criterion's raw mean."""

    run: Run
    z: float
    interval: tuple[float, float]
    means: dict[str, float]
    segments: int
    rank: int
    rank_range: tuple[int, int]
    cluster: int


@dataclass(frozen=True)
class Agreement:
    """Krippendorff's alpha, over the items that more than one rater judged."""

    measure: str
    alpha: float
    items: int


@dataclass(frozen=True)
class Correlation:
    """A metric against the human z-scores, signed so that 1 is full agreement for TER too."""

    metric: str
    pearson: float | None
    kendall: float | None
    accuracy: float | None
    segment_pearson: float | None
    segment_kendall: float | None


@dataclass(frozen=True)
class HumanResults:
    """For the organizer. Systems come best first, and `p_values` is in their order."""

    round: Round
    signature: str
    systems: list[System]
    p_values: np.ndarray
    raters: list[Rater]
    agreement: list[Agreement]
    correlations: list[Correlation]
    notes: Sequence[str]

    def tables(self, *, anonymous: bool = False) -> dict[str, Table]:
        """`systems`, `raters`, `agreement` and `correlations`, as far as the round has them."""
        from .tables import result_tables

        return result_tables(self._anonymous() if anonymous else self)

    def to_json(self, *, anonymous: bool = False) -> dict[str, Any]:
        return {
            "round": self.round.id,
            "track": self.round.track,
            "state": self.round.state,
            "simulated": self.round.simulated,
            "signature": self.signature,
            "systems": [
                {"name": each.run.team} | asdict(each) | {"run": each.run.id}
                for each in self.systems
            ],
            "p_values": self.p_values.tolist(),
            "raters": list(map(asdict, (self._anonymous() if anonymous else self).raters)),
            "agreement": list(map(asdict, self.agreement)),
            "correlations": list(map(asdict, self.correlations)),
            "notes": list(self.notes),
        }

    def render(self, format: str) -> str:
        """Every table; in CSV, which holds only one, the systems."""
        if format.lower() == "json":
            return json.dumps(self.to_json(), ensure_ascii=False, indent=2) + "\n"
        tables = list(self.tables().values())
        shown = tables[:1] if format.lower() == "csv" else tables
        return "\n".join(table.render(format) for table in shown)

    def _anonymous(self) -> "HumanResults":
        # Most answers first: the alphabet would hint at who is who.
        raters = sorted(self.raters, key=lambda rater: (-rater.answered, rater.mean or 0))
        return replace(self, raters=[replace(r, name=f"R{n}") for n, r in enumerate(raters, 1)])


def human_results(task: Task, track: Track) -> HumanResults | None:
    """The results of the round that the track's leaderboard shows, if there is one."""
    round = counting_round(task, track)
    results = round and round_results(task, round)
    return results if results and results.systems else None


def round_results(task: Task, round: Round, *, keep_failed: bool = False) -> HumanResults:
    """The results of any round, open ones included, for the runs that are primary now."""
    keep_failed = keep_failed or (round.state == "closed" and round.keep_failed)
    with reading(task) as database:
        _require_fit(task, database, round)
        ratings = select_ratings(database, round, keep_failed)
        primary = [run for run in select_runs(database, round.track, "test") if run.primary]
    scores = _score(round, ratings, keep_failed).of(primary)
    order = np.argsort(-scores.scores, kind="stable")
    by_id = {run.id: run for run in primary}
    runs = [by_id[scores.run_ids[index]] for index in order]
    merit, p_values = scores.scores[order], scores.p_values[np.ix_(order, order)]

    run_ids = [run.id for run in runs]
    z = _by_segment(ratings, ratings.z, run_ids)
    raw = {
        criterion.title: np.nanmean(_by_segment(ratings, answers, run_ids), axis=1)
        for criterion, answers in zip(round.criteria, ratings.answers.T, strict=True)
    }
    ranges, clusters = rank_ranges(merit, p_values) if runs else (np.empty(0), np.empty(0))
    systems = [
        System(
            run=run,
            z=float(merit[index]),
            interval=tuple(scores.intervals[order[index]].tolist()),
            means={title: float(means[index]) for title, means in raw.items()},
            segments=int((~np.isnan(z[index])).sum()),
            rank=shared_rank(merit, index),
            rank_range=tuple(ranges[index].tolist()),
            cluster=int(clusters[index]),
        )
        for index, run in enumerate(runs)
    ]
    notes = list(scores.notes)
    if round.state != "closed":
        notes.append(f"The round is {round.state}, so these scores are not on the leaderboard.")
    agreement = _agreement(round, ratings)
    correlations = _correlations(task, round, runs, z) if len(runs) > 1 else []
    return HumanResults(
        round, scores.signature, systems, p_values, ratings.raters, agreement, correlations, notes
    )


def close_round(task: Task, round: Round, *, keep_failed: bool = False) -> None:
    """Take no more answers, and give the scores to the leaderboard."""
    with writing(task) as database:
        round = select_round(database, round.id)
        # A discarded round comes back as it was.
        keep_failed = keep_failed or (round.state == "discarded" and round.keep_failed)
        write_outcome(task, database, round, keep_failed)


def write_outcome(
    task: Task, database: sqlite3.Connection, round: Round, keep_failed: bool = False
) -> None:
    _require_fit(task, database, round)
    ratings = select_ratings(database, round, keep_failed)
    scores = _score(round, ratings, keep_failed)
    if set(scores.run_ids) != {run_id for run_ids in ratings.run_ids for run_id in run_ids}:
        raise InputError(
            f"Round {round.id} has too few ratings that count to score every run. "
            "`mtkit human results` shows whose answers are missing or left out, and why."
        )
    database.execute(
        "UPDATE human_rounds SET state = 'closed', keep_failed = ?, outcome = ? WHERE id = ?",
        (keep_failed, scores.to_text(), round.id),
    )


def _require_fit(task: Task, database: sqlite3.Connection, round: Round) -> None:
    if not round.fits(task, database):
        raise InputError(
            f"Round {round.id} rated an earlier test set of {round.track}, so it ranks nothing. "
            "Put it aside with `mtkit human discard`, and start a new round."
        )


def _by_segment(ratings: Ratings, values: np.ndarray, run_ids: Sequence[int]) -> np.ndarray:
    """[runs, segments]: the mean of `values` over the ratings of each translation."""
    means = statistics.group_means(ratings.items, values, len(ratings.run_ids))
    rows = {run_id: row for row, run_id in enumerate(run_ids)}
    matrix = np.full((len(rows), ratings.segments.max() + 1), np.nan)
    for mean, segment, sharing in zip(means, ratings.segments, ratings.run_ids, strict=True):
        for run_id in rows.keys() & sharing:
            matrix[rows[run_id], segment] = mean
    return matrix


def _score(round: Round, ratings: Ratings, keep_failed: bool) -> RunScores:
    """As at WMT, ratings are averaged for each segment and segments for each system."""
    run_ids = np.array(sorted({run_id for sharing in ratings.run_ids for run_id in sharing}))
    z = _by_segment(ratings, ratings.z, run_ids.tolist())
    enough = (~np.isnan(z)).sum(axis=1) >= 2
    z = z[enough]
    parts = {
        "ratings": "simulated"
        if round.simulated
        else "imported"
        if round.imported_from
        else "real",
        "scale": round.scale,
        "score": "z",
        "round": round.id,
        "segments": int((~np.isnan(z)).any(axis=0).sum()),
        "raters": sum(rater.counted for rater in ratings.raters) or None,
        "failed": "kept" if keep_failed else None,
        "test": "signed-rank",
        "version": METHOD_VERSION,
    }
    return RunScores(
        run_ids[enough].tolist(),
        np.nanmean(z, axis=1),
        np.array([statistics.mean_interval(row[~np.isnan(row)]) for row in z]),
        statistics.pairwise_p_values(z),
        "|".join(f"{key}:{value}" for key, value in parts.items() if value is not None),
        round.simulated,
    )


def _agreement(round: Round, ratings: Ratings) -> list[Agreement]:
    titles = [criterion.title for criterion in round.criteria]
    measures = dict(zip(titles, ratings.answers.T, strict=True)) | {"z-score": ratings.z}
    shared = int((np.bincount(ratings.items) > 1).sum())
    return [
        Agreement(measure, alpha, shared)
        for measure, values in measures.items()
        if (alpha := statistics.krippendorff_alpha(ratings.items, values)) is not None
    ]


def _correlations(
    task: Task, round: Round, runs: Sequence[Run], z: np.ndarray
) -> list[Correlation]:
    """Systems are compared by their scores on the whole test set, as the leaderboard has them."""
    with reading(task) as database:
        scores = TrackScorer.of(task, task.track(round.track), "test").complete_scores(
            database, runs
        )
    human = np.nanmean(z, axis=1)
    correlations = []
    for metric in task.rules.scoring.metrics:
        sign = metric_sign(metric)
        systems = sign * np.array([scores[run.id][metric] for run in runs])
        segments = np.full(z.shape, np.nan)
        if round.lines:
            segments = sign * segment_scores(task, runs, metric, round.lines)
        correlations.append(
            Correlation(
                metric,
                statistics.pearson(systems, human),
                statistics.kendall(systems, human),
                statistics.pairwise_accuracy(systems, human),
                statistics.pearson(segments.ravel(), z.ravel()),
                statistics.kendall(segments.ravel(), z.ravel()),
            )
        )
    return correlations


def segment_scores(
    task: Task, runs: Sequence[Run], metric: str, lines: Sequence[int]
) -> np.ndarray:
    """[runs, lines]"""
    score = get_metric(metric).segment_scores
    return np.stack([score(each[list(lines)]) for each in stored_statistics(task, runs, metric)])
