import gzip
import zipfile

import pytest

from mtkit.base.errors import InputError
from mtkit.formats import archive
from mtkit.formats.archive import members


def test_nested_archives_open_and_litter_is_skipped(zipped):
    inner = zipped({"run2.txt.gz": gzip.compress(b"two")})
    files = {
        "heron/": b"",
        "heron\\run1.txt": b"one",
        "heron/more.zip": inner,
        "__MACOSX/heron/._run1.txt": b"x",
        "heron/.DS_Store": b"x",
        "Thumbs.db": b"x",
    }
    assert dict(members("h.zip", zipped(files))) == {
        "h.zip/heron/run1.txt": b"one",
        "h.zip/heron/more.zip/run2.txt": b"two",
    }


def test_a_plain_file_and_a_workbook_are_their_own_member(zipped):
    workbook = zipped({"[Content_Types].xml": b"", "xl/workbook.xml": b""})
    assert list(members("a.txt", b"text")) == [("a.txt", b"text")]
    assert list(members("a.xlsx", workbook)) == [("a.xlsx", workbook)]


def test_a_workbook_stored_in_a_zip_is_found(zipped):
    workbook = zipped({"[Content_Types].xml": b"", "xl/workbook.xml": b""})
    packed = zipped({"run.xlsx": workbook}, zipfile.ZIP_STORED)
    assert list(members("h.zip", packed)) == [("h.zip/run.xlsx", workbook)]


def test_names_are_never_paths(zipped, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    assert [data for _, data in members("h.zip", zipped({"../out.txt": b"x"}))] == [b"x"]
    assert list(tmp_path.rglob("*")) == [tmp_path / "here"]


def test_the_size_limit_covers_all_depths_together(zipped):
    half = gzip.compress(b"a" * 600_000)
    for data in (
        zipped({"a": b"a" * 2**21}),
        gzip.compress(b"a" * 2**21),
        zipped({"a": half, "b": half}),
    ):
        with pytest.raises(InputError, match="limit of 1 MiB"):
            list(members("h.zip", data, limit=2**20))


def test_depth_and_count_limits(zipped, monkeypatch):
    data = b"text"
    for _ in range(archive.MAX_DEPTH):
        data = zipped({"inner": data})
    assert len(list(members("h.zip", data))) == 1
    with pytest.raises(InputError, match="nested deeper"):
        list(members("h.zip", zipped({"inner": data})))
    monkeypatch.setattr(archive, "MAX_ENTRIES", 5)
    three = zipped(dict.fromkeys("abc", b"x"))
    for data in (zipped(dict.fromkeys("abcdef", b"x")), zipped({"a": three, "b": three})):
        with pytest.raises(InputError, match="limit of 5 files"):
            list(members("h.zip", data))


def test_damage_and_passwords_are_named(zipped):
    data = zipped({"a.txt": b"text" * 100})
    with pytest.raises(InputError, match="damaged or incomplete"):
        list(members("h.zip", data[:-30]))
    locked = bytearray(data)
    locked[data.index(b"PK\x01\x02") + 8] |= 1
    with pytest.raises(InputError, match="password"):
        list(members("h.zip", bytes(locked)))
