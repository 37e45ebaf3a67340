"""Teams and tokens."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from ..base.errors import InputError
from .options import Folder, Format, OutputFormat

app = typer.Typer()

Role = Annotated[
    Literal["team", "organizer", "rater"], Option(case_sensitive=False, help="Whose token it is.")
]


@app.command()
def add(
    folder: Folder,
    name: Annotated[str | None, Argument(help="The team's name.")] = None,
    role: Role = "team",
    sheet: Annotated[
        Path | None,
        Option("--from", metavar="FILE", help="A registration table, or a .txt of names."),
    ] = None,
    column: Annotated[str | None, Option(help="The table's column of names.")] = None,
) -> None:
    """Print a new token, which cannot be shown again. With --from, print a CSV of them.

    \b
    Examples:
      mtkit team add mytask heron
      mtkit team add mytask chair --role organizer
      mtkit team add mytask --from registrations.xlsx > tokens.csv
    """
    from ..formats.text import read_bytes
    from ..task import Task
    from ..task.teams import ORGANIZER, add_token

    task = Task.open(folder)
    if name is not None and sheet is None:
        print(add_token(task, ORGANIZER, name, role))
    elif sheet is not None and name is None:
        from ..submissions.intake import MAX_UPLOAD_BYTES
        from ..task.registration import register

        table = register(
            task, ORGANIZER, str(sheet), read_bytes(sheet, MAX_UPLOAD_BYTES), column, role
        )
        sys.stdout.write(table.render("csv"))
        sys.stderr.writelines(f"{note}\n" for note in table.notes)
    else:
        raise InputError("Give either a name or --from FILE.")


@app.command("list")
def list_teams(folder: Folder, format: OutputFormat = Format.TABLE) -> None:
    """List the teams, organizers and raters, and the state of their tokens.

    \b
    Example:
      mtkit team list mytask
    """
    from ..task import Task
    from ..task.teams import ORGANIZER, roster

    sys.stdout.write(roster(Task.open(folder), ORGANIZER).render(format))


@app.command()
def revoke(
    folder: Folder, name: Annotated[str, Argument(help="The token's holder.")], role: Role = "team"
) -> None:
    """End a token at once. The team's runs stay, and `team add` gives it a new token.

    \b
    Example:
      mtkit team revoke mytask heron
    """
    from ..task import Task
    from ..task.teams import ORGANIZER, revoke

    revoke(Task.open(folder), ORGANIZER, name, role)
    print(f"The token of {name} no longer works.")
