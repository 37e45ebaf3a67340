import csv
import os
import shutil
import subprocess
import sys
import time
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file

from mtkit import baselines
from mtkit.base.errors import InputError
from mtkit.baselines import ParallelText
from mtkit.baselines.job import Job
from mtkit.baselines.neural import checkpoint, sizing
from mtkit.baselines.neural.optimizer import Optimizer
from mtkit.baselines.neural.presets import PRESETS, resolve

MODELS = list(PRESETS)
WATCHED_MTKIT = """
import pathlib, runpy
try:
    runpy.run_module("mtkit", run_name="__main__")
finally:
    print("Threads left:", [p.read_text() for p in pathlib.Path("/proc/self/task").glob("*/comm")])
"""


def weights(run):
    return load_file(run / "weights.safetensors")


def log(run):
    with (run / "log.csv").open(encoding="utf-8") as file:
        return [{key: float(cell) for key, cell in row.items()} for row in csv.DictReader(file)]


def train_command(task, out, settings):
    assignments = [f"--set={key}={value}" for key, value in settings.items()]
    return ["train", "transformer-subword", "--task", str(task), "--out", str(out), *assignments]


@pytest.mark.parametrize("model", MODELS)
def test_each_model_learns_and_its_run_can_move(model, trained, toy, tmp_path):
    run = shutil.copytree(trained(model), tmp_path / "moved")
    files = {"run.json", "vocabulary.json", "weights.safetensors", "log.csv", "curves.png"}
    assert {path.name for path in run.iterdir()} == files
    hypotheses = baselines.load(run).translate(toy[1].sources)
    assert sum(map(str.__eq__, hypotheses, toy[1].targets)) >= 17
    last = log(run)[-1]
    assert last["dev_accuracy"] > 90 and last["dev_chrf"] > 90 and last["dev_perplexity"] < 1.5


@pytest.mark.parametrize(
    ("model", "preset"), [(model, preset) for model in PRESETS for preset in PRESETS[model]]
)
def test_every_preset_runs(model, preset, train, tmp_path):
    translator = baselines.load(train(tmp_path, model, options={"preset": preset}, steps=2))
    first, blank = translator.translate(["লাল মাছ।", ""], beam=1)
    assert first and not blank


def test_the_papers_presets_run_to_their_end(toy, tmp_path):
    for model, presets in PRESETS.items():
        for preset in presets:
            assert resolve(Job(model, *toy, "bn", "en", tmp_path, preset=preset)).patience is None


def test_training_leaves_the_callers_random_numbers_alone(train, tmp_path):
    before = torch.get_rng_state()
    train(tmp_path, dropout=0.1)
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize("model", MODELS)
def test_an_interrupted_run_ends_as_an_unbroken_one(model, train, tmp_path, monkeypatch):
    settings = {
        "steps": 20,
        "evaluations": 2,
        "dropout": 0.2,
        "batch_tokens": 400,
        "averaging": 0.9,
        "subword_dropout": 0.1,
        "device": "cpu",
    }
    monkeypatch.setattr("mtkit.baselines.neural.loop._CHECKPOINT_SECONDS", 3600)
    unbroken = train(tmp_path / "unbroken", model, **settings)
    step, taken = Optimizer.step, []

    def interrupted(self, *arguments):
        taken.append(self.steps)
        if len(taken) == 14:
            raise KeyboardInterrupt
        step(self, *arguments)

    monkeypatch.setattr(Optimizer, "step", interrupted)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "run", model, **settings)
    train(tmp_path / "run", model, **settings)
    assert taken == [*range(14), *range(10, 20)]
    torch.testing.assert_close(weights(tmp_path / "run"), weights(unbroken), atol=0, rtol=0)


def test_a_process_killed_within_a_save_resumes(toy_task, cli, tmp_path):
    settings = {"width": 32, "steps": 12, "evaluations": 3, "dropout": 0.1, "device": "cpu"}
    die_in_the_second_checkpoint = """
import os, pathlib
from mtkit.cli.main import main
write, saves = pathlib.Path.write_bytes, []
def half_write(path, data):
    if b"adam.master" in data:
        saves.append(path)
    if len(saves) == 2:
        write(path, data[: len(data) // 2])
        os._exit(9)
    write(path, data)
pathlib.Path.write_bytes = half_write
main()
"""
    command = train_command(toy_task, tmp_path / "run", settings)
    killed = subprocess.run([sys.executable, "-c", die_in_the_second_checkpoint, *command])
    assert killed.returncode == 9
    cli(*command)
    cli(*train_command(toy_task, tmp_path / "unbroken", settings))
    assert [row["step"] for row in log(tmp_path / "run")] == [4, 8, 12]
    expected = weights(tmp_path / "unbroken")
    torch.testing.assert_close(weights(tmp_path / "run"), expected, atol=0, rtol=0)


