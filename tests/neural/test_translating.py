import json
import shutil

import pytest

from mtkit import baselines
from mtkit.base.errors import InputError


def test_odd_lines_each_get_one_clean_line(trained):
    lines = ["", "লাল মাছ।", " ", "漢字 🙂 <unk>", "বড় নদী। " * 60, "▁", "ক" * 3000]
    outputs = baselines.load(trained()).translate(lines)
    assert [bool(output) for output in outputs] == [bool(line.strip()) for line in lines]
    assert outputs[1] == "fish red."
    assert not any(mark in "".join(outputs) for mark in ("<", "▁", "⁇", "\n"))


def test_nbest_lists_are_distinct_ranked_and_led_by_the_translation(trained):
    translator = baselines.load(trained())
    lines = ["লাল মাছ বই।", "", "বড় নদী। " * 5]
    lists = translator.nbest(lines, 4)
    assert [best[0][0] for best in lists] == translator.translate(lines)
    for best in (lists[0], lists[2]):
        texts, scores = zip(*best, strict=True)
        assert len(set(texts)) == 4
        assert list(scores) == sorted(scores, reverse=True)


@pytest.mark.parametrize("model", ["transformer-subword", "stacked-lstm"])
def test_given_translations_score_as_they_did_in_the_search(model, trained):
    translator = baselines.load(trained(model))
    lines = ["লাল মাছ বই।", "নদী।"]
    texts, scores = zip(*(best[0] for best in translator.nbest(lines, 2)), strict=True)
    lengths = map(len, translator.tokenizer.target.encode(texts))
    totals = [score * length for score, length in zip(scores, lengths, strict=True)]
    found = translator.log_probabilities([*lines, *lines], [*texts, "me you.", ""])
    assert found[:2] == pytest.approx(totals, abs=1e-3)
    assert max(found[2:]) < min(totals) - 2
    assert translator.log_probabilities([], []) == []


def test_loading_and_translating_leave_the_allocator_alone(trained, monkeypatch):
    run = trained()
    monkeypatch.delattr("ctypes.CDLL")
    assert baselines.load(run).translate(["লাল মাছ।"]) == ["fish red."]


@pytest.mark.parametrize("model", ["transformer-subword", "bilstm-attention"])
def test_attention_maps(model, trained, tmp_path):
    translator = baselines.load(trained(model))
    source, output, weights = translator.attention("লাল মাছ বই।")
    assert "".join(output) == "▁book▁fish▁red.</s>"
    assert weights.shape == (len(output), len(source))
    assert weights.sum(axis=1) == pytest.approx(1, abs=1e-5)
    translator.draw_attention("লাল $মাছ$ বই।", tmp_path / "map.png")
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")


def test_a_model_without_attention_says_so(trained, tmp_path):
    with pytest.raises(InputError, match="no attention"):
        baselines.load(trained("stacked-lstm")).draw_attention("মাছ", tmp_path / "map.png")


@pytest.mark.parametrize("name", ["vocabulary.json", "weights.safetensors"])
def test_a_damaged_run_is_refused(name, trained, tmp_path):
    run = shutil.copytree(trained(), tmp_path / "run")
    (run / name).write_bytes((run / name).read_bytes()[:500])
    with pytest.raises(InputError, match="damaged"):
        baselines.load(run)


def test_another_models_weights_are_refused(trained, tmp_path):
    run = shutil.copytree(trained(), tmp_path / "run")
    shutil.copy(trained("stacked-lstm") / "weights.safetensors", run)
    with pytest.raises(InputError, match=r"weights\.safetensors is damaged"):
        baselines.load(run)


def test_sweep_gives_a_table_and_a_plot(toy_task, cli, tmp_path):
    out = tmp_path / "sweep"
    common = ["--task", toy_task, "--out", out, "--set=width=32", "--set=steps=2"]
    common += ["--set=evaluations=1"]
    refusal = cli("sweep", "transformer-subword", "heads=1,5", *common, fails=True)
    assert "heads=5" in refusal.stderr and not out.exists()

    done = cli("sweep", "transformer-subword", "heads=1,2", *common, "--format=json")
    rows = json.loads(done.stdout)["runs"]
    assert [row["heads"] for row in rows] == ["1", "2"]
    assert all(0 < row["chrf"] < 100 for row in rows)
    assert baselines.read_record(out / "heads-2").settings["heads"] == 2
    assert (out / "sweep.png").exists()
    assert (out / "sweep.csv").read_text(encoding="utf-8").startswith("heads,sacreBLEU,chrF")
