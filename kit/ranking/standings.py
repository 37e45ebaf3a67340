"""A track's runs, ranked as far as the caller may see."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from mtkit.metrics.derived import AutoRank
from mtkit.metrics.registry import get_metric, metric_key
from mtkit.metrics.scope import Scope
from mtkit.metrics.significance import Place

from ..base.errors import one_of, some, unknown
from ..formats.display.table import Cell, Column, Table
from ..human.rounds import Round, counting_round
from ..human.scores import human_origin
from ..store.connection import reading
from ..store.queue import Job, pending_json
from ..store.runs import Run, select_runs
from ..store.scores import Origin, select_scores, stored_statistics
from ..task import Task, Track, access
from ..task.metrics import RankedMetric, place_columns, ranked_metric
from ..task.rules import AUTORANK, HUMAN
from ..task.scopes import domain_names, narrow, scope_of
from ..task.scoring import TrackScorer, track_jobs
from ..task.teams import ORGANIZER, Caller, name_key
from .places import tested


@dataclass(frozen=True)
class Entry(Place):
    """Only primary runs have a place, which is by the ranking metric."""

    run: Run
    scores: dict[str, float]
    pending: Sequence[Job] = ()

    @property
    def marks(self) -> list[str]:
        return [*self.run.marks, *(job.mark for job in self.pending)]


@dataclass(frozen=True)
class Standings:
    """Entries best first, or by name while scores are hidden.

    `signatures` names the metrics shown, and `metrics` describes those and the ranking metric.
    `p_values` is [ranked, ranked], in the order of `ranked`. `scope` is the ranking metric's.
    `domains` names those whose results the caller may see, and `domain` the one that is shown.
    """

    track: Track
    phase: str
    metric: str
    visibility: access.Visibility
    entries: list[Entry]
    metrics: dict[str, RankedMetric]
    signatures: dict[str, str] = field(default_factory=dict)
    p_values: np.ndarray = field(default_factory=lambda: np.ones((0, 0)))
    notes: Sequence[str] = ()
    scope: Scope = field(default_factory=lambda: Scope.of([]))
    domains: Sequence[str] = ()
    domain: str | None = None

    @property
    def test(self) -> str:
        if self.metric == HUMAN:
            return "Wilcoxon signed-rank test"
        return f"paired bootstrap by {self.scope.unit}".removesuffix(" by segment")

    @property
    def lead(self) -> RankedMetric:
        return self.metrics[self.metric]

    @property
    def shown(self) -> list[RankedMetric]:
        """The ranking metric comes first."""
        return [self.metrics[name] for name in sorted(self.signatures, key=self.metric.__ne__)]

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
            pending = pending_json(entry.pending)[entry.run.id]
            systems.append(entry.run.to_json() | place | {"scores": scores, "pending": pending})
        return systems

    def table(self) -> Table:
        """The ranking metric leads, with its interval; columns that would be empty are left out."""
        entries = self.entries
        rank, interval, cluster = place_columns(entries, self.lead.decimals)
        cells: dict[Column, list[Cell]] = rank if self.ranked else {}
        cells[Column("Team")] = [entry.run.team for entry in entries]
        cells[Column("Run", numeric=True)] = [entry.run.id for entry in entries]
        for metric in self.shown:
            column = Column(metric.heading, True, metric.decimals)
            cells[column] = [entry.scores.get(metric.name) for entry in entries]
            if self.ranked and metric.name == self.metric:
                cells |= interval | cluster
        if any(entry.marks for entry in entries):
            cells[Column("Notes")] = [", ".join(entry.marks) for entry in entries]
        signatures = [
            f"{self.metrics[name].title}: {text}" for name, text in self.signatures.items()
        ]
        tests = [f"Tests: {self.test}."] if self.ranked and "document" in self.test else []
        title = f"{self.track.name} {self.phase}" + (f", {self.domain}" if self.domain else "")
        return Table.of(cells, [*self.notes, *tests, *signatures], title)


def standings(
    task: Task,
    track: Track,
    caller: Caller = ORGANIZER,
    *,
    phase: str = "test",
    metric: str | None = None,
    domain: str | None = None,
    primary_only: bool = False,
    constrained_only: bool = False,
    withdrawn: bool = False,
) -> Standings:
    """Rank by `metric`, or by the task's ranking metric. Raises `StaleScores` before a rescore."""
    scoring = task.rules.scoring_of(track.name)
    asked = metric_key(metric or scoring.ranked_by)
    if asked not in scoring.names:
        raise unknown("metric", asked, scoring.names)
    metrics = {name: ranked_metric(name, scoring) for name in scoring.names}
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
    jobs = track_jobs(task, track, phase, runs)
    pending = {run: list(group) for run, group in groupby(jobs, lambda job: job.run)}
    # Domains would cut the secret part into small pieces, whose scores tell more about it.
    visibility = "hidden" if domain and visibility == "partial" else visibility
    if visibility == "hidden" or not runs:
        subject = "Each domain's scores" if domain else "Scores"
        notes = [f"{subject} are hidden until the organizers publish them."] if runs else []
        entries = [Entry(run, {}, pending.get(run, ())) for run in runs]
        return Standings(track, phase, asked, visibility, entries, metrics, notes=notes)

    scorer, partial = TrackScorer.of(task, track, phase), visibility == "partial"
    domains = [] if partial else domain_names(scorer.test.layout)
    domain = domain and one_of("domain", domain, domains)
    scope = scorer.scope(partial=partial, domain=domain)
    human = visible_human_scores(task, track, caller) if phase == "test" else []
    human_scope = scope
    if human and (round := counting_round(task, track)):
        metrics[HUMAN] = replace(metrics[HUMAN], decimals=round.decimals)
        human_scope = _human_scope(round, scorer, domain)
    human = human if human_scope.parts or not domain else []
    fitting = [run for run in runs if run.set_aside is None]
    with reading(task) as database:
        scorer.complete_scores(database, fitting)
        computed = scorer.origins(database, fitting)
        counted = scorer.scores_in(scope, database, fitting, computed)
        rated = select_scores(database, primary := [run for run in runs if run.primary], human)
        for origin in human if human_scope.label else ():
            narrow(database, primary, rated, origin, scoring, human_scope)
    scores = {run: counted.get(run.id, {}) | rated.get(run.id, {}) for run in runs}
    origins = {each.metric: each for each in [*computed, *human]}
    signatures = {each.metric: each.signature + scope.label for each in computed}
    signatures |= {each.metric: each.signature + human_scope.label for each in human}
    if AUTORANK in metrics:
        metrics[AUTORANK] = autorank = _add_autorank(task, metrics, scores)
        if origins.keys() >= set(autorank.stored):
            signatures[AUTORANK] = f"{AUTORANK}|metrics:{','.join(autorank.stored)}{scope.label}"

    notes = [note for origin in origins.values() for note in origin.notes]
    if partial:
        notes.append(
            f"Scores in {track.name} are on {len(scorer.part):,} segments, a part of the test set."
        )
    if scope.label:
        mean = "Each automatic score is the mean of its scores in the domains."
        notes.append(f"Scores are on the domain “{domain}” alone." if domain else mean)
    lead = metrics[asked]
    if absent := [metrics[name].title for name in lead.stored if name not in origins]:
        lead, awaited = (
            metrics[scoring.automatic_metric],
            "human" if asked == HUMAN else some(absent),
        )
        notes.append(f"Until there are {awaited} scores, the order is by {lead.title}.")
    notes += _waiting_notes(lead, metrics, scores, jobs)

    sign = lead.sign
    runs.sort(key=lambda run: (run.late, -sign * scores[run].get(lead.name, -sign * np.inf)))
    # A doubt is of the whole test set, and can tell of the references' lengths.
    for origin in computed if not partial and not domain else ():
        if origin.metric in scoring.slow_metrics:
            having = [run for run in runs if run.primary and origin.metric in scores[run]]
            notes += _doubt_notes(task, having, origin)
    ranked = tuple(run for run in runs if run.primary and lead.name in scores[run])
    scope = human_scope if lead.name == HUMAN else scope
    stored = tuple(origins[name] for name in lead.stored)
    found, p_values = tested(task.folder.resolve(), ranked, lead, stored, scope)
    entries = [
        Entry(run, scores[run], pending.get(run, ()), **vars(found.get(run.id, Place())))
        for run in runs
    ]
    shown = signatures, p_values, notes, scope, domains, domain
    return Standings(track, phase, lead.name, visibility, entries, metrics, *shown)


