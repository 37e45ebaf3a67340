import numpy as np
import pytest
from scipy import stats

from mtkit.base.errors import InputError
from mtkit.metrics import Scorer, compare, rank_ranges, score
from mtkit.metrics.registry import DEFAULT_METRICS

TESTS = ["bootstrap", "randomization"]


@pytest.fixture(scope="module")
def results(generated):
    references, system = generated
    scorer = Scorer(references)
    return [scorer.score(system(errors)) for errors in (0.4, 0.2, 0.21)]


@pytest.mark.parametrize("test", TESTS)
@pytest.mark.parametrize("metric", DEFAULT_METRICS)
def test_only_a_real_difference_is_significant(results, metric, test):
    weak, strong, _ = (result[metric].statistics for result in results)
    one_line_changed = np.vstack([weak[:1], strong[1:]])
    found = compare([weak, strong, strong, one_line_changed], metric, test=test, samples=200)
    assert found.scores[:2] == pytest.approx([result[metric].score for result in results[:2]])
    assert ((found.intervals[:, 0] < found.scores) & (found.scores < found.intervals[:, 1])).all()
    assert found.p_values[0, 1] == 1 / 201
    assert found.p_values[1, 2] == 1
    assert found.p_values[1, 3] > (0.99 if test == "randomization" else 0.25)
    assert found.rank_ranges.tolist() == [[4, 4], [1, 3], [1, 3], [1, 3]]
    assert found.clusters.tolist() == [2, 1, 1, 1]


@pytest.mark.parametrize("test", TESTS)
@pytest.mark.parametrize("metric", ["bleu", "chrf++", "ter", "meteor"])
def test_equally_good_systems_differ_one_time_in_twenty(results, metric, test):
    """Each system takes every segment from one of two others, by the toss of a coin."""
    one, other = (result[metric].statistics for result in results[:2])
    random, p_values = np.random.default_rng(0), []
    for seed in range(50):
        systems = [np.where(random.random((len(one), 1)) < 0.5, one, other) for _ in range(20)]
        found = compare(systems, metric, test=test, samples=199, seed=seed)
        p_values += np.diag(found.p_values, 1)[::2].tolist()
    assert 0.025 < np.mean(np.array(p_values) < 0.05) < 0.075


def test_a_mean_gets_the_textbook_interval_and_p_value(results):
    statistics = [result["meteor"].statistics for result in results[1:]]
    one, other = (100 * rows[:, 0] for rows in statistics)
    for test in TESTS:
        found = compare(statistics, "meteor", test=test, samples=5000)
        assert found.p_values[0, 1] == pytest.approx(stats.ttest_rel(one, other).pvalue, abs=0.03)
    interval = stats.norm.interval(0.95, one.mean(), stats.sem(one))
    assert found.intervals[0] == pytest.approx(interval, abs=0.1)


def test_only_the_seed_decides_the_draws(results):
    statistics = [result["chrf"].statistics for result in results]
    three, two = compare(statistics, "chrf", seed=0), compare(statistics[1:], "chrf", seed=0)
    assert three.p_values[1, 2] == two.p_values[0, 1]
    assert three.intervals[1:] == pytest.approx(two.intervals)
    assert compare(statistics[1:], "chrf", seed=1).intervals != pytest.approx(two.intervals)


def test_a_cluster_ends_only_where_all_above_beat_all_below():
    # b and c cannot be told apart, nor c and d; b beats d; a beats all.
    p_values = np.full((4, 4), 0.01)
    p_values[[1, 2, 2, 3], [2, 1, 3, 2]] = 0.3
    ranges, clusters = rank_ranges([9, 7, 6, 5], p_values)
    assert ranges.tolist() == [[1, 1], [2, 3], [2, 4], [3, 4]]
    assert clusters.tolist() == [1, 2, 2, 2]


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (3, {}, "same segments"),
        (2, {"test": "t"}, "Unknown test"),
        (2, {"samples": 0}, "from 1 to"),
        (2, {"seed": -1}, "0 or more"),
    ],
)
def test_mistakes(rows, options, message):
    with pytest.raises(InputError, match=message):
        compare([np.ones((2, 2)), np.ones((rows, 2))], "ter", **options)


def test_results_are_compared_only_if_they_were_scored_alike():
    results = [score([line], ["a b c"], metrics="chrf") for line in ("a b", "a c")]
    assert compare(results, "chrF").scores.tolist() == [each["chrf"].score for each in results]
    with pytest.raises(InputError, match="score each with that metric"):
        compare(results, "bleu")
    with pytest.raises(InputError, match="different signatures"):
        compare([*results, score(["a"], ["a b c"], recipe="raw")], "chrf")


@pytest.mark.parametrize("segments", range(1, 6))
def test_a_few_segments_prove_nothing(segments):
    systems = [np.tile([edits, 10.0], (segments, 1)) for edits in (1, 9)]
    assert compare(systems, "ter").p_values[0, 1] == 2 * 0.5**segments
