"""Segments beside their references, with the words marked in which translations differ."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from mtkit.metrics import get_metric

from ..render.html import macros
from .words import word_differences


@dataclass(frozen=True)
class System:
    """`statistics` holds [segments, k] for each metric; the first metric leads an analysis."""

    name: str
    lines: Sequence[str]
    statistics: dict[str, np.ndarray]


@dataclass(frozen=True)
class Examples:
    """`references` holds a list of segments for each reference. An unknown language is blank."""

    metric: str
    references: Sequence[Sequence[str]]
    sources: Sequence[str] | None
    source_language: str
    target_language: str

    def html(self, segments: Sequence[int], *systems: System) -> Markup:
        """Two systems are marked against each other, and one against its first reference."""
        return Markup().join(self._card(segment, systems) for segment in segments)

    def _card(self, segment: int, systems: Sequence[System]) -> Markup:
        metric = get_metric(self.metric)
        given = [lines[segment] for lines in self.references if lines[segment].strip()] or [""]
        references = [[(text, False)] for text in given]
        first, second, *_ = [system.lines[segment] for system in systems] + given
        marked = word_differences(first, second, self.target_language or None)
        if len(systems) == 1:
            references[0] = marked[1]
        rows = np.stack([system.statistics[self.metric][segment] for system in systems])
        outputs = list(zip(systems, metric.segment_scores(rows), marked, strict=False))
        return macros("shared").example(self, segment, references, outputs, metric.title)
