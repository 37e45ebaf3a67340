"""What every command owes to a shell: help, completion, and a quiet end."""

import ast
import os
import re
import signal
import subprocess
import sys
from functools import partial
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace

import pytest
import typer

from mtkit import baselines
from mtkit.cli import options
from mtkit.cli.flags import with_flags
from mtkit.cli.main import app

posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals, pipes or a POSIX shell")


def start(*arguments, **streams):
    """With buffered output, as users have it."""
    environment = {**os.environ, "PYTHONUNBUFFERED": ""}
    command = [sys.executable, "-m", "mtkit", *map(str, arguments)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, env=environment, **streams)


@pytest.fixture
def run(tmp_path):
    nothing, run = baselines.ParallelText([], []), tmp_path / "আমার run"
    baselines.train("copy", nothing, None, run, source_language="bn", target_language="en")
    return run


def test_version(cli):
    assert cli("--version").stdout == f"mtkit {version('mtkit')}\n"


def commands(group, path="mtkit"):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{path} {name}")
        else:
            yield f"{path} {name}", command


COMMANDS = dict(commands(typer.main.get_command(app)))


@pytest.mark.parametrize("path", COMMANDS)
def test_every_command_shows_an_example_of_itself(path):
    assert path in COMMANDS[path].help.partition("Examples:")[2]


def messages(node):
    """Each string but the docstrings. A value that is filled in reads `test`, as a split may."""
    if isinstance(node, ast.JoinedStr):
        yield "".join(p.value if isinstance(p, ast.Constant) else "test" for p in node.values)
    elif isinstance(node, ast.Constant):
        yield str(node.value)
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        for child in ast.iter_child_nodes(node):
            yield from messages(child)


def test_every_option_that_a_message_names_becomes_a_real_flag():
    options = [option for command in COMMANDS.values() for option in command.params]
    real = {flag for option in options for flag in option.opts + option.secondary_opts}
    named = {
        (path.name, flag)
        for package in ("kit", "baselines", "metrics")
        for path in (Path(__file__).parents[1] / package).rglob("*.py")
        for message in messages(ast.parse(path.read_bytes()))
        for option in re.findall(r"`[a-z_]+=[^`]*`", message)
        for flag in re.findall(r"--[\w-]+", with_flags(option))
    }
    assert len(named) > 40
    assert [each for each in named if each[1] not in real] == []


def test_a_logged_warning_names_flags_too():
    code = "import logging, mtkit.cli.main as cli; cli._run = lambda: logging.getLogger('a')"
    code += ".warning('Try `overrides=layers=2` or `insist=True`.'); cli.main()"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stderr == "Try --set layers=2 or --insist.\n"


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("mtkit task pu", ["publish"]), ("mtkit train s", ["stacked-lstm", "smt"])],
)
def test_completion(cli, typed, offered):
    asked = {"_MTKIT_COMPLETE": "complete_bash", "COMP_WORDS": typed, "COMP_CWORD": "2"}
    assert cli(env=asked).stdout.split() == offered


@posix
@pytest.mark.parametrize("lines", [1, 50_000])
def test_a_closed_pipe_ends_it_in_silence(run, lines):
    process = start("translate", run, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    process.stdout.close()
    assert process.communicate(b"a b c\n" * lines)[1] == b""
    assert process.returncode == 1


@posix
def test_ctrl_c_ends_it_in_silence(run):
    # A job that a shell starts in the background, as the tests may be, inherits a deaf ear.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    process = start("translate", run, preexec_fn=listen, **pipes)
    process.stdin.write(b"a\n" * 2**20)  # More than a pipe holds, so the command is reading by now.
    process.send_signal(signal.SIGINT)
    assert process.communicate()[1].strip() == b""
    assert process.returncode == 130


def test_output_is_utf8_with_line_feeds_in_any_locale(run, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    process = start("translate", run, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.communicate("আমি\r\n".encode()) == ("আমি\n".encode(), b"")


def test_a_bangla_path_is_shown_as_typed_in_an_ascii_locale(cli):
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "আমার run does not exist" in cli("translate", "আমার run", env=locale, fails=True).stderr


@pytest.mark.parametrize(
    ("system", "expected"),
    [
        ("posix", r"mtkit submit 'runs\a.txt' --to 'my task'"),
        ("nt", r'mtkit submit runs\a.txt --to "my task"'),
    ],
)
def test_a_suggested_command_suits_the_shell(monkeypatch, system, expected):
    monkeypatch.setattr(options, "os", SimpleNamespace(name=system))
    assert options.command_line("submit", r"runs\a.txt", "--to", "my task") == expected
