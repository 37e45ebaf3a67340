"""Results, publishing, rescoring and backups."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from ..base.errors import InputError
from .options import Folder, Format, OneTrack, OutputFormat, Place, is_url, token

app = typer.Typer()
task_app = typer.Typer()

Zip = Annotated[Path, Option("--output", "-o", metavar="FILE.zip", help="Where to write.")]


@app.command()
def results(
    place: Place,
    track: OneTrack = None,
    format: OutputFormat = Format.TABLE,
    metric: Annotated[
        str | None, Option("--metric", "-m", help="Rank by this.  [default: the task's choice]")
    ] = None,
    primary: Annotated[bool, Option("--primary", help="Only primary runs.")] = False,
    constrained: Annotated[bool, Option("--constrained", help="Only constrained runs.")] = False,
    withdrawn: Annotated[bool, Option("--withdrawn", help="Also withdrawn runs.")] = False,
) -> None:
    """Show the ranking: from a folder, every score; from a server, what you may see.

    \b
    Example:
      mtkit results mytask --track bn-en --format markdown
    """
    view: dict[str, Any] = {
        "metric": metric,
        "primary_only": primary,
        "constrained_only": constrained,
        "withdrawn": withdrawn,
    }
    if is_url(place):
        from ..client import Client

        sys.stdout.write(Client(place, token(required=False)).results(track, format, **view))
    else:
        from ..ranking.results import results

        sys.stdout.write(results(place, track, **view).render(format))


@task_app.command()
def publish(
    folder: Folder,
    references: Annotated[
        bool, Option("--references", help="Also open the references and all runs' text.")
    ] = False,
    track: OneTrack = None,
) -> None:
    """Open the test scores to everyone, and end the test phase. This cannot be undone.

    With show_scores = "live" in task.toml, the phase goes on until its deadline or --references.

    \b
    Example:
      mtkit task publish mytask
    """
    from ..task import Task
    from ..task.access import publish, references_published, takes_runs
    from ..task.teams import ORGANIZER

    task = Task.open(folder)
    tracks = publish(task, ORGANIZER, references=references, track=track)
    names = ", ".join(each.name for each in tracks)
    if all(references_published(task, each) for each in tracks):
        print(f"The scores and references of {names} are public, and the test phase is over.")
    else:
        is_open = any(takes_runs(task, each, "test") for each in tracks)
        phase = "goes on, since scores are live" if is_open else "is over"
        print(f"The scores of {names} are public, and the test phase {phase}.")
        print("The references stay hidden until --references.")


@task_app.command()
def rescore(
    folder: Folder,
    track: OneTrack = None,
    everything: Annotated[bool, Option("--all", help="Also the runs that are up to date.")] = False,
) -> None:
    """Score the runs again after a change to the references or the scoring rules.

    \b
    Example:
      mtkit task rescore mytask
    """
    from ..submissions.rescoring import rescore

    outcome = rescore(folder, track, everything=everything)
    for run, reason in outcome.set_aside:
        print(f"Run {run.id} of {run.team} in {run.track} is set aside: {reason}.")
    scope = f" of {track}" if track else ""
    print(f"Runs rescored: {len(outcome.rescored):,}. Every score{scope} is up to date.")


@task_app.command()
def verify(folder: Folder, track: OneTrack = None) -> None:
    """Recompute the ranked runs with sacrebleu, NLTK, jiwer and rouge-score.

    The libraries are slow: TER alone can take a minute for each run.

    \b
    Example:
      mtkit task verify mytask
    """
    from ..submissions.rescoring import verify

    verification = verify(folder, track)
    if verification.differences:
        raise InputError("\n".join([*verification.differences, "Run `mtkit task rescore --all`."]))
    print(verification)


@task_app.command()
def backup(folder: Folder, output: Zip) -> None:
    """Copy the whole task into a zip, even while it is served. Unzip it to restore it.

    \b
    Example:
      mtkit task backup mytask -o backup.zip
    """
    from ..task.backups import backup

    backup(folder, output)
    print(f"Wrote {output}. It holds the hidden references and scores: keep it from participants.")


@task_app.command()
def download(url: Annotated[str, Argument(help="The task's server.")], output: Zip) -> None:
    """Fetch the participants' copy of a task from its server.

    \b
    Example:
      mtkit task download https://task.example.org -o task.zip
    """
    from ..client import Client

    Client(url, token(required=False)).download(output)
    print(f"Wrote {output}.")
