"""Some systems on one test set, as `mtkit analyze`, the site and the Compare page show them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from markupsafe import Markup

from mtkit.metrics import Metric, Settings, get_metric
from mtkit.metrics.scope import Scope
from mtkit.metrics.significance import compare_in

from ..base.languages import target_tag
from ..formats.display.table import Cell, Column, Table
from ..render.chart import COLOURS
from ..render.html import macros
from .analysis import Analysis, Breakdown, merit, most_different
from .words import word_differences


@dataclass(frozen=True)
class Systems:
    """A system is named by its place in `names`, and the first is the one to beat.

    `statistics` has each system's [segments, k] for each metric; the first metric is broken down.
    `training` counts the training set's words, and is called only if they are needed.
    """

    names: Sequence[str]
    translations: Sequence[Sequence[str]]
    statistics: Mapping[str | Metric, Sequence[np.ndarray]]
    references: Sequence[Sequence[str]]
    settings: Settings
    sources: Sequence[str] | None = None
    source_language: str = ""
    training: Callable[[], Mapping[str, int] | None] = dict
    line_numbers: Sequence[int] = ()  # Each segment's, where the source has lines not scored.
    scope: Scope | None = None

    @cached_property
    def metric(self) -> Metric:
        return get_metric(next(iter(self.statistics)))

    @cached_property
    def language(self) -> str:
        return target_tag(self.settings.language) if self.settings.language else ""

    @cached_property
    def _rows(self) -> Sequence[np.ndarray]:
        return next(iter(self.statistics.values()))

    @cached_property
    def words(self) -> Analysis:
        return Analysis(self.references, self.translations, self.settings, training=self.training())

    def by_length(self) -> Breakdown:
        return self.words.scores_by_length(self._rows, self.metric)

    def drawn(self) -> list[int]:
        """The first system and the best of the others, as many as a chart has colours."""
        totals = self.metric.reduce(np.stack(self._rows).sum(axis=1))[1:]
        order = np.argsort(-self.metric.sign * totals, kind="stable")
        return sorted([0, *(1 + order[: len(COLOURS) - 1]).tolist()])

    def wins(self, one: int, other: int) -> list[int]:
        """On how many segments one system is better than the other, equal, and worse."""
        ours, theirs = (merit(self._rows[each], self.metric) for each in (one, other))
        return [int(each.sum()) for each in (ours > theirs, ours == theirs, ours < theirs)]

    def gains(self, one: int, other: int, limit: int) -> tuple[list[int], list[int]]:
        return most_different(self._rows[one], self._rows[other], self.metric, limit)

    def best_and_worst(self, system: int, limit: int) -> tuple[list[int], list[int]]:
        return self.words.best_and_worst(self._rows[system], self.metric, limit)

    def example(self, segment: int, *shown: int) -> Markup:
        """Two systems are marked against each other, and one against its first reference."""
        given = [lines[segment] for lines in self.references if lines[segment].strip()] or [""]
        references = [[(text, False)] for text in given]
        first, second, *_ = [self.translations[each][segment] for each in shown] + given
        marked = word_differences(first, second, self.language or None)
        if len(shown) == 1:
            references[0] = marked[1]
        scores = self.metric.segment_scores(np.stack([self._rows[each][segment] for each in shown]))
        outputs = list(zip(shown, scores, marked, strict=False))
        return macros("shared").example(self, segment, references, outputs)

    def scores(self, signatures: Mapping[str, str]) -> Table:
        columns = [Column("System")]
        cells: list[Sequence[Cell]] = [self.names]
        notes = ["Length: words written for each word of the reference."]
        scope = self.scope or Scope.of(range(len(self._rows[0])))
        for name, statistics in self.statistics.items():
            metric = get_metric(name)
            tested = compare_in(scope, statistics, metric)
            arrow = "↑" if metric.higher_is_better else "↓"
            columns += [Column(f"{metric.title} {arrow}", True), Column("95% interval", True)]
            intervals = [f"{low:.2f} to {high:.2f}" for low, high in tested.intervals]
            cells += [tested.scores.tolist(), intervals]
            if len(self.names) > 1:
                columns.append(Column("p", True, 3))
                cells.append([None, *tested.p_values[0, 1:].tolist()])
            notes.append(f"{metric.title}: {signatures[metric.name]}")
        if len(self.names) > 1:
            notes.insert(0, "p: paired bootstrap test against the first system.")
        rows = list(zip(*cells, self.words.length_ratios, strict=True))
        return Table([*columns, Column("Length", True, 3)], rows, notes)
