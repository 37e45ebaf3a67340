"""Write commands.md from the commands' own help."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from mtkit.cli.main import app
from mtkit.formats.display.table import escape_markdown

HEAD = """# Commands

Each command's `--help` says the same; `make docs` writes this page from it. Results go to standard
output and progress to standard error. A mistake ends with one message and a status other than 0.
`mtkit --install-completion` sets up completion for your shell.
"""


def commands(group: Any, path: str = "mtkit") -> Iterator[tuple[str, Any]]:
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{path} {name}")
        else:
            yield f"{path} {name}", command


def section(path: str, command: Any) -> str:
    context = typer.Context(command)
    purpose, examples = re.split(r"\s*\x08\s*Examples?:\n", inspect.cleandoc(command.help))
    usage = " ".join([path, *command.collect_usage_pieces(context)])
    records = filter(None, (parameter.get_help_record(context) for parameter in command.params))
    rows = [
        f"| `{name.replace('|', chr(92) + '|')}` | {escape_markdown(' '.join(text.split()))} |"
        for name, text in records
    ]
    return "\n\n".join(
        [
            f"## {path}",
            f"`{usage}`",
            purpose,
            "\n".join(["| Argument | Meaning |", "|---|---|", *rows]),
            f"```text\n{inspect.cleandoc(chr(10) + examples)}\n```\n",
        ]
    )


def page() -> str:
    return "\n".join([HEAD, *(section(*each) for each in commands(typer.main.get_command(app)))])


if __name__ == "__main__":
    Path(__file__).with_name("commands.md").write_text(page(), "utf-8", newline="\n")
