from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as limits
from hypothesis import strategies as st

from mtkit.base.errors import InputError
from mtkit.formats.text import write_lines
from mtkit.metrics import normalize, score
from mtkit.report.analysis import Analysis, most_different
from mtkit.report.analyze import analyze, short_names
from mtkit.report.words import count_words, number_words, word_differences

segments = st.lists(st.sampled_from(["a", "b", "c", "নদী", ","]), max_size=9).map(" ".join)
rows = st.lists(st.tuples(segments.filter(bool), segments, segments), min_size=1, max_size=12)


def ngrams(line):
    words = line.split()
    return Counter(
        " ".join(words[start : start + order])
        for order in range(1, 5)
        for start in range(len(words) - order + 1)
    )


@given(rows)
@limits(max_examples=60)
def test_ngram_counts_equal_plain_counting(rows):
    reference, first, second = zip(*rows, strict=True)
    analysis = Analysis([reference], [first, second])

    def total(counters):
        return sum(counters, Counter())

    wanted, produced = (total(map(ngrams, text)) for text in (reference, first))
    right = [total(ngrams(row[0]) & ngrams(row[side]) for row in rows) for side in (1, 2)]
    for found, (one, other) in zip(
        [*analysis.ngram_imbalance(0), *analysis.ngram_advantages(0, 1)],
        [(produced, wanted), (wanted, produced), right, right[::-1]],
        strict=True,
    ):
        assert all(
            (each.count, each.other_count) == (one[each.text], other[each.text]) for each in found
        )
        assert all(each.count > each.other_count for each in found)
        assert found or not any(count > 1 and not other[text] for text, count in one.items())


@given(rows)
@limits(max_examples=60)
def test_word_accuracy_equals_plain_counting(rows):
    reference, hypotheses, _ = zip(*rows, strict=True)
    training = ["a " * 12, "b , ,"]
    training = count_words(training)
    breakdown = Analysis([reference], [hypotheses], training=training).accuracy_by_frequency()
    expected = {}
    for label, words in {"0": ["c", "নদী"], "1": ["b"], "2": [","], "10–99": ["a"]}.items():
        counts = np.array(
            [[text.split().count(w) for text in row[:2]] for row in rows for w in words]
        )
        if counts[:, 0].any():
            expected[label] = 200 * counts.min(axis=1).sum() / counts.sum()
    assert dict(zip(breakdown.labels, breakdown.values[0], strict=True)) == pytest.approx(expected)


@pytest.mark.parametrize("metric", ["chrf++", "ter"])
def test_a_length_bucket_scores_as_its_segments_do_alone(original, teams, metric):
    (reference,), lines = (
        original.task.track("bn-en").references("test"),
        original.outputs["bn-en", teams[2]],
    )
    statistics = score(lines, reference, metrics=[metric])[metric].statistics
    breakdown = Analysis([reference], [lines]).scores_by_length([statistics], metric)
    assert sum(breakdown.counts) == len(reference) and len(breakdown.labels) > 3
    for label, value in zip(breakdown.labels, breakdown.values[0], strict=True):
        bounds = [int(bound) for bound in label.replace("+", "–999").split("–")]
        pairs = [
            p
            for p in zip(lines, reference, strict=True)
            if bounds[0] <= len(p[1].split()) <= bounds[-1]
        ]
        alone = score(*map(list, zip(*pairs, strict=True)), metrics=[metric])
        assert value == pytest.approx(alone[metric].score)


@pytest.mark.parametrize("metric", ["chrf", "wer"])
def test_better_means_better_whichever_way_the_metric_runs(metric):
    reference = ["one two three", "four five six", "seven eight nine"]
    systems = [[reference[0], "no", "seven eight"], ["no", reference[1], "seven eight"]]
    first, second = (score(s, reference, metrics=[metric])[metric].statistics for s in systems)
    assert most_different(first, second, metric) == ([0], [1])
    assert Analysis([reference], systems).best_and_worst(first, metric, 1) == ([0], [1])


