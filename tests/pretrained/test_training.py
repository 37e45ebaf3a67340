"""Fine-tuning, search and the run folder."""

import csv
import json
import shutil
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

import mtkit
from mtkit import InputError
from mtkit.baselines import ParallelText, load, read_record
from mtkit.baselines.pretrained import network, prefill
from mtkit.baselines.pretrained.decoding import Ending, PretrainedDecoding
from mtkit.baselines.pretrained.trainer import FineTuner
from mtkit.formats.text import read_lines, write_lines
from mtkit.metrics import normalize
from mtkit.store.connection import reading
from mtkit.store.runs import select_runs
from mtkit.training.tracks import run_baselines


def log(run):
    with (run / "log.csv").open() as file:
        return [{key: float(value) for key, value in row.items()} for row in csv.DictReader(file)]


def chrf(hypotheses, references):
    return mtkit.score(hypotheses, references, metrics=["chrf"], recipe="raw")["chrf"].score


@pytest.mark.parametrize("family", ["mbart", "marian"])
def test_a_new_language_in_a_new_script_is_learned(trained, pairs, tmp_path, family):
    dev = pairs("en", "bn", 20, seed=1)
    translator = trained(family, "en-bn", dev=dev, steps=80, batch_tokens=600)
    assert translator.translate(["rain.", "", "market."]) == ["বৃষ্টি.", "", "বাজার."]
    assert log(tmp_path / "run")[-1]["dev_chrf"] > 50 and (tmp_path / "run/curves.png").exists()


@pytest.mark.parametrize("family", ["madlad", "m2m100", "marian"])
def test_new_tokens_leave_what_the_model_knows(trained, tiny, family):
    grown = trained(family, "en-bn", steps=1, learning_rate=1e-12).network.cpu()
    original = AutoModelForSeq2SeqLM.from_pretrained(tiny(family))
    inputs = dict.fromkeys(["input_ids", "decoder_input_ids"], torch.tensor([[7, 8, 9]]))
    before, after = (model(**inputs).logits for model in (original, grown))
    assert after.shape[2] > before.shape[2]
    assert after[..., : before.shape[2]].allclose(before, atol=1e-4)


@pytest.mark.parametrize("family", ["marian", "nllb", "madlad", "llama"])
def test_lora_saves_little_and_loads_as_it_was_trained(
    trained, pairs, tmp_path, family, monkeypatch
):
    monkeypatch.setattr(network, "_TRAINING_BYTES", 10**12)
    dev = pairs("en", "bn", 10, seed=1)
    translator = trained(family, "en-bn", dev=dev, steps=8, batch_tokens=300, examples=1)
    assert read_record(tmp_path / "run").settings["lora_rank"] == 16
    weights = load_file(tmp_path / "run/weights.safetensors")
    assert all("lora_" in name or name.endswith(".rows") for name in weights)
    assert any(name.endswith(".rows") for name in weights) == (family != "llama")

    format, losses = translator.format, []
    for source, target in zip(dev.sources, dev.targets, strict=True):
        ids, output = format.input(source, 300, normalize(target)), format.output(normalize(target))
        inputs = {"input_ids": ids + output[:-1]}
        if format.prefix:
            inputs = {"input_ids": ids, "decoder_input_ids": format.prefix + output[:-1]}
        device = translator.network.device
        with torch.inference_mode():
            tensors = {key: torch.tensor([row], device=device) for key, row in inputs.items()}
            table = translator.network(**tensors).logits[0, -len(output) :].log_softmax(dim=1)
        losses += (-table[range(len(output)), output]).tolist()
    assert sum(losses) / len(losses) == pytest.approx(
        log(tmp_path / "run")[-1]["dev_loss"], abs=1e-3
    )


@pytest.mark.parametrize("family", ["m2m100", "mbart", "t5", "llama"])
def test_search_finds_what_generate_finds(trained, pairs, family):
    device = "cpu" if family == "t5" else "auto"  # On a GPU it learned only one translation.
    translator = trained(family, steps=40, batch_tokens=1000, examples=0, device=device)
    segments, format = pairs("en", "de", 10, seed=2).sources, translator.format
    model = translator.network
    for beam in 1, 3:
        found = translator.search(segments, beam)
        assert len({tuple(best[0].ids) for best in found}) > 1
        for ids, limit, best in zip(*translator.inputs(segments), found, strict=True):
            options = {"num_beams": beam, "max_new_tokens": limit + len(format.prefix[1:])}
            if format.prefix:
                options["decoder_start_token_id"] = format.prefix[0]
                options["forced_bos_token_id"] = (*format.prefix, None)[1]
            row = torch.tensor([ids], device=model.device)
            output = model.generate(row, attention_mask=torch.ones_like(row), **options)
            assert best[0].ids == output[0, len(format.prefix or ids) :].tolist()


