"""Working out what a round shows: system scores, agreement, and metrics against people."""

from collections.abc import Sequence

import numpy as np

from mtkit.metrics.ratings import compare_ratings
from mtkit.metrics.significance import places

from ..store.connection import reading
from ..store.runs import Run, primary_runs
from ..store.scores import stored_statistics
from ..task import Task, Track
from ..task.metrics import ranked_metric
from ..task.scoring import TrackScorer
from . import scores
from .ratings import Ratings, select_ratings
from .rounds import Round, counting_round
from .statistics import (
    accuracy_interval,
    kendall,
    krippendorff_alpha,
    pairwise_accuracy,
    pearson,
    resampled_means,
)
from .tables import Agreement, Correlation, HumanResults, System


def human_results(task: Task, track: Track) -> HumanResults | None:
    """The results of the round that the track's leaderboard shows, if there is one."""
    round = counting_round(task, track)
    results = round and round_results(task, round)
    return results if results and results.systems else None


def round_results(task: Task, round: Round, *, keep_failed: bool = False) -> HumanResults:
    """The results of any round, open ones included, for the runs that are primary now."""
    keep_failed = keep_failed or (round.state == "closed" and round.keep_failed)
    with reading(task) as database:
        round.require_fit(task, database)
        ratings = select_ratings(database, round, keep_failed)
    primary = primary_runs(task, round.track)
    rated = dict(zip(*ratings.scored_runs(), strict=True))
    runs = [run for run in primary if run.id in rated]
    runs.sort(key=lambda run: (-np.nanmean(rated[run.id]), run.id))

    run_ids = [run.id for run in runs]
    z = ratings.by_segment(ratings.z, run_ids)
    raw = {
        criterion.title: np.nanmean(ratings.by_segment(answers, run_ids), axis=1)
        for criterion, answers in zip(round.criteria, ratings.answers.T, strict=True)
    }
    comparison = compare_ratings(z)
    systems = [
        System(
            run=runs[index],
            z=float(comparison.scores[index]),
            means={title: float(means[index]) for title, means in raw.items()},
            segments=int((~np.isnan(z[index])).sum()),
            **vars(place),
        )
        for index, place in enumerate(places(comparison))
    ]
    notes = scores.notes(round, [run for run in primary if run.id not in rated])
    if round.state != "closed":
        notes += (f"The round is {round.state}, so these scores are not on the leaderboard.",)
    return HumanResults(
        round,
        scores.signature(round, ratings, keep_failed),
        systems,
        comparison.p_values,
        ratings.raters,
        _agreement(round, ratings),
        _correlations(task, round, runs, z) if len(runs) > 1 else [],
        notes,
    )


def _agreement(round: Round, ratings: Ratings) -> list[Agreement]:
    titles = [criterion.title for criterion in round.criteria]
    measures = dict(zip(titles, ratings.answers.T, strict=True)) | {"z-score": ratings.z}
    shared = int((np.bincount(ratings.items) > 1).sum())
    return [
        Agreement(measure, alpha, shared)
        for measure, values in measures.items()
        if (alpha := krippendorff_alpha(ratings.items, values)) is not None
    ]


def _correlations(
    task: Task, round: Round, runs: Sequence[Run], z: np.ndarray
) -> list[Correlation]:
    """Systems are compared by their scores on the whole test set, as the leaderboard has them."""
    scorer = TrackScorer.of(task, task.track(round.track), "test")
    with reading(task) as database:
        stored = scorer.complete_scores(database, runs)
    human, redrawn = np.nanmean(z, axis=1), resampled_means(z)
    correlations = []
    for name in scorer.rules.names:
        # A metric that some of the runs lack would be judged on other pairs than the rest.
        if not all(name in stored[run.id] for run in runs):
            continue
        metric = ranked_metric(name, scorer.rules)
        systems = metric.sign * np.array([stored[run.id][name] for run in runs])
        draws = metric.sign * metric.compare(stored_statistics(task, runs, name)).resampled
        segments = segment_merits(task, runs, name, round.lines) if round.lines else z * np.nan
        correlations.append(
            Correlation(
                name,
                metric.title,
                *(measure(systems, human) for measure in (pearson, kendall, pairwise_accuracy)),
                accuracy_interval(np.vstack([systems, draws]), np.vstack([human, redrawn])),
                *(measure(segments.ravel(), z.ravel()) for measure in (pearson, kendall)),
            )
        )
    return correlations


def segment_merits(task: Task, runs: Sequence[Run], name: str, lines: Sequence[int]) -> np.ndarray:
    """A metric's scores [runs, lines], signed so that higher is better."""
    metric = ranked_metric(name, task.rules.scoring_of(runs[0].track))
    assert metric.measure
    score, statistics = metric.measure.segment_scores, stored_statistics(task, runs, name)
    return metric.sign * np.stack([score(each[list(lines)]) for each in statistics])
