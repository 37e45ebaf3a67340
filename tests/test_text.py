import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtkit.base.errors import InputError
from mtkit.formats.text import (
    decode,
    drop_surplus_blanks,
    read_bytes,
    read_lines,
    split_lines,
    write_lines,
)

segments = st.lists(st.text("aক \t\u2028\x85\x0c", max_size=4), max_size=5)


@given(segments, st.sampled_from(["\n", "\r\n", "\r"]), st.booleans(), st.booleans())
def test_every_way_to_save_gives_the_same_segments(lines, end, mark, final):
    lines = [*lines, "last"]
    text = "\ufeff" * mark + end.join(lines) + end * final
    assert split_lines(decode(text.encode(), "a.txt")) == lines


def test_a_stray_carriage_return_starts_no_segment():
    assert split_lines("a\rb\nc\n") == ["a\rb", "c"]
    assert split_lines("a\rb\n") == ["a\rb"]


def test_only_surplus_blank_lines_go():
    assert drop_surplus_blanks(["a", "", "b", "", " ", ""], 4) == ["a", "", "b", ""]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b"\xef\xbb\xbfone\n\xe9\n", "a.txt, line 2.*UTF-8"),
        ("a.txt", "one".encode("utf-16-le"), "a.txt, line 1.*UTF-8"),
        ("a.txt", b"one\rtwo\r\xe9", "a.txt, line 3.*UTF-8"),
        ("a.gz", gzip.compress(b"one\n" * 99)[:-9], "a.gz is not a complete gzip"),
    ],
)
def test_unreadable_files_are_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_lines(tmp_path / name)


def test_the_limit_applies_after_unpacking(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"a" * (2**20 + 1)))
    with pytest.raises(InputError, match="limit of 1 MiB"):
        read_bytes(tmp_path / "a.gz", 2**20)


@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz", "A.GZ"])
def test_what_is_written_can_be_read(tmp_path, name):
    write_lines(tmp_path / name, ["a\0b", "", "c\nd"])
    assert read_lines(tmp_path / name) == ["a b", "", "c d"]
