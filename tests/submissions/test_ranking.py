import csv
import io
import json

import numpy as np
import pytest

import mtkit
from mtkit.base.errors import InputError
from mtkit.base.refusals import NotAllowed, PhaseClosed
from mtkit.formats.display.table import FORMATS
from mtkit.formats.text import write_lines
from mtkit.human.simulation import simulate_round
from mtkit.metrics import compare
from mtkit.ranking.overall import overall
from mtkit.ranking.results import results
from mtkit.ranking.standings import standings
from mtkit.submissions.choices import choose_primary, withdraw
from mtkit.submissions.intake import Upload, submit
from mtkit.task import Track, access
from mtkit.task.scoring import TrackScorer
from mtkit.task.teams import ORGANIZER, PUBLIC, Caller


def places(contest, caller=ORGANIZER, **options):
    entries = standings(contest.task, contest.track, caller, **options).entries
    return [(entry.run.team, entry.rank) for entry in entries]


@pytest.mark.parametrize("metric", ["chrf++", "ter"])
def test_primary_runs_are_ranked_and_ties_look_like_ties(contest, metric):
    contest.enter("stork", 0.0)
    contest.enter("stork", 0.7)
    contest.enter("egret", 0.3)
    contest.enter("crane", 0.3)
    contest.enter("heron", 0.05)
    entries = standings(contest.task, contest.track, metric=metric).entries
    assert [(e.run.team, e.rank, e.rank_range, e.cluster) for e in entries] == [
        ("stork", None, None, None),
        ("heron", 1, (1, 1), 1),
        ("crane", 2, (2, 3), 2),
        ("egret", 2, (2, 3), 2),
        ("stork", 4, (4, 4), 3),
    ]
    assert all(e.interval[0] < e.scores[metric] < e.interval[1] for e in entries[1:])


@pytest.mark.parametrize("metric", ["chrf++", "meteor"])
def test_a_ranking_that_grows_run_by_run_is_the_one_computed_at_once(contest, metric):
    for seed, team in enumerate(["stork", "egret", "crane", "stork"]):
        contest.enter(team, 0.3, seed)
        board = standings(contest.task, contest.track, metric=metric)
    runs = [entry.run for entry in board.ranked]
    whole = compare(access.statistics(contest.task, contest.track, ORGANIZER, runs, metric), metric)
    assert np.array_equal(board.p_values, whole.p_values) and len(set(whole.p_values.flat)) > 2
    assert np.allclose([entry.interval for entry in board.ranked], whole.intervals)


def test_filters_rank_what_is_left(contest):
    contest.enter("heron", 0.1, constrained=False)
    contest.enter("egret", 0.3)
    withdraw(contest.task, ORGANIZER, contest.enter("stork", 0.2).run.id)
    assert places(contest) == [("heron", 1), ("egret", 2)]
    assert places(contest, constrained_only=True) == [("egret", 1)]
    assert places(contest, withdrawn=True) == [("heron", 1), ("stork", None), ("egret", 2)]
    assert places(contest, PUBLIC, withdrawn=True) == [("egret", None), ("heron", None)]


def test_hidden_results_do_not_depend_on_the_references(contest):
    assert contest.send("stork", 0.1).scores == {}
    contest.send("egret", 0.5)
    contest.send("stork", 0.2, track="en-bn")
    callers = [PUBLIC, contest.caller("stork"), Caller("rater", "r1")]

    def seen():
        return [results(contest.task, caller=c).render(f) for c in callers for f in FORMATS]

    before, organizers = seen(), results(contest.task).render("csv")
    contest.track.reference_path("test").write_text("\n".join(contest.output(0.5)), "utf-8")
    mtkit.rescore(contest.task)
    assert results(contest.task).render("csv") != organizers
    assert seen() == before


def test_scores_and_references_are_published_apart(contest):
    own, other = contest.send("stork", 0.1).run, contest.send("egret", 0.5).run
    stork, task, track = contest.caller("stork"), contest.task, contest.track
    secrets = [
        lambda: access.references(task, track, stork),
        lambda: access.translation(task, stork, other),
        lambda: access.statistics(task, track, stork, [own], "bleu"),
    ]
    with pytest.raises(NotAllowed):
        access.publish(task, stork)
    access.publish(task, ORGANIZER)
    assert places(contest, PUBLIC) == [("stork", 1), ("egret", 2)]
    assert access.translation(task, stork, own) == contest.output(0.1)
    for secret in secrets:
        with pytest.raises(NotAllowed):
            secret()
    access.publish(task, ORGANIZER, references=True)
    assert all(len(secret()) for secret in secrets)


