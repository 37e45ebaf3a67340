"""Scoring and comparing systems without a task."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import mtkit
from mtkit.metrics.settings import Settings

from ..base.errors import InputError
from .options import OutputFormat, output_option, say

app = Typer()

_REFERENCE = Option("--ref", "-r", metavar="REF", help="A reference file. Repeat for several.")
Source = Annotated[
    Path | None, Option("--src", "--source", metavar="SRC", help="The text that was translated.")
]
Language = Annotated[
    str | None,
    Option("--language", "-l", metavar="PAIR", help="The pair (bn-en) or the target language."),
]
Metrics = Annotated[
    list[str] | None,
    Option(
        "--metric",
        "-m",
        metavar="METRIC",
        help="bleu, sacrebleu, meteor, ter, wer, rouge-l, chrf, chrf++, gleu; also ribes, "
        "spbleu, bertscore, comet, cometkiwi (these four take :MODEL) or a plug-in. "
        "Repeat for several.",
    ),
]
Recipe = Annotated[
    str, Option(metavar="NAME", help="How text is prepared: standard, raw or indictrans2.")
]
Lowercase = Annotated[bool, Option("--lowercase", help="Ignore letter case in every metric.")]
Synonyms = Annotated[
    bool, Option("--meteor-synonyms", help="Let METEOR match English synonyms. Needs WordNet.")
]
Tokenize = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="A sacreBLEU tokenizer (13a, intl, char, zh, ja-mecab, flores200, …), or a "
        "SentencePiece model file.",
    ),
]


@app.command()
def score(
    hypotheses: Annotated[
        list[Path] | None,
        Argument(metavar="HYP...", help="A file for each system.  [default: standard input]"),
    ] = None,
    references: Annotated[list[Path] | None, _REFERENCE] = None,
    source: Source = None,
    language: Language = None,
    metrics: Metrics = None,
    recipe: Recipe = "standard",
    lowercase: Lowercase = False,
    meteor_synonyms: Synonyms = False,
    tokenize: Tokenize = None,
    compare: Annotated[
        bool, Option("--compare", help="Add 95% intervals, paired tests and rank ranges.")
    ] = False,
    documents: Annotated[
        Path | None,
        Option(metavar="FILE", help="For --compare: a domain, a tab and a document id per line."),
    ] = None,
    test: Annotated[
        str | None,
        Option(metavar="NAME", help="Compare by bootstrap (the default) or randomization."),
    ] = None,
    samples: Annotated[
        int | None,
        Option(metavar="N", help="Samples for --compare.  [default: 1000; randomization: 10000]"),
    ] = None,
    seed: Annotated[
        int | None, Option(metavar="N", help="Random seed for --compare.  [default: 12345]")
    ] = None,
    details: Annotated[
        bool, Option("--details", help="Show BLEU-1 to 4, precision, recall and error counts.")
    ] = False,
    segments: Annotated[bool, Option("--segments", help="Show each line's scores.")] = False,
    verify: Annotated[
        bool,
        Option("--verify", help="Recompute with the reference libraries; fail on a difference."),
    ] = False,
    bare: Annotated[
        bool, Option("--score-only", "-b", help="Print only numbers: a line for each system.")
    ] = False,
    format: OutputFormat = "table",
) -> None:
    """Score translations against references: plain text, a table or a WMT file.

    Plain text has one segment per line. The default metrics are the first nine below.

    mtkit score output.en --ref test.en -l bn-en
    mtkit score baseline.en mine.en --ref test.en -m chrf++ -m bleu --compare
    """
    from mtkit.metrics.significance import DEFAULT_SEED, check_test

    if not hypotheses and sys.stdin.isatty():
        raise InputError("Name a file of translations, or pipe one in: mtkit score HYP --ref REF.")
    compare = compare or (test, samples, seed) != (None, None, None)
    if segments and (compare or details) and format != "json":
        raise InputError(
            "A table shows either lines (--segments) or systems (--compare, --details). "
            "Run the command twice, or add --format json."
        )
    if bare and (compare or details or format != "table"):
        raise InputError("-b prints only scores. Leave it out to compare, or for another format.")
    sampling = ((test or "bootstrap").lower(), samples, DEFAULT_SEED if seed is None else seed)
    check_test(*sampling)

    settings = Settings(language, metrics, recipe, lowercase, meteor_synonyms, tokenize)
    evaluation = mtkit.score_files(
        hypotheses or "-", references, source=source, documents=documents, settings=settings
    )
    for warning in evaluation.warnings:
        say(f"Warning: {warning}")
    if compare:
        evaluation = evaluation.compared(*sampling)
    if verify:
        if sys.stderr.isatty():
            say("Recomputing with the reference libraries, which are slow.")
        evaluation = evaluation.verified()
        if bare or format in ("csv", "json"):
            say(evaluation.verdict())
    if bare:
        sys.stdout.write(evaluation.numbers(segments=segments))
    else:
        sys.stdout.write(evaluation.render(format, segments=segments, details=details))
    if evaluation.verification and (differences := evaluation.verification.differences):
        sys.exit("\n".join(f"Error: {difference}" for difference in differences))


@app.command()
def analyze(
    hypotheses: Annotated[
        list[Path],
        Argument(metavar="HYP...", help="A file for each system. The first is the baseline."),
    ],
    references: Annotated[list[Path], _REFERENCE],
    output: Annotated[Path, output_option("FILE", "The page to write.")] = Path("analysis.html"),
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
    tokenize: Tokenize = None,
) -> None:
    """Write an HTML page on where systems differ: by length, word, n-gram and segment.

    The analysis uses the first metric. The default metrics are chrf++ and sacrebleu.

    mtkit analyze baseline.en mine.en --ref test.en -l bn-en --source test.bn
    """
    evaluation = mtkit.analyze(
        hypotheses,
        references,
        output,
        settings=Settings(language, metrics, recipe, lowercase, meteor_synonyms, tokenize),
        source=source,
        training=train,
        examples=examples,
    )
    for warning in evaluation.warnings:
        say(f"Warning: {warning}")
    print(output)
