import csv
import gzip
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mtkit
from mtkit import InputError
from mtkit.formats.text import write_lines
from mtkit.human.results import human_results
from mtkit.human.simulation import simulate_round
from mtkit.metrics.derived import AutoRank, Imported
from mtkit.report.export import export
from mtkit.report.findings import findings
from mtkit.submissions.choices import withdraw
from mtkit.submissions.intake import Upload, submit
from mtkit.task import access, roster
from mtkit.task.scoring import TrackScorer
from mtkit.task.teams import ORGANIZER, PUBLIC

# By their text heron is best and crane worst. The imported errors say otherwise.
NOISE = {"heron": 0.1, "ibis": 0.3, "crane": 0.6}
ERRORS = {"heron": 6, "ibis": 2, "crane": 2.01}


@pytest.fixture
def rows(contest):
    for team, noise in NOISE.items():
        contest.enter(team, noise)
    draw = np.random.default_rng(0)
    return [[t, n, draw.normal(mean)] for t, mean in ERRORS.items() for n in range(1, 61)]


def table(contest, rows):
    path = contest.folder.with_name("scores.tsv")
    write_lines(path, ["\t".join(map(str, row)) for row in [["system", "line", "score"], *rows]])
    return path


def add(contest, rows, **options):
    options = {"track": "bn-en", "metric": "MetricX", "lower_is_better": True} | options
    return mtkit.import_scores(contest.folder, table(contest, rows), **options)


def board(contest, **options):
    return mtkit.results(contest.folder, "bn-en", **options).tracks[0]


def set_rule(contest, key, value):
    contest.task.with_rule(("scoring", key), value)


def test_imported_scores_rank_with_intervals_and_ties(contest, rows, cli):
    rows[0][2] = "null"
    flags = "--track", "bn-en", "--metric", "MetricX", "--lower-is-better"
    said = cli("task", "import-scores", contest.folder, table(contest, rows), *flags).stdout
    assert "MetricX scores of 3 runs" in said and "left out of the means: 1" in said
    assert board(contest).entries[0].run.team == "heron"
    set_rule(contest, "ranking_metric", "metricx")
    ranking = board(contest)
    *_, last = ranking.entries
    assert last.scores["metricx"] == pytest.approx(np.mean([row[2] for row in rows[1:60]]))
    assert last.run.team == "heron" and last.interval[0] < 6 < last.interval[1]
    assert [entry.cluster for entry in ranking.entries] == [1, 1, 2]
    assert "MetricX ↓" in ranking.table().render("table")

    add(contest, [[t, n, 0] for t, n, _ in rows[:60]], lower_is_better=None)
    assert (board(contest).ranked[0].run.team, board(contest).ranked[0].interval) == (
        "heron",
        (0, 0),
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows[:4] + rows[7:], r"scores\.tsv: heron has no score for lines 5 to 7\."),
        (
            lambda rows: [*rows, ["ibis", 61, 1]],
            r"line 182: ibis .* line 61\. Its lines are 1 to 60",
        ),
        (lambda rows: [[t, n - 1, s] for t, n, s in rows], r"(?s)line 0\..*no score for line 60"),
        (lambda rows: [*rows, rows[3]], r"line 182: heron has a second score .* line 5\."),
        (lambda rows: [*rows, ["herron", 1, 1]], "line 182.*Did you mean 'heron'"),
        (lambda rows: [["ibis", 1, "good"]], "line 2: 'good' is not a score"),
        (lambda rows: [["ibis", 1, "inf"]], "line 2: 'inf' is not a score"),
        (lambda rows: [["ibis", "one", 1]], "line 2: 'one' is not a line number"),
        (lambda rows: [[t, n, ""] for t, n, _ in rows], "No run got a score.* null scores"),
    ],
)
def test_a_fault_is_named_and_nothing_is_kept(contest, rows, change, message):
    with pytest.raises(InputError, match=message):
        add(contest, change(rows))
    assert "metricx" not in contest.task.rules.scoring.names