@pytest.mark.parametrize("promise", ["closes", "opens"])
@pytest.mark.parametrize(
    ("shown", "references"), [("published", False), ("partial", False), ("live", True)]
)
def test_publishing_never_cuts_an_announced_phase_short(contest, promise, shown, references):
    contest.set_rules(scoring=f'show_scores = "{shown}"', test=f"{promise} = 2999-01-01")
    with pytest.raises(InputError, match=f"2999.*move `{promise}`"):
        access.publish(contest.task, ORGANIZER, references=references)
    assert not access.scores_published(contest.task, contest.track)


@pytest.mark.parametrize("shown", ["published", "partial"])
def test_a_team_that_sees_its_scores_can_no_longer_change_its_primary_run(contest, cli, shown):
    contest.set_rules(scoring=f'show_scores = "{shown}"', dev="")
    best, _, latest = (contest.send("heron", noise).run for noise in (0.1, 0.3, 0.5))
    heron = contest.caller("heron")
    assert "is over" in cli("task", "publish", contest.folder, "--track", "bn-en").stdout
    for change in (
        lambda: choose_primary(contest.task, heron, best.id),
        lambda: withdraw(contest.task, heron, latest.id),
        lambda: contest.send("heron", 0.0),
    ):
        with pytest.raises(PhaseClosed, match="published"):
            change()
    assert not contest.send("heron", 0.1, primary=True).run.primary
    assert contest.send("heron", 0.2, track="en-bn").run.primary
    assert contest.send("heron", 0.2, phase="dev").scores


def test_a_live_leaderboard_goes_on_after_publishing(contest, cli):
    contest.set_rules(scoring='show_scores = "live"', test="closes = 2999-01-01")
    assert "goes on" in cli("task", "publish", contest.folder).stdout
    assert contest.send("heron", 0.2).scores


def test_a_new_test_set_starts_hidden(contest):
    access.publish(contest.task, ORGANIZER, references=True)
    contest.add("bn", "en", seed=9)
    assert not access.scores_published(contest.task, contest.track)
    assert not access.references_published(contest.task, contest.track)
    assert access.references_published(contest.task, contest.task.track("en-bn"))


def test_partial_scores_are_those_of_the_seeded_part(contest):
    contest.set_rules(scoring='show_scores = "partial"\npartial_share = 0.25')
    receipt = contest.send("heron", 0.4)
    part = TrackScorer.of(contest.task, contest.track, "test").part
    hypotheses, references = contest.output(0.4), contest.track.references("test")[0]
    expected = mtkit.score(
        [hypotheses[i] for i in part], [references[i] for i in part], language="en"
    )
    (entry,) = standings(contest.task, contest.track, PUBLIC).entries
    assert len(part) == 15
    assert entry.scores == receipt.scores
    assert entry.scores == pytest.approx({m: s.score for m, s in expected.scores.items()})
    (whole,) = standings(contest.task, contest.track).entries
    assert np.ptp(entry.interval) > np.ptp(whole.interval)


def test_dev_runs_are_never_ranked_nor_shown_to_others(contest):
    contest.set_rules(scoring='show_scores = "live"', dev="")
    contest.send("heron", 0.0, phase="dev")
    assert places(contest, contest.caller("heron"), phase="dev") == [("heron", None)]
    assert places(contest, contest.caller("egret"), phase="dev") == []
    (system,) = results(contest.task).to_json()["systems"]
    assert (system["phase"], system["rank"], system["scores"]["ter"]["score"]) == ("dev", None, 0)


@pytest.mark.parametrize(("metric", "skipped"), [("chrf", 0), ("wer", 100)])
def test_skipping_a_track_never_pays(contest, metric, skipped):
    contest.set_rules(scoring=f'ranking_metric = "{metric}"')
    alone = contest.enter("stork", 0.0).scores[metric]
    both = [contest.enter("heron", 0.2, track=t).scores[metric] for t in ("bn-en", "en-bn")]
    assert [(team.rank, team.name, team.mean) for team in overall(contest.task).teams] == [
        (1, "heron", pytest.approx(np.mean(both))),
        (2, "stork", pytest.approx((alone + skipped) / 2)),
    ]
    assert overall(contest.task, PUBLIC) is None
    access.publish(contest.task, ORGANIZER, track="bn-en")
    assert overall(contest.task, PUBLIC) is None
    contest.set_rules(scoring=f'ranking_metric = "{metric}"\nskipped_tracks = "unranked"')
    assert [team.rank for team in overall(contest.task).teams] == [1, None]


