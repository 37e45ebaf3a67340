import pytest

from mtkit import add_track, baselines
from mtkit.base.errors import InputError
from mtkit.baselines.neural.batches import Pairs
from mtkit.corpora.reading import read_monolingual
from mtkit.demo.grammar import generate
from mtkit.formats.text import write_lines
from mtkit.metrics import score
from mtkit.training.sweep import sweep_track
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
    write_lines(tmp_path / "b.bn", TEST.sources[:10])
    write_lines(tmp_path / "b.en", TEST.targets[:10])
    files = {"train": tmp_path / "a", "dev": tmp_path / "b", "mono": tmp_path / "news"}
    track = add_track(tmp_path / "task", "bn-en", **files).track
    train_track("nearest", track, tmp_path / "out")
    sweep_track("smt", "tuning_rounds=0", track, tmp_path)
    for name in ("out", "tuning_rounds-0"):
        assert baselines.read_record(tmp_path / name).data["mono"].startswith("50 lines")


def test_a_network_learns_from_back_translations_and_ends_on_the_real_pairs(tmp_path, monkeypatch):
    sizes, padded = [], Pairs.padded
    settings = {"width": 48, "steps": 160, "batch_tokens": 300, "evaluations": 1, "device": "cpu"}
    alone = train("transformer-subword", tmp_path / "a", overrides=settings)
    monkeypatch.setattr(Pairs, "padded", lambda *a: sizes.append(len(a[0])) or padded(*a))
    helped = train("transformer-subword", tmp_path / "b", overrides=settings, mono=MONO)
    assert bleu(helped) > bleu(alone) + 3
    assert not (tmp_path / "b" / "back-translation").exists()
    assert min(sizes[:120]) > 1000
    assert sizes[120:160].count(len(TRAIN)) == 20