@pytest.mark.parametrize("metric", ["chrf", "wer"])
def test_a_long_loss_is_listed_before_a_short_one(metric):
    reference = ["End", "the ferry was late and so we waited on the bank"]
    worse = ["Stop", "the ferry was late"]
    first, second = (
        score(s, reference, metrics=[metric])[metric].statistics for s in (reference, worse)
    )
    assert most_different(first, second, metric) == ([1, 0], [])


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("নদীর ধারে, ৪.৫ মাইল।", ["নদীর", "ধারে", ",", "৪.৫", "মাইল", "।"]),
        ("کشتی آئی؟", ["کشتی", "آئی", "؟"]),
        ("don't 汉字ok", ["don't", "汉", "字", "ok"]),
        ("\u200b e\u0301", ["é"]),
    ],
)
def test_words_are_what_a_reader_sees(line, words):
    (numbered,), vocabulary = number_words([["", line]])
    assert [vocabulary[number] for number in numbered.ids] == words
    assert numbered.lengths.tolist() == [0, len(words)]


@given(st.text("ab ,কি্\u200d汉", max_size=20), st.text("ab ,কি্\u200d汉", max_size=20))
def test_differences_keep_the_text_and_leave_the_same_words_unmarked(first, second):
    sides = word_differences(first, second)
    assert ["".join(text for text, _ in spans) for spans in sides] == [
        *map(normalize, (first, second))
    ]
    same = ["".join(text for text, differs in spans if not differs) for spans in sides]
    assert same[0].replace(" ", "") == same[1].replace(" ", "")


def test_only_the_changed_words_are_marked():
    assert word_differences("The boat is late.", "The ferry boat is late!") == (
        [("The boat is late", False), (".", True)],
        [("The ", False), ("ferry", True), (" boat is late", False), ("!", True)],
    )


def test_names_lose_only_what_they_share():
    assert short_names(["t.hyp.A-1.en", "t.hyp.A-2.en"]) == ["A-1", "A-2"]
    assert short_names(["one/out.txt", "two/out.txt"]) == ["one", "two"]
    for names in (["only.txt"], ["step.1.en", "step.2.en"], ["a.en", "a.b.en"]):
        assert short_names(names) == names


def test_the_command_writes_a_page_on_which_text_stays_text(cli, visit, tmp_path):
    markup = "<img src=x> <script>document.title='run'</script>"
    write_lines(tmp_path / "ref.ur", ["کشتی دیر سے آئی۔", "ہم انتظار کرتے ہیں۔"])
    write_lines(tmp_path / "base.ur", [f"کشتی {markup}", ""])
    write_lines(tmp_path / "<b>mine.ur", ["کشتی دیر سے آئی۔", "ہم رکتے ہیں۔"])
    done = cli("analyze", "base.ur", "<b>mine.ur", "--ref", "ref.ur", "-l", "en-ur", cwd=tmp_path)
    page = visit(tmp_path / done.stdout.strip())
    text = page.text_content("main")
    assert markup in text and "<b>mine is better on 2 segments, equal on 0 and worse on 0" in text
    assert page.locator("p[dir=rtl] mark").count() and not page.locator("img").count()


def test_one_metric_may_be_named_without_a_list(tmp_path):
    (path := tmp_path / "test.en").write_text("the boat is late\n", encoding="utf-8")
    evaluation = analyze(path, path, tmp_path / "page.html", metrics="bleu")
    assert list(evaluation.results[0]) == ["bleu"]


def test_one_blank_system_still_gives_a_page(tmp_path):
    write_lines(tmp_path / "ref", ["word"])
    write_lines(tmp_path / "hyp", [""])
    analyze(tmp_path / "hyp", tmp_path / "ref", tmp_path / "page.html")
    assert "(blank)" in (tmp_path / "page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"output": "ref"}, ".html file"),
        ({"source": "short"}, "short has 1 line, but .* has 2"),
        ({"training": "missing"}, "no such file"),
        ({"examples": -1}, "examples"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    write_lines(tmp_path / "ref", ["a b", "c d"])
    write_lines(tmp_path / "short", ["a b"])
    with pytest.raises(InputError, match=message):
        analyze("ref", "ref", **options)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["ref", "short"]
