"""`mtkit.pairwise`."""

import doctest
import random

import numpy as np
import pytest
import sacrebleu

import mtkit
from mtkit.base.errors import InputError
from mtkit.metrics import pairs
from mtkit.metrics.registry import DEFAULT_METRICS


@pytest.mark.parametrize("metric", DEFAULT_METRICS)
def test_each_pair_scores_as_it_would_alone(metric, monkeypatch):
    monkeypatch.setattr(pairs, "BATCH_SEGMENTS", 1000)
    draw = random.Random(0)
    words = ["the", "The", "cats", "cat", "নৌকা", "।", "a,", *(f"w{n}" for n in range(30))]
    lines = [
        " ".join(draw.choices(words, range(37, 0, -1), k=draw.randint(1, 9))) for _ in range(70)
    ]
    lines += lines[:3]
    hypotheses = [line for line in lines for _ in lines]
    alone = mtkit.score(hypotheses, lines * len(lines), metrics=metric).segment_scores()[metric]
    assert np.array_equal(mtkit.pairwise(lines, metric).ravel(), alone)


def test_blank_candidates_score_as_in_sacrebleu():
    lines = ["the boat", "", "boat boat boat", " "]
    expected = [[sacrebleu.sentence_chrf(a, [b]).score for b in lines] for a in lines]
    assert mtkit.pairwise(lines) == pytest.approx(np.array(expected))
    assert all(np.isfinite(mtkit.pairwise(lines, metric)).all() for metric in DEFAULT_METRICS)
    assert (mtkit.pairwise([]).shape, mtkit.pairwise([""]).tolist()) == ((0, 0), [[0]])


def test_options_and_mistakes():
    assert mtkit.pairwise(["Boat", "boat"], lowercase=True).min() == 100
    assert doctest.testmod(pairs) == (0, 1)
    for arguments, message in [
        (["boat"], "not a str"),
        ([["boat"], "chrf,bleu"], "several metrics"),
        ([map(str, range(5000))], "limit is 4,096"),
    ]:
        with pytest.raises(InputError, match=message):
            mtkit.pairwise(*arguments)
