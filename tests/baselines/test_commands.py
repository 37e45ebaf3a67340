import shlex

import pytest

from mtkit import baselines
from mtkit.base.errors import InputError
from mtkit.baselines.nearest import Nearest
from mtkit.corpora.tracks import add_track
from mtkit.demo.grammar import generate
from mtkit.formats.text import read_lines, write_lines
from mtkit.formats.translations import read_translations
from mtkit.submissions.intake import Upload, submit
from mtkit.task import Task
from mtkit.task.teams import ORGANIZER
from mtkit.training.tracks import run_baselines, track_text, train_corpus, train_track
from mtkit.training.translation import translate

PAIRS = generate(260)


@pytest.fixture
def task(tmp_path):
    splits = {"train": PAIRS[:200], "dev": PAIRS[200:220], "test": PAIRS[220:]}
    for split, pairs in splits.items():
        for side, language in enumerate(("bn", "en")):
            write_lines(tmp_path / f"{split}.{language}", [pair[side] for pair in pairs])
    add_track(tmp_path / "t", "bn-en", **{split: tmp_path / split for split in splits})
    return Task.open(tmp_path / "t")


def test_train_on_plain_data_and_translate_a_pipe(cli, task, tmp_path):
    cli(
        "train",
        "nearest",
        "--train",
        "train",
        "--track",
        "bangla-english",
        "--out",
        "run",
        cwd=tmp_path,
    )
    stdin = f"\ufeff{PAIRS[0][0]}\r\n\r\n{PAIRS[1][0]}"
    done = cli("translate", "run", stdin=stdin, cwd=tmp_path)
    assert (done.stdout, done.stderr) == (f"{PAIRS[0][1]}\n\n{PAIRS[1][1]}\n", "")


def test_every_format_holds_the_same_translation(task, tmp_path):
    track = task.track()
    train_track("nearest", track, tmp_path / "run")
    expected = baselines.load(tmp_path / "run").translate(track.sources("test"))
    for suffix in ("txt", "tsv", "xml", "sgm", "jsonl"):
        translate(tmp_path / "run", track.source_path("test"), output := tmp_path / f"out.{suffix}")
        assert (
            read_translations(output.name, output.read_bytes(), track.source_text("test"))
            == expected
        )


@pytest.mark.parametrize(
    ("output", "options", "message"),
    [
        ("test.bn", {}, "would be lost"),
        ("out.txt", {"beam": 0}, "`beam=0`"),
        ("out.txt", {"nbest": 2}, "no n-best"),
        ("out.xml", {"nbest": 2}, "plain text"),
        ("t", {}, "folder"),
    ],
)
def test_translate_refuses(task, tmp_path, output, options, message):
    train_track("copy", task.track(), tmp_path / "run")
    with pytest.raises(InputError, match=message):
        translate(tmp_path / "run", tmp_path / "test.bn", tmp_path / output, **options)
    assert not list(tmp_path.glob("out.*"))
    assert read_lines(tmp_path / "test.bn") == task.track().sources("test")


def test_nbest_lists_and_attention_maps(task, tmp_path):
    train_track("bilstm-attention", task.track(), run := tmp_path / "run", overrides={"steps": 5})
    write_lines(source := tmp_path / "in.bn", ["", PAIRS[0][0]])
    best = translate(run, source, beam=3, attention=tmp_path / "maps")
    assert [path.name for path in (tmp_path / "maps").iterdir()] == ["line-2.png"]
    translate(run, source, tmp_path / "nbest.txt", beam=3, nbest=2)
    rows = [line.split(" ||| ") for line in read_lines(tmp_path / "nbest.txt")]
    assert [text for number, text, _ in rows if number == "1"][:1] == best[1:]


def test_baseline_says_a_command_that_works(cli, task, tmp_path):
    done = cli("baseline", "copy", "--task", "t", cwd=tmp_path)
    assert read_lines(tmp_path / done.stdout.strip()) == task.track().sources("test")
    cli(*shlex.split(done.stderr.partition("mtkit ")[2]), cwd=tmp_path)


def test_baselines_are_entered_once_and_marked(task, tmp_path):
    for side, language in enumerate(("bn", "en")):
        write_lines(tmp_path / f"more.{language}", [pair[side] for pair in generate(280)[260:]])
    add_track(task.folder, "en-bn", test=tmp_path / "more")

    def run():
        return list(run_baselines(["copy", "nearest"], task, tmp_path / "runs", submit=True))

    first, second = run(), run()
    done = [(each.model, each.track.name) for each in first]
    assert done == [("copy", "bn-en"), ("nearest", "bn-en"), ("copy", "en-bn")]
    assert all(each.receipt.run.marks == ["baseline"] for each in first)
    assert all(each.receipt.duplicate for each in second)


def test_a_baseline_that_writes_nonsense_is_entered_and_marked(task, tmp_path, monkeypatch):
    monkeypatch.setattr(
        Nearest, "translate_segments", lambda _, lines, beam: ["a@@ b"] * len(lines)
    )
    [done] = run_baselines(["nearest"], task, tmp_path / "runs", submit=True)
    assert done.receipt.run.marks == ["baseline", "checks overruled"]


def test_a_baseline_never_takes_a_teams_place(task, tmp_path):
    submit(task, ORGANIZER, Upload("a.txt", (tmp_path / "test.en").read_bytes(), team="Nearest"))
    for models in (["copy", "nearest"], ["copy", "nearst"]):
        with pytest.raises(InputError, match="'nearest'"):
            list(run_baselines(models, task, tmp_path / "runs", submit=True))
    assert not (tmp_path / "runs").exists()


def test_dev_has_a_reference_where_the_first_translator_gave_none(task):
    track = task.track()
    [references] = track.references("dev")
    write_lines(track.reference_path("dev", 2), references)
    write_lines(track.reference_path("dev"), ["", *references[1:]])
    assert track_text(track)[1].targets == references


def test_advice_on_plain_data_names_the_command_that_takes_it(task, tmp_path):
    english = tmp_path / "train.en"
    with pytest.raises(InputError, match=r"keep=wrong-script.*`mtkit task add`"):
        train_corpus("copy", "bn-en", [f"{english},{english}"], None, tmp_path / "run")
