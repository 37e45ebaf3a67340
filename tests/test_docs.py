"""The manual is true: its links lead somewhere, and its guides run as they are written."""

import csv
import re
import runpy
import shlex
import zipfile
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

import pytest
import typer
from indicnlp.transliterate.unicode_transliterate import UnicodeIndicTransliterator

import mtkit
from mtkit.cli.main import app
from mtkit.demo.grammar import generate
from mtkit.formats.text import join_lines, read_lines, write_lines
from mtkit.task import Task
from mtkit.task.rules import Phase, Rules, Scoring

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = runpy.run_path(str(ROOT / "docs" / "write_commands.py"))
Server = runpy.run_path(str(ROOT / "benchmarks" / "serving_harness.py"))["Server"]


def blocks(page, language):
    return re.findall(rf"```(?:{language})\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_command_reference_is_current():
    assert (ROOT / "docs" / "commands.md").read_text("utf-8") == REFERENCE["page"](), "make docs"


def test_every_command_shown_exists_with_its_options():
    known = dict(REFERENCE["commands"](typer.main.get_command(app)))
    shown = [
        line
        for page in PAGES
        for block in blocks(page, "sh|text|console")
        for line in re.findall(r"(?<![/\w])(?<!-u )mtkit [a-z][^|#\n]*", block.replace("\\\n", " "))
    ]
    assert len(shown) > 100
    for line in shown:
        command = next((known[path] for path in known if f"{line} ".startswith(f"{path} ")), None)
        assert command, line
        options = {name for each in command.params for name in each.opts + each.secondary_opts}
        assert set(re.findall(r"(?<= )--?[a-z][\w-]*", line)) <= options, line


def test_the_page_on_rules_has_every_key_and_a_valid_example(tmp_path):
    page = ROOT / "docs" / "rules.md"
    keys = {*Rules.model_fields, *Scoring.model_fields, *Phase.model_fields}
    assert keys <= set(re.findall(r"\w+", page.read_text("utf-8").partition("## Runs")[0]))
    (tmp_path / "task.toml").write_text(blocks(page, "toml")[0], "utf-8")
    assert Task.open(tmp_path).rules.phases.test.runs_per_day == 2


def write_corpus(folder):
    """The demo's Bangla, written in three Dravidian scripts, stands in for their languages."""
    pairs = iter(generate(850))
    write_lines(folder / "test.docs", [f"{'ab'[line < 40]}\t{line}" for line in range(120)])
    for split, size in {"train": 600, "dev": 30, "test": 120, "mono": 100}.items():
        part = list(islice(pairs, size))
        write_lines(folder / f"{split}.en", [english for _, english in part])
        bangla = [text.replace("\N{BENGALI SIGN NUKTA}", "").replace("।", ".") for text, _ in part]
        for language in "ta", "te", "ml":
            lines = [
                UnicodeIndicTransliterator.transliterate(each, "bn", language) for each in bangla
            ]
            write_lines(folder / f"{split}.{language}", lines)


def test_an_organizer_and_a_participant_follow_their_guides(cli, tmp_path):
    office, home = tmp_path / "office", tmp_path / "home"
    home.mkdir()
    write_corpus(office / "data")
    (office / "registrations.csv").write_text("Team,Email\negret,egret@example.org\n", "utf-8")
    (office / "uploads").mkdir()
    with zipfile.ZipFile(office / "uploads" / "stork.zip", "w") as archive:
        perfect = join_lines(read_lines(office / "data" / "test.te")[::2])
        archive.writestr("stork_english-telugu.txt", perfect)

    def follow(guide, folder, stack, url="", token=""):
        script = "".join(blocks(ROOT / "docs" / guide, "sh"))
        script = re.sub(r"--minutes \d+", "--minutes 0.1", script).replace("\\\n", "")
        for line in script.replace("https://task.example.org", url).splitlines():
            program, *arguments = shlex.split(line)
            if program == "python":
                zipfile.ZipFile(folder / arguments[-2]).extractall(folder / arguments[-1])
            elif arguments[0] == "serve":
                server = stack.enter_context(Server(folder / arguments[1], tmp_path / "log"))
                follow("participants.md", home, stack, server.url, token)
            elif program == "mtkit":
                printed = cli(*arguments, cwd=folder, env={"MTKIT_TOKEN": token}).stdout
                if "--from" in arguments and "-o" in arguments:
                    token = next(csv.DictReader(read_lines(folder / arguments[-1])))["Token"]
                if arguments[:2] == ["results", url]:
                    assert "egret" in printed
                    assert "chrF" not in printed

    with ExitStack() as stack:
        follow("organizers.md", office, stack)
    en_ta, en_te, *_ = mtkit.results(office / "dravidian").tracks
    assert {entry.run.team for entry in en_ta.ranked} == {"egret", "nearest", "smt"}
    assert (en_te.ranked[0].run.team, en_te.ranked[0].scores["ter"]) == ("stork", 0)
    for page in "findings/report.html", "site/index.html":
        assert "egret" in (office / page).read_text("utf-8")
