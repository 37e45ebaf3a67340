"""Checking, submitting, and seeing the ranking."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option, Typer

import mtkit

from ..base.errors import InputError
from .flags import with_flags
from .options import OneTrack, OutputFormat, Place, TaskOption, is_url, say, token
from .submission import BaseModel, DataUsed, Description, Paper, Parameters

app = Typer()

Track = Annotated[str | None, Option(help="The track.  [default: from the file's name]")]
Phase = Annotated[
    str | None, Option(help="dev or test.  [default: test, or dev until the test phase opens]")
]


@app.command()
def check(
    file: Annotated[Path, Argument(help="A translation of the test source.")],
    task: TaskOption,
    track: Track = None,
    phase: Phase = None,
) -> None:
    """Check a submission as the organizers will, without references.

    mtkit check out.txt --task mytask --track bn-en
    """
    chosen, split, lines = mtkit.check_file(task, file, track, phase, say)
    print(f"{file}: {lines:,} lines, ready to submit as a {split} run of {chosen.name}.")


@app.command()
def submit(
    context: Context,
    files: Annotated[
        list[Path],
        Argument(metavar="FILE...", help="Runs; for an organizer, also folders of them."),
    ],
    to: Annotated[str, Option(metavar="DIR|URL", help="The task's folder, or its server.")],
    team: Annotated[
        str | None, Option(help="Organizer: whose runs these are.  [default: from the names]")
    ] = None,
    track: Track = None,
    phase: Phase = None,
    primary: Annotated[
        bool | None, Option("--primary", help="Rank this run, rather than the team's latest.")
    ] = None,
    constrained: Annotated[
        bool | None,
        Option(
            "--constrained/--unconstrained",
            help="Whether only the task's data was used.  [default: constrained]",
        ),
    ] = None,
    description: Description = None,
    base_model: BaseModel = None,
    parameters: Parameters = None,
    data_used: DataUsed = None,
    paper: Paper = None,
    insist: Annotated[
        bool, Option("--insist", help="Submit even if a heuristic check fails.")
    ] = False,
    baseline: Annotated[bool, Option("--baseline", help="Organizer: mark as a baseline.")] = False,
    received_at: Annotated[
        str | None,
        Option(metavar="TIME", help="Organizer: when the files came. Applies the deadline."),
    ] = None,
) -> None:
    """Submit runs to a task's folder or server. A server takes the token in MTKIT_TOKEN.

    Submitting the same file again adds nothing and spends no quota.

    mtkit submit out.txt --to https://task.example.org --track bn-en
    mtkit submit uploads/ --to mytask
    """
    choices = {name: value for name, value in context.params.items() if name not in ("files", "to")}
    delivery = mtkit.submit_files(files, to, token=token() if is_url(to) else None, **choices)
    sys.stdout.write(with_flags(delivery.summary()))
    if delivery.refusals:
        raise InputError(delivery.failure())


@app.command()
def results(
    place: Place,
    track: OneTrack = None,
    format: OutputFormat = "table",
    metric: Annotated[
        str | None, Option("--metric", "-m", help="Rank by this.  [default: the task's choice]")
    ] = None,
    domain: Annotated[str | None, Option("--domain", help="Score only this domain.")] = None,
    group: Annotated[str | None, Option("--group", help="Only this group of tracks.")] = None,
    primary: Annotated[bool, Option("--primary", help="Only primary runs.")] = False,
    constrained: Annotated[bool, Option("--constrained", help="Only constrained runs.")] = False,
    withdrawn: Annotated[bool, Option("--withdrawn", help="Also withdrawn runs.")] = False,
) -> None:
    """Show the ranking: from a folder, every score; from a server, what you may see.

    mtkit results mytask --track bn-en --format markdown
    """
    view: dict[str, Any] = {"metric": metric, "withdrawn": withdrawn, "domain": domain}
    view |= {"group": group, "primary_only": primary, "constrained_only": constrained}
    if is_url(place):
        from ..client import Client

        sys.stdout.write(Client(place, token(required=False)).results(track, format, **view))
    else:
        sys.stdout.write(mtkit.results(place, track, **view).render(format))
