import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from datetime import UTC, datetime

import pytest

import mtkit
from mtkit.base.errors import InputError
from mtkit.base.refusals import StaleScores
from mtkit.formats.text import write_lines
from mtkit.ranking.standings import standings
from mtkit.store.connection import reading, store_path, writing
from mtkit.submissions.choices import restore
from mtkit.task import access
from mtkit.task.scoring import TrackScorer
from mtkit.task.teams import ORGANIZER


def entries(contest):
    return standings(contest.task, contest.track).entries


def change_reference(contest):
    write_lines(contest.track.reference_path("test"), contest.output(0.5, seed=7))


def add_reference(contest):
    write_lines(contest.track.reference_path("test", 2), contest.output(0.5, seed=7))


@pytest.mark.parametrize(
    "change",
    [change_reference, add_reference, lambda contest: contest.set_rules(scoring='recipe = "raw"')],
)
def test_stale_scores_are_never_ranked(contest, change):
    lines = contest.output(0.3)
    contest.enter("heron", 0.3)
    entries(contest)
    change(contest)
    for use in (lambda: entries(contest), lambda: access.publish(contest.task, ORGANIZER)):
        with pytest.raises(StaleScores, match="task rescore"):
            use()
    assert len(mtkit.rescore(contest.task).rescored) == 1
    recipe = contest.task.rules.scoring.recipe
    expected = mtkit.score(lines, contest.track.references("test"), language="en", recipe=recipe)
    assert entries(contest)[0].scores == {m: s.score for m, s in expected.scores.items()}
    assert mtkit.rescore(contest.task).rescored == []


def test_only_the_metric_that_was_added_or_changed_is_computed(contest):
    contest.set_rules(scoring='metrics = ["chrf++", "ter"]')
    contest.enter("heron", 0.3)
    with writing(contest.task) as database:
        database.execute("UPDATE scores SET score = 1")  # Tells a kept score from a new one.
    contest.set_rules(scoring='metrics = ["chrf++"]')
    assert entries(contest)[0].scores == {"chrf++": 1}
    contest.set_rules(scoring='metrics = ["chrf++", "ter", "bleu"]')
    with writing(contest.task) as database:
        database.execute("UPDATE scores SET signature = 'ter|other' WHERE metric = 'ter'")
    with pytest.raises(StaleScores):
        entries(contest)
    mtkit.rescore(contest.task)
    kept = {metric: score == 1 for metric, score in entries(contest)[0].scores.items()}
    assert kept == {"chrf++": True, "ter": False, "bleu": False}


def test_scores_of_an_earlier_version_are_ranked_until_a_new_run_has_them_redone(contest):
    contest.enter("heron", 0.3)
    score = entries(contest)[0].scores["bleu"]
    with writing(contest.task) as database:
        database.execute("UPDATE scores SET signature = replace(signature, 'rules:', 'rules:0.')")
        database.execute("UPDATE scores SET score = 1")
    assert "rules:0." in standings(contest.task, contest.track).signatures["bleu"]
    with pytest.raises(mtkit.InputError, match=r"earlier mtkit.*task rescore"):
        mtkit.verify(contest.task)
    contest.enter("egret", 0.2)
    assert entries(contest)[1].scores["bleu"] == score
    assert "rules:0." not in standings(contest.task, contest.track).signatures["bleu"]
    with writing(contest.task) as database:  # As a rescore that was stopped leaves them.
        database.execute("UPDATE scores SET signature = signature || '0' WHERE run_id = 1")
    with pytest.raises(StaleScores):
        entries(contest)


def test_only_a_change_of_version_is_redone_by_a_new_run(contest):
    contest.enter("heron", 0.3)
    contest.enter("heron", 0.3, track="en-bn")
    with writing(contest.task) as database:
        older = "UPDATE scores SET signature = replace(signature, 'rules:', 'rules:0.')"
        database.execute(f"{older} WHERE metric IN ('bleu', 'ter')")
        database.execute("UPDATE scores SET signature = signature || '|a:b' WHERE metric = 'ter'")
        scorer = TrackScorer.of(contest.task, contest.track, "test")
        assert scorer.earlier_versions(database) == {1: ["bleu"]}


def test_a_late_run_leaves_published_scores_of_an_earlier_version_alone(contest):
    contest.enter("heron", 0.3)
    access.publish(contest.task, ORGANIZER)
    with writing(contest.task) as database:
        database.execute("UPDATE scores SET signature = replace(signature, 'rules:', 'rules:0.')")
    published = entries(contest)
    contest.enter("egret", 0.2)
    assert entries(contest)[:1] == published and entries(contest)[1].scores == {}
    assert "egret" in mtkit.results(contest.task).render("table")
    contest.enter("egret", 0.2, received_at=datetime(2020, 1, 1, tzinfo=UTC))
    assert [(each.run.team, each.rank) for each in entries(contest)] == [("egret", 1), ("heron", 2)]


