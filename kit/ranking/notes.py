"""What a ranking's readers must know of its scores: on which segments, and which are missing."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from mtkit.metrics.registry import get_metric

from ..base.errors import some
from ..store.queue import Job
from ..store.runs import Run
from ..store.scores import Origin, stored_statistics
from ..task import Task
from ..task.metrics import RankedMetric
from .scores import Scores


def scope_notes(track: str, part: int | None, domain: str | None, is_mean: bool) -> Iterator[str]:
    if part:
        yield f"Scores in {track} are on {part:,} segments, a part of the test set."
    if domain:
        yield f"Scores are on the domain “{domain}” only."
    elif is_mean:
        yield "Each automatic score is the mean of its scores in the domains."


def waiting_notes(lead: RankedMetric, scores: Scores, jobs: Sequence[Job]) -> Iterator[str]:
    """An origin with notes of its own, as a human round has, names the runs that it lacks."""
    runs = scores.by_run
    for name in lead.stored:
        teams = [run.team for run in runs if run.primary and name not in runs[run]]
        if teams and not scores.origins[name].notes:
            title = scores.metrics[name].title
            yield f"Not ranked yet, as there is no {title} score: {some(teams)}."
    total = sum(run.counts for run in runs)
    for name in dict.fromkeys(job.metric for job in jobs):
        own = [job for job in jobs if job.metric == name]
        done = (total - len(own) + sum(job.progress or 0 for job in own)) / total
        failed = sum(job.state == "failed" for job in own)
        yield (
            f"{scores.metrics[name].title} is pending for {len(own):,} of {total:,} runs in "
            f"{own[0].run.track} ({int(100 * done)}% done)."
            + (f" It failed for {failed:,}, and the organizers can see why." if failed else "")
        )


def doubt_notes(scores: Scores) -> Iterator[str]:
    """What each slow metric warns of, such as text that was too long for its model."""
    for name in scores.scorer.rules.slow_metrics:
        folder, origin = scores.task.folder, scores.origins[name]
        scored = [run for run, own in scores.by_run.items() if run.primary and name in own]
        if runs := [run for run in scored if _doubts(folder, run, origin)]:
            first, teams = runs[0], [run.team for run in runs[1:]]
            others = f" It warns of other runs too: {some(teams)}." if teams else ""
            yield f"In {first.track}, for {first.team}: {_doubts(folder, first, origin)}{others}"


@lru_cache(maxsize=2**14)
def _doubts(folder: Path, run: Run, origin: Origin) -> str:
    metric = get_metric(origin.metric)
    [statistics] = stored_statistics(Task.open(folder), [run], origin)
    details = metric.details(statistics.sum(axis=0))
    return " ".join(metric.doubts({name: float(each) for name, each in details.items()}))
