"""The scores that a ranking shows: computed, imported and human ones, and AutoRank from those."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from mtkit.metrics.derived import AutoRank
from mtkit.metrics.scope import Scope

from ..human.rounds import counting_round
from ..store.connection import reading
from ..store.runs import Run
from ..store.scores import Origin, select_scores, stored_statistics
from ..task import Task, Track
from ..task.metrics import RankedMetric
from ..task.rules import AUTORANK, HUMAN
from ..task.scopes import narrow, scope_of
from ..task.scoring import TrackScorer


@dataclass
class Scores:
    """`by_run` has each run's scores. All else is by metric, and `signatures` has those shown."""

    task: Task
    scorer: TrackScorer
    metrics: dict[str, RankedMetric]
    by_run: dict[Run, dict[str, float]]
    origins: dict[str, Origin] = field(default_factory=dict)
    scopes: dict[str, Scope] = field(default_factory=dict)
    signatures: dict[str, str] = field(default_factory=dict)

    def add_automatic(self, scope: Scope) -> None:
        """Raises `StaleScores` before a rescore."""
        runs = [run for run in self.by_run if run.set_aside is None]
        with reading(self.task) as database:
            origins = self.scorer.origins(database, runs)
            self._add(origins, scope, self.scorer.scores_in(scope, database, runs, origins))
        if AUTORANK in self.metrics and self.origins.keys() >= {*self.metrics[AUTORANK].stored}:
            self._add_autorank(scope)

    def add_human(self, track: Track, origins: Sequence[Origin], domain: str | None) -> None:
        if not (round := origins and counting_round(self.task, track)):
            return
        scope = Scope.of([])  # An imported round may not know which lines it rated.
        if round.lines:
            scope = scope_of(
                self.scorer.test.layout, self.scorer.rules, domain=domain, lines=round.lines
            )
        if domain and not scope.parts:
            return
        runs = [run for run in self.by_run if run.primary]
        with reading(self.task) as database:
            scores = select_scores(database, runs, origins)
            if scope.label:
                narrow(database, runs, scores, origins[0], self.scorer.rules, scope)
        self._add(origins, scope, scores)
        metric = self.metrics[HUMAN]
        wording = f"simulated {metric.phrase}" if round.simulated else metric.phrase
        self.metrics[HUMAN] = replace(metric, decimals=round.decimals, wording=wording)

    def _add(
        self, origins: Sequence[Origin], scope: Scope, scores: dict[int, dict[str, float]]
    ) -> None:
        for run, own in self.by_run.items():
            own |= scores.get(run.id, {})
        for origin in origins:
            self.origins[origin.metric], self.scopes[origin.metric] = origin, scope
            self.signatures[origin.metric] = origin.signature + scope.label

    def _add_autorank(self, scope: Scope) -> None:
        """Fit it to the primary runs, and give it to every run that has all its metrics."""
        names = self.metrics[AUTORANK].stored
        self.signatures[AUTORANK] = f"{AUTORANK}|metrics:{','.join(names)}{scope.label}"
        self.scopes[AUTORANK] = scope
        rows = {
            run: [scores[name] for name in names]
            for run, scores in self.by_run.items()
            if scores.keys() >= {*names}
        }
        if not (primary := [run for run in rows if run.primary or run.phase == "dev"]):
            return
        measure = AutoRank.fit(
            [each for name in names if (each := self.metrics[name].measure)],
            [stored_statistics(self.task, primary[:1], name)[0].shape[1] for name in names],
            np.array([rows[run] for run in primary]),
        )
        for run, row in rows.items():
            self.by_run[run][AUTORANK] = float(measure.combine(row))
        self.metrics[AUTORANK] = replace(self.metrics[AUTORANK], measure=measure)