@pytest.mark.parametrize("kind", ["llama", "gemma3_text", "gpt2"])
def test_prompts_that_share_their_start_are_read_as_if_alone(kind, monkeypatch):
    monkeypatch.setattr(prefill, "_ROOM", 2)
    sizes = {"vocab_size": 40, "hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 4}
    sizes |= {"num_key_value_heads": 2, "initializer_range": 0.3}
    if kind == "gemma3_text":
        sizes |= {"sliding_window": 4, "layer_types": ["sliding_attention", "full_attention"]}
    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_config(AutoConfig.for_model(kind, **sizes)).eval()
    start = [*range(3, 12)]
    prompts = [[*start, 20, 21], start, [30, 31], [*start, 20, 21], [*start[:6], *range(15, 27)]]
    with torch.inference_mode():
        alone = torch.stack([model(torch.tensor([[*p, 7, 7, 7]])).logits[0, -4:] for p in prompts])
        decoding = PretrainedDecoding(model, prompts, [], Ending(*np.zeros((3, 40), bool)))
        assert decoding.cache is not None
        for expected in alone.log_softmax(dim=2).split(1, dim=1):
            found = decoding.log_probabilities(None)
            torch.testing.assert_close(found, expected, atol=1e-4, rtol=0)
            decoding.follow(np.zeros((5, 1), int), np.full((5, 1), 7), np.zeros(5, bool))


def test_a_stopped_run_ends_as_an_unbroken_one(trained, tmp_path, monkeypatch):
    options = {"steps": 6, "evaluations": 2, "device": "cpu"}
    trained("t5", "en-bn", out="whole", **options)
    step, steps = FineTuner._step, []

    def mortal(tuner):
        steps.append(tuner.position.step)
        if steps == [0, 1, 2, 3, 4]:
            raise KeyboardInterrupt
        step(tuner)

    monkeypatch.setattr(FineTuner, "_step", mortal)
    with pytest.raises(KeyboardInterrupt):
        trained("t5", "en-bn", **options)
    assert len(load(tmp_path / "run").translate(["rain."])) == 1
    trained("t5", "en-bn", **options)
    assert steps[5:] == [3, 4, 5]
    whole, resumed = (load_file(tmp_path / run / "weights.safetensors") for run in ("whole", "run"))
    assert all(whole[name].equal(resumed[name]) for name in whole)


@pytest.mark.parametrize("family", ["marian", "llama"])
def test_monolingual_text_is_back_translated_and_its_characters_kept(
    trained, pairs, tmp_path, monkeypatch, family
):
    run, texts = FineTuner.run, []
    monkeypatch.setattr(FineTuner, "run", lambda tuner: texts.append(tuner.text) or run(tuner))
    mono = ["নদী নদী নদী নদী.", "ঘর."]
    vocabulary = trained(family, "en-bn", mono=mono, steps=1).format.vocabulary
    assert len(texts[0]) == len(pairs("en", "bn")) + 2
    assert texts[0].sources[texts[0].targets.index(mono[0])] == "river river river river."
    assert vocabulary.decode(vocabulary.encode(["ঘর."], "target")[0]) == "ঘর."
    assert not (tmp_path / "run/back-translation").exists()


def test_a_prompts_examples_are_not_taken_for_weights(trained, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="longer than max_length"):
        trained("llama", max_length=16)
    assert not (tmp_path / "run").exists()
    monkeypatch.setattr(FineTuner, "_step", Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        trained("llama")
    with pytest.raises(InputError, match="is unfinished"):
        load(tmp_path / "run")


def test_minutes_end_training_in_the_default_precision(trained, pairs, tmp_path):
    trained("t5", dev=pairs("en", "de", 5), minutes=0.01, precision="auto")
    record = read_record(tmp_path / "run")
    assert record.finished and record.settings["epochs"] is None and log(tmp_path / "run")


@pytest.mark.parametrize("family", ["marian", "llama"])
def test_nothing_is_cut_off_silently(trained, pairs, caplog, family):
    text = pairs("en", "de", 20)
    text = ParallelText([*text.sources, "river " * 900], [*text.targets, "Fluss"])
    translator = trained(family, text=text, steps=1, learning_rate=1e-6, max_words=5000)
    assert "1 of 21 training pairs are left out" in caplog.text
    for line in "river road. " * 150, "river" * 500:
        segments = translator.segments(line)
        assert "".join(segments).replace(" ", "") == line.replace(" ", "") and len(segments) > 1
        inputs, limits = translator.inputs(segments)
        assert (
            max(map(translator.format.room_for, map(len, inputs), limits))
            <= translator.settings.max_length
        )
    assert len(translator.translate(["river নদী", "rain"], beam=1)) == 2
    assert "translations were cut off" in caplog.text
    assert ("cannot read দ ন ী, in 1 of 2" in caplog.text) == (family == "marian")


def test_a_changed_model_is_refused(trained, tiny, tmp_path):
    folder = shutil.copytree(tiny("t5"), tmp_path / "model")
    trained(str(folder), steps=0)
    (folder / "config.json").write_text((folder / "config.json").read_text() + " ")
    with pytest.raises(InputError, match="missing or has changed"):
        load(tmp_path / "run")


def test_a_models_own_code_never_runs(trained, tiny, tmp_path):
    folder = shutil.copytree(tiny("t5"), tmp_path / "model")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="its own code"):
        trained(str(folder), steps=0)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model"]


def test_a_run_is_unconstrained_unless_the_task_allows_its_model(tiny, pairs, cli, tmp_path):
    text = pairs("en", "de", 12)
    write_lines(tmp_path / "test.en", text.sources)
    write_lines(tmp_path / "test.de", text.targets)
    mtkit.add_track(task := tmp_path / "task", "en-de", test=tmp_path / "test")
    options = "--task", task, "--init", tiny("t5"), "--set", "steps=0", "--out", tmp_path / "runs"
    done = cli("baseline", "pretrained", *options, "--submit")
    assert done.stdout.strip().endswith("pretrained_en-de.unconstrained.txt")
    with reading(mtkit.Task.open(task)) as database:
        assert [run.constrained for run in select_runs(database)] == [False]

    rules = task / "task.toml"
    rules.write_text(f'allowed_models = ["{tiny("t5").as_posix()}"]\n' + rules.read_text("utf-8"))
    options = {"init": tiny("t5"), "overrides": {"steps": 0}}
    (again,) = run_baselines(["pretrained"], task, tmp_path / "runs", **options)
    assert again.file.name == "pretrained_en-de.txt"


def test_t5_small_gives_the_text_that_generate_gives(hub, data, trained):
    name = "google-t5/t5-small"
    lines = list(map(normalize, read_lines(data / "wmt24/txt/sources/en-de.txt")[1:]))
    lines = [line for line in lines if 5 < len(line.split()) < 25][::50]
    translator = trained(name, text=ParallelText([], []), steps=0, precision="float32")
    tokenizer = AutoTokenizer.from_pretrained(name)
    prompts = [f"translate English to German: {line}" for line in lines]
    inputs = tokenizer(prompts, padding=True, return_tensors="pt")
    model = AutoModelForSeq2SeqLM.from_pretrained(name)
    outputs = model.generate(**inputs, num_beams=4, max_new_tokens=100)
    assert translator.translate(lines) == tokenizer.batch_decode(outputs, skip_special_tokens=True)


def test_flan_t5_small_starts_to_learn_bangla(hub, data, trained, tmp_path):
    sides = [read_lines(data / f"tatoeba-bn-en/train.{side}") for side in ("bn", "en")]
    text = ParallelText(*sides).sample(12)
    translator = trained("google/flan-t5-small", "bn-en", text=text, steps=25, evaluations=1)
    assert chrf(translator.translate(text.sources, beam=1), text.targets) > 60


def test_a_chat_model_follows_its_examples(hub, trained):
    text = ParallelText(
        ["Guten Morgen.", "Das Haus ist alt."], ["Good morning.", "The house is old."]
    )
    translator = trained("HuggingFaceTB/SmolLM2-135M-Instruct", "de-en", text=text, steps=0)
    assert translator.translate(["Das Haus ist alt."]) == ["The house is old."]