def test_saving_the_references_another_way_changes_nothing(contest):
    contest.enter("heron", 0.3)
    before = entries(contest)
    path = contest.track.reference_path("test")
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    assert entries(contest) == before


def test_a_corrected_source_keeps_its_runs_and_its_publication(contest):
    contest.enter("heron", 0.3)
    access.publish(contest.task, ORGANIZER, references=True)
    first, *rest = contest.track.sources("test")
    write_lines(contest.track.source_path("test"), [first + "।", *rest])
    assert mtkit.rescore(contest.task).set_aside == []
    assert entries(contest)[0].rank == 1
    assert access.references_published(contest.task, contest.track)


def test_runs_of_another_test_set_are_set_aside_until_it_returns(contest):
    contest.set_rules(test="runs_per_team = 1")
    contest.send("heron", 0.3)
    before = entries(contest)
    contest.add("bn", "en", seed=9)
    ((_, reason),) = mtkit.rescore(contest.task).set_aside
    assert "line 1 " in reason
    assert entries(contest) == []
    with pytest.raises(InputError, match="set aside"):
        restore(contest.task, ORGANIZER, before[0].run.id)
    contest.send("heron", 0.2)
    contest.add("bn", "en", seed=1)
    mtkit.rescore(contest.task)
    assert entries(contest) == before


def test_verify_agrees_and_finds_a_score_that_was_changed(contest, cli):
    contest.enter("heron", 0.3)
    assert "sacrebleu" in cli("task", "verify", contest.folder).stdout
    with writing(contest.task) as database:
        database.execute("UPDATE scores SET score = score + 1e-6 WHERE metric = 'meteor'")
    failed = cli("task", "verify", contest.folder, fails=True)
    assert "heron" in failed.stderr
    assert "meteor" in failed.stderr


def test_a_backup_taken_during_a_write_holds_what_was_committed(contest, tmp_path):
    contest.enter("heron", 0.3)
    with closing(sqlite3.connect(store_path(contest.task), isolation_level=None)) as other:
        other.execute("SELECT 1 FROM runs")  # An open connection keeps new commits in the journal.
        contest.enter("egret", 0.2)
        expected = mtkit.results(contest.task).to_json()
        other.execute("BEGIN IMMEDIATE")
        other.execute("DELETE FROM scores")
        mtkit.backup(contest.task, tmp_path / "copy.zip")
    zipfile.ZipFile(tmp_path / "copy.zip").extractall(tmp_path / "restored")
    assert mtkit.results(tmp_path / "restored" / "river").to_json() == expected
    with pytest.raises(InputError, match="another folder"):
        mtkit.backup(contest.task, contest.folder / "public" / "copy.zip")


WRITER = """
import sys
from mtkit.submissions.intake import Upload, submit
from mtkit.task.teams import ORGANIZER
from mtkit.task import Task

task = Task.open(sys.argv[1])
content = task.track("bn-en").reference_path("test").read_bytes()
for number in range(2000):
    upload = Upload("a.txt", content, "bn-en", team=f"{sys.argv[2]} {number}")
    print(submit(task, ORGANIZER, upload).run.id, flush=True)
"""


def test_killed_writers_lose_nothing_that_they_acknowledged(contest):
    writers = [
        subprocess.Popen(
            [sys.executable, "-c", WRITER, contest.folder, name], stdout=subprocess.PIPE
        )
        for name in ("heron", "egret")
    ]
    acknowledged = [int(writer.stdout.readline()) for writer in writers for _ in range(8)]
    for writer in writers:
        writer.kill()
        acknowledged += map(int, writer.communicate()[0].split())
    stored = {entry.run.id: entry.scores for entry in entries(contest)}
    assert len(set(acknowledged)) == len(acknowledged)
    assert set(acknowledged) <= set(stored)
    assert all(len(scores) == 9 for scores in stored.values())


def test_a_newer_or_broken_store_is_refused_and_left_alone(contest, cli):
    with writing(contest.task) as database:
        database.execute("PRAGMA user_version = 999")
    with pytest.raises(InputError, match="Upgrade mtkit"), reading(contest.task):
        pass
    store_path(contest.task).write_bytes(b"not a database" * 100)
    assert "backup" in cli("results", contest.folder, fails=True).stderr
    assert store_path(contest.task).read_bytes() == b"not a database" * 100