def visible_domains(task: Task, track: Track, caller: Caller) -> list[str]:
    is_open = track.has("test") and access.score_visibility(task, track, caller) == "full"
    return domain_names(track.source_text("test").layout) if is_open else []


def _human_scope(round: Round, scorer: TrackScorer, domain: str | None) -> Scope:
    """It has no parts if the round does not know which lines it rated."""
    if not round.lines:
        return Scope.of([])
    return scope_of(scorer.test.layout, scorer.rules, domain=domain, lines=round.lines)


def _add_autorank(
    task: Task, metrics: dict[str, RankedMetric], scores: dict[Run, dict[str, float]]
) -> RankedMetric:
    """Fit it to the primary runs, and give it to every run that has all its metrics."""
    names = metrics[AUTORANK].stored
    whole = {run: [got[n] for n in names] for run, got in scores.items() if got.keys() >= {*names}}
    if not (primary := [run for run in whole if run.primary or run.phase == "dev"]):
        return metrics[AUTORANK]
    measure = AutoRank.fit(
        [each for name in names if (each := metrics[name].measure)],
        [stored_statistics(task, primary[:1], name)[0].shape[1] for name in names],
        np.array([whole[run] for run in primary]),
    )
    for run, row in whole.items():
        scores[run][AUTORANK] = float(measure.combine(row))
    return replace(metrics[AUTORANK], measure=measure)


