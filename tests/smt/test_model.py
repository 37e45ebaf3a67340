import json
import shutil
from types import SimpleNamespace

import pytest

from mtkit import baselines
from mtkit.base.errors import InputError
from mtkit.baselines.corpus import ParallelText
from mtkit.baselines.job import Job
from mtkit.baselines.smt import model
from mtkit.demo.grammar import generate
from mtkit.formats.text import write_lines
from mtkit.metrics import score

PRESETS = ["default", "uddin"]


def chrf(translator, pairs):
    sources, references = map(list, zip(*pairs, strict=True))
    return score(translator.translate(sources), references, metrics=["chrf"]).scores["chrf"].score


def test_both_presets_beat_the_nearest_sentence(trained, tatoeba):
    floor = chrf(trained(tatoeba["train"], model="nearest"), tatoeba["test"])
    for preset, lead in ("default", 8), ("uddin", 2):
        system = trained(tatoeba["train"], tatoeba["dev"], preset)
        assert chrf(system, tatoeba["test"]) > floor + lead


def test_tuning_helps_and_is_repeatable(trained, tatoeba):
    tuned, untuned = trained(tatoeba["train"], tatoeba["dev"]), trained(tatoeba["train"])
    assert chrf(tuned, tatoeba["dev"]) > chrf(untuned, tatoeba["dev"]) + 0.3
    again = trained(tatoeba["train"], tatoeba["dev"])
    assert again.decoder.weights == pytest.approx(tuned.decoder.weights)


@pytest.mark.parametrize("preset", PRESETS)
def test_unknown_words_pass_through(systems, preset):
    words = ["Zoltán", "ঝিঞ্ঝটখ", "a.b@example.org", "https://example.org/A?b=1", "🙂"]
    for word, line in zip(
        words, systems[preset].translate(f"আমি {word} চাই।" for word in words), strict=True
    ):
        assert word in line
        assert line.startswith("I")
    assert "98,765" in systems[preset].translate(["আমি ৯৮,৭৬৫ চাই।"])[0]


def test_an_unseen_form_is_translated_by_its_stem(systems, generated):
    assert not any("ডাক্তারদেরকে" in source for source, _ in generated)
    assert "doctor" in systems["default"].translate(["ডাক্তারদেরকে"])[0].lower()


@pytest.mark.parametrize("preset", PRESETS)
def test_every_line_gets_a_line_whatever_the_batch(systems, generated, preset):
    lines = ["", "।", "কি", "?!" * 400, "আমি " * 300, "中" * 500, "\u200c", "ক" * 3000]
    lines += [source for source, _ in generated[600:610]]
    together = systems[preset].translate(lines)
    assert [*map(bool, together)] == [*map(bool, lines)]
    assert together == [systems[preset].translate([line])[0] for line in lines]


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize(
    "pairs",
    [[("ক", "a")], [("।", ".")], [("ক খ", "a b"), ("", "c"), ("গ", " "), ("ঘ " * 300, "d")]],
)
def test_the_smallest_corpora(trained, pairs, preset, caplog):
    translator = trained(pairs, dev=pairs, preset=preset)
    assert ("Leaving out 3 of 4 pairs" in caplog.text) == (len(pairs) == 4)
    assert sorted(translator.translate([pairs[0][0]])[0].split()) == pairs[0][1].split()
    assert translator.translate(["ঘ"]) == ["ঘ"]


@pytest.mark.parametrize(
    ("pairs", "options", "message"),
    [
        ([("ক " * 201, "a")], {}, "max_length"),
        ([("\u200b", "\u200b")], {}, "No training pair|no training pairs"),
        ([("ক", "a")], {"preset": "udin"}, "Did you mean 'uddin'"),
        ([("ক", "a")], {"bi_occurred": "false"}, "Unknown setting"),
        ([("ক", "a")], {"jump_limit": 64}, "jump_limit"),
    ],
)
def test_refusals(trained, pairs, options, message):
    with pytest.raises(InputError, match=message):
        trained(pairs, **options)


def test_a_run_is_safetensors_and_json_and_its_weights_are_checked(systems, tmp_path):
    run = shutil.copytree(systems["uddin"].run, tmp_path / "moved")
    assert {path.suffix for path in run.glob("[!.]*")} == {".json", ".safetensors"}
    weights = json.loads((run / "weights.json").read_bytes())
    assert baselines.load(run).decoder.weights.tolist() == list(weights.values())
    (run / "weights.json").write_text(json.dumps({**weights, "jumps": "far"}), encoding="utf-8")
    with pytest.raises(InputError, match=r"weights\.json must be"):
        baselines.load(run)


def test_no_time_at_all_still_gives_a_translator(trained, caplog):
    pairs = generate(4060)
    translator = trained(pairs[:4000], pairs[4000:4030], minutes=1e-6)
    assert "1,000 of the 4,000 training pairs" in caplog.text
    assert chrf(translator, pairs[4030:]) > 50


def job_of(pairs, mono=()):
    return Job("smt", ParallelText(*zip(*pairs, strict=True)), None, "bn", "en", None, mono)


@pytest.mark.parametrize(
    ("seconds", "pairs", "lines"),
    [(40, range(2000, 3000), [0]), (70, [4000], range(2000, 4000)), (200, [4000], [9000])],
)
def test_the_text_is_cut_to_the_time_left(monkeypatch, seconds, pairs, lines):
    clock = SimpleNamespace(now=0.0)

    def learn(job, settings, deadline):
        clock.now += len(job.train) / 100 + len(job.mono) / 300

    monkeypatch.setattr(model, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(model, "_learn", learn)
    job = model._affordable(job_of([("ক", "a")] * 4000, ["b"] * 9000), None, seconds)
    learn(job, None, seconds)
    assert len(job.train) in pairs and len(job.mono) in lines
    assert clock.now < seconds


@pytest.mark.parametrize(("seconds", "tunes"), [(15, False), (60, True)])
def test_a_first_run_compiles_for_tuning_only_if_that_fits(systems, monkeypatch, seconds, tunes):
    clock = SimpleNamespace(now=0.0)

    def compile_and_learn(job, settings, deadline):
        clock.now += 5
        return systems["default"]

    monkeypatch.setattr(model, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(model, "_learn", compile_and_learn)
    job = job_of([("ক", "a")])
    assert model._warm_up(job, None, seconds, for_tuning=True) == tunes


def test_the_commands_never_import_torch(cli, generated, tmp_path):
    for split, pairs in ("train", generated[:600]), ("dev", generated[600:]):
        write_lines(tmp_path / f"{split}.tsv", map("\t".join, pairs))
    files = ["--train", tmp_path / "train.tsv", "--dev", tmp_path / "dev.tsv", "--track", "bn-en"]
    trace = {"PYTHONPROFILEIMPORTTIME": "1"}
    options = ["--preset", "uddin", "--set", "subject_check=false", "--set", "tuning_rounds=1"]
    training = cli("train", "smt", *files, *options, "--out", tmp_path / "run", env=trace)
    done = cli("translate", tmp_path / "run", "--beam", 5, stdin="আমি জানি।\n\n", env=trace)
    assert done.stdout == "I know.\n\n"
    imported = {line.split()[-1] for line in (training.stderr + done.stderr).splitlines() if line}
    assert "numba" in imported
    assert "torch" not in imported
