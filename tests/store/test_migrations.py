import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import pytest

from mtkit.base.errors import InputError
from mtkit.store import migrations
from mtkit.store.connection import reading, store_path


@pytest.fixture
def owner(tmp_path):
    (tmp_path / "a #folder?").mkdir()
    return SimpleNamespace(private=tmp_path / "a #folder?")


@pytest.fixture
def old(owner):
    with closing(sqlite3.connect(store_path(owner))) as database:
        database.executescript(
            f"{migrations.STEPS[0].read_text()} INSERT INTO teams VALUES (1, 'heron', 'heron', '');"
            "PRAGMA user_version = 1; PRAGMA journal_mode = WAL;"
        )
    return owner


def teams(owner):
    with reading(owner) as database:
        return [name for (name,) in database.execute("SELECT name FROM teams")]


def dump(path):
    with closing(sqlite3.connect(path)) as database:
        return migrations.format_of(database), list(database.iterdump())


def test_steps_are_numbered_without_gaps():
    assert [int(step.name[:3]) for step in migrations.STEPS] == [*range(1, migrations.FORMAT + 1)]


def test_many_connections_migrate_once_and_keep_the_old_store(old):
    path = store_path(old)
    with closing(sqlite3.connect(path, isolation_level=None)) as server:
        server.execute("INSERT INTO teams VALUES (2, 'egret', 'egret', '')")  # Only in the journal.
        before = dump(path)
        with ThreadPoolExecutor(8) as pool:
            assert {len(each) for each in pool.map(teams, [old] * 8)} == {2}
        assert migrations.format_of(server) == migrations.FORMAT
    assert dump(f"{path}.format-1") == before


def test_a_step_that_fails_changes_nothing(old, monkeypatch, tmp_path):
    broken = tmp_path / "999_broken.sql"
    broken.write_text("DELETE FROM teams;\nSELECT * FROM nowhere;\n")
    monkeypatch.setattr(migrations, "STEPS", [*migrations.STEPS, broken])
    before = dump(store_path(old))
    with pytest.raises(sqlite3.OperationalError, match="nowhere"):
        teams(old)
    assert dump(store_path(old)) == before


@pytest.mark.parametrize("trace", ["store.made", "store.lock"])
def test_a_lost_store_is_made_anew_only_when_asked(owner, trace):
    if trace == "store.made":
        teams(owner)
        store_path(owner).unlink()
    else:
        (owner.private / trace).touch()
    with pytest.raises(InputError, match=f"restore a backup.*delete .*{trace}"):
        teams(owner)
    assert not store_path(owner).exists()
    (owner.private / trace).unlink()
    assert teams(owner) == []
