import json
import random
import subprocess
import sys
from statistics import mean, stdev

import numpy as np
import pytest

from mtkit.base.errors import InputError
from mtkit.formats.text import write_lines
from mtkit.human.results import human_results, round_results
from mtkit.human.rounds import discard_round, reopen_round
from mtkit.human.scores import close_round, human_origin
from mtkit.human.simulation import simulate_round
from mtkit.ranking.standings import standings
from mtkit.store.runs import stored_segments
from mtkit.submissions.choices import choose_primary
from mtkit.submissions.rescoring import rescore
from mtkit.task.access import publish
from mtkit.task.teams import ORGANIZER, PUBLIC


def closed(study, **options):
    round = study.start("a", **options)
    study.answer(round, "a")
    close_round(study.task, round)
    return round


def ranking(study, caller=ORGANIZER):
    return standings(study.task, study.track, caller, metric="human")


def guesser(seed):
    draw = random.Random(seed)
    return lambda item: [draw.randint(0, 100)]


def test_scores_equal_a_plain_calculation(study):
    round = study.start("a", "b", "c")
    draw = random.Random(1)
    for rater, share in zip("abc", (0.3, 0.6, 0.9), strict=True):
        study.answer(round, rater, lambda i, s=share: [s * study.quality(i) + draw.randint(0, 10)])
    outputs = {team: stored_segments(study.task, run) for team, run in study.runs.items()}
    real = {text for lines in outputs.values() for text in lines}
    raw, z = {}, {}
    for rater in "abc":
        own = {
            i.translation: i.answer[0] for i in study.items(round, rater) if i.translation in real
        }
        centre, spread = mean(own.values()), stdev(own.values())
        for text, score in own.items():
            raw.setdefault(text, []).append(score)
            z.setdefault(text, []).append((score - centre) / spread)

    results = round_results(study.task, round)
    assert [(s.run.team, s.cluster) for s in results.systems] == list(
        zip(outputs, (1, 2, 3), strict=True)
    )
    for system in results.systems:
        rated = [outputs[system.run.team][line] for line in round.lines]
        assert system.z == pytest.approx(mean(mean(z[text]) for text in rated))
        assert system.means["Score"] == pytest.approx(mean(mean(raw[text]) for text in rated))
        assert system.interval[0] < system.z < system.interval[1]
    raw_alpha, z_alpha = (each.alpha for each in results.agreement)
    assert raw_alpha < 0.7 < 0.85 < z_alpha
    assert all(rater.correlation > 0.85 for rater in results.raters)
    assert [each.metric for each in results.correlations] == ["chrf++", "ter"]
    assert all(c.accuracy == 1 and c.segment_pearson > 0.85 for c in results.correlations)


def test_raters_who_guess_idle_or_stop_early_change_no_score(study):
    round = study.start("careful", "guesser", "idle", "gone", ratings=4)
    study.answer(round, "careful")
    alone = [system.z for system in round_results(study.task, round).systems]
    study.answer(round, "guesser", guesser(1))
    study.answer(round, "idle", lambda item: [50])
    study.answer(round, "gone", limit=5)
    results = round_results(study.task, round)
    assert {rater.name: rater.verdict for rater in results.raters} == {
        "careful": "passed",
        "guesser": "failed",
        "idle": "always one score",
        "gone": "too few answers",
    }
    assert [system.z for system in results.systems] == alone
    close_round(study.task, round, keep_failed=True)
    kept = human_results(study.task, study.track)
    assert "raters:2|failed:kept" in kept.signature
    assert (
        [s.z for s in kept.systems] == [e.scores["human"] for e in ranking(study).ranked] != alone
    )
    discard_round(study.task, round)
    close_round(study.task, round)
    assert human_results(study.task, study.track).signature == kept.signature


def test_identical_runs_tie(study):
    study.enter("twin", stored_segments(study.task, study.runs["heron"]))
    closed(study)
    first, second, *_ = ranking(study).ranked
    assert (first.rank, first.rank_range) == (second.rank, second.rank_range) == (1, (1, 2))


