"""Error span annotation. Every rating here is made up, except those imported from WMT."""

import csv
import gzip
import json
from collections import Counter
from itertools import accumulate
from statistics import mean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from mtkit.base.errors import InputError
from mtkit.base.refusals import NotAllowed, Refusal
from mtkit.corpora.tracks import add_track
from mtkit.human.importing import import_wmt
from mtkit.human.marks import Marked, marked_errors
from mtkit.human.queues import Answer, items_on, open_queues, save_answers
from mtkit.human.results import human_results
from mtkit.human.rounds import counting_round
from mtkit.human.sampling import add_rater
from mtkit.human.scores import close_round
from mtkit.human.sheets import export_sheets
from mtkit.human.simulation import simulate_round
from mtkit.human.spans import Span, graphemes, widened
from mtkit.metrics.ratings import compare_ratings
from mtkit.ranking.standings import standings
from mtkit.submissions.intake import Upload, submit
from mtkit.task import Task, access
from mtkit.task.teams import ORGANIZER, PUBLIC

DOCUMENTS = [("suite", 3), *[("news", 5), ("news", 3), ("speech", 2)] * 6, ("suite", 9)]


@pytest.fixture
def study(make_study):
    return make_study(documents=DOCUMENTS)


def pages(study, round, name):
    caller = study.rater(name)
    (queue,) = open_queues(study.task, caller)
    return [items_on(study.task, caller, round, n + 1) for n in range(queue.pages)]


def test_raters_get_whole_documents_of_every_domain_from_every_run(study):
    round = study.start("a", "b", "c", scale="esa", segments=20)
    add_rater(study.task, round, "d", like="a")
    documents = study.track.source_text("test").layout.line_documents
    domains = Counter(round.domains)
    assert domains.keys() == {"news", "speech"} and 20 <= domains.total() < 25
    assert abs(domains["news"] - domains["speech"]) <= 5
    seen = {name: Counter() for name in "abcd"}
    for name, counts in seen.items():
        for page in pages(study, round, name):
            lines = [study.sources.index(item.source) for item in page]
            assert lines == [n for n, each in enumerate(documents) if each is documents[lines[0]]]
            counts[lines[0]] += 1
        assert set(counts.values()) <= {3, 4} and 4 in counts.values()  # The fourth is a control.
    assert seen["d"] == seen["a"]


@pytest.mark.parametrize("scale", ["direct", "esa"])
def test_segments_that_are_not_scored_are_never_rated(study, scale):
    assert sorted(study.start("a", scale=scale, segments=999).lines) == list(range(3, 63))


def test_scores_are_raw_means_over_domains_without_controls_or_failed_raters(study):
    round = study.start("a", "careless", scale="esa", segments=40)
    study.answer(round, "a")
    study.answer(round, "careless", lambda item: [100 - study.quality(item)])
    close_round(study.task, round)
    results = human_results(study.task, study.track)
    assert [rater.verdict for rater in results.raters] == ["passed", "failed"]
    quality = {item.translation: study.quality(item) for item in study.items(round, "a")}
    for system, entry in zip(
        results.systems, standings(study.task, study.track, metric="human").ranked, strict=True
    ):
        output = access.translation(study.task, ORGANIZER, system.run)
        rated = list(zip(round.lines, round.domains, strict=True))
        expected = {
            domain: mean(quality[output[line]] for line, its in rated if its == domain)
            for domain in ("news", "speech")
        }
        assert system.domains == pytest.approx(expected)
        assert system.score == entry.scores["human"] == pytest.approx(mean(expected.values()))
        assert (system.z, system.interval) == (None, entry.interval)
    assert standings(study.task, study.track, metric="human").lead.decimals == 2


def test_errors_must_lie_in_the_translation_and_nothing_is_half_saved(study):
    caller, round = study.rater("a"), study.start("a", scale="esa")
    first, second = items_on(study.task, caller, round, 1)[:2]
    end = len(second.translation)
    for span in (
        (-1, 2, "minor"),
        (2, 2, "minor"),
        (3, 1, "major"),
        (0, end + 1, "major"),
        (0, 1, ""),
    ):
        answers = {first.code: Answer((5,)), second.code: Answer((5,), (Span(*span),))}
        with pytest.raises(Refusal, match="minor or major"):
            save_answers(study.task, caller, round.id, answers)
    assert not open_queues(study.task, caller)[0].answered


@given(st.text("কষ্ুিகொی‌é😀‍ ", min_size=1), st.data())
def test_spans_grow_to_whole_graphemes_and_no_further(text, data):
    start = data.draw(st.integers(0, len(text) - 1))
    end = data.draw(st.integers(start + 1, len(text)))
    (span,) = widened([Span(start, end, "minor")], text)
    edges = {0, *accumulate(map(len, graphemes(text)))}
    assert span[:2] == (max(e for e in edges if e <= start), min(e for e in edges if e >= end))
    pieces = Marked(text, 0, (span, Span(0, 1, "major"))).pieces()
    assert "".join(piece for piece, _ in pieces) == text and pieces[0][1] == "major"


def test_a_simulated_round_marks_errors_that_open_with_the_references(study):
    simulate_round(study.task, study.track, scale="esa", segments=30)
    systems = human_results(study.task, study.track).systems
    assert [system.run.team for system in systems] == ["heron", "egret", "stork"]
    assert systems[0].errors["major"] < systems[-1].errors["major"]
    runs = [system.run for system in systems]
    access.publish(study.task, ORGANIZER)
    with pytest.raises(NotAllowed):
        marked_errors(study.task, study.track, PUBLIC, runs)
    access.publish(study.task, ORGANIZER, references=True)
    marked = marked_errors(study.task, study.track, PUBLIC, runs)
    for side, run in enumerate(runs):
        output = access.translation(study.task, PUBLIC, run)
        assert all({each.text for each in marked[n][side]} == {output[n]} for n in marked)


