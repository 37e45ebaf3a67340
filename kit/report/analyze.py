"""Analysis without a task: files in, one HTML page out."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mtkit.metrics.settings import DEFAULTS, Settings

from ..base.atomic import write_text
from ..base.errors import InputError
from ..base.outputs import check_output
from ..formats.text import read_lines
from ..render.html import render
from ..scoring.evaluation import Evaluation
from ..scoring.files import File, Files
from ..scoring.systems import score_files
from .systems import Systems
from .words import count_words

DEFAULT_METRICS = ("chrf++", "sacrebleu")
MAX_EXAMPLES = 200


def analyze(
    hypotheses: Files,
    references: Files,
    output: File = "analysis.html",
    *,
    source: File | None = None,
    training: File | None = None,
    examples: int = 5,
    settings: Settings = DEFAULTS,
    **options: Any,
) -> Evaluation:
    """Write a page on where each system differs from the references and from the first system.

    The first metric is the one broken down. `training` holds the training set's target side.
    The other options are those of `mtkit.score`.
    """
    output = Path(output)
    check_output(output, ".html", ".htm")
    if not 0 <= examples <= MAX_EXAMPLES:
        raise InputError(f"Ask for 0 to {MAX_EXAMPLES} examples, not {examples}.")
    targets = read_lines(Path(training)) if training else None
    if targets is not None and not any(map(str.strip, targets)):
        raise InputError(f"{training} is empty. Name the target side of the training set.")
    settings = replace(settings, **options)
    metrics = settings.metrics or DEFAULT_METRICS
    evaluation = score_files(
        hypotheses, references, source=source, settings=settings, metrics=metrics
    )
    scorer, results = evaluation.scorer, evaluation.results
    systems = Systems(
        short_names([result.name for result in results]),
        evaluation.hypotheses,
        {name: [each.scores[name].statistics for each in results] for name in scorer.metrics},
        scorer.references,
        scorer.settings,
        scorer.source,
        training=lambda: count_words(targets, scorer.settings) if targets else None,
        line_numbers=evaluation.line_numbers,
        scope=evaluation.scope,
    )
    values = {"signatures": scorer.signatures, "warnings": evaluation.warnings, "limit": examples}
    write_text(output, render("report/analysis", systems=systems, **values))
    return evaluation


def short_names(names: Sequence[str]) -> list[str]:
    """Without the parts that all share: `test.hyp.A.en` and `test.hyp.B.en` are `A` and `B`."""
    parts = [re.findall(r"[^./\\]+|.", name, re.DOTALL) for name in names]
    head = _shared(parts)
    tail = _shared([each[head:][::-1] for each in parts])
    short = ["".join(each[head : len(each) - tail]).strip("./\\") for each in parts]
    # Numbers alone, as from checkpoints, would say too little.
    telling = len(set(short)) == len(short) and all(re.search(r"[^\W\d]", each) for each in short)
    return short if telling else list(names)


def _shared(sequences: Sequence[Sequence[str]]) -> int:
    """How many items all begin with."""
    differ = [len(set(items)) > 1 for items in zip(*sequences, strict=False)]
    return [*differ, True].index(True)
