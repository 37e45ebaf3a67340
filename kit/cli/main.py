"""The `mtkit` command: its groups, and how it ends on a user's mistake."""

import atexit
import gc
import inspect
import io
import sys
import textwrap
from contextlib import suppress
from typing import Annotated

import typer

from ..base.errors import InputError
from . import data, human, score, serve, submission, submit, task, team, train
from .flags import FlagStream


def _with_examples(commands: typer.Typer) -> typer.Typer:
    """The last paragraph of each command's docstring is its examples, whose lines must not wrap."""
    for command in commands.registered_commands:
        purpose, _, examples = (inspect.getdoc(command.callback) or "").rpartition("\n\n")
        command.help = f"{purpose}\n\n\b\nExamples:\n{textwrap.indent(examples, '  ')}"
    return commands


app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
for module in (serve, score, train, submit):
    app.add_typer(_with_examples(module.app))
for name, group, purpose in (
    ("task", task.app, "Build, release, publish and maintain a task."),
    ("team", team.app, "Manage teams and their tokens."),
    ("submission", submission.app, "Choose, withdraw or restore a submitted run."),
    ("human", human.app, "Run a round of human evaluation."),
    ("data", data.app, "Read data cards and fetch public corpora."),
):
    app.add_typer(_with_examples(group), name=name, help=purpose, no_args_is_help=True)


@app.callback(invoke_without_command=True)
def _root(
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Run a machine-translation shared task: corpora, baselines, scoring and a leaderboard."""
    if version:
        from importlib import metadata

        print(f"mtkit {metadata.version('mtkit')}")
        raise typer.Exit


def _run() -> None:
    try:
        app(prog_name="mtkit")
    finally:
        try:
            print(end="", flush=True)
        except OSError:
            with suppress(OSError):
                sys.stdout.close()  # Or Python would try again as it exits, and print the error.
            raise


def main() -> None:
    # A short command would spend a third of its time searching imported modules for garbage.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # In an ASCII locale, a Bangla path arrives as escaped bytes, and must leave as those bytes.
    errors = "surrogateescape" if sys.getfilesystemencoding() == "ascii" else "backslashreplace"
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=errors, newline="\n")
    sys.stderr = sys.stderr and FlagStream(sys.stderr)
    try:
        _run()
    except InputError as error:
        sys.exit(f"Error: {error}")
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        sys.exit(1)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"Error: {place}{error.strerror or error}.")
