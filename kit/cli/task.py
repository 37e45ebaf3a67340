"""Building, releasing, publishing and maintaining a task."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option, Typer

import mtkit

from ..base.errors import InputError
from ..formats.display.progress import progress_bar
from .flags import with_flags
from .options import Folder, OneTrack, output_option, say, token

app = Typer()


Zip = Annotated[Path, output_option("FILE.zip", "Where to write.")]


@app.command()
def add(
    context: Context,
    folder: Folder,
    pair: Annotated[str, Argument(help="The languages, as codes or names: bn-en, english-tamil.")],
    train: Annotated[
        list[str] | None, Option(metavar="DATA", help="Training text. Repeat for several corpora.")
    ] = None,
    dev: Annotated[list[str] | None, Option(metavar="DATA", help="The dev set.")] = None,
    test: Annotated[
        list[str] | None, Option(metavar="DATA", help="The test set. Without it, --train is split.")
    ] = None,
    documents: Annotated[
        str | None,
        Option(metavar="FILE", help="For each test line: its domain, a tab, its document's id."),
    ] = None,
    mono: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Text in the target language alone. Repeatable."),
    ] = None,
    columns: Annotated[
        str, Option(metavar="SOURCE,TARGET", help="A table's columns, by name or number from 1.")
    ] = "",
    keep: Annotated[
        list[str] | None,
        Option(
            metavar="RULE",
            help="Turn off a cleaning rule: empty, untranslated, wrong-script, length-ratio "
            "or duplicate. Repeatable.",
        ),
    ] = None,
    keep_leaks: Annotated[
        bool, Option("--keep-leaks", help="Leave this test set's sentences in the public data.")
    ] = False,
    skip_unreferenced: Annotated[
        bool, Option("--skip-unreferenced", help="Leave out test segments with no reference.")
    ] = False,
    test_part: Annotated[
        str | None,
        Option(
            metavar="K/N",
            help="Take part K of N of the test set, without segments that conflict with another "
            "track or a release.",
        ),
    ] = None,
    test_size: Annotated[
        int | None, Option(help="Pairs to hold out for test.  [default: 10%, at most 2,000]")
    ] = None,
    dev_size: Annotated[
        int | None, Option(help="Pairs to hold out for dev.  [default: 5%, at most 1,000]")
    ] = None,
    seed: Annotated[int, Option(help="The seed for splitting --train.")] = 1,
    about: Annotated[str, Option(help="Credit and licence, for the track's public card.")] = "",
    replace: Annotated[
        bool, Option("--replace", help="Build an existing track again, keeping its old files.")
    ] = False,
) -> None:
    """Add a language pair to a task, cleaned and without leaks.

    DATA is a prefix (train for train.bn and train.en, perhaps .gz), files joined by commas (the
    source, then each reference), a TSV, CSV, xlsx or Parquet table, TMX, WMT XML, SGML or JSONL,
    an OPUS zip, or a FLORES folder.

    mtkit task add mytask bn-en --train data/train --dev data/dev --test data/test
    """
    options: dict[str, Any] = context.params | {
        "train": train or (),
        "mono": mono or (),
        "columns": [column.strip() for column in columns.split(",")] if columns else (),
        "keep": [rule for rules in keep or () for rule in rules.split(",")],
    }
    for split, given in (("dev", dev), ("test", test)):
        if given and len(given) > 1:
            fix = "For several references, write SOURCE_FILE,REFERENCE,REFERENCE."
            raise InputError(f"--{split}: Give it once. {fix}")
        options[split] = given[0] if given else None
    with progress_bar("Reading, cleaning and looking for leaks"):
        added = mtkit.add_track(**options)
    print(with_flags(str(added)))


@app.command()
def audit(
    folder: Folder,
    track: OneTrack = None,
    format: Annotated[str, Option(metavar="F", help="table, markdown or json.")] = "table",
) -> None:
    """Show leaks, duplicates, lengths, unknown words, Unicode forms and near-duplicates.

    It quotes the test set and scores on it, so it is for the organizers only.

    mtkit task audit mytask --track bn-en
    """
    from ..corpora.audit_text import render_audit

    render_audit([], format)  # An unknown format is refused before the work.
    with progress_bar("Auditing"):
        audits = mtkit.audit(folder, track)
    print(render_audit(audits, format), end="")


@app.command()
def release(folder: Folder, output: Zip) -> None:
    """Pack the participants' copy, with checksums and a short guide.

    It holds test sources once the test phase opens, and references once they are published.

    mtkit task release mytask -o mytask.zip
    """
    with progress_bar("Packing"):
        names = mtkit.release(folder, output)
    print(f"Wrote {output}:", *names, sep="\n  ")


@app.command()
def publish(
    folder: Folder,
    references: Annotated[
        bool, Option("--references", help="Also open the references and all runs' text.")
    ] = False,
    track: OneTrack = None,
) -> None:
    """Open the test scores to everyone, and end the test phase. This cannot be undone.

    With show_scores = "live" in task.toml, the phase goes on until its deadline or --references.

    mtkit task publish mytask
    """
    from ..task.access import publish, references_published, takes_runs
    from ..task.teams import ORGANIZER

    task = mtkit.Task.open(folder)
    tracks = publish(task, ORGANIZER, references=references, track=track)
    names = ", ".join(each.name for each in tracks)
    if all(references_published(task, each) for each in tracks):
        print(f"The scores and references of {names} are public, and the test phase is over.")
    else:
        is_open = any(takes_runs(task, each, "test") for each in tracks)
        phase = "goes on, since scores are live" if is_open else "is over"
        print(f"The scores of {names} are public, and the test phase {phase}.")
        print("The references stay hidden until --references.")


@app.command()
def rescore(
    folder: Folder,
    track: OneTrack = None,
    everything: Annotated[bool, Option("--all", help="Also the runs that are up to date.")] = False,
    from_copy: Annotated[
        Path | None,
        Option(metavar="DIR", help="Take slow scores from this copy of the task; compute none."),
    ] = None,
) -> None:
    """Compute the scores that are pending, or out of date after a change of references or rules.

    mtkit task rescore mytask
    mtkit task rescore mytask --from-copy scored-on-gpu/mytask
    """
    outcome = mtkit.rescore(folder, track, everything=everything, from_copy=from_copy)
    print(outcome.summary())
    if failures := outcome.failures():
        raise InputError("\n".join(failures))


@app.command()
def import_scores(
    folder: Folder,
    files: Annotated[
        list[Path],
        Argument(metavar="FILE...", help="Tables with system, line and score, or WMT25's JSONL."),
    ],
    track: OneTrack = None,
    metric: Annotated[
        str | None,
        Option(metavar="NAME", help="A name for the scores, or which of a file's metrics to take."),
    ] = None,
    lower_is_better: Annotated[
        bool | None, Option("--lower-is-better", help="The scores count errors, as MetricX's do.")
    ] = None,
    primary: Annotated[
        bool, Option("--primary", help="Where a team has several runs, its primary one was scored.")
    ] = False,
) -> None:
    """Give the test runs segment scores from elsewhere, such as MetricX, XCOMET or an LLM judge.

    A system is a team's name, or "run 7". Lines count from 1.

    mtkit task import-scores mytask metricx.tsv --track bn-en --metric MetricX --lower-is-better
    """
    options: dict[str, Any] = {"metric": metric, "lower_is_better": lower_is_better}
    print(mtkit.import_scores(folder, files, track=track, primary=primary, **options))


@app.command()
def verify(folder: Folder, track: OneTrack = None) -> None:
    """Recompute the ranked runs with sacrebleu, NLTK, jiwer and rouge-score.

    The libraries are slow: TER alone can take a minute for each run.

    mtkit task verify mytask
    """
    verification = mtkit.verify(folder, track)
    if verification.differences:
        raise InputError("\n".join([*verification.differences, "Run `mtkit task rescore --all`."]))
    print(verification)


@app.command()
def backup(folder: Folder, output: Zip) -> None:
    """Copy the whole task into a zip, even while it is served. Unzip it to restore it.

    mtkit task backup mytask -o backup.zip
    """
    mtkit.backup(folder, output)
    print(f"Wrote {output}. It holds the hidden references and scores: do not share it.")


@app.command()
def download(url: Annotated[str, Argument(help="The task's server.")], output: Zip) -> None:
    """Fetch the participants' copy of a task from its server.

    mtkit task download https://task.example.org -o task.zip
    """
    from ..client import Client

    Client(url, token(required=False)).download(output)
    print(f"Wrote {output}.")


Overwrite = Annotated[
    bool, Option("--overwrite", help="Also replace files that you edited or put there.")
]


@app.command()
def report(
    folder: Folder,
    output: Annotated[
        Path | None, output_option("PATH", "The folder to write. [default: DIR/private/report]")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write an overview paper's tables and figures, as one HTML file and as LaTeX.

    mtkit task report task -o findings
    """
    from mtkit.report.paper import report

    written = report(folder, output, overwrite=overwrite)
    print(written.html, written.latex, sep="\n")
    if written.undrawable:
        say(
            f"No installed font has {' '.join(written.undrawable[:20])}, so PDFs and figures show "
            "code points instead. Install Noto fonts for them, and clear Matplotlib's font cache."
        )


@app.command()
def export(
    folder: Folder,
    to: Annotated[str, Option(metavar="site|codabench|wmt", help="What to export.")],
    output: Annotated[Path, output_option("PATH", "A folder; for codabench, a .zip file.")],
    track: Annotated[str | None, Option(help="For codabench and wmt: only this track.")] = None,
    phase: Annotated[
        str | None, Option(help="For codabench: test, or dev for practice. [default: test]")
    ] = None,
    docker_image: Annotated[
        str | None, Option(help="For codabench: the name that you will push the image as.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Export a static leaderboard, a Codabench bundle or WMT XML.

    The site holds only what is published. The other two hold the references, and are for the
    organizer.

    mtkit task export task --to site -o site
    """
    from mtkit.report.export import export

    remarks = export(
        folder, to, output, track=track, phase=phase, docker_image=docker_image, overwrite=overwrite
    )
    print(output)
    say("\n".join(remarks))
