from dataclasses import replace

import pytest

from mtkit import add_track, baselines
from mtkit.base.errors import InputError
from mtkit.baselines import back_translation
from mtkit.baselines.job import Job
from mtkit.baselines.smt.system import System
from mtkit.corpora.reading import read_monolingual
from mtkit.demo.grammar import generate
from mtkit.formats.text import write_lines
from mtkit.metrics import score
from mtkit.training.tracks import train_corpus, train_track

PAIRS = generate(2300)
TRAIN, TEST = (
    baselines.ParallelText(*zip(*part, strict=True)) for part in (PAIRS[:150], PAIRS[150:300])
)
MONO = [target for _, target in PAIRS[300:]]


def train(model, out, dev=None, **options):
    baselines.train(model, TRAIN, dev, out, source_language="bn", target_language="en", **options)
    return baselines.load(out)


def bleu(translator):
    lines = translator.translate(TEST.sources)
    return score(lines, TEST.targets, metrics=["sacrebleu"])["sacrebleu"].score


def test_smt_writes_better_with_more_text(tmp_path):
    assert bleu(train("smt", tmp_path / "a", mono=MONO)) > bleu(train("smt", tmp_path / "b")) + 3


def test_blank_repeated_and_dev_lines_are_left_out(tmp_path):
    mono = ["", "New.", " New. ", TRAIN.targets[0], TEST.targets[0]]
    train("copy", tmp_path, TEST, mono=mono)
    assert baselines.read_record(tmp_path).data["mono"].startswith("1 lines")
    with pytest.raises(InputError, match="finished"):
        train("copy", tmp_path, TEST, mono=["Other."], reuse=True)


def test_files_are_read_as_people_save_them(tmp_path):
    write_lines(tmp_path / "train.bn", TRAIN.sources)
    write_lines(tmp_path / "train.en", TRAIN.targets)
    write_lines(packed := tmp_path / "news.gz", MONO[:5])
    (saved := tmp_path / "more.txt").write_bytes("\ufeffOne.\r\n\r\nTwo.".encode())
    assert read_monolingual([packed, saved], "en").source.lines.tolist() == [
        *MONO[:5],
        "One.",
        "",
        "Two.",
    ]
    with pytest.raises(InputError, match=r"train\.bn is not text in English"):
        files = [tmp_path / "train"], None, tmp_path / "out"
        train_corpus("smt", "bn-en", *files, mono=[saved, tmp_path / "train.bn"])


def test_a_tracks_own_text_needs_no_option(tmp_path):
    for name, lines in (("a.bn", TRAIN.sources), ("a.en", TRAIN.targets), ("news", MONO[:50])):
        write_lines(tmp_path / name, lines)
    track = add_track(
        tmp_path / "task", "bn-en", train=tmp_path / "a", mono=tmp_path / "news"
    ).track
    train_track("nearest", track, tmp_path / "out")
    assert baselines.read_record(tmp_path / "out").data["mono"].startswith("50 lines")


NETWORK = {"steps": 4, "width": 16, "evaluations": 1, "device": "cpu"}


def test_back_translation_resumes_and_gives_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(back_translation, "_CHUNK", 100)
    translate, chunks = System.translate, []

    def mortal(self, lines):
        chunks.append(lines)
        if len(chunks) == 3:
            raise KeyboardInterrupt
        return translate(self, lines)

    options = {"mono": [*MONO[:450], "\u200b", "Zebras graze."], "overrides": NETWORK}
    whole = train("transformer-subword", tmp_path / "whole", **options)
    assert "Z" in "".join(whole.tokenizer.target.pieces)
    monkeypatch.setattr(System, "translate", mortal)
    with pytest.raises(KeyboardInterrupt):
        train("transformer-subword", tmp_path / "cut", **options)
    train("transformer-subword", tmp_path / "cut", **options)
    assert len(chunks) == 6
    records = [baselines.read_record(tmp_path / name) for name in ("whole", "cut")]
    assert records[0].checksums == records[1].checksums
    assert "back-translation" not in records[1].files


def test_back_translation_keeps_to_its_share_and_to_its_first_choice(tmp_path, caplog):
    job = Job("stacked-lstm", TRAIN, None, "bn", "en", tmp_path, MONO, minutes=1e-6)
    text = back_translation.add_pairs(job)
    assert len(text) == len(TRAIN) + 1000 and "1,000 of the 2,000" in caplog.text
    assert back_translation.add_pairs(replace(job, minutes=5)) == text
    true_sources = [{e: b for b, e in PAIRS}[target] for target in text.targets[len(TRAIN) :]]
    assert score(text.sources[len(TRAIN) :], true_sources, metrics=["chrf"])["chrf"].score > 40