def test_a_name_is_asked_for_and_cannot_be_a_computed_metrics(contest, rows):
    for name, message in (None, "`metric=`"), ("chrF", "computes 'chrF' itself"), ("<b>", "cannot"):
        with pytest.raises(InputError, match=message):
            add(contest, rows, metric=name)


def test_a_run_without_the_score_is_named_and_holds_up_publishing(contest, rows):
    assert "no MetricX score: crane." in str(add(contest, rows[:120]))
    set_rule(contest, "ranking_metric", "metricx")
    assert [entry.rank for entry in board(contest).entries] == [1, 2, None]
    assert "Not ranked yet, as there is no MetricX score: crane." in board(contest).notes
    simulate_round(contest.task, contest.track)
    judged = human_results(contest.task, contest.track).tables()["correlations"]
    assert "Left out, as some rated runs lack them: MetricX." in judged.notes
    with pytest.raises(InputError, match="crane have no such score"):
        access.publish(contest.task, ORGANIZER)


def test_imported_scores_are_as_hidden_as_any(contest, rows):
    add(contest, rows)
    assert not any(entry.scores for entry in board(contest, caller=PUBLIC).entries)
    set_rule(contest, "show_scores", "partial")
    set_rule(contest, "partial_share", 0.2)
    mtkit.rescore(contest.folder)
    part = TrackScorer.of(contest.task, contest.track, "test").part
    heron = board(contest, caller=PUBLIC, metric="metricx").entries[-1]
    assert heron.scores["metricx"] == pytest.approx(np.mean([rows[n][2] for n in part]))

    write_lines(contest.track.reference_path("test"), contest.output(0.05))
    mtkit.rescore(contest.folder)
    assert "metricx" not in board(contest).signatures


@pytest.mark.parametrize("ranking", ["metricx", ["metricx", "chrf++"]])
def test_the_report_the_site_and_human_scores_take_them(contest, rows, ranking, tmp_path):
    rows[:20] = [[team, line, ""] for team, line, _ in rows[:20]]
    add(contest, rows)
    set_rule(contest, "ranking_metric", ranking)
    simulate_round(contest.task, contest.track)
    found = {each.metric: each for each in human_results(contest.task, contest.track).correlations}
    assert found["chrf++"].accuracy == found["chrf++"].accuracy_interval[1] == 1
    low, high = found["metricx"].accuracy_interval
    assert (low, high) == (0, pytest.approx(1 / 3))  # It cannot tell ibis from crane.

    title = "MetricX" if ranking == "metricx" else "AutoRank"
    captions = [e.caption for each in findings(contest.task).sections for e in each.exhibits]
    assert any(f"{title} by segment length" in caption for caption in captions)
    access.publish(contest.task, ORGANIZER, references=True)
    export(contest.task, "site", tmp_path / "site")
    pages = [
        (tmp_path / "site/bn-en" / n).read_text("utf-8") for n in ("index.html", "analysis.html")
    ]
    assert all(f"{title} ↓" in page and " nan" not in page for page in pages)
    assert "Pairs in order" in pages[0]


@settings(max_examples=30)
@given(st.integers(0, 10**6), st.integers(2, 12), st.integers(2, 5))
def test_autorank_follows_its_definition_in_any_units(seed, systems, count):
    draw = np.random.default_rng(seed)
    merits, units = draw.normal(size=(systems, count)), draw.choice([-50, -1, 0.01, 3], count)
    spread = merits.max(axis=0) - np.percentile(merits, 25, axis=0)
    mean = ((merits - np.median(merits, axis=0)) / spread).mean(axis=1)
    if np.ptp(mean) > 1e-6:
        metrics, scores = [Imported("m", "m", unit > 0) for unit in units], merits * units + 7
        found = AutoRank.fit(metrics, [2] * count, scores).combine(scores.T)
        assert found == pytest.approx(np.interp(mean, [mean.min(), mean.max()], [systems, 1]))


