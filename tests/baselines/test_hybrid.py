import json
import math
import shutil
import subprocess
import sys

import numpy as np
import pytest

from mtkit import baselines
from mtkit.base.errors import InputError
from mtkit.baselines.hybrid import model
from mtkit.baselines.hybrid.reranker import FEATURES
from mtkit.baselines.hybrid.support import support
from mtkit.baselines.neural.trainer import Trainer
from mtkit.demo.grammar import generate
from mtkit.formats.text import write_lines
from mtkit.metrics import score

PAIRS = generate(260)
TRAIN, DEV, TEST = (
    baselines.ParallelText(*zip(*part, strict=True))
    for part in (PAIRS[:200], PAIRS[200:230], PAIRS[230:])
)
SMALL = {"steps": 6, "width": 16, "evaluations": 2, "device": "cpu", "smt.tuning_rounds": 0}


def train(out, dev=DEV, overrides=(), **options):
    options |= {"source_language": "bn", "target_language": "en"}
    baselines.train("hybrid", TRAIN, dev, out, overrides=SMALL | dict(overrides), **options)


def chrf(lines):
    return score(lines, TEST.targets, metrics=["chrf"])["chrf"].score


@pytest.fixture(scope="module")
def model_dir(tmp_path_factory):
    train(folder := tmp_path_factory.mktemp("hybrid"))
    return folder


def test_a_transformer_that_learned_nothing_does_little_harm(model_dir):
    places = model_dir, model_dir / "smt", model_dir / "transformer-subword"
    both, smt, neural = (chrf(baselines.load(place).translate(TEST.sources)) for place in places)
    assert both > smt - 1 > neural + 20
    assert json.loads((model_dir / "weights.json").read_bytes()) != FEATURES
    assert (model_dir / "curves.png").exists() and (model_dir / "log.csv").exists()


def test_a_good_hint_guides_smt_the_more_the_stronger_it_is(model_dir):
    smt = baselines.load(model_dir / "smt")
    pairs = zip(TEST.sources, TEST.targets, strict=True)
    lists = [smt.guided_nbest(source, [(target, 1)], (0.3, 2), 1) for source, target in pairs]
    plain, weak, strong = ([found[0][0] for found in each] for each in zip(*lists, strict=True))
    assert plain == smt.translate(TEST.sources)
    assert chrf(plain) + 1 < chrf(weak) < chrf(strong) - 1


def test_support_is_what_its_definition_says(model_dir):
    smt = baselines.load(model_dir / "smt")
    for source, target in zip(TEST.sources, TEST.targets, strict=True):
        texts = [target, target.split(" ", 1)[1], "", "Zoltán", TEST.targets[0]]
        size, options = smt.read(source)[0][0][:2]
        for text, found in zip(texts, support(smt, source, texts), strict=True):
            words = smt.codec.read_target(text)
            sums = np.zeros(len(words)), np.zeros(size), np.zeros(size)
            for n, phrase in enumerate(np.split(options.words, options.first_words[1:-1])):
                forward, reverse = np.exp(options.features[n, :2])
                spans = (slice(start, start + len(phrase)) for start in range(len(words) + 1))
                spans = [span for span in spans if words[span] == [*phrase] and len(phrase) <= 4]
                for span in spans:
                    sums[0][span] += forward
                sums[1][options.starts[n] : options.ends[n]] += forward * bool(spans)
                sums[2][options.starts[n] : options.ends[n]] += reverse * bool(spans)
            expected = [sum(math.log(min(1, x + 0.003)) for x in side) for side in sums]
            assert found == pytest.approx(expected)


def test_a_training_pair_has_its_own_target_as_a_neighbour(model_dir):
    (pool,) = baselines.load(model_dir).candidates([TRAIN.sources[7]])
    consensus = pool.features[:, list(FEATURES).index("neighbour_consensus")]
    assert pool.texts[consensus.argmax()] == TRAIN.targets[7]


def test_a_short_budget_indexes_only_some_pairs(tmp_path, monkeypatch):
    monkeypatch.setattr(model, "_INDEXED_PAIRS", 0.5)
    train(tmp_path, dev=None, minutes=2)
    assert baselines.read_record(tmp_path / "nearest").data["train"].startswith("60 pairs")


