from random import Random

import pytest
import sacrebleu

from mtkit.base.errors import InputError
from mtkit.formats.text import read_lines, write_lines
from mtkit.metrics import score
from mtkit.training.combination import combine, consensus


@pytest.fixture
def files(tmp_path):
    def write(*texts):
        paths = [tmp_path / f"{number}.txt" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_bytes(text.encode())
        return paths

    return write


def test_the_choice_has_the_highest_expected_chrf():
    random = Random(0)
    for _ in range(30):
        systems = [
            [" ".join(random.choices(["a", "boat", "is", "late"], k=5)) for _ in range(size)]
            for size in (1, 2, 4)
        ]

        def expected(text, systems=systems):
            chrf = sacrebleu.sentence_chrf
            return sum(chrf(text, [other]).score / len(s) for s in systems for other in s)

        best = max(expected(text) for system in systems for text in system)
        assert expected(consensus(systems)) == pytest.approx(best)


def test_the_command_takes_outputs_and_nbest_lists_as_people_save_them(cli, files, tmp_path):
    paths = files(
        "\ufeffThe boat is late.\r\n\r\nNonsense\r\n\r\n",
        "A goat is fat.\n\nWe eat rice.",
        "0 ||| The boat is late. ||| -1\n0 ||| A boat ||| -2\n1 |||  ||| 0\n"
        "2 ||| We eat rice. ||| LM0= -4 ||| -1\n\n",
    )
    assert cli("combine", *paths).stdout == "The boat is late.\n\nWe eat rice.\n"
    assert combine(paths[2:], tmp_path / "out.txt") == read_lines(tmp_path / "out.txt")


@pytest.mark.parametrize(
    ("texts", "output", "message"),
    [
        (["a", "b"], None, "three or more"),
        (["a", "b", "c\nd"], None, r"2\.txt has 2"),
        (["0 ||| a ||| 1\n2 ||| b ||| 1"], None, r"0\.txt, line 2"),
        (["1 ||| a ||| 1"], None, "numbered from 0"),
        (["a", "b", '<?xml version="1.0"?><dataset></dataset>'], None, "not plain text"),
        (["a", "b", "c"], "1.txt", "would be lost"),
        (["a", "b", "c"], "out.xml", "plain text"),
    ],
)
def test_refusals(files, tmp_path, texts, output, message):
    with pytest.raises(InputError, match=message):
        combine(files(*texts), output and tmp_path / output)


def test_the_consensus_of_real_systems_beats_their_median(data, tmp_path):
    [reference] = data.glob("wmt21-bn-hi/references/*bn-hi*")
    references = read_lines(reference)[:100]
    for number, path in enumerate(sorted(data.glob("wmt21-bn-hi/system-outputs/*bn-hi*"))):
        write_lines(tmp_path / f"{number}.txt", read_lines(path)[:100])
    paths = sorted(tmp_path.iterdir())
    outputs = [combine(paths), *map(read_lines, paths)]
    together, *alone = (score(h, references, metrics=["chrf"])["chrf"].score for h in outputs)
    assert together > sorted(alone)[len(alone) // 2]