@pytest.mark.parametrize("pair", ["en-bn_BD", "en-is_IS"])
def test_autorank_reproduces_wmt25(data, tmp_path, pair):
    """The source is not at hand, so made-up text of the same shape stands in for it."""
    files = sorted((data / "wmt25" / "scores" / pair).iterdir())
    documents = []
    for line in gzip.decompress(files[0].read_bytes()).splitlines()[::-1]:
        entry = json.loads(line)
        domain, name = entry["domain"], entry["document_id"]
        id = f"{pair}_#_{domain}_#_{'vid_' * (domain == 'speech')}{name}"
        documents += [f"{domain}\t{id}"] * len(entry["metric_scores"]["XCOMET-XL"])
    word = "নদী" if "bn" in pair else "fljótið"
    lines = [f"{word} {number}" for number in range(len(documents))]
    texts = {"docs": documents, "a": [f"river {n}" for n in range(len(lines))], "b": lines}
    for name, text in texts.items():
        write_lines(tmp_path / name, text)
    test = f"{tmp_path / 'a'},{tmp_path / 'b'}"
    mtkit.add_track(tmp_path / "task", pair[:5], test=test, documents=tmp_path / "docs")
    task = mtkit.Task.open(tmp_path / "task").with_rule(("scoring", "metrics"), ["chrf++"])
    for file in files:
        team, content = file.name.removesuffix(".jsonl.gz"), (tmp_path / "b").read_bytes()
        submit(task, ORGANIZER, Upload("run.txt", content, team=team, insist=True))
    mtkit.import_scores(task, files)

    text = (data / "wmt25" / f"published.{pair}.tsv").read_text("utf-8")
    published = list(csv.DictReader(text.splitlines(), delimiter="\t"))
    metrics = list(published[0])[2:]
    task = task.with_rule(("scoring", "ranking_metric"), metrics)
    ranked = mtkit.results(task).tracks[0].ranked
    assert [entry.run.team for entry in ranked] == [row["system"] for row in published]
    for entry, row in zip(ranked, published, strict=True):
        assert f"{entry.scores['autorank']:.1f}" == row["AutoRank"]
        assert entry.interval[0] < entry.scores["autorank"] < entry.interval[1]
        for name in metrics:
            decimals = 3 if "omet" in name.lower() else 1
            assert round(entry.scores[name.lower()], decimals) == float(row[name])


def test_a_file_outlasts_renaming_removing_and_withdrawing(contest, rows):
    roster.rename(contest.task, ORGANIZER, "heron", "Heron Lab")
    roster.remove(contest.task, ORGANIZER, ["crane"])
    withdraw(contest.task, ORGANIZER, contest.enter("ibis", 0.2).run.id)
    added = add(contest, [*rows, *(["run 4", n, 1] for n in range(1, 61))])
    assert [run.id for run in added.runs["bn-en", "MetricX"]] == [1, 2, 4]
    assert "skipped teams with no ranked run: crane." in str(added)


def test_an_old_file_does_not_score_a_teams_new_run(contest, rows):
    add(contest, rows)
    contest.enter("ibis", 0.9)
    with pytest.raises(InputError, match="scores of run 2, but the primary run of ibis is now 4"):
        add(contest, rows, primary=True)


def test_of_a_teams_several_runs_the_scored_one_is_asked_for(contest, rows, cli):
    contest.enter("ibis", 0.9)
    arguments = "task", "import-scores", contest.folder, table(contest, rows), "--track=bn-en"
    asked = cli(*arguments, "--metric=MetricX", fails=True).stderr
    assert "line 62: which run of ibis" in asked and "--primary" in asked
    assert "MetricX scores of 3 runs" in cli(*arguments, "--metric=MetricX", "--primary").stdout
    assert [run.id for run in add(contest, rows).runs["bn-en", "MetricX"]] == [1, 4, 3]


def test_intervals_follow_scores_that_change_hands(contest, rows):
    for names in {"heron": "ibis", "ibis": "heron"}, {}:
        add(contest, [[names.get(team, team), *rest] for team, *rest in rows])
        for entry in board(contest, metric="metricx").entries:
            assert entry.interval[0] < entry.scores["metricx"] < entry.interval[1]
