"""Comparing systems without a task."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from mtkit.metrics.settings import Settings

from .score import Language, Lowercase, Metrics, Recipe, References, Source, Synonyms

app = typer.Typer()


@app.command()
def analyze(
    hypotheses: Annotated[
        list[Path],
        Argument(metavar="HYP...", help="A file for each system. The first is the one to beat."),
    ],
    references: References,
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="The page to write.")
    ] = Path("analysis.html"),
    language: Language = None,
    metrics: Metrics = None,
    source: Source = None,
    train: Annotated[
        Path | None,
        Option(metavar="FILE", help="Count word frequency in this target-side training text."),
    ] = None,
    examples: Annotated[int, Option(metavar="N", help="Segments in each list of examples.")] = 5,
    recipe: Recipe = "standard",
    lowercase: Lowercase = False,
    meteor_synonyms: Synonyms = False,
) -> None:
    """Write an HTML page on where systems differ: by length, word, n-gram and segment.

    The first metric is broken down. The default metrics are chrf++ and sacrebleu.

    \b
    Example:
      mtkit analyze baseline.en mine.en --ref test.en -l bn-en --source test.bn
    """
    from ..report.analyze import analyze

    evaluation = analyze(
        hypotheses,
        references,
        output,
        settings=Settings(language, metrics, recipe, lowercase, meteor_synonyms),
        source=source,
        training=train,
        examples=examples,
    )
    for warning in evaluation.warnings:
        print(f"Warning: {warning}", file=sys.stderr)
    print(output)