def test_spreadsheets_are_refused_with_the_reason(study, tmp_path):
    with pytest.raises(InputError, match="cannot be marked in a spreadsheet"):
        export_sheets(study.task, study.start("a", scale="esa"), tmp_path)


def test_domains_are_tested_apart_and_joined_by_stouffers_method():
    generator, domains = np.random.default_rng(1), np.repeat([0, 1, 2], [60, 80, 300])
    ratings = generator.normal([[80], [79]], 8, (2, len(domains)))
    p_values = [stats.wilcoxon(*ratings[:, domains == each]).pvalue for each in range(3)]
    expected = stats.combine_pvalues(p_values, "stouffer").pvalue
    assert compare_ratings(ratings, domains).p_values[0, 1] == pytest.approx(expected)
    equal = generator.normal(80, 8, (300, len(domains)))
    low, high = compare_ratings(equal[:40], domains).intervals.T
    assert 0.85 <= ((low < 80) & (high > 80)).mean() <= 1
    false = [compare_ratings(pair, domains).p_values[0, 1] < 0.05 for pair in np.split(equal, 150)]
    assert np.mean(false) < 0.1


def row(rater, line, score, document="d1", system="heron", kind="TGT", target="ben", time=1):
    return [rater, system, line, kind, "eng", target, score, document, False, "[]", 0, time]


def wave(path, rows, separator=","):
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    return path


@pytest.mark.parametrize("separator", ",;\t")
def test_wmts_rules_pick_the_rows_that_count(study, tmp_path, separator):
    rows = [row("a", 3, 80, time=9), row("a", 3, 1, time=2), row("b", 3, 60), row("a", 4, 40)]
    rows += [row("a", 5, 1, kind="BAD"), row("a", 5, 1, "d1#dup"), row("a", 5, 1, target="jpn")]
    rows += [row("a", 0, 1, "canary"), row("a", 5, 1, "d1#incomplete")]
    first = wave(tmp_path / "1.csv", [["Wave 1"], [], *rows], separator)
    second = wave(tmp_path / "2.csv", [row("c", 3, 10), row("c", 11, 90, "d3")], separator)
    import_wmt(study.task, [first, second])
    (system,) = human_results(study.task, study.track).systems
    assert system.domains == {"news": (70 + 40 + 10) / 3, "speech": 90}


@pytest.mark.parametrize(
    "faulty, message",
    [
        (row("a", 4, 101), "expected a rater"),
        (row("a", "x", 5), "expected a rater"),
        (row("a", 4, 5)[:-1], "expected a rater"),
        ([*row("a", 4, 5)[:9], "[1]", 0, 1], "expected a rater"),
        (row("a", 8, 5), "is in document 'd2'"),
        (row("a", 999, 5), "has 72 lines"),
        (row("a", 1, 5, "d0"), "not scored"),
    ],
)
def test_a_faulty_row_is_named_and_nothing_is_stored(study, tmp_path, faulty, message):
    path = wave(tmp_path / "1.csv", [row("a", 3, 80), faulty])
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        import_wmt(study.task, [path])
    assert counting_round(study.task, study.track) is None


def test_wmt24s_means_are_reproduced_and_errors_fall_on_their_words(data, tmp_path, cli):
    text, rated = data / "wmt24" / "txt", data / "wmt24" / "humeval"
    reference = text / "references" / "en-ja.refA.txt"
    folder = Task.create(tmp_path / "task").folder
    (folder / "task.toml").write_text('name = "WMT24"\n[scoring]\nmetrics = ["chrf++"]\n', "utf-8")
    test = f"{text / 'sources' / 'en-ja.txt'},{reference}"
    add_track(folder, "en-ja", test=test, documents=text / "documents" / "en-ja.docs")
    task = Task.open(folder)
    with (rated / "means.en-ja.tsv").open(encoding="utf-8") as file:
        published = {each.pop("system"): each for each in csv.DictReader(file, delimiter="\t")}
    for name in published:
        path = text / "system-outputs" / "en-ja" / f"{name}.txt.gz"
        output = gzip.decompress(path.read_bytes()) if path.exists() else reference.read_bytes()
        submit(task, ORGANIZER, Upload("run.txt", output, team=name, insist=True))
    cli("human", "import-wmt", folder, *sorted(rated.glob("esa_*")))

    results = human_results(task, task.track())
    systems = json.loads(results.render("json"))["systems"]
    assert [each["name"] for each in systems] == list(published)
    for each in systems:
        expected = {key: float(value) for key, value in published[each["name"]].items()}
        ours = {"mean_of_domains": each["score"], **each["domains"]}
        assert ours == pytest.approx(expected, rel=0, abs=1e-6)
    run = next(each.run for each in results.systems if each.run.team == "ONLINE-B")
    marked = [
        each
        for (side,) in marked_errors(task, task.track(), ORGANIZER, [run]).values()
        for each in side
    ]
    after_emoji = next(each for each in marked if "😆 ある誕生日" in each.text)
    assert ("アビエイター", "minor") in after_emoji.pieces()
    assert any(each.missing for each in marked)
