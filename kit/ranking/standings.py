"""A track's runs, ranked as far as the caller may see."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

import numpy as np

from mtkit.metrics.registry import metric_key
from mtkit.metrics.scope import Scope
from mtkit.metrics.significance import Place

from ..base.errors import one_of, some, unknown
from ..base.refusals import Refusal
from ..formats.display.table import Cell, Column, Table
from ..human.scores import human_origin
from ..store.connection import reading
from ..store.queue import Job, pending_json
from ..store.runs import Run, select_runs
from ..store.scores import Origin
from ..task import Task, Track, access
from ..task.metrics import RankedMetric, place_columns, ranked_metric
from ..task.rules import HUMAN
from ..task.scopes import domain_names
from ..task.scoring import TrackScorer, track_jobs
from ..task.teams import ORGANIZER, Caller, name_key
from .notes import doubt_notes, scope_notes, waiting_notes
from .places import tested
from .scores import Scores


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
        return self.lead.test_name(self.scope)

    @property
    def has_human_scores(self) -> bool:
        return HUMAN in self.signatures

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
        raise Refusal(str(unknown("metric", asked, scoring.names)))
    metrics = {name: ranked_metric(name, scoring) for name in scoring.names}
    visibility = access.score_visibility(task, track, caller, phase)
    if domain and visibility == "partial":
        visibility = "hidden"  # Scores on small pieces of the secret part would tell more about it.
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
    jobs = groupby(track_jobs(task, track, phase, runs), lambda job: job.run)
    pending = {run: list(group) for run, group in jobs}
    entries = [Entry(run, {}, pending.get(run, ())) for run in runs]
    listed = Standings(track, phase, asked, visibility, entries, metrics)
    if runs and visibility == "hidden":
        subject = "Each domain's scores" if domain else "Scores"
        return replace(listed, notes=[f"{subject} are hidden until the organizers publish them."])
    return _ranked(task, listed, caller, domain) if runs else listed


def human_standings(task: Task, board: Standings, caller: Caller) -> Standings | None:
    """The board's track as people ranked it, if the board has their scores."""
    if board.metric == HUMAN and board.has_human_scores:
        return board
    return standings(task, board.track, caller, metric=HUMAN) if board.has_human_scores else None


def visible_domains(task: Task, track: Track, caller: Caller) -> list[str]:
    is_open = track.has("test") and access.score_visibility(task, track, caller) == "full"
    return domain_names(track.source_text("test").layout) if is_open else []


def visible_human_scores(task: Task, track: Track, caller: Caller) -> list[Origin]:
    """Participants see human scores only once the track is published, even if others are live."""
    may_see = caller.is_organizer or access.scores_published(task, track)
    origin = human_origin(task, track) if may_see else None
    return [origin] if origin else []


def _ranked(task: Task, listed: Standings, caller: Caller, domain: str | None) -> Standings:
    """Add scores and places to a list of entries that has none."""
    track, partial = listed.track, listed.visibility == "partial"
    scorer = TrackScorer.of(task, track, listed.phase)
    domains = [] if partial else domain_names(scorer.test.layout)
    domain = domain and one_of("domain", domain, domains)
    scope = scorer.scope(partial=partial, domain=domain)
    scores = Scores(task, scorer, dict(listed.metrics), {each.run: {} for each in listed.entries})
    scores.add_automatic(scope)
    if listed.phase == "test":
        scores.add_human(track, visible_human_scores(task, track, caller), domain)

    notes = [note for origin in scores.origins.values() for note in origin.notes]
    notes += scope_notes(track.name, partial and len(scorer.part), domain, bool(scope.label))
    lead = scores.metrics[listed.metric]
    if absent := [scores.metrics[n].phrase for n in lead.stored if n not in scores.origins]:
        lead = scores.metrics[scorer.rules.automatic_metric]
        notes.append(f"There is no ranking by {some(absent)} yet, so the order is by {lead.title}.")
    notes += waiting_notes(lead, scores, [job for each in listed.entries for job in each.pending])
    if not partial and not domain:  # These are of the whole test set, and tell of its references.
        notes += doubt_notes(scores)

    def position(entry: Entry) -> tuple[bool, float]:
        return entry.run.late, -lead.sign * entry.scores.get(lead.name, -lead.sign * np.inf)

    entries = [replace(each, scores=scores.by_run[each.run]) for each in listed.entries]
    entries.sort(key=position)
    ranked = tuple(each.run for each in entries if each.run.primary and lead.name in each.scores)
    origins, scope = tuple(scores.origins[name] for name in lead.stored), scores.scopes[lead.name]
    places, p_values = tested(task.folder.resolve(), ranked, lead, origins, scope)
    return replace(
        listed,
        metric=lead.name,
        entries=[replace(each, **vars(places.get(each.run.id, Place()))) for each in entries],
        metrics=scores.metrics,
        signatures=scores.signatures,
        p_values=p_values,
        notes=notes,
        scope=scope,
        domains=domains,
        domain=domain,
    )
