"""Scoring several systems without a task."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from mtkit.metrics import Scorer
from mtkit.metrics.scorer import chosen_metrics
from mtkit.metrics.segments import References
from mtkit.metrics.settings import DEFAULTS, Settings

from ..base.errors import InputError
from ..formats.residue import residue_doubts
from .evaluation import Evaluation
from .files import File, Files, read_files

if TYPE_CHECKING:
    import pandas as pd


def score_systems(
    systems: Mapping[str, Iterable[str]] | pd.DataFrame,
    references: References | None = None,
    **options: Any,
) -> Evaluation:
    """Score `{name: hypotheses}`, or a data frame with a column for each system.

    The references and the options are those of `mtkit.score`.

    >>> score_systems({"baseline": baseline, "mine": mine}, references).compared()
    """
    if not (isinstance(systems, Mapping) or hasattr(systems, "columns")) or not list(systems):
        raise InputError(
            "systems: expected {name: hypotheses}, or a data frame with a column for each. "
            "For one list of hypotheses, use mtkit.score; for files, mtkit.score_files."
        )
    scorer = Scorer(references, **options)
    # An iterator can be read only once, and a Series passes its index on to the result.
    given = [list(each) if isinstance(each, Iterator) else each for _, each in systems.items()]
    names = [str(name) for name in systems]
    labels = [f"Reference {number + 1}" for number in range(len(scorer.references))]
    return _evaluate(scorer, given, names, [*labels, *names])


def score_files(
    hypotheses: Files,
    references: Files | None = None,
    *,
    source: File | None = None,
    documents: File | None = None,
    settings: Settings = DEFAULTS,
    **options: Any,
) -> Evaluation:
    """Score one or more files of hypotheses against one or more of references, as `mtkit score`.

    A file is text with a segment on each line, or WMT's XML or SGML. `-` is standard input. All
    are read and checked before any is scored. `documents` is WMT's `.docs` file, so that tests
    draw whole documents. The other options are those of `mtkit.score`.

    >>> score_files(["baseline.en", "mine.en"], "test.en", language="bn-en").compared()
    """
    settings = replace(settings, **options)
    chosen_metrics(settings, bool(references), bool(source))  # Before waiting for standard input.
    systems, wanted, sources, is_scored, ids = read_files(
        hypotheses, references, source, settings.language, documents
    )
    scorer = Scorer([text.lines for text in wanted] or None, source=sources, settings=settings)
    labels = [text.label for text in (*wanted, *systems)]
    found = _evaluate(scorer, [t.lines for t in systems], [t.name for t in systems], labels)
    found = replace(found, documents=ids)
    if all(is_scored):
        return found
    note = (
        f"{is_scored.count(False):,} of {len(is_scored):,} lines are not scored: test suites, the "
        "canary, and lines with no reference."
    )
    numbers = [number for number, flag in enumerate(is_scored, 1) if flag]
    return replace(found, warnings=[note, *found.warnings], line_numbers=numbers)


def _evaluate(
    scorer: Scorer, systems: Sequence[Iterable[str]], names: list[str], labels: list[str]
) -> Evaluation:
    """`labels` names each reference and then each system in warnings."""
    lines = list(map(scorer.check, systems, names))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        scoring = pool.map(scorer.score, systems, names)
        texts = zip(labels, [*scorer.references, *lines], strict=True)
        warnings = [label + doubt for label, text in texts for doubt in residue_doubts(text)]
        results = list(scoring)
    warnings += [
        f"{label}: {doubt}"
        for label, result in zip(labels[len(scorer.references) :], results, strict=True)
        for name, metric in scorer.metrics.items()
        for doubt in metric.doubts(result[name].details)
    ]
    return Evaluation(scorer, lines, results, warnings)
