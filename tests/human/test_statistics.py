from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from mtkit.human import statistics
from mtkit.metrics.ratings import compare_ratings, signed_rank_p


@given(st.lists(st.lists(st.integers(1, 5), min_size=1, max_size=4), min_size=1, max_size=8))
def test_alpha_equals_its_definition_over_pairs(units):
    alpha = statistics.krippendorff_alpha(
        np.array([index for index, unit in enumerate(units) for _ in unit]),
        np.array([value for unit in units for value in unit], float),
    )
    shared = [unit for unit in units if len(unit) > 1]
    pool = [value for unit in shared for value in unit]

    def disagreement(values):
        return sum((a - b) ** 2 for a, b in permutations(values, 2)) / (len(values) - 1)

    if len(set(pool)) < 2:
        assert alpha is None
    else:
        assert alpha == pytest.approx(1 - sum(map(disagreement, shared)) / disagreement(pool))


@pytest.mark.parametrize("segments", [12, 200])
def test_p_values_are_scipys_two_sided_ones_on_the_shared_segments(segments):
    scores = np.random.default_rng(1).normal([[0], [1], [2]], 1, (3, segments))
    scores[0, 0] = scores[1, 1] = np.nan
    p_values = compare_ratings(scores).p_values
    for a, b in permutations(range(3), 2):
        expected = stats.wilcoxon(scores[a], scores[b], nan_policy="omit").pvalue
        assert p_values[a, b] == pytest.approx(expected, rel=1e-9, abs=0)


def test_one_sided_p_values_are_scipys_with_ties_zeros_and_gaps():
    random = np.random.default_rng(3)
    differences = random.integers(-3, 5, (40, 90)).astype(float)
    differences[random.random((40, 90)) < np.linspace(0, 1, 40)[:, None]] = np.nan
    expected = []
    for row in differences:
        row = row[np.nan_to_num(row) != 0]
        method = "exact" if len(row) <= 50 else "approx"
        expected.append(
            stats.wilcoxon(row, None, "wilcox", False, "greater", method)[1] if len(row) else 1
        )
    assert list(map(signed_rank_p, differences)) == pytest.approx(expected, rel=1e-9)


def test_a_higher_mean_wins_nothing_while_the_ranks_say_otherwise():
    scores = np.array([[100.0] + [0.0] * 40, [0.0] + [1.0] * 40])
    assert stats.wilcoxon(*scores).pvalue < 0.001
    assert compare_ratings(scores).p_values[0, 1] == 1


def test_the_interval_is_students():
    values = np.random.default_rng(2).normal(size=15)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert compare_ratings(values[None]).intervals[0] == pytest.approx(tuple(expected))


def test_too_little_to_correlate_gives_no_number():
    for x, y in ([1, 2], [1, 2]), ([1, 1, 1], [1, 2, 3]), ([1, 2, np.nan], [1, 2, 3]):
        pair = np.array(x, float), np.array(y, float)
        assert statistics.pearson(*pair) is statistics.kendall(*pair) is None
