import os
import subprocess
import sys

import pytest

from mtkit.base import atomic


@pytest.fixture
def held(monkeypatch):
    """Refuses that many renames, as Windows does while another program has the file open."""

    def hold(times):
        refusals, rename = iter(range(times)), os.replace

        def replace(source, destination):
            if next(refusals, None) is not None:
                raise PermissionError(13, "Access is denied", str(source), None, str(destination))
            rename(source, destination)

        monkeypatch.setattr(os, "replace", replace)
        monkeypatch.setattr(atomic.time, "sleep", lambda seconds: None)

    return hold


def test_a_write_waits_for_a_passing_reader(tmp_path, held):
    held(2)
    atomic.write_text(tmp_path / "task.toml", "new\n")
    assert (tmp_path / "task.toml").read_bytes() == b"new\n"


def test_a_failed_write_names_the_file_and_leaves_it_whole(tmp_path, held):
    atomic.write_text(path := tmp_path / "scores.csv", "old")
    held(1000)
    with pytest.raises(PermissionError) as refusal:
        atomic.write_text(path, "new")
    assert refusal.value.filename == str(path)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


def test_the_next_write_removes_what_a_killed_one_left_and_spares_one_under_way(tmp_path):
    code = """
import sys, pathlib
from mtkit.base.atomic import replacing
with replacing(pathlib.Path(sys.argv[1])) as scratch:
    print(scratch.write_text("half"), flush=True)
    input()
"""
    command = [sys.executable, "-c", code, tmp_path / "backup.zip"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        atomic.write_text(tmp_path / "other.txt", "")
        assert len(list(tmp_path.glob(".partial-*/backup.zip"))) == 1
        writer.kill()
    atomic.write_text(tmp_path / "other.txt", "")
    assert [each.name for each in tmp_path.iterdir()] == ["other.txt"]