def test_a_run_from_before_the_neighbours_opens(tmp_path):
    train(tmp_path, overrides={"neighbours": 0, "tuning_pairs": 0})
    assert not (tmp_path / "nearest").exists()
    record = baselines.read_record(tmp_path)
    del record.settings["neighbours"]
    record.sealed(tmp_path).write(tmp_path)
    weights = dict(zip(FEATURES, [0.08, 0.13, 0.17, 0.2, 0.11, 1.1, 0, 0.07], strict=False))
    (tmp_path / "weights.json").write_text(json.dumps(weights), "utf-8")
    hybrid = baselines.load(tmp_path)
    assert hybrid.weights.tolist() == [*weights.values(), 0, 0, 0, 0, 0]
    smt = baselines.load(tmp_path / "smt")
    assert chrf(hybrid.translate(TEST.sources)) > chrf(smt.translate(TEST.sources)) - 5


def test_every_line_gets_a_line_and_an_nbest_list(model_dir):
    hybrid = baselines.load(model_dir)
    lines = ["", "।", "?!" * 200, "Zoltán 🙂", " ".join(TEST.sources[:4]), TEST.sources[0]]
    translations = hybrid.translate(lines, beam=2)
    assert [*map(bool, translations)] == [*map(bool, lines)]
    lists = hybrid.nbest(lines, 3, beam=2)
    assert [found[0][0] for found in lists] == translations
    assert len(lists[-1]) == 3


def test_a_stopped_job_resumes_without_redoing_smt(model_dir, tmp_path, monkeypatch):
    step = Trainer._step

    def mortal(trainer):
        if trainer.position.step == 4:
            raise KeyboardInterrupt
        step(trainer)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, "_step", mortal)
        train(tmp_path)
    with pytest.raises(InputError, match="unfinished"):
        baselines.load(tmp_path)
    with pytest.raises(InputError, match="minutes: was None, now 5"):
        train(tmp_path, minutes=5)
    written = (tmp_path / "smt" / "model.safetensors").stat().st_mtime_ns
    train(tmp_path)
    assert (tmp_path / "smt" / "model.safetensors").stat().st_mtime_ns == written
    assert baselines.read_record(tmp_path).checksums == baselines.read_record(model_dir).checksums


def test_smt_trains_in_another_process_beside_a_gpu(model_dir, tmp_path, monkeypatch):
    monkeypatch.setattr(model, "_has_spare_cores", lambda device: True)
    monkeypatch.setattr("mtkit.baselines.smt.model.train", None)
    train(tmp_path, overrides={"tuning_pairs": 0})
    assert baselines.read_record(tmp_path).checksums == baselines.read_record(model_dir).checksums
    assert json.loads((tmp_path / "weights.json").read_bytes()) == FEATURES


def test_two_processes_train_one_model_with_monolingual_text(model_dir, tmp_path):
    for name, text in ("train", TRAIN), ("dev", DEV), ("more", TEST):
        write_lines(tmp_path / f"{name}.bn", text.sources)
        write_lines(tmp_path / f"{name}.en", text.targets)
    command = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2"]
    command += ["--local-addr=127.0.0.1", "-m", "mtkit", "train", "hybrid", "--track=bn-en"]
    command += ["--train=train", "--dev=dev", "--mono=more.en", "--out=run"]
    command += [f"--set={key}={value}" for key, value in SMALL.items()]
    subprocess.run(command, cwd=tmp_path, check=True)
    both, alone = (baselines.load(run) for run in (tmp_path / "run", model_dir))
    assert chrf(both.translate(TEST.sources)) > chrf(alone.translate(TEST.sources))


@pytest.mark.parametrize("overrides", [{"smt.order": 0}, {"heads": 5}, {"candidates": 0}])
def test_a_mistake_in_any_part_is_refused_at_once(tmp_path, overrides):
    with pytest.raises(InputError, match=r"order=0|heads=5|candidates=0"):
        train(tmp_path / "out", overrides=overrides)
    assert not (tmp_path / "out").exists()


def test_a_damaged_part_is_refused(model_dir, tmp_path):
    copy = shutil.copytree(model_dir, tmp_path / "copy")
    (copy / "transformer-subword" / "vocabulary.json").write_bytes(b"{}")
    with pytest.raises(InputError, match=r"vocabulary\.json is damaged"):
        baselines.load(copy)
