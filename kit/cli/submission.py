"""A run that has been submitted."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option, Typer

import mtkit

from .options import Folder, Place, is_url, output_option, token

app = Typer()

RunNumber = Annotated[int, Argument(metavar="RUN", help="The run's number, as `results` shows it.")]
Description = Annotated[str | None, Option(help="A public one-line description.")]
BaseModel = Annotated[str | None, Option(help="The pretrained model that it started from.")]
Parameters = Annotated[str | None, Option(metavar="SIZE", help="Its size, such as 600M or 1.3B.")]
DataUsed = Annotated[str | None, Option(help="The data that it was trained on.")]
Paper = Annotated[str | None, Option(metavar="URL", help="A link to its paper.")]


@app.command()
def describe(
    context: Context,
    place: Place,
    run: RunNumber,
    description: Description = None,
    base_model: BaseModel = None,
    parameters: Parameters = None,
    data_used: DataUsed = None,
    paper: Paper = None,
) -> None:
    """Change a run's system description, until the track is published. "" empties a field.

    mtkit submission describe https://task.example.org 12 --base-model NLLB-200 --parameters 600M
    """
    from ..store.runs import DESCRIPTION_FIELDS

    said = {name: context.params[name] for name in DESCRIPTION_FIELDS}
    stored = _change("describe", place, run, **said)
    print(f"Run {run} now has this description:")
    for name, title in DESCRIPTION_FIELDS.items():
        print(f"  {title}: {stored[name] or '-'}")


@app.command()
def primary(place: Place, run: RunNumber) -> None:
    """Make a run the one that is ranked for its team.

    mtkit submission primary https://task.example.org 12
    """
    _change("choose_primary", place, run)
    print(f"Run {run} is now primary.")


@app.command()
def withdraw(place: Place, run: RunNumber) -> None:
    """Hide a run. Nothing is deleted, and it still counts against the quota.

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


def _change(action: str, place: str, run: int, **fields: str | None) -> dict[str, Any]:
    """The client's methods and the rules' functions have the same names."""
    if is_url(place):
        from ..client import Client

        return getattr(Client(place, token()), action)(run, **fields)

    from ..submissions import choices
    from ..task.teams import ORGANIZER

    return getattr(choices, action)(mtkit.Task.open(place), ORGANIZER, run, **fields).to_json()
