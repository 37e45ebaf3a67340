import hashlib
import os
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from mtkit.base.errors import InputError
from mtkit.corpora import release as module
from mtkit.corpora.ledger import given_out
from mtkit.corpora.release import release
from mtkit.corpora.tracks import add_track
from mtkit.formats.text import write_lines
from mtkit.task import Task
from mtkit.task.access import publish
from mtkit.task.teams import ORGANIZER


@pytest.fixture
def track(folder, splits, corpus):
    leaky = corpus("leaky", [*range(100), 200, 201])
    write_lines(splits["test"].with_suffix(".en.2"), [f"second way {n}" for n in range(20)])
    return add_track(folder, "bn-en", **splits | {"train": leaky}, about="By *us*").track


def contents(folder):
    names = release(folder, folder.parent / "release.zip")
    with zipfile.ZipFile(folder.parent / "release.zip") as archive:
        assert archive.namelist() == names
        return {name: archive.read(name) for name in names}


def edit_rules(folder, old, new):
    path = folder / "task.toml"
    assert old in path.read_text("utf-8")
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")


def test_no_reference_seed_remark_or_stray_file_is_released(folder, track, splits):
    add_track(folder, "ta-en", train=splits["train"], seed=987654321)
    add_track(folder, "ta-en", train=splits["train"], seed=987654321, replace=True)
    shutil.copy(track.reference_path("test"), track.public / "test.en")
    shutil.copy(track.reference_path("test"), track.public / "notes.txt")
    edit_rules(folder, "[scoring]", "# The test set is from the Gazette.\n[scoring]")
    everything = b"\n".join(contents(folder).values()).decode()
    tracks = Task.open(folder).tracks
    secrets = [line for each in tracks for lines in each.references("test") for line in lines]
    secrets += [(folder / "private" / "seed").read_text().strip(), "987654321", "Gazette"]
    assert len(secrets) == 53 and track.sources("test")[0] in everything
    assert [secret for secret in secrets if secret in everything] == []
    assert str(splits["train"].parent) not in everything


def test_the_card_does_not_depend_on_the_references(tmp_path, splits):
    one = add_track(tmp_path / "one", "bn-en", **splits).track
    write_lines(splits["test"].with_suffix(".en"), ["quite other words " * 9] * 20)
    two = add_track(tmp_path / "two", "bn-en", **splits).track
    assert one.card_path.read_bytes() == two.card_path.read_bytes()
    assert "| train | 100 |" in one.card_path.read_text("utf-8")


def test_the_copy_is_a_task_with_the_same_rules_and_true_checksums(folder, track, tmp_path):
    edit_rules(folder, '"UTC"', '"Asia/Dhaka"')
    edit_rules(folder, "# closes = 2030-03-15 23:59:59", "closes = 2090-03-15")
    files = contents(folder)
    sums = dict(line.split("  ")[::-1] for line in files.pop("SHA256SUMS").decode().splitlines())
    assert sums == {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    assert "2090-03-15 23:59 Asia/Dhaka" in files["README.md"].decode()
    shutil.unpack_archive(tmp_path / "release.zip", tmp_path / "copy")
    copy = Task.open(tmp_path / "copy")
    assert copy.rules == Task.open(folder).rules and not copy.is_organizer
    assert copy.track().references("dev") == track.references("dev")


def test_sources_wait_for_the_phase_and_references_for_publishing(folder, track, splits):
    def test_files():
        return sorted(name for name in contents(folder) if "/test." in name)

    edit_rules(folder, "# opens = 2030", "opens = 2090")
    assert test_files() == []
    edit_rules(folder, "opens = 2090", "opens = 2020")
    publish(Task.open(folder), ORGANIZER)
    assert test_files() == ["public/bn-en/test.bn"]
    publish(Task.open(folder), ORGANIZER, references=True)
    with pytest.raises(InputError, match="given out"):
        add_track(folder, "ta-en", test=splits["test"])
    assert test_files() == [f"public/bn-en/test.{end}" for end in ("bn", "en", "en.2")]


@pytest.mark.parametrize("inside", [False, True])
def test_a_reference_pasted_into_public_text_stops_the_release(folder, track, tmp_path, inside):
    contents(folder)
    lines = track.references("dev")[0]
    pasted = f"So. {track.references('test')[0][3]} Yes." if inside else "Second way, 7!"
    write_lines(track.reference_path("dev"), [*lines[:-1], pasted])
    with pytest.raises(
        InputError, match=r"dev.en, line 10: this holds a hidden reference of bn-en"
    ):
        release(folder, tmp_path / "new.zip")
    assert not (tmp_path / "new.zip").exists()


def test_repeats_are_identical_and_packed_once(folder, track, tmp_path, monkeypatch):
    packings, pack = [], module._pack
    monkeypatch.setattr(module, "_pack", lambda *given: packings.append(pack(*given)))
    outputs = [tmp_path / f"{number}.zip" for number in range(6)]
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(lambda out: release(folder, out), outputs[:5]))
    assert len(packings) == 1
    os.utime(track.source_path("train"), (1e9, 1e9))
    release(folder, outputs[5])
    assert len(packings) == 2 and len({out.read_bytes() for out in outputs}) == 1


def test_a_release_that_cannot_be_written_gives_nothing_out(folder, track):
    with pytest.raises(OSError):
        release(folder, folder.parent / "data" / "dev.en" / "release.zip")
    assert not len(given_out(Task.open(folder)))


def test_a_published_track_can_be_corrected_but_its_references_stay_known(folder, track, splits):
    publish(Task.open(folder), ORGANIZER, references=True)
    add_track(folder, "bn-en", **splits, replace=True)
    add_track(folder, "bn-en", test=splits["dev"], replace=True)
    with pytest.raises(InputError, match="published or given out"):
        add_track(folder, "ta-en", test=splits["test"])


def test_references_that_replace_published_ones_are_hidden_until_published(folder, splits):
    add_track(folder, "bn-en", **splits)
    publish(Task.open(folder), ORGANIZER, references=True)
    assert "public/bn-en/test.en" in contents(folder)
    path = splits["test"].with_suffix(".en")
    for correction in b"First ", b"Second ":
        path.write_bytes(correction + path.read_bytes())
        add_track(folder, "bn-en", **splits, replace=True)
        assert "public/bn-en/test.en" not in contents(folder)
    publish(Task.open(folder), ORGANIZER, references=True)
    assert "public/bn-en/test.en" in contents(folder)


def test_a_reference_that_is_also_a_source_line_does_not_block_the_release(folder, tmp_path):
    write_lines(tmp_path / "t.bn", ["২০১৯", "2019", "ভাল কথা"])
    write_lines(tmp_path / "t.en", ["2019", "In 2019", "Good"])
    add_track(folder, "bn-en", test=tmp_path / "t")
    assert "public/bn-en/test.bn" in contents(folder)
    add_track(folder, "bn-en", test=tmp_path / "t", replace=True)
