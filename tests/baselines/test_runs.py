import json
import os
import shutil
import subprocess
import sys
from itertools import count
from typing import Literal

import pytest
from pydantic import Field

from mtkit import baselines
from mtkit.base.errors import InputError
from mtkit.base.staging import STAGING_NAME
from mtkit.baselines import ParallelText, copying, read_record
from mtkit.baselines.settings import Settings, apply_overrides
from mtkit.cli.train import parse_overrides

TEXT = ParallelText(["আমি যাই।", "তুমি খাও।"], ["I go.", "You eat."])
OTHER = ParallelText(["আমি যাই।"], ["I leave."])


class Toy(Settings):
    layers: int = Field(2, gt=0)
    unit: Literal["word", "bpe"] = "word"
    limit: int | None = 40


def train(out, model="nearest", text=TEXT, **options):
    baselines.train(model, text, None, out, source_language="bn", target_language="en", **options)


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def stopping(monkeypatch):
    """Makes `copy` a model with settings that writes a file and then raises what it is told to."""
    resumed = []

    def set_up(error=None, file="notes.json"):
        def model(job):
            resumed.append(job.begin(apply_overrides(Toy(), job.overrides)))
            (job.out / file).write_text("{}", encoding="utf-8")
            if error:
                raise error

        monkeypatch.setattr(copying, "train", model)
        return resumed

    return set_up


def test_overrides_are_typed_and_forgive_spelling():
    overrides = parse_overrides(["Layers = 3", "limit=None", "unit=bpe"])
    assert apply_overrides(Toy(), overrides) == Toy(layers=3, limit=None, unit="bpe")


@pytest.mark.parametrize(
    ("assignment", "message"),
    [("layer=3", "Did you mean 'layers'"), ("layers=0", "layers=0: input"), ("3", "KEY=VALUE")],
)
def test_bad_overrides(assignment, message):
    with pytest.raises(InputError, match=message):
        apply_overrides(Toy(), parse_overrides([assignment]))


def test_a_run_moves(tmp_path):
    train(tmp_path / "a")
    shutil.move(tmp_path / "a", tmp_path / "b")
    assert baselines.load(tmp_path / "b").translate(["তুমি খাও", ""]) == ["You eat.", ""]
    assert len({path.stat().st_mode for path in (tmp_path / "b").iterdir()}) == 1
    assert tmp_path.name not in (tmp_path / "b" / "run.json").read_text("utf-8")


@pytest.mark.parametrize(
    "options",
    [
        {"model": "nearst"},
        {"preset": "big"},
        {"overrides": {"depth": "2"}},
        {"minutes": 0},
        {"minutes": float("nan")},
        {"text": ParallelText([" "], ["a"])},
        {"init": "nowhere"},
    ],
)
def test_a_refused_job_changes_nothing(tmp_path, options):
    train(tmp_path / "old")
    before = snapshot(tmp_path)
    for out in (tmp_path / "deep" / "new", tmp_path / "old"):
        with pytest.raises(InputError):
            train(out, overwrite=True, **options)
    assert snapshot(tmp_path) == before


def test_a_job_refused_late_changes_nothing(tmp_path, stopping):
    train(tmp_path / "old")
    (tmp_path / "empty").mkdir()
    before = snapshot(tmp_path)
    stopping(InputError("The vocabulary is too small."))
    for name in ("old", "empty", "new"):
        with pytest.raises(InputError, match="vocabulary"):
            train(tmp_path / name, "copy", overwrite=True)
    assert snapshot(tmp_path) == before


def test_weights_outlive_a_refusal(tmp_path, stopping):
    stopping(InputError("The loss is NaN."), "weights.safetensors")
    with pytest.raises(InputError):
        train(tmp_path / "run", "copy")
    assert (tmp_path / "run" / "weights.safetensors").exists()


