import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, count

import pytest

from mtkit.base.errors import InputError
from mtkit.corpora.tracks import add_track
from mtkit.formats.text import read_lines, write_lines
from mtkit.task import Task


def append(prefix, pairs):
    for language, lines in zip(("bn", "en"), zip(*pairs, strict=True), strict=True):
        path = prefix.with_suffix(f".{language}")
        write_lines(path, [*read_lines(path), *lines])


def test_each_cleaning_rule_is_counted_and_the_test_set_is_untouched(folder, splits, sentences):
    [bangla], [english] = sentences("bn", [0]), sentences("en", [0])
    dirty = [("…", "dots"), ("Same", "same!"), ("aami jaai", "I go"), ("না", "no " * 60)]
    append(splits["train"], [*dirty, (bangla, english), (bangla, english + "!")])
    append(splits["test"], [("", "blank source"), *dirty[::-1], dirty[0]])
    added = add_track(folder, "Bangla-English", **splits)
    counts = {name: each.count for name, each in added.record.dropped["train"].items()}
    rules = ["empty", "untranslated", "wrong-script", "length-ratio", "duplicate"]
    assert counts == dict.fromkeys(rules, 1) | {"leak": 0}
    assert added.track.sources("train") == [*sentences("bn", range(100)), bangla]
    assert added.track.sources("test") == read_lines(splits["test"].with_suffix(".bn"))
    assert re.search(r"length-ratio +1 ", str(added))
    kept = add_track(folder, "bn-en", **splits, keep=rules, keep_leaks=True, replace=True)
    assert kept.record.sizes["train"].segments == 106


def test_several_corpora_and_references_make_one_training_set(folder, splits, corpus, sentences):
    more = corpus("more", [0, 300, 301])
    write_lines(more.with_suffix(".en.2"), ["", "another way to say it", ""])
    track = add_track(folder, "bn-en", train=[splits["train"], more], test=splits["test"]).track
    assert track.sources("train") == sentences("bn", [*range(100), 300, 301, 300])
    assert not track.has("dev")


def test_any_pair_works_in_any_ratio_of_lengths(folder, tmp_path, sentences):
    write_lines(tmp_path / "c.tcy", sentences("ta", range(50)))
    write_lines(tmp_path / "c.qaa", [line * 5 for line in sentences("en", range(50))])
    added = add_track(folder, "tcy-qaa", train=tmp_path / "c", keep=["wrong-script"])
    assert sum(size.segments for size in added.record.sizes.values()) == 50


