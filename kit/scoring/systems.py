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
from ..formats.testset import is_canary
from .evaluation import Evaluation
from .files import Aligned, File, Files, read_files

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

    A file is text with a segment on each line, a table or a WMT file. `-` is standard input. All
    are read and checked before any is scored. `documents` is WMT's `.docs` file, so that tests
    draw whole documents. The other options are those of `mtkit.score`.

    >>> score_files(["baseline.en", "mine.en"], "test.en", language="bn-en").compared()
    """
    settings = replace(settings, **options)
    chosen_metrics(settings, bool(references), bool(source))  # Before waiting for standard input.
    files = read_files(hypotheses, references, source, settings.language, documents)
    wanted, systems = [text.lines for text in files.references], files.systems
    scorer = Scorer(wanted or None, source=files.source, settings=settings)
    labels = [text.label for text in (*files.references, *systems)]
    numbers = files.line_numbers if len(files.line_numbers) < files.line_count else []
    lines, names = [text.lines for text in systems], [text.name for text in systems]
    found = _evaluate(scorer, lines, names, labels, numbers)
    return replace(found, warnings=[*_notes(files), *found.warnings], documents=files.documents)


def _notes(files: Aligned) -> Iterator[str]:
    """On the lines that are left out, and on a canary that is not."""
    if unscored := files.line_count - len(files.line_numbers):
        yield (
            f"{unscored:,} of {files.line_count:,} lines are not scored: the canary, test suites "
            "or lines with no reference."
        )
    if canary := next((text for text in files.references if is_canary(text.lines[0])), None):
        yield (
            f"{canary.label}, line 1: WMT's canary line is scored, as in sacreBLEU. A task leaves "
            "it out. To do the same, delete this line from every file."
        )


def _evaluate(
    scorer: Scorer,
    systems: Sequence[Iterable[str]],
    names: list[str],
    labels: list[str],
    numbers: Sequence[int] = (),
) -> Evaluation:
    """`labels` names each reference and then each system in warnings, and `numbers` each line."""
    lines = list(map(scorer.check, systems, names))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        scoring = pool.map(scorer.score, systems, names)
        texts = zip(labels, [*scorer.references, *lines], strict=True)
        warnings = [
            label + doubt
            for label, text in texts
            for doubt in residue_doubts(text, numbers=numbers)
        ]
        results = list(scoring)
    warnings += [
        f"{label}: {doubt}"
        for label, result in zip(labels[len(scorer.references) :], results, strict=True)
        for name, metric in scorer.metrics.items()
        for doubt in metric.doubts(result[name].details)
    ]
    return Evaluation(scorer, lines, results, warnings, line_numbers=numbers)