def test_two_processes_learn_what_one_does(toy_task, cli, tmp_path):
    settings = {"width": 32, "steps": 5, "evaluations": 2, "dropout": 0, "batch_tokens": 300}
    settings |= {"device": "cpu", "precision": "float32", "layers": 1, "vocabulary": 100}
    cli(*train_command(toy_task, tmp_path / "one", settings))
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2"]
    command = train_command(toy_task, tmp_path / "two", settings)
    (tmp_path / "watched.py").write_text(WATCHED_MTKIT, "utf-8")
    torchrun += ["--local-addr=127.0.0.1", tmp_path / "watched.py", *command]
    output = subprocess.run(torchrun, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout
    # A thread of gloo's that outlives Python aborts the process now and then.
    assert output.count("Threads left:") == 2
    assert "gloo" not in output
    one, two = (
        torch.cat([*map(torch.flatten, weights(tmp_path / n).values())]) for n in ("one", "two")
    )
    # Five steps move a weight by about 0.01.
    assert float((one - two).abs().mean()) < 2e-5


@pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="needs Linux and two cores"
)
def test_idle_threads_spin_only_while_no_one_waits_for_a_core():
    program = """
import itertools, time, torch
from mtkit.baselines.neural import cores
torch.set_num_threads(2)
for rate in (1, 0):
    clock = itertools.count(0, rate)
    cores._waits = lambda: {"main": next(clock)}
    with cores.yielding_when_busy():
        time.sleep(0.5)
        began = time.process_time()
        for _ in range(20):
            torch.ones(100_000), time.sleep(0.01)
        print(time.process_time() - began)
"""
    plain = {key: value for key, value in os.environ.items() if "OMP_" not in key}
    output = subprocess.check_output([sys.executable, "-c", program], env=plain)
    busy, idle = map(float, output.split())
    assert busy < idle / 2


def test_a_loss_that_turns_nan_keeps_the_last_good_weights(train, tmp_path, monkeypatch):
    step = Optimizer.step

    def diverging(self, gradients, rate, tokens):
        step(self, gradients, float("nan") if self.steps == 5 else rate, tokens)

    monkeypatch.setattr(Optimizer, "step", diverging)
    with pytest.raises(InputError, match=r"step [678].*keeps its last good.*learning_rate="):
        train(tmp_path, steps=8, evaluations=2)
    assert all(tensor.isfinite().all() for tensor in weights(tmp_path).values())
    assert baselines.load(tmp_path).translate(["মাছ।"])[0]