def test_a_lone_train_is_split_with_no_sentence_in_two_parts(data, tmp_path):
    def parts(name, source=data / "tatoeba-raw" / "ben.txt", **options):
        track = add_track(tmp_path / name, "bn-en", train=source, **options).track
        splits = ("train", "dev", "test")
        return [track.sources(split) + track.references(split)[0] for split in splits]

    first = parts("a")
    assert [len(part) // 2 for part in first] == [3697, 218, 435]
    folded = [{re.sub(r"[\s.,!?।'\"-]", "", line.lower()) for line in part} for part in first]
    assert all(one.isdisjoint(other) for one, other in combinations(folded, 2))
    write_lines(tmp_path / "back.tsv", read_lines(data / "tatoeba-raw" / "ben.txt")[::-1])
    assert list(map(sorted, parts("b", tmp_path / "back.tsv"))) == list(map(sorted, first))
    other = parts("c", seed=2, test_size=100)
    assert len(other[2]) == 200 and not set(other[2]) <= set(first[2])


def test_a_test_set_cut_beside_a_given_dev_set_avoids_it(folder, corpus):
    track = add_track(
        folder, "bn-en", train=corpus("a", range(40)), dev=corpus("b", range(35))
    ).track
    assert len(track.sources("test")) == 4
    assert set(track.sources("test")).isdisjoint(track.sources("dev"))


BAD = {
    "missing": (lambda s: {**s, "dev": "nowhere"}, "no such file"),
    "swapped": (lambda s: {"test": f"{s['test']}.en,{s['test']}.bn"}, "not in Bangla's script"),
    "nothing": (lambda s: {"dev": s["dev"]}, "Give `train="),
    "train is test": (lambda s: {**s, "train": s["test"]}, "no train segment is left.*20 leak"),
    "too small": (lambda s: {"train": s["dev"], "test_size": 50}, "only 10 of 10 pairs"),
    "size": (lambda s: {**s, "test_size": 5}, "test_size="),
    "rule": (lambda s: {**s, "keep": ["duplicates"]}, "Did you mean 'duplicate'"),
    "part": (lambda s: {**s, "test_part": "3/2"}, "not a part"),
}


@pytest.mark.parametrize("case", BAD)
def test_bad_input_changes_nothing(folder, splits, snapshot, case):
    change, message = BAD[case]
    with pytest.raises(InputError, match=message):
        add_track(folder / "deep", "bn-en", **change(splits))
    assert not folder.exists()
    add_track(folder, "bn-en", **splits)
    before = snapshot(folder)
    with pytest.raises(InputError, match=message):
        add_track(folder, "bn-en", **change(splits), replace=True)
    assert snapshot(folder) == before


def test_replacing_needs_asking_and_keeps_the_old_files(folder, splits, corpus, snapshot):
    add_track(folder, "bn-en", **splits)
    before = {name: data for name, data in snapshot(folder).items() if "bn-en/" in name}
    with pytest.raises(InputError, match="replace=True"):
        add_track(folder, "bn-en", test=splits["dev"])
    added = add_track(folder, "bn-en", test=splits["dev"], replace=True)
    assert added.old_files.is_relative_to(folder / "private")
    assert snapshot(added.old_files) == before
    assert not added.track.has("train") and len(added.track.sources("test")) == 10
    assert "no longer has a train" in str(added)


def test_a_participants_copy_takes_no_tracks(folder, splits):
    add_track(folder, "bn-en", **splits)
    shutil.rmtree(folder / "private")
    with pytest.raises(InputError, match="participant's copy"):
        add_track(folder, "ta-en", **splits)
    assert not (folder / "private").exists()


def test_a_crash_at_any_rename_leaves_the_old_task_or_the_new(
    tmp_path, splits, corpus, snapshot, monkeypatch
):
    """The folder is copied before each rename, which is what `kill -9` would leave."""
    folder = tmp_path / "task"
    add_track(folder, "ta-en", **splits)
    add_track(folder, "bn-en", **splits)
    old, crashes, numbers = snapshot(folder), [], count()

    def copying(move):
        def spy(source, destination):
            crashes.append(shutil.copytree(folder, tmp_path / f"crash{next(numbers)}"))
            move(source, destination)

        return spy

    test = corpus("new", range(5))
    with monkeypatch.context() as patch:
        patch.setattr(os, "rename", copying(os.rename))
        patch.setattr(os, "replace", copying(os.replace))
        add_track(folder, "bn-en", test=test, replace=True)
    states = []
    for crash in crashes:
        track = Task.open(crash).track("bn-en")
        assert track.references("test")  # Merely opening the task has finished the change.
        with Task.open(crash).locked():
            states.append([old, snapshot(folder)].index(snapshot(crash)))
    assert states == [0] + [1] * 8


def test_adds_at_once_see_each_other(folder, corpus, sentences):
    everything = corpus("all", range(60))
    tests = {"bn-en": range(10), "ta-en": range(10, 20), "bn-ta": range(20, 30)}
    arguments = [
        [
            sys.executable,
            "-m",
            "mtkit",
            "task",
            "add",
            folder,
            pair,
            "--train",
            everything,
            "--test",
            corpus(pair, numbers),
        ]
        for pair, numbers in tests.items()
    ]
    with ThreadPoolExecutor() as pool:
        done = list(pool.map(lambda line: subprocess.run(line, capture_output=True), arguments))
    assert [each.stderr for each in done] == [b""] * 3
    tracks = Task.open(folder).tracks
    assert sorted(track.name for track in tracks) == sorted(tests)
    for track in tracks:
        assert track.sources("train") == sentences(track.source_language, range(30, 60))


def test_the_command_line(cli, folder, splits, tmp_path):
    options = [part for name, path in splits.items() for part in (f"--{name}", path)]
    assert "100 train, 10 dev, 20 test" in cli("task", "add", folder, "bn-en", *options).stdout
    assert "public/bn-en/test.bn" in cli("task", "release", folder, "-o", tmp_path / "r.zip").stdout
    assert "Give it once" in cli("task", "add", folder, "ta-en", *options * 2, fails=True).stderr
