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
Names = Annotated[list[str], Argument(metavar="NAME...", help="The teams.")]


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
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show what would happen, and change nothing.")
    ] = False,
) -> None:
    """Print a new token, which cannot be shown again. With --from, print a CSV of them.

    mtkit team add mytask heron
    mtkit team add mytask chair --role organizer
    mtkit team add mytask --from registrations.xlsx --dry-run
    mtkit team add mytask --from registrations.xlsx -o tokens.csv
    mtkit team add mytask --reissue -o new-tokens.csv
    """
    from ..task.registration import issue_tokens

    for note in issue_tokens(
        folder,
        name,
        sheet=sheet,
        column=column,
        role=role,
        reissue=reissue,
        output=output,
        dry_run=dry_run,
    ):
        say(note)


@app.command("list")
def list_teams(folder: Folder, format: OutputFormat = "table") -> None:
    """List the teams, organizers and raters, and the state of their tokens.

    mtkit team list mytask
    """
    from ..task.roster import members, roster
    from ..task.teams import ORGANIZER

    sys.stdout.write(roster(members(mtkit.Task.open(folder), ORGANIZER)).render(format))


@app.command()
def approve(folder: Folder, names: Names) -> None:
    """Let teams that signed up use their tokens. `team list` shows who is waiting.

    mtkit team approve mytask egret ibis
    """
    from ..task.sign_up import approve
    from ..task.teams import ORGANIZER

    print(f"Approved: {', '.join(approve(mtkit.Task.open(folder), ORGANIZER, names))}.")


@app.command()
def rename(
    folder: Folder,
    name: Annotated[str, Argument(help="The team's name now.")],
    new_name: Annotated[str, Argument(help="Its new name.")],
) -> None:
    """Rename a team. It keeps its token and its runs.

    mtkit team rename mytask heron "Heron Lab"
    """
    from ..task.roster import rename
    from ..task.teams import ORGANIZER

    print(f"{name} is now {rename(mtkit.Task.open(folder), ORGANIZER, name, new_name)}.")


@app.command()
def remove(folder: Folder, names: Names) -> None:
    """Refuse sign-ups, or remove teams: their tokens are revoked, and their runs are withdrawn.

    mtkit team remove mytask ibis
    """
    from ..task.roster import remove
    from ..task.teams import ORGANIZER

    withdrawn = remove(mtkit.Task.open(folder), ORGANIZER, names)
    print(f"Removed: {', '.join(names)}. Runs withdrawn: {withdrawn:,}.")


@app.command()
def revoke(
    folder: Folder, name: Annotated[str, Argument(help="The token's holder.")], role: Role = "team"
) -> None:
    """Revoke a token at once. The team's runs stay, and `team add` gives it a new token.

    mtkit team revoke mytask heron
    """
    from ..task.teams import ORGANIZER, revoke

    revoke(mtkit.Task.open(folder), ORGANIZER, name, role)
    print(f"The token of {name} no longer works.")
