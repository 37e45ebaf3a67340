"""Which of a team's runs is ranked, and who can change that."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

import mtkit
from mtkit.base.refusals import NotAllowed, Refusal
from mtkit.render.standings import ranking_table
from mtkit.report.overview import participation_table
from mtkit.store.runs import primary_runs
from mtkit.submissions.choices import choose_primary, restore, withdraw
from mtkit.submissions.intake import submit
from mtkit.task import access
from mtkit.task.teams import ORGANIZER


def ranked(contest):
    return [run.id for run in primary_runs(contest.task, "bn-en")]


def named(contest, name, noise, **said):
    upload = replace(contest.upload(noise, **said), name=name)
    return submit(contest.task, contest.caller("heron"), upload).run


@pytest.fixture
def deliver(contest, tmp_path):
    """Imports one file by its name, or the folder of all files so far."""

    def deliver(name, noise, whole_folder=False, **options):
        path = tmp_path / "inbox" / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(contest.upload(noise).content)
        paths = [path.parent if whole_folder else path]
        return mtkit.submit_files(paths, contest.folder, track="bn-en", **options)

    return deliver


@pytest.mark.parametrize("sender", ["send", "enter"])
def test_the_file_sent_last_is_ranked_even_if_it_was_sent_before(contest, sender):
    first, _, again = (getattr(contest, sender)("heron", noise) for noise in (0.1, 0.3, 0.1))
    assert (again.duplicate, again.run, ranked(contest)) == (True, first.run, [1])
    assert contest.send("heron", 0.5).run.primary


def test_sending_again_overrides_neither_a_choice_nor_the_deadline(contest):
    for noise in 0.1, 0.3, 0.5:
        contest.send("heron", noise)
    contest.set_rules(test="closes = 2020-01-01")
    assert "changed nothing" in contest.send("heron", 0.1).remarks[0]
    contest.enter("heron", 0.1, received_at=datetime.now(UTC))
    assert ranked(contest) == [3]
    contest.set_rules()
    choose_primary(contest.task, contest.caller("heron"), 2)
    assert not contest.send("heron", 0.1).run.primary


def test_a_file_imported_again_is_the_latest_but_a_folder_changes_nothing(contest, deliver):
    for name, noise in ("a.txt", 0.1), ("b.txt", 0.3), ("a.txt", 0.1):
        deliver(name, noise, team="heron")
    assert ranked(contest) == [1]
    contest.send("heron", 0.5)
    deliver("a.txt", 0.1, whole_folder=True, team="heron")
    assert ranked(contest) == [3]


def test_a_folder_that_gains_an_old_file_under_a_higher_number_ranks_it_once(contest, deliver):
    for number, noise in enumerate((0.1, 0.3, 0.1), 1):
        deliver(f"heron_run{number}.txt", noise, whole_folder=True)
    assert ranked(contest) == [1]
    contest.send("heron", 0.5)
    deliver("heron_run3.txt", 0.1, whole_folder=True)
    assert ranked(contest) == [3]


def test_restoring_a_run_restores_the_choice_unless_another_was_made(contest):
    task, heron = contest.task, contest.caller("heron")
    for noise in 0.1, 0.3, 0.5:
        contest.send("heron", noise)
    choose_primary(task, heron, 1)
    withdraw(task, heron, 1)
    assert ranked(contest) == [3]
    assert restore(task, heron, 1).primary
    withdraw(task, heron, 1)
    choose_primary(task, heron, 2)
    restore(task, heron, 1)
    assert ranked(contest) == [2]


@pytest.mark.parametrize("order", [["organizer"], ["team", "organizer"], ["organizer", "team"]])
def test_only_the_organizer_restores_what_the_organizer_withdrew(contest, order):
    task, heron = contest.task, contest.caller("heron")
    contest.send("heron", 0.1)
    for role in order:
        withdraw(task, heron if role == "team" else ORGANIZER, 1)
    with pytest.raises(NotAllowed, match="organizers withdrew run 1"):
        restore(task, heron, 1)
    again = contest.send("heron", 0.1, primary=True)
    assert (again.run.withdrawn_by, ranked(contest)) == ("organizer", [])
    assert "organizers withdrew run 1" in again.remarks[0]
    restore(task, ORGANIZER, 1)
    assert withdraw(task, heron, 1).withdrawn_by == "team"
    assert contest.send("heron", 0.1).run.primary


def test_a_name_speaks_only_where_the_team_has_not(contest):
    assert named(contest, "a_unconstrained.txt", 0.1, constrained=True).constrained
    assert named(contest, "a_unconstrained.txt", 0.1).constrained
    assert not named(contest, "b_constrained.txt", 0.2, constrained=False).constrained
    assert not named(contest, "b_constrained.txt", 0.2).constrained
    named(contest, "c_primary.txt", 0.3, primary=False)
    assert named(contest, "d.txt", 0.4).primary
    assert named(contest, "e_contrastive_dev.txt", 0.5, primary=True).primary
    assert not named(contest, "f_primary.txt", 0.6).primary
    assert not named(contest, "a_primary.txt", 0.1).primary


@pytest.mark.parametrize(
    ("rules", "references"),
    [
        ({}, True),
        ({}, False),
        ({"scoring": 'show_scores = "live"'}, True),
        ({"scoring": 'show_scores = "live"', "test": "closes = 2020-01-01"}, False),
    ],
)
def test_an_import_after_publishing_is_late_and_unranked(contest, deliver, rules, references):
    contest.set_rules(**rules)
    contest.enter("heron", 0.5, primary=True)
    contest.enter("heron", 0.1)
    access.publish(contest.task, ORGANIZER, references=references)
    report = deliver("heron.txt", 0, primary=True).summary()
    assert "bn-en, late." in report and "not ranked" in report
    deliver("egret.txt", 0)
    assert ranked(contest) == [1]
    with pytest.raises(Refusal, match="late"):
        choose_primary(contest.task, ORGANIZER, 3)
    board = mtkit.results(contest.task, "bn-en").tracks[0]
    *in_time, late, _ = board.entries
    assert "best" not in ranking_table(board, [late], contest.task.rules)
    assert "best" in ranking_table(board, in_time, contest.task.rules)
    assert participation_table([board]).records()[0]["contrastive"] == 1
    assert (late.rank, late.run.marks, len(in_time)) == (None, ["late"], 2)
    assert contest.enter("copy", 0.9, baseline=True).run.primary


def test_only_a_time_before_publishing_makes_an_import_count(contest):
    before = datetime.now(UTC) - timedelta(hours=1)
    contest.enter("heron", 0.1)
    contest.enter("heron", 0.3)
    access.publish(contest.task, ORGANIZER, references=True)
    assert not contest.enter("heron", 0.1).run.primary
    assert contest.enter("egret", 0.2, received_at=datetime.now(UTC)).run.late
    mended = contest.enter("egret", 0.2, received_at=before).run
    assert (mended.late, mended.primary, mended.received_at) == (False, True, before)
    assert contest.enter("ibis", 0.2, received_at=before).run.primary


def test_an_import_is_not_late_while_teams_can_submit_too(contest):
    contest.set_rules(scoring='show_scores = "live"')
    access.publish(contest.task, ORGANIZER)
    receipt = contest.enter("heron", 0.2)
    assert (receipt.run.primary, receipt.remarks) == (True, [])


def test_an_import_after_the_deadline_counts_and_says_so_once(contest, deliver, cli, tmp_path):
    contest.set_rules(test="closes = 2020-01-01")
    (tmp_path / "in").mkdir()
    for team in "heron", "egret":
        (tmp_path / "in" / f"{team}_bn-en.txt").write_bytes(contest.upload(0.2).content)
    report = cli("submit", tmp_path / "in", "--to", contest.folder).stdout
    assert report.count("The deadline has passed") == report.count("--received-at") == 1
    assert ranked(contest) == [1, 2]
