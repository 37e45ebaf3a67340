"""Scoring any number of systems against references that are prepared once."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from mtkit.base.errors import InputError

from .base import Metric
from .batch import Batch
from .recipes import FIRST_VERSION, make_recipe
from .registry import default_metrics, get_metric
from .results import Result, Score
from .scripts import with_language
from .segments import (
    MAX_HYPOTHESIS_CHARACTERS,
    References,
    check_length,
    check_references,
    check_segments,
)
from .settings import DEFAULTS, Settings

if TYPE_CHECKING:
    from .rewriting import Rewriter, Text

BATCH_SEGMENTS = 4096
PROGRESS_SEGMENTS = 128
# Beyond these, references are looked up again for each system: their ids take 2 kB a segment.
KEPT_SEGMENTS = 4 * BATCH_SEGMENTS
# A scorer starts its vocabulary afresh past this size: some 250,000 words.
VOCABULARY_CHARACTERS = 2**21


class Scorer:
    """Scores systems against one set of references. Several threads may share it.

    It prepares them once. The arguments are those of `score`.
    """

    def __init__(
        self,
        references: References | None = None,
        *,
        source: Iterable[str] | None = None,
        settings: Settings = DEFAULTS,
        **options: Any,
    ) -> None:
        settings = replace(settings, **options)
        self.metrics = chosen_metrics(settings, references is not None, source is not None)
        self.references = [] if references is None else check_references(references)
        self.source: list[str] = []
        if source is not None:  # Nothing is aligned with it, so its segments may be of any length.
            lines = check_segments(source, "source", limit=None)
            self.source = check_length(lines, "source", self.references)
        settings = with_language(settings, self.references)
        self.settings, self.recipe = replace(settings, metrics=self.metrics), make_recipe(settings)
        self.signatures = {name: self._signature(metric) for name, metric in self.metrics.items()}
        self._lock = threading.Lock()
        self._prepared: tuple[Rewriter, dict[tuple[int, int], Text]] | None = None

    def check(self, hypotheses: Iterable[str], name: str = "") -> list[str]:
        """The hypotheses as a list, if they can be scored."""
        name = name or "hypotheses"
        lines = check_segments(hypotheses, name, MAX_HYPOTHESIS_CHARACTERS)
        return check_length(lines, name, self.references, self.source)

    def score(
        self,
        hypotheses: Iterable[str],
        name: str = "",
        progress: Callable[[float], None] | None = None,
    ) -> Result:
        """Score one system: a translation for each segment, in the references' order.

        `progress` is told, every few segments, what share of them is done.
        """
        lines = self.check(hypotheses, name)
        statistics: dict[str, np.ndarray] = {}
        try:
            for span, batch in self._batches(
                lines, PROGRESS_SEGMENTS if progress else BATCH_SEGMENTS
            ):
                if progress:
                    progress(span.start / len(lines))
                for key, metric in self.metrics.items():
                    rows = checked_statistics(metric, batch)
                    if key not in statistics:
                        statistics[key] = np.empty((len(lines), rows.shape[1]))
                    statistics[key][span] = rows
        except Exception:
            with self._lock:  # A word that a step chokes on would fail every later system.
                self._prepared = None
            raise
        scores = {key: self._score(key, rows) for key, rows in statistics.items()}
        return Result(name, scores, getattr(hypotheses, "axes", [None])[0])

    def __repr__(self) -> str:
        segments = max(map(len, [self.source, *self.references]))
        return f"Scorer({segments:,} segments: {', '.join(self.metrics)})"

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy, or another process, prepares the references anew."""
        rebuild = partial(type(self), source=self.source or None, settings=self.settings)
        return rebuild, (self.references or None,)

    def _score(self, name: str, statistics: np.ndarray) -> Score:
        metric, sums = self.metrics[name], np.einsum("sk->k", statistics)
        details = {key: float(value) for key, value in metric.details(sums).items()}
        if metric.is_slow:  # A model's revision is known once it has been downloaded.
            self.signatures[name] = self._signature(metric)
        return Score(float(metric.reduce(sums)), self.signatures[name], details, statistics)

    def _signature(self, metric: Metric) -> str:
        version = self.recipe.version if metric.uses_recipe else FIRST_VERSION
        settings = {
            **({"nrefs": len(self.references)} if metric.needs_reference else {}),
            **(self.recipe.settings if metric.uses_recipe else {}),
            **({"model": metric.model_label} if metric.default_model else {}),
            **metric.settings(self.recipe),
            "rules": f"{version}.{metric.version}",
        }
        kind = metric.name.partition(":")[0]
        return "|".join([kind, *(f"{key}:{value}" for key, value in settings.items())])

    def _batches(self, hypotheses: list[str], size: int) -> Iterator[tuple[slice, Batch]]:
        from .rewriting import Rewriter, Text

        for start in range(0, len(hypotheses), size):
            with self._lock:
                if not self._prepared or self._prepared[0].characters > VOCABULARY_CHARACTERS:
                    self._prepared = Rewriter(), {}
                rewriter, kept = self._prepared
            span = slice(start, start + size)
            lines = [line for file in self.references for line in file[span]]
            found = Text(hypotheses[span], rewriter)
            present = np.fromiter(map(bool, lines), bool).reshape(-1, len(found.lines))
            references = Text(lines, rewriter)
            if start < KEPT_SEGMENTS:
                references = kept.setdefault((start, size), references)
            yield span, Batch(found, references, present, self.recipe, self.source[span])


def chosen_metrics(settings: Settings, has_references: bool, has_source: bool) -> dict[str, Metric]:
    """The metrics that are named, or else those of the default ones that have their texts."""

    def lacking(metric: Metric) -> str:
        if metric.needs_reference and not has_references:
            return "references. Give at least one, or name a metric that needs none"
        return "the source. Give `source=`" if metric.needs_source and not has_source else ""

    metrics = list(map(get_metric, settings.metrics or ()))
    metrics = metrics or [each for each in default_metrics() if not lacking(each)]
    if not (has_references or has_source) or not metrics:
        raise InputError("Give references, or else `source=` and a metric that needs no reference.")
    for metric in metrics:
        if what := lacking(metric):
            raise InputError(f"The metric '{metric.name}' needs {what}.")
    return {metric.name: metric for metric in metrics}


def checked_statistics(metric: Metric, batch: Batch) -> np.ndarray:
    rows = np.asarray(metric.statistics(batch))
    if rows.ndim != 2 or len(rows) != batch.present.shape[1] or not np.isfinite(rows).all():
        raise InputError(
            f"The metric '{metric.name}' must return one row of finite numbers for each segment. "
            f"It returned the shape {rows.shape} for {batch.present.shape[1]} segments."
        )
    return rows


def score(
    hypotheses: Iterable[str], references: References | None = None, **options: Any
) -> Result:
    """Score one system. For several, see `mtkit.score_systems`; for files, `mtkit.score_files`.

    hypotheses: A string for each segment, in a list, a Series or any other ordered collection.
    references: The same, or one such list for each reference file. A blank, None or NaN means
        that this file has no reference for the segment.
    options: `source`, the source segments, for a metric that needs them; and `language`,
        `metrics`, `recipe` and the other fields of `mtkit.metrics.Settings`.

    >>> score(["The boat is late."], ["The boat is late today."])["wer"].score
    16.666666666666668
    """
    return Scorer(references, **options).score(hypotheses)
