"""Arguments and habits that several commands share."""

import os
import re
import shlex
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from ..base.errors import InputError

Format = Literal["table", "json", "csv", "markdown", "latex"]
Folder = Annotated[Path, Argument(metavar="DIR", help="The task's folder.")]
Place = Annotated[str, Argument(metavar="DIR|URL", help="The task's folder, or its server.")]
OneTrack = Annotated[str | None, Option("--track", help="Only this track, such as bn-en.")]
TheTrack = Annotated[
    str | None, Option("--track", help="Such as bn-en. Needed if there are several.")
]
TaskOption = Annotated[Path, Option("--task", metavar="DIR", help="The task's folder.")]
Port = Annotated[int | None, Option(min=0, max=65535, help="By default 8501, or a free one.")]
OutputFormat = Annotated[Format, Option("--format", case_sensitive=False, help="How to print.")]


def output_option(metavar: str, help: str) -> Any:
    return Option("--output", "-o", metavar=metavar, help=help)


def say(remark: str) -> None:
    print(remark, file=sys.stderr, flush=True)


def is_url(place: str) -> bool:
    return "://" in place


def command_line(*arguments: object) -> str:
    """An `mtkit` command that can be pasted into this system's shell."""
    words = ["mtkit", *map(str, arguments)]
    if os.name != "nt":
        return shlex.join(words)
    # Only double quotes mean the same to cmd and to PowerShell.
    return " ".join(word if re.fullmatch(r"[\w.:/\\-]+", word) else f'"{word}"' for word in words)


def token(*, required: bool = True) -> str:
    """From the environment, since other users of a machine can read a command line."""
    value = os.environ.get("MTKIT_TOKEN", "").strip()
    if required and not value:
        raise InputError("Set the variable MTKIT_TOKEN to the token that the organizers gave you.")
    return value
