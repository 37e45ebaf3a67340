"""Teams and tokens."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

import mtkit

from .options import Folder, OutputFormat, output_option, say

app = Typer()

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
    output: Annotated[Path | None, output_option("FILE", "Save them in this new file.")] = None,
    reissue: Annotated[
        bool, Option("--reissue", help="Replace tokens that nobody has used. Alone: all of them.")
    ] = False,
) -> None:
    """Print a new token, which cannot be shown again. With --from, print a CSV of them.

    mtkit team add mytask heron
    mtkit team add mytask chair --role organizer
    mtkit team add mytask --from registrations.xlsx -o tokens.csv
    mtkit team add mytask --reissue -o new-tokens.csv
    """
    from ..task.registration import issue_tokens

    for note in issue_tokens(
        folder, name, sheet=sheet, column=column, role=role, reissue=reissue, output=output
    ):
        say(note)


@app.command("list")
def list_teams(folder: Folder, format: OutputFormat = "table") -> None:
    """List the teams, organizers and raters, and the state of their tokens.

    mtkit team list mytask
    """
    from ..task.teams import ORGANIZER, roster

    sys.stdout.write(roster(mtkit.Task.open(folder), ORGANIZER).render(format))


@app.command()
def revoke(
    folder: Folder, name: Annotated[str, Argument(help="The token's holder.")], role: Role = "team"
) -> None:
    """End a token at once. The team's runs stay, and `team add` gives it a new token.

    mtkit team revoke mytask heron
    """
    from ..task.teams import ORGANIZER, revoke

    revoke(mtkit.Task.open(folder), ORGANIZER, name, role)
    print(f"The token of {name} no longer works.")