def test_a_gpu_without_memory_left_gets_advice(train, tmp_path, monkeypatch):
    def exhausted(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(Optimizer, "step", exhausted)
    with pytest.raises(InputError, match=r"ran out of memory at step 1.*lower width"):
        train(tmp_path)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_small_gpu_takes_a_large_batch_in_parts(train, toy, tmp_path, caplog):
    text = ParallelText(toy[0].sources * 60, toy[0].targets * 60), None
    torch.cuda.empty_cache()
    room = torch.cuda.memory_reserved() + 2**30
    torch.cuda.set_per_process_memory_fraction(room / torch.cuda.mem_get_info()[1])
    try:
        train(tmp_path, text=text, width=512, batch_tokens=60_000, steps=6)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert "parts" in caplog.text
    assert log(tmp_path)[-1]["step"] == 6


def test_a_log_that_cannot_be_replaced_does_not_end_training(train, tmp_path, monkeypatch):
    save_log, calls = checkpoint.save_log, []

    def locked_at_first(*arguments):
        calls.append(arguments)
        if len(calls) == 1:
            raise PermissionError
        save_log(*arguments)

    monkeypatch.setattr(checkpoint, "save_log", locked_at_first)
    assert [row["step"] for row in log(train(tmp_path, evaluations=2))] == [2, 4]


def test_training_stops_early_and_keeps_the_best(train, toy, tmp_path, monkeypatch):
    from mtkit.baselines.neural.evaluation import DevSet

    scores, seen = iter([10, 30, 20, 25, 99]), []

    def measure(self):
        seen.append(self._translator.network.target_embedding.detach().cpu().clone())
        score = next(scores)
        return {"dev_loss": 1 / score, "dev_perplexity": 1, "dev_accuracy": 1, "dev_chrf": score}

    monkeypatch.setattr(DevSet, "measure", measure)
    train(tmp_path, steps=10, evaluations=10, patience=2)
    assert len(log(tmp_path)) == 4
    assert torch.equal(weights(tmp_path)["target_embedding"], seen[1])


def test_a_spent_budget_and_a_single_pair_still_give_a_model(train, tmp_path, capsys):
    options = {"minutes": 0.1, "started": time.monotonic() - 60}
    train(tmp_path, text=(ParallelText(["মাছ"], ["fish"]), None), options=options, steps=1000)
    assert log(tmp_path)[-1]["step"] == 1
    assert "The time ran out at step 1" in capsys.readouterr().err
    assert baselines.load(tmp_path).translate(["মাছ"])[0]


def test_fine_tuning_starts_from_the_parent(train, trained, toy, tmp_path):
    options = {"init": trained()}
    assert log(train(tmp_path / "same", options=options, width=64))[-1]["dev_chrf"] > 90
    with pytest.raises(InputError, match="trained with 64"):
        train(tmp_path / "narrow", options=options, width=32)
    assert not (tmp_path / "narrow").exists()

    tamil = ParallelText(["மீன்", "நதி"], ["fish.", "river."])
    options |= {"source_language": "ta"}
    run = train(tmp_path / "tamil", text=(tamil, None), options=options, width=64)
    child, parent = baselines.load(run).tokenizer, baselines.load(trained()).tokenizer
    assert "▁மீன்" in child.source.pieces
    assert child.target.pieces == parent.target.pieces


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"heads": 5}, "multiple of 10"),
        ({"dropuot": 0.1}, "Did you mean 'dropout'"),
        ({"max_length": 1}, "longer than max_length"),
        ({"options": {"preset": "hegde2021"}}, "belongs to stacked-lstm"),
        ({"model": "stacked-lstm", "heads": 2}, "Unknown setting"),
        ({"width": 32768, "layers": 64}, "billion parameters"),
    ],
)
def test_bad_settings_change_nothing(arguments, message, train, tmp_path):
    with pytest.raises(InputError, match=message):
        train(tmp_path / "run", **arguments)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("model", MODELS)
def test_the_default_grows_with_the_budget_and_regularizes_repeats(model, tmp_path):
    def settings(pairs, minutes):
        text = ParallelText(["a " * 20] * pairs, ["b " * 20] * pairs)
        return resolve(Job(model, text, None, "bn", "en", tmp_path, minutes=minutes))

    assert settings(500_000, 0.2).width < settings(500_000, 600).width
    assert settings(500_000, 1).dropout == 0 < settings(500, 10).dropout
    assert settings(500, None).epochs


def test_a_long_run_on_a_cpu_trades_dropout_for_other_regularizers(tmp_path, monkeypatch):
    monkeypatch.setattr(sizing, "_speed", lambda size, _: size.speed)
    text = ParallelText(["a " * 25] * 28_000, ["b " * 25] * 28_000)
    job = Job(MODELS[-1], text, None, "bn", "en", tmp_path, overrides={"device": "cpu"})
    short, long, longest = (resolve(replace(job, minutes=minutes)) for minutes in (5, 20, 60))
    assert short.word_dropout == 0 < long.word_dropout < longest.word_dropout
    assert short.weight_decay < long.weight_decay <= longest.weight_decay
    assert long.subword_dropout == 0 < longest.subword_dropout


def test_a_gpu_gets_larger_batches_and_spends_spare_time_on_regularizing(tmp_path, monkeypatch):
    monkeypatch.setattr(sizing, "pick_device", lambda _: torch.device("cuda"))
    monkeypatch.setattr(sizing, "pick_precision", lambda *_: torch.bfloat16)
    monkeypatch.setattr(sizing.cuda, "relative_speed", lambda _: 1)

    def settings(pairs, minutes):
        text = ParallelText(["a " * 25] * pairs, ["b " * 25] * pairs)
        return resolve(Job(MODELS[-1], text, None, "bn", "en", tmp_path, minutes=minutes))

    short, long, large = settings(28_000, 1), settings(28_000, 5), settings(2_000_000, 5)
    assert short.batch_tokens >= 8000 and short.width < long.width
    assert large.subword_dropout == 0 < short.subword_dropout < long.subword_dropout
    assert large.r_drop == short.r_drop == 0 < long.r_drop
