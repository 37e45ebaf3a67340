"""What the first release saved still opens, whole. write.py tells how the archive was made."""

import csv
import json
import tomllib
import zipfile
from pathlib import Path

import pytest
from typer.testing import CliRunner

import mtkit
from mtkit import baselines
from mtkit.cli.main import app
from mtkit.task import Task, access
from mtkit.task.teams import PUBLIC, identify

ARCHIVE = zipfile.Path(Path(__file__).with_name("format1.zip"))
EXPECTED = json.loads((ARCHIVE / "expected.json").read_bytes())


@pytest.fixture(autouse=True)
def saved(tmp_path, monkeypatch):
    ARCHIVE.root.extractall(tmp_path)
    monkeypatch.chdir(tmp_path)


def command(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False).stdout


def assert_holds(now, then, place="output"):
    """Keys may have been added since, and nothing else may differ."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value, f"{place}.{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), place
        for index, pair in enumerate(zip(now, then, strict=True)):
            assert_holds(*pair, f"{place}[{index}]")
    else:
        assert now == (pytest.approx(then) if isinstance(then, float) else then), place


@pytest.mark.parametrize("view", EXPECTED["views"])
def test_results_teams_and_rounds_are_as_they_were(view):
    assert_holds(json.loads(command(view)), EXPECTED["views"][view])


def test_only_bangla_needs_scoring_again_for_its_new_rules():
    assert {run.track for run in mtkit.rescore("task").rescored} == {"en-bn"}


def test_a_release_has_no_setting_that_its_participants_mtkit_does_not_know():
    mtkit.release("task", "task.zip")
    released = zipfile.Path("task.zip", "task.toml").read_text("utf-8")
    assert tomllib.loads(released) == tomllib.loads(Path("task/task.toml").read_text("utf-8"))


def test_runs_keep_their_files():
    command("submission save task 10 -o sent.txt")
    assert Path("sent.txt").read_text("utf-8") == "আমি\n" * 30


def test_tokens_work_unless_revoked():
    task, tokens = Task.open("task"), dict(EXPECTED["tokens"])
    with pytest.raises(mtkit.InputError, match="revoked"):
        identify(task, tokens.pop("crane"))
    assert [identify(task, token).name for token in tokens.values()] == list(tokens)
    assert identify(task, tokens["chair"]).is_organizer


@pytest.mark.parametrize(
    ("folder", "scores", "references"),
    [("task", [True, False], [False, False]), ("ended", [True, True], [True, True])],
)
def test_publications_hold(folder, scores, references):
    task = Task.open(folder)
    assert [access.scores_published(task, each) for each in task.tracks] == scores
    assert [access.may_read_references(task, each, PUBLIC) for each in task.tracks] == references


def test_an_old_publication_does_not_open_new_references():
    task = Task.open("ended")
    old, replaced = task.tracks
    assert access.references_published(task, replaced)
    path = replaced.reference_path("test")
    path.write_bytes(b"New " + path.read_bytes())
    assert [access.references_published(task, each) for each in (old, replaced)] == [True, False]


def test_a_new_run_joins_the_old_ones():
    reference = Path("task/private/en-bn/test.bn").read_text("utf-8")
    Path("new.txt").write_text(reference.replace("।", ""), "utf-8")
    command("submit new.txt --to task --team egret --track en-bn")
    systems = mtkit.results("task", "en-bn", primary_only=True).to_json()["systems"]
    assert {each["name"] for each in systems} == {"egret", "heron", "otter", "crane"}
    assert mtkit.rescore("task").rescored == []


def test_the_open_round_goes_on_with_its_old_sheets():
    references = Path("task/private/en-bn/test.bn").read_text("utf-8").splitlines()
    for sheet in Path("sheets").iterdir():
        header, *rows = csv.reader(sheet.read_text("utf-8-sig").splitlines())
        with sheet.open("w", encoding="utf-8", newline="") as file:
            marks = (90 if row[2] in references else min(len(row[2]), 70) for row in rows)
            answered = ([*row[:3], mark] for row, mark in zip(rows, marks, strict=True))
            csv.writer(file).writerows([header, *answered])
        assert "26 new" in command(f"human import task {sheet}")
    command("human close task --track en-bn --keep-failed")
    ranked = mtkit.results("task", "en-bn", metric="human").to_json()["systems"]
    assert len(ranked) == 3 and ranked[-1]["name"] == "crane"  # It sent one word for each line.


def test_a_site_is_exported_again_in_its_old_folder():
    command("task export ended --to site -o site")
    assert "otter" in Path("site/en-bn/results.csv").read_text("utf-8")


@pytest.mark.parametrize("run", EXPECTED["translations"])
def test_runs_translate_as_before(run):
    sources = Task.open("task").track("bn-en").sources("dev")
    assert baselines.load(Path("runs", run)).translate(sources) == EXPECTED["translations"][run]


@pytest.mark.parametrize(
    "change",
    [
        {"target": None},
        {"target": {}},
        {"target": {"capitals": [], "sentencepiece": "AAAA"}},
        {"target": {"capitals": [], "pieces": [1] * 99}},
        {"source": {"capitals": [], "pieces": ["a"] * 999}},
        {"length_ratio": 0},
        {"max_words": "many"},
        {"max_words": -1},
    ],
)
def test_a_damaged_vocabulary_is_refused_though_it_has_no_checksum(change):
    for path in Path("runs").glob("*/vocabulary.json"):
        path.write_text(json.dumps(json.loads(path.read_bytes()) | change))
    train = "train transformer-subword --task task --track bn-en --out"
    for line in (
        "translate runs/transformer-subword -i task/private/en-bn/test.bn",
        f"{train} runs/interrupted {EXPECTED['settings']}",
        f"{train} new --init runs/transformer-subword --set steps=1",
    ):
        with pytest.raises(mtkit.InputError, match="is damaged"):
            command(line)


def test_an_interrupted_run_resumes():
    log = Path("runs/interrupted/log.csv")
    before = list(csv.DictReader(log.read_text().splitlines()))
    place = "--task task --track bn-en --out runs/interrupted"
    command(f"train transformer-subword {place} {EXPECTED['settings']}")
    first, last = csv.DictReader(log.read_text().splitlines())
    assert_holds([first], before)  # Training anew would have taken other seconds.
    assert last["step"] == "150" and float(last["dev_loss"]) < float(first["dev_loss"])
    assert baselines.read_record(Path("runs/interrupted")).finished
