"""A run that has been submitted."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Typer

import mtkit

from .options import Folder, Place, is_url, output_option, token

app = Typer()

RunNumber = Annotated[int, Argument(metavar="RUN", help="The run's number, as `results` shows it.")]


@app.command()
def primary(place: Place, run: RunNumber) -> None:
    """Make a run the one that is ranked for its team.

    mtkit submission primary https://task.example.org 12
    """
    _change("choose_primary", place, run)
    print(f"Run {run} is now primary.")


@app.command()
def withdraw(place: Place, run: RunNumber) -> None:
    """Hide a run. Nothing is deleted, and no quota comes back.

    mtkit submission withdraw mytask 12
    """
    _change("withdraw", place, run)
    print(f"Run {run} is withdrawn.")


@app.command()
def restore(place: Place, run: RunNumber) -> None:
    """Undo a withdrawal.

    mtkit submission restore mytask 12
    """
    _change("restore", place, run)
    print(f"Run {run} counts again.")


@app.command()
def save(
    folder: Folder,
    run: RunNumber,
    output: Annotated[Path, output_option("FILE", "Where to write.")],
) -> None:
    """Write out a run's file, byte for byte as it was received.

    mtkit submission save mytask 12 -o heron.txt
    """
    from ..submissions.choices import save_file

    found = save_file(mtkit.Task.open(folder), run, output)
    print(f"Wrote {output}, which {found.team} sent as {found.file_name}.")


def _change(action: str, place: str, run: int) -> None:
    """The client's methods and the rules' functions have the same names."""
    if is_url(place):
        from ..client import Client

        getattr(Client(place, token()), action)(run)
    else:
        from ..submissions import choices
        from ..task.teams import ORGANIZER

        getattr(choices, action)(mtkit.Task.open(place), ORGANIZER, run)
