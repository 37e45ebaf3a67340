"""Backups, the guard on what commands write, and tokens that were never seen."""

import csv
import os
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest
from typer.testing import CliRunner

import mtkit
from mtkit import InputError, Task
from mtkit.cli.main import app
from mtkit.task.teams import identify, token_holders

STORE = Path("task/private/store.sqlite")


@pytest.fixture(autouse=True)
def saved(tmp_path, monkeypatch):
    """A task with runs, some trained models, and a backup."""
    with zipfile.ZipFile(Path(__file__).parent / "format1" / "format1.zip") as archive:
        archive.extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    mtkit.backup("task", "backup.zip")


def command(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False)


def files():
    paths = (path for path in Path().rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path: path.read_bytes() for path in paths if path.stem != "store"}


@pytest.mark.parametrize("linked", ["public/bn-en", "private/bn-en", "private", "task.toml"])
def test_a_backup_follows_links(linked):
    expected = mtkit.results("task").to_json()
    Path("task", linked).symlink_to(Path("task", linked).rename("elsewhere").resolve())
    mtkit.backup("task", "backup.zip")
    shutil.unpack_archive("backup.zip", "restored")
    assert mtkit.results("restored/task").to_json() == expected


def spoil_a_table():
    with closing(sqlite3.connect(STORE)) as database:
        query = "SELECT rootpage FROM sqlite_master WHERE name = 'files'"
        (page,) = database.execute(query).fetchone()
    with STORE.open("rb+") as file:
        file.seek(4096 * (page - 1))
        file.write(b"\xff" * 4096)


DAMAGE = {
    "spoilt store": spoil_a_table,
    "cut store": lambda: os.truncate(STORE, 20_000),
    "empty store": lambda: os.truncate(STORE, 0),
    "no store": STORE.unlink,
    "no references": lambda: shutil.rmtree("task/private/bn-en"),
    "no track": lambda: shutil.rmtree("task/public/bn-en"),
    "dead link": lambda: Path("task/public/bn-en/extra").symlink_to("nowhere"),
    "loop": lambda: Path("task/public/bn-en/loop").symlink_to(".."),
    "another task": lambda: Path("task/private/seed").write_text("0"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_task_never_replaces_its_good_backup(damage):
    good = Path("backup.zip").read_bytes()
    DAMAGE[damage]()
    with pytest.raises((InputError, OSError)):
        mtkit.backup("task", "backup.zip")
    assert Path("backup.zip").read_bytes() == good and not list(Path().glob(".partial-*"))


DEV = "task/public/bn-en/dev"
FILE_WRITERS = [
    f"translate runs/copy -i {DEV}.bn -o",
    f"align {DEV}.bn {DEV}.en -o",
    f"align {DEV}.bn {DEV}.en --lexicon",
    "submission save task 2 -o",
    "team add task egret -o",
]
PRECIOUS = [
    "backup.zip",
    "task/task.toml",
    "task/private/seed",
    "task/private/store.sqlite",
    "task/private/bn-en/test.en",
    "task/private/bn-en/test.en.2",
    "runs/../task/public/bn-en/train.en",
    "shortcut/test.en",
    "runs/smt/weights.json",
    "runs/interrupted/vocabulary.json",
]


@pytest.mark.parametrize(
    ("start", "outputs"),
    [
        *((start, PRECIOUS) for start in FILE_WRITERS),
        ("task release task -o", ["backup.zip", "task/public/bn-en/all.zip"]),
        ("task export task --to codabench -o", ["backup.zip", "task/public/all.zip"]),
        ("task export task --to wmt -o", ["task/public", "task/private/bn-en"]),
        ("human export task --track en-bn -o", ["task/public/sheets"]),
        (f"analyze {DEV}.en --ref {DEV}.en -o", ["task/public/bn-en/a.html"]),
        ("train copy --task task --track bn-en --out", ["task/public/bn-en/run"]),
        ("translate runs/copy -i mine.bn -o", ["mine.bn", "twin.bn"]),
    ],
)
def test_no_command_writes_over_what_matters(start, outputs):
    Path("shortcut").symlink_to("task/private/bn-en")
    Path("twin.bn").hardlink_to(shutil.copy(f"{DEV}.bn", "mine.bn"))
    before = files()
    for output in outputs:
        with pytest.raises(InputError, match=r"among a|would be lost"):
            command(f"{start} {output}")
    assert files() == before


@pytest.mark.parametrize("output", ["out.txt", "task/out.txt", "runs/copy/out.txt"])
def test_other_places_are_written_again_and_again(output):
    for _ in range(2):
        command(f"translate runs/copy -i {DEV}.bn -o {output}")
    assert Path(output).read_bytes() == Path(f"{DEV}.bn").read_bytes()


def test_rescoring_after_a_killed_replacement_sets_no_run_aside(monkeypatch):
    for name in ("public/bn-en/test.bn", "private/bn-en/test.en"):
        shutil.copy(f"task/{name}", ".")
    crashes, numbers, rename = [], count(), os.replace

    def spy(source, target):
        crashes.append(shutil.copytree("task", f"crash{next(numbers)}"))
        rename(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", spy)
        mtkit.add_track("task", "bn-en", test="test", replace=True)
    assert len(crashes) > 4
    for crash in crashes:  # The new track has no dev set.
        assert all(run.phase == "dev" for run, _ in mtkit.rescore(crash, "bn-en").set_aside)


def tokens_in(name):
    return {
        row["Team"]: row["Token"] for row in csv.DictReader(Path(name).read_text().splitlines())
    }


@pytest.mark.parametrize("redirection", ["> /dev/full", ">&-"])
def test_tokens_that_cannot_be_printed_are_not_stored(redirection):
    Path("teams.txt").write_text("egret\nibis\n")
    line = f"'{sys.executable}' -m mtkit team add task --from teams.txt {redirection}"
    assert subprocess.run(line, shell=True, capture_output=True).returncode == 1
    assert token_holders(Task.open("task"), "team") == ["heron", "otter"]


def test_lost_tokens_are_issued_again_and_those_in_use_stay(cli):
    task = Task.open("task")
    Path("teams.txt").write_text("egret\nibis\nstork\n")
    command("team add task --from teams.txt -o tokens.csv")
    first = tokens_in("tokens.csv")
    with pytest.raises(InputError, match="only copy"):
        command("team add task --from teams.txt -o tokens.csv")
    assert "--reissue" in cli("team", "add", "task", "--from", "teams.txt").stderr
    identify(task, first["egret"])
    command("team add task --reissue -o again.csv")
    assert tokens_in("tokens.csv") == first and identify(task, first["egret"]).name == "egret"
    again = [identify(task, token).name for token in tokens_in("again.csv").values()]
    assert again == ["ibis", "stork"]
    with pytest.raises(InputError, match="revoked"):
        identify(task, first["ibis"])
