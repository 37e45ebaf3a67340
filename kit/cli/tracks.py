"""Building a task: adding tracks, auditing them, and packing the participants' copy."""

import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from .flags import with_flags
from .options import Folder

app = typer.Typer()


def _working(message: str) -> AbstractContextManager[object]:
    """A spinner, on a terminal only."""
    if not sys.stderr.isatty():
        return nullcontext()
    from rich.console import Console

    return Console(stderr=True).status(message)


@app.command()
def add(
    folder: Folder,
    pair: Annotated[str, Argument(help="The languages, as codes or names: bn-en, english-tamil.")],
    train: Annotated[
        list[str] | None, Option(metavar="DATA", help="Training text. Repeat for several corpora.")
    ] = None,
    dev: Annotated[list[str] | None, Option(metavar="DATA", help="The dev set.")] = None,
    test: Annotated[
        list[str] | None, Option(metavar="DATA", help="The test set. Without it, --train is split.")
    ] = None,
    columns: Annotated[
        str, Option(metavar="SOURCE,TARGET", help="A table's columns, by name or number from 1.")
    ] = "",
    keep: Annotated[
        list[str] | None,
        Option(
            metavar="RULE",
            help="Leave a cleaning rule off: empty, untranslated, wrong-script, length-ratio "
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
            help="Take part K of N of the test set, less any segment that clashes with another "
            "track or a release.",
        ),
    ] = None,
    test_size: Annotated[
        int | None, Option(help="Pairs to cut for testing.  [default: 10%, at most 2,000]")
    ] = None,
    dev_size: Annotated[
        int | None, Option(help="Pairs to cut for dev.  [default: 5%, at most 1,000]")
    ] = None,
    seed: Annotated[int, Option(help="The seed for splitting --train.")] = 1,
    about: Annotated[str, Option(help="Credit and licence, for the track's public card.")] = "",
    replace: Annotated[
        bool, Option("--replace", help="Build an existing track anew, keeping its old files.")
    ] = False,
) -> None:
    """Add a language pair to a task, cleaned and without leaks.

    DATA is a prefix (train for train.bn and train.en, perhaps .gz), files joined by commas (the
    source, then each reference), a TSV, CSV or xlsx table, WMT XML, SGML or JSONL, or an OPUS zip.

    \b
    Example:
      mtkit task add mytask bn-en --train data/train --dev data/dev --test data/test
    """
    from ..corpora.tracks import add_track

    for name, given in (("--dev", dev), ("--test", test)):
        if len(given or ()) > 1:
            raise typer.BadParameter(
                "Give it once. For several references, write SOURCE_FILE,REFERENCE,REFERENCE.",
                param_hint=name,
            )
    with _working("Reading, cleaning and looking for leaks"):
        added = add_track(
            folder,
            pair,
            train=train or (),
            dev=dev[0] if dev else None,
            test=test[0] if test else None,
            columns=[column.strip() for column in columns.split(",")] if columns else (),
            keep=[rule for rules in keep or () for rule in rules.split(",")],
            keep_leaks=keep_leaks,
            skip_unreferenced=skip_unreferenced,
            test_part=test_part,
            test_size=test_size,
            dev_size=dev_size,
            seed=seed,
            about=about,
            replace=replace,
        )
    print(with_flags(str(added)))


@app.command()
def audit(
    folder: Folder,
    track: Annotated[str | None, Option(help="One track.  [default: all]")] = None,
    format: Annotated[str, Option(metavar="F", help="table, markdown or json.")] = "table",
) -> None:
    """Show leaks, duplicates, lengths, unknown words, Unicode forms and the nearest floor.

    It quotes the test set and scores on it, so it is for the organizers only.

    \b
    Example:
      mtkit task audit mytask --track bn-en
    """
    from ..corpora.audit import audit
    from ..corpora.audit_text import render_audit

    render_audit([], format)  # An unknown format is refused before the work.
    with _working("Auditing"):
        audits = audit(folder, track)
    print(render_audit(audits, format), end="")


@app.command()
def release(
    folder: Folder,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE.zip", help="The zip to write.")],
) -> None:
    """Pack the participants' copy, with checksums and a short guide.

    It holds test sources once the test phase opens, and references once they are published.

    \b
    Example:
      mtkit task release mytask -o mytask.zip
    """
    from ..corpora.release import release

    with _working("Packing"):
        names = release(folder, output)
    print(f"Wrote {output}:", *names, sep="\n  ")
