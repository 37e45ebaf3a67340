import random

import pytest

from mtkit.base.errors import InputError
from mtkit.baselines.smt.alignment import MAX_WORDS, MODELS, align
from mtkit.formats.text import write_lines


@pytest.mark.parametrize("model", MODELS)
def test_a_reversed_language_is_aligned_exactly(model):
    draw = random.Random(0)
    sentences = [draw.sample(range(30), draw.randint(2, 8)) for _ in range(300)]
    sources = [" ".join(f"s{word}" for word in words) for words in sentences]
    targets = [
        " ".join(f"t{word}" for word in words[::-1]).capitalize() + "." for words in sentences
    ]
    result = align(sources, targets, model=model)
    assert result.links == [[(i, len(s) - 1 - i) for i in range(len(s))] for s in sentences]
    assert {entry[:3] for entry in result.lexicon} == {(f"s{n}", f"t{n}", 1) for n in range(30)}


def test_blank_sides_get_no_links():
    assert align(["a", "", "b", "a"], ["x", "y", " ", "x"]).lines() == ["0-0", "", "", "0-0"]
    assert align(["", ""], ["x", ""]).lines() == ["", ""]
    assert align([], []).lines() == []


@pytest.mark.parametrize(
    ("sources", "options", "message"),
    [
        (["a", "b"], {}, "2 source lines and 1 target"),
        (["a " * (MAX_WORDS + 1)], {}, "line 1: 1,001 words"),
        (["a"], {"model": "ibm4"}, "Unknown alignment model"),
        (["a"], {"heuristic": "intersect"}, "Did you mean 'intersection'"),
        (["a"], {"iterations": 0}, "`iterations=0`"),
    ],
)
def test_refusals(sources, options, message):
    with pytest.raises(InputError, match=message):
        align(sources, ["x"], **options)


def test_the_command(cli, generated, tmp_path):
    source, target = tmp_path / "train.bn", tmp_path / "train.en"
    sources, targets = zip(*generated, strict=True)
    write_lines(source, sources)
    target.write_bytes(("\ufeff" + "\r\n".join(targets) + "\r\n\r\n").encode())
    done = cli("align", source, target, "--lexicon", tmp_path / "lexicon.tsv")
    assert done.stdout.splitlines() == align(sources, targets).lines()
    rows = (tmp_path / "lexicon.tsv").read_text(encoding="utf-8").splitlines()
    best = {row.split("\t")[0]: row.split("\t")[1] for row in reversed(rows)}
    assert [best[word] for word in ("করিম", "আমি", "আজ")] == ["karim", "i", "today"]
    assert "named twice" in cli("align", source, target, "-o", target, fails=True).stderr
