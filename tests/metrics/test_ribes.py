"""RIBES against its definition, and against the scores of NTT's script."""

import csv
import math
import random
from itertools import combinations

import pytest

from mtkit.metrics import Scorer, score


def by_definition(hypothesis, reference):
    def starts(phrase, words):
        return [n for n in range(len(words)) if words[n : n + len(phrase)] == phrase]

    def place(word):
        for size in range(len(hypothesis)):
            for first in word - size, word:
                phrase = hypothesis[max(first, 0) : first + size + 1]
                found = starts(phrase, reference)
                if len(phrase) == size + 1 and len(found) == len(starts(phrase, hypothesis)) == 1:
                    return found[0] + word - first
        return None

    places = [each for each in map(place, range(len(hypothesis))) if each is not None]
    pairs = [a < b for a, b in combinations(places, 2)]
    if not (kendall := sum(pairs) / len(pairs) if pairs else len(places) == len(reference) == 1):
        return 0
    brevity = min(1, math.exp(1 - len(reference) / len(hypothesis)))
    return 100 * kendall * (len(places) / len(hypothesis)) ** 0.25 * brevity**0.1


@pytest.mark.parametrize("letters", ["ab", "abcd", "abcdefghijkl"])
def test_repetitive_lines_follow_the_definition(letters):
    draw = random.Random(0)
    sides = [[draw.choices(letters, k=draw.randint(n, 12)) for _ in range(300)] for n in (0, 1, 1)]
    hypotheses, *references = ([" ".join(words) for words in side] for side in sides)
    expected = [
        max(by_definition(line, each) for each in wanted)
        for line, *wanted in zip(*sides, strict=True)
    ]
    found = score(hypotheses, references, metrics="ribes").segment_scores()["ribes"]
    assert found == pytest.approx(expected)


def test_equals_ntts_script(data, read):
    with (data / "wmt21-bn-hi" / "ribes.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert len(rows) == 18
    for row in rows:
        scorer = Scorer(read(f"wmt21*/ref*/*.{row['pair']}.*"), metrics="ribes", recipe="raw")
        result = scorer.score(read(f"wmt21*/system*/*.{row['pair']}.hyp.{row['system']}.*"))
        assert f"{result['ribes'] / 100:.6f}" == row["ribes"]