def test_a_task_ranked_by_people_has_an_overall_ranking_while_some_tracks_wait(contest):
    for team, noise in ("heron", 0.1), ("egret", 0.5):
        for track in "bn-en", "en-bn":
            contest.enter(team, noise, track=track)
    automatic = overall(contest.task)
    contest.set_rules(scoring='ranking_metric = "human"')
    simulate_round(contest.task, contest.track, segments=20)
    waiting = overall(contest.task)
    assert (waiting.metric, waiting.teams) == ("chrf++", automatic.teams)
    assert "en-bn" in waiting.notes[0]
    simulate_round(contest.task, contest.task.track("en-bn"), segments=20)
    assert overall(contest.task).metric == "human"
    simulate_round(contest.task, contest.track, segments=20, scale="esa")
    mixed = overall(contest.task)
    assert (mixed.metric, mixed.teams) == ("chrf++", automatic.teams)
    assert "different scales" in mixed.notes[0]


def test_a_target_without_spaces_ranks_by_chrf_unless_the_rules_name_a_metric(contest):
    track = Track(contest.folder, "bn-ja", "bn", "ja")
    write_lines(track.source_path("test"), ["নৌকা আজ দেরিতে আসছে", "আমরা নদীর ধারে থাকি"])
    write_lines(track.reference_path("test"), ["船は今日遅れています。", "私たちは川で待ちます。"])
    contest.task.register(track)
    content = "船は今日遅いです。\n私たちは川で待つ。\n".encode()
    submit(contest.task, ORGANIZER, Upload("run.txt", content, "bn-ja", "test", team="heron"))
    contest.enter("heron", 0.2)

    def metrics():
        tracks = (standings(contest.task, each).metric for each in (contest.track, track))
        return [*tracks, overall(contest.task).metric]

    assert metrics() == ["chrf++", "chrf", "chrf"]
    assert "human" not in str(overall(contest.task).notes)
    contest.set_rules(scoring='ranking_metric = "human"')
    assert metrics() == ["chrf++", "chrf", "chrf"]
    contest.set_rules(scoring='ranking_metric = "chrf++"')  # As the first release wrote it.
    assert metrics() == ["chrf++"] * 3


def test_listing_withdrawn_runs_leaves_the_overall_ranking_as_it_is(contest):
    contest.enter("heron", 0.2)
    withdraw(contest.task, ORGANIZER, contest.enter("egret", 0.2, track="en-bn").run.id)
    assert results(contest.task, withdrawn=True).overall == overall(contest.task)


def test_every_format_gives_the_same_score(contest):
    score = contest.enter("=heron", 0.2).scores["ter"]
    contest.enter("egret", 0.2, track="en-bn")
    found = results(contest.folder)
    assert json.loads(found.render("json"))["systems"][0]["scores"]["ter"]["score"] == score
    row, _ = csv.DictReader(io.StringIO(found.render("csv")))
    assert (row["Track"], row["Team"], float(row["TER ↓"])) == ("bn-en", "'=heron", score)
    assert found.frame()["TER ↓"][0] == score
    for format in ("table", "markdown", "latex"):
        assert f"{score:.2f}" in found.render(format)


def test_a_track_without_spaces_ranks_by_chrf_and_takes_the_overall_ranking_with_it(contest):
    contest.set_rules()
    track = Track(contest.folder, "en-ja", "en", "ja")
    write_lines(track.source_path("test"), ["One river.", "Two boats."])
    write_lines(track.reference_path("test"), ["川が一本。", "船が二隻。"])
    contest.task.register(track)
    contest.enter("heron", 0.3)
    upload = Upload("run.txt", "川が一つ。\n船が二つ。\n".encode(), "en-ja", team="heron")
    submit(contest.task, ORGANIZER, upload)
    found = mtkit.results(contest.task)
    assert [each.metric for each in found.tracks] == ["chrf++", "chrf++", "chrf"]
    assert (found.overall.metric, found.overall.notes) == ("chrf", [])
