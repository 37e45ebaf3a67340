"""Working out what a round shows: system scores, agreement, and metrics against people."""

from collections.abc import Sequence

import numpy as np

from mtkit.metrics.ratings import compare_ratings, mean_ratings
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
from .spans import SEVERITIES, load_spans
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
    domains = scores.domain_numbers(round, ratings.segments.max() + 1)
    runs.sort(key=lambda run: (-mean_ratings(rated[run.id][None], domains)[0], run.id))

    run_ids = [run.id for run in runs]
    human = ratings.by_segment(ratings.scores, run_ids)

    def means(values: np.ndarray) -> np.ndarray:
        return mean_ratings(ratings.by_segment(values, run_ids), domains)

    titles = [criterion.title for criterion in round.criteria]
    raw = dict(zip(titles, map(means, ratings.answers.T), strict=True))
    by_domain = {
        name: mean_ratings(human[:, domains == number], domains[domains == number])
        for number, name in enumerate(sorted(set(round.domains or ())))
    }
    marked = list(map(load_spans, ratings.errors)) if round.is_esa else []
    errors: dict[str, np.ndarray] = {
        severity: means(
            np.array([sum(span.severity == severity for span in each) for each in marked])
        )
        for severity in (SEVERITIES if round.is_esa else ())
    }
    comparison = compare_ratings(human, domains)
    systems = [
        System(
            run=runs[index],
            score=float(comparison.scores[index]),
            z=None if round.is_esa else float(comparison.scores[index]),
            means=_of_system(raw, index),
            domains=_of_system(by_domain, index),
            errors=_of_system(errors, index),
            segments=int((~np.isnan(human[index])).sum()),
            **vars(place),
        )
        for index, place in enumerate(places(comparison))
    ]
    notes = scores.notes(round, [run for run in primary if run.id not in rated])
    if round.state != "closed":
        notes += (f"The round is {round.state}, so these scores are not on the leaderboard.",)
    correlations = _correlations(task, round, runs, human, domains) if len(runs) > 1 else []
    scoring, judged = task.rules.scoring_of(round.track), {each.metric for each in correlations}
    return HumanResults(
        round,
        scores.signature(round, ratings, keep_failed),
        systems,
        comparison.p_values,
        ratings.raters,
        _agreement(round, ratings),
        correlations,
        notes,
        [
            ranked_metric(name, scoring).title
            for name in (*scoring.metrics, *scoring.imports)
            if name not in judged
        ],
    )


def _of_system(columns: dict[str, np.ndarray], index: int) -> dict[str, float]:
    return {key: float(each[index]) for key, each in columns.items() if not np.isnan(each[index])}


def _agreement(round: Round, ratings: Ratings) -> list[Agreement]:
    titles = [criterion.title for criterion in round.criteria]
    measures = dict(zip(titles, ratings.answers.T, strict=True))
    if not round.is_esa:
        measures["z-score"] = ratings.scores
    shared = int((np.bincount(ratings.items) > 1).sum())
    return [
        Agreement(measure, alpha, shared)
        for measure, values in measures.items()
        if (alpha := krippendorff_alpha(ratings.items, values)) is not None
    ]


def _correlations(
    task: Task, round: Round, runs: Sequence[Run], rated: np.ndarray, domains: np.ndarray
) -> list[Correlation]:
    """Systems are compared by their scores on the whole test set, as the leaderboard has them."""
    scorer = TrackScorer.of(task, task.track(round.track), "test")
    scope = scorer.scope()
    with reading(task) as database:
        stored = scorer.scores_in(scope, database, runs, scorer.origins(database, runs))
    human, redrawn = mean_ratings(rated, domains), resampled_means(rated, domains)
    correlations = []
    for name in (*scorer.rules.metrics, *scorer.rules.imports):
        # A metric that some of the runs lack would be judged on other pairs than the rest.
        if not all(name in stored[run.id] for run in runs):
            continue
        metric = ranked_metric(name, scorer.rules)
        systems = metric.sign * np.array([stored[run.id][name] for run in runs])
        draws = metric.sign * metric.compare(stored_statistics(task, runs, name), scope).resampled
        segments = segment_merits(task, runs, name, round.lines) if round.lines else rated * np.nan
        correlations.append(
            Correlation(
                name,
                metric.title,
                pearson(systems, human),
                kendall(systems, human),
                pairwise_accuracy(systems, human),
                accuracy_interval(np.vstack([systems, draws]), np.vstack([human, redrawn])),
                pearson(segments.ravel(), rated.ravel()),
                kendall(segments.ravel(), rated.ravel()),
            )
        )
    return correlations


def segment_merits(task: Task, runs: Sequence[Run], name: str, lines: Sequence[int]) -> np.ndarray:
    """A metric's scores [runs, lines], signed so that higher is better. NaN where not scored."""
    metric = ranked_metric(name, task.rules.scoring_of(runs[0].track))
    assert metric.measure
    score, statistics = metric.measure.segment_scores, stored_statistics(task, runs, name)
    layout = task.track(runs[0].track).source_text("test").layout
    merits = np.full((len(runs), len(layout.keys)), np.nan)
    rows = np.flatnonzero(np.isin(layout.scored_lines, lines))
    merits[:, np.array(layout.scored_lines)[rows]] = [score(each[rows]) for each in statistics]
    return metric.sign * merits[:, list(lines)]
