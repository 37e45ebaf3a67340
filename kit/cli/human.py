"""Rounds of human evaluation."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

import mtkit

from .options import Folder, OneTrack, OutputFormat, TheTrack, say

if TYPE_CHECKING:
    from ..human.rounds import Round
    from ..task import Task


app = Typer()

Number = Annotated[
    int | None,
    Option("--round", help="By default the open round, or else the one on the leaderboard."),
]
Segments = Annotated[int, Option(help="How many test segments to sample.")]
Scale = Annotated[
    str, Option(help="direct (0 to 100), esa (documents and marked errors) or adequacy-fluency.")
]
Seed = Annotated[int, Option(help="The same seed samples the same segments of this task.")]
KeepFailed = Annotated[
    bool, Option("--keep-failed", help="Count the raters who failed the controls too.")
]


def _round(folder: Path, track: str | None, number: int | None) -> tuple["Task", "Round"]:
    from ..human.rounds import find_round

    task = mtkit.Task.open(folder)
    return task, find_round(task, track, number)


def _show_status(task: "Task", round: "Round") -> None:
    from ..human.status import status

    print(status(task, round.track, round.id).render("table"), end="")


def _show_closed(task: "Task", round: "Round") -> None:
    from ..human.results import round_results
    from ..human.rounds import counting_round, find_round

    counting = counting_round(task, task.track(round.track))
    if counting and counting.id != round.id:
        say(f"Round {round.id} is closed, but the leaderboard still shows round {counting.id}.")
    else:
        say(f"Round {round.id} is closed, and gives {round.track} its Human column.")
    print(round_results(task, find_round(task, number=round.id)).render("table"), end="")


@app.command()
def start(
    folder: Folder,
    track: TheTrack = None,
    raters: Annotated[
        list[str] | None,
        Option(
            "--rater", metavar="NAME", help="Repeat for each. By default, all with a rater's token."
        ),
    ] = None,
    segments: Segments = 100,
    ratings: Annotated[int, Option(help="How many raters judge each translation.")] = 2,
    scale: Scale = "direct",
    seed: Seed = 1,
    simulated: Annotated[
        bool, Option("--simulated", help="A trial: mark its ratings as simulated.")
    ] = False,
) -> None:
    """Sample segments from the primary runs, for raters.

    mtkit human start task --track bn-en --rater rater1 --rater rater2
    """
    from ..human.sampling import start_round

    task = mtkit.Task.open(folder)
    round = start_round(
        task,
        task.track(track),
        raters or (),
        segments=segments,
        ratings=ratings,
        scale=scale,
        seed=seed,
        simulated=simulated,
    )
    _show_status(task, round)
    sheets = ", or get a spreadsheet from `mtkit human export`"
    say(
        f"\nRound {round.id} rates {len(round.lines or ()):,} segments of today's primary runs. "
        f"Raters sign in at `mtkit serve`{'' if round.is_esa else sheets}.\n"
        "End with `mtkit human close`."
    )


@app.command()
def status(folder: Folder, track: OneTrack = None, format: OutputFormat = "table") -> None:
    """List the rounds, and each rater's progress.

    mtkit human status task
    """
    from ..human.status import status

    print(status(mtkit.Task.open(folder), track).render(format), end="")


@app.command("add-rater")
def add_rater(
    folder: Folder,
    name: Annotated[str, Argument(metavar="NAME", help="The new rater.")],
    like: Annotated[str, Option(metavar="NAME", help="Whose items the new rater gets.")],
    track: TheTrack = None,
    number: Number = None,
) -> None:
    """Replace a rater who left or failed the controls.

    mtkit human add-rater task rater3 --like rater2
    """
    from ..human.sampling import add_rater

    task, round = _round(folder, track, number)
    add_rater(task, round, name, like)
    _show_status(task, round)


@app.command("export")
def export_sheets(
    folder: Folder,
    out: Annotated[Path, Option("--out", "-o", help="A folder for the spreadsheets.")],
    track: TheTrack = None,
    number: Number = None,
    rater: Annotated[str | None, Option(metavar="NAME", help="Only this rater's.")] = None,
    format: Annotated[str, Option(help="xlsx or csv.")] = "xlsx",
) -> None:
    """Write a spreadsheet for each rater to fill in.

    mtkit human export task -o sheets
    """
    from ..human.sheets import export_sheets

    for path in export_sheets(*_round(folder, track, number), out, format, rater):
        print(path)


@app.command("import")
def import_sheets(
    folder: Folder,
    files: Annotated[list[Path], Argument(metavar="FILE...", help="xlsx, CSV or TSV.")],
    replace: Annotated[
        bool, Option("--replace", help="Let the files replace earlier answers.")
    ] = False,
) -> None:
    """Import filled spreadsheets. If one has a mistake, nothing is stored.

    mtkit human import task sheets/*.xlsx
    """
    from ..human.sheets import import_sheets

    for each in import_sheets(mtkit.Task.open(folder), files, replace=replace):
        print(
            f"{each.file}: {each.rater}, round {each.round}: {each.new:,} new, "
            f"{each.changed:,} changed, {each.remaining:,} still unanswered"
        )


@app.command("import-wmt")
def import_wmt(
    folder: Folder,
    files: Annotated[
        list[Path],
        Argument(metavar="FILE...", help="WMT's ESA files, or one ad-seg-scores file."),
    ],
    track: TheTrack = None,
) -> None:
    """Import WMT's human scores of segments, as a closed round.

    mtkit human import-wmt task esa_generalMT2024_wave*.csv
    """
    from ..human.importing import import_wmt

    task = mtkit.Task.open(folder)
    imported = import_wmt(task, files, track)
    if imported.skipped:
        say(f"Left out, as no team has that name: {', '.join(imported.skipped)}.")
    _show_closed(task, imported.round)


@app.command()
def results(
    folder: Folder,
    track: TheTrack = None,
    number: Number = None,
    keep_failed: KeepFailed = False,
    format: OutputFormat = "table",
) -> None:
    """Show scores, raters' checks, agreement and correlations.

    mtkit human results task --format markdown
    """
    from ..human.results import round_results

    task, round = _round(folder, track, number)
    print(round_results(task, round, keep_failed=keep_failed).render(format), end="")


@app.command()
def close(
    folder: Folder, track: TheTrack = None, number: Number = None, keep_failed: KeepFailed = False
) -> None:
    """End the rating and put the scores on the leaderboard.

    Participants see them after `mtkit task publish`.

    mtkit human close task
    """
    from ..human.scores import close_round

    task, round = _round(folder, track, number)
    close_round(task, round, keep_failed=keep_failed)
    _show_closed(task, round)


@app.command()
def reopen(folder: Folder, track: TheTrack = None, number: Number = None) -> None:
    """Take answers again. The round is off the leaderboard until it is closed.

    mtkit human reopen task
    """
    from ..human.rounds import reopen_round

    task, round = _round(folder, track, number)
    reopen_round(task, round)
    _show_status(task, round)


@app.command()
def discard(folder: Folder, track: TheTrack = None, number: Number = None) -> None:
    """Hide a round from its raters and the leaderboard. Its answers are kept.

    mtkit human discard task --round 1
    """
    from ..human.rounds import discard_round

    task, round = _round(folder, track, number)
    discard_round(task, round)
    _show_status(task, round)


@app.command()
def simulate(
    folder: Folder,
    track: TheTrack = None,
    segments: Segments = 100,
    scale: Scale = "direct",
    seed: Seed = 1,
) -> None:
    """Generate a whole round of ratings, marked as simulated.

    mtkit human simulate task --segments 50
    """
    from ..human.simulation import simulate_round

    task = mtkit.Task.open(folder)
    round = simulate_round(task, task.track(track), segments=segments, scale=scale, seed=seed)
    _show_closed(task, round)