def test_a_finished_run_is_replaced_only_on_request(tmp_path, stopping):
    run = tmp_path / "run"
    train(run)
    (run / "mine.txt").write_text("mine", encoding="utf-8")
    before = snapshot(run)
    train(run, reuse=True)
    for options, reason in [
        ({}, "run"),
        ({"reuse": True, "text": OTHER}, "differs in data"),
        ({"reuse": True, "minutes": 2}, "differs in minutes"),
    ]:
        with pytest.raises(InputError, match=rf"{reason}\. Choose.*overwrite"):
            train(run, **options)
    stopping(KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        train(run, "copy", overwrite=True)
    assert snapshot(run).items() >= before.items()

    resumed = stopping()
    train(run, "copy", overwrite=True)
    assert resumed == [False, True]
    assert {path.name for path in tmp_path.rglob("*")} == {
        "run",
        "run.json",
        "notes.json",
        "mine.txt",
    }
    assert read_record(run).model == "copy"


def test_overwriting_spares_a_users_own_run_beside_it(tmp_path):
    train(tmp_path / "run")
    train(tmp_path / "run.new", "copy")
    before = snapshot(tmp_path / "run.new")
    train(tmp_path / "run", overwrite=True)
    assert snapshot(tmp_path / "run.new") == before


@pytest.mark.parametrize("name", ["thesis.tex", "run.json"])
def test_a_folder_that_is_not_a_run_is_never_touched(tmp_path, name):
    (tmp_path / name).write_text("{}", encoding="utf-8")
    before = snapshot(tmp_path)
    for out in (tmp_path, tmp_path / name):
        with pytest.raises(InputError, match="not"):
            train(out, overwrite=True)
    assert snapshot(tmp_path) == before


def test_only_the_same_job_resumes(tmp_path, stopping):
    stopping(KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path, "copy")
    with pytest.raises(InputError, match="unfinished"):
        baselines.load(tmp_path)
    resumed = stopping()
    with pytest.raises(InputError, match=r"layers: was 2, now 3\n  train: was 2 pairs.* now 1 "):
        train(tmp_path, "copy", OTHER, overrides={"layers": 3})
    train(tmp_path, "copy")
    assert resumed == [False, True]
    assert read_record(tmp_path).finished


def test_two_jobs_cannot_share_a_folder(tmp_path, monkeypatch):
    def model(job):
        job.begin(Toy())
        with pytest.raises(InputError, match="Another process"):
            train(tmp_path)

    monkeypatch.setattr(copying, "train", model)
    train(tmp_path, "copy")
    assert read_record(tmp_path).finished


def test_other_ranks_write_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    monkeypatch.setenv("RANK", "1")
    train(tmp_path / "run")
    assert not list(tmp_path.iterdir())


def test_damaged_and_newer_runs_are_refused(tmp_path):
    train(tmp_path)
    (tmp_path / "index.safetensors").write_bytes(b"cut")
    with pytest.raises(InputError, match="damaged"):
        baselines.load(tmp_path)
    (tmp_path / "run.json").write_text(json.dumps({"format": 99}), encoding="utf-8")
    with pytest.raises(InputError, match="Upgrade"):
        baselines.load(tmp_path)


def test_floors_load_neither_torch_nor_numba(tmp_path):
    train(tmp_path)
    code = "import sys; from mtkit.baselines import load; load(sys.argv[1]).translate(['a']);"
    code += "sys.exit(bool({'torch', 'numba'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code, tmp_path]).returncode == 0


class Killed(BaseException):
    pass


def overwrite_until(step, run, monkeypatch):
    """Overwrite `run`, with no file renamed or removed from that step on. True if it was cut."""
    steps = count()

    def mortal(function):
        def call(*arguments, **options):
            if next(steps) >= step:
                raise Killed
            return function(*arguments, **options)

        return call

    def model(job):
        job.begin(Toy())
        (job.out / "parts").mkdir(exist_ok=True)
        for name in ("notes.json", "parts/one.json"):
            (job.out / name).write_text("{}", encoding="utf-8")

    monkeypatch.setattr(copying, "train", model)
    with monkeypatch.context() as patch:
        for name in ("rename", "replace", "unlink", "rmdir"):
            patch.setattr(os, name, mortal(getattr(os, name)))
        try:
            train(run, "copy", overwrite=True)
        except Killed:
            return True
    return False


@pytest.mark.parametrize("next_command", ["load", "train"])
def test_an_overwrite_killed_at_any_step_needs_no_repair(tmp_path, monkeypatch, next_command):
    outputs = set()
    for step in count():
        run = tmp_path / str(step) / "run"
        train(run)
        (run / "mine.txt").write_text("mine", encoding="utf-8")
        killed = overwrite_until(step, run, monkeypatch)
        if next_command == "load":
            outputs.update(baselines.load(run).translate(["আমি যাই।"]))
        train(run, "copy", overwrite=True)
        left = {path.name for path in run.parent.rglob("*")}
        assert left == {"run", "run.json", "notes.json", "parts", "one.json", "mine.txt"}
        if not killed:
            break
    assert step > 5 and (next_command == "train" or outputs == {"I go.", "আমি যাই।"})


@pytest.mark.parametrize("victim", ["../run.new", "link/thesis.tex", "link/..", "{}/run.new"])
def test_a_strangers_run_cannot_touch_what_is_outside_it(tmp_path, victim):
    train(run := tmp_path / "run")
    (tmp_path / "run.new").mkdir()
    (tmp_path / "run.new" / "thesis.tex").write_text("mine")
    (run / "link").symlink_to(tmp_path / "run.new")
    shutil.copy(run / "run.json", run / ".incoming.json")
    baselines.load(run)
    (run / STAGING_NAME).mkdir()
    plan = {"format": 1, "moves": [[victim.format(tmp_path), f"{STAGING_NAME}/old/gone"]]}
    (run / STAGING_NAME / "plan.json").write_text(json.dumps(plan))
    with pytest.raises(InputError, match="leads out"):
        baselines.load(run)
    assert (tmp_path / "run.new" / "thesis.tex").read_text() == "mine"