def test_adequacy_and_fluency_are_reported_apart_and_ranked_together(study):
    round = study.start("a", scale="adequacy-fluency")
    study.answer(round, "a", lambda item: [1 + study.quality(item) // 21, 4])
    best, _, worst = round_results(study.task, round).systems
    assert best.means["Fluency"] == worst.means["Fluency"] == 4
    assert best.run.team == "heron" and best.means["Adequacy"] > worst.means["Adequacy"] + 2


def test_a_round_ranks_only_while_closed_and_shows_only_once_published(study):
    rater = study.rater("a")
    round = study.start()
    assert round_results(study.task, round).systems == []
    with pytest.raises(InputError, match="too few ratings"):
        close_round(study.task, round)
    study.answer(round, "a")
    assert human_origin(study.task, study.track) is human_results(study.task, study.track) is None
    close_round(study.task, round)
    assert [entry.run.team for entry in ranking(study).ranked] == ["heron", "egret", "stork"]
    assert all(not e.scores for who in (PUBLIC, rater) for e in ranking(study, who).entries)
    publish(study.task, ORGANIZER)
    assert ranking(study, PUBLIC).metric == "human"

    reopen_round(study.task, round)
    assert ranking(study).metric == "chrf++"
    study.answer(round, "a", lambda item: [study.quality(item) ** 2 // 100])
    close_round(study.task, round)
    expected = [system.z for system in round_results(study.task, round).systems]
    assert [entry.scores["human"] for entry in ranking(study).ranked] == expected
    discard_round(study.task, round)
    assert human_origin(study.task, study.track) is None


def test_a_new_primary_run_inherits_no_ratings(study):
    closed(study)
    before = ranking(study)
    study.enter("heron", study.output(0.9, 7))
    after = ranking(study)
    assert [entry.run.team for entry in after.ranked] == ["egret", "stork"]
    assert [entry.scores for entry in after.ranked] == [entry.scores for entry in before.ranked[1:]]
    assert np.array_equal(after.p_values, before.p_values[1:, 1:])
    assert any("not rated: heron" in note for note in after.notes)
    choose_primary(study.task, ORGANIZER, study.runs["heron"].id)
    assert ranking(study).ranked[0].run.team == "heron"


def test_ratings_outlive_a_typing_correction_but_not_a_new_test_set(study):
    round = closed(study)
    write_lines(study.track.source_path("test"), [f"{line}." for line in study.sources])
    rescore(study.task)
    assert ranking(study).metric == "human"
    study.write_test_set(seed=2)
    assert human_origin(study.task, study.track) is human_results(study.task, study.track) is None
    with pytest.raises(InputError, match="earlier test set"):
        round_results(study.task, round)


@pytest.mark.parametrize("scale", ["direct", "adequacy-fluency"])
def test_simulated_ratings_say_so_everywhere_and_yield_to_real_ones(study, scale):
    simulate_round(study.task, study.track, scale=scale)
    results = human_results(study.task, study.track)
    assert [rater.counted for rater in results.raters] == [True, True, True, False]
    tables = results.tables(anonymous=True)
    assert list(tables) == ["systems", "raters", "agreement", "correlations"]
    assert [row[0] for row in tables["raters"].rows] == ["R1", "R2", "R3", "R4"]
    for format in "table", "csv", "markdown", "latex":
        assert all("simulated" in table.render(format) for table in tables.values())
    assert json.loads(results.render("json"))["simulated"]
    assert "ratings:simulated" in ranking(study).signatures["human"]

    real = closed(study, simulated=False)
    simulate_round(study.task, study.track, seed=2)
    assert f"round:{real.id}|" in ranking(study).signatures["human"]


def test_an_earlier_round_returns_with_its_own_scores_and_tests(study):
    closed(study)
    before = ranking(study)
    later = closed(study, seed=2, segments=20)
    assert ranking(study).entries != before.entries
    discard_round(study.task, later)
    assert ranking(study).entries == before.entries
    assert ranking(study).signatures == before.signatures


def test_the_leaderboard_reads_human_scores_without_scipy_stats_or_pandas(study):
    closed(study)
    program = (
        "import sys, mtkit; assert mtkit.results(sys.argv[1], metric='human').tracks[0].ranked;"
        "assert not {'scipy.stats', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program, study.folder], check=True)