def _doubt_notes(task: Task, runs: Sequence[Run], origin: Origin) -> list[str]:
    """What a metric warns of, such as text that was too long for its model, in the first run."""
    doubts = {run.team: each for run in runs if (each := _doubts(task.folder, run, origin))}
    teams = list(doubts)
    others = f" It warns of other runs too: {some(teams[1:])}." if teams[1:] else ""
    return [f"In {runs[0].track}, for {team}: {doubts[team]}{others}" for team in teams[:1]]


@lru_cache(maxsize=2**14)
def _doubts(folder: Path, run: Run, origin: Origin) -> str:
    metric = get_metric(origin.metric)
    [statistics] = stored_statistics(Task.open(folder), [run], origin)
    details = metric.details(statistics.sum(axis=0))
    return " ".join(metric.doubts({name: float(each) for name, each in details.items()}))


def _waiting_notes(
    lead: RankedMetric,
    metrics: dict[str, RankedMetric],
    scores: dict[Run, dict[str, float]],
    jobs: Sequence[Job],
) -> Iterator[str]:
    for name in lead.stored if lead.name != HUMAN else ():
        if teams := [run.team for run in scores if run.primary and name not in scores[run]]:
            yield f"Not ranked yet, as there is no {metrics[name].title} score: {some(teams)}."
    total = sum(run.counts for run in scores)
    for name in dict.fromkeys(job.metric for job in jobs):
        own = [job for job in jobs if job.metric == name]
        done = (total - len(own) + sum(job.progress or 0 for job in own)) / total
        failed = sum(job.state == "failed" for job in own)
        yield (
            f"{metrics[name].title} is pending for {len(own):,} of {total:,} runs in "
            f"{own[0].run.track} ({int(100 * done)}% done)."
            + (f" It failed for {failed:,}, and the organizers can see why." if failed else "")
        )


def visible_human_scores(task: Task, track: Track, caller: Caller) -> list[Origin]:
    """Participants see human scores only once the track is published, even if others are live."""
    may_see = caller.is_organizer or access.scores_published(task, track)
    origin = human_origin(task, track) if may_see else None
    return [origin] if origin else []
