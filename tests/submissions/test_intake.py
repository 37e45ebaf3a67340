import os
import re
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime
from threading import Event

import pytest
import sacrebleu

import mtkit
from mtkit.base.refusals import (
    BadFile,
    NotAllowed,
    NotFound,
    OverQuota,
    PhaseClosed,
    Refusal,
    SuspectFile,
)
from mtkit.client import submit_files
from mtkit.store.runs import primary_runs, stored_file
from mtkit.submissions.choices import choose_primary, restore, withdraw
from mtkit.submissions.intake import MAX_UPLOAD_BYTES, Upload, submit
from mtkit.submissions.quota import Quota, remaining
from mtkit.task import access
from mtkit.task.scoring import TrackScorer
from mtkit.task.teams import ORGANIZER, PUBLIC, team_names

at = datetime.fromisoformat


def primary(contest):
    return [run.id for run in primary_runs(contest.task, contest.track.name)]


def test_a_run_is_scored_as_the_scorer_would_and_kept_as_sent(contest):
    lines = contest.output(0.3)
    content = ("\ufeff" + "\r\n".join(lines) + "\r\n\r\n").encode()
    receipt = submit(contest.task, ORGANIZER, Upload("a.txt", content, "bn-en", team="heron"))
    expected = mtkit.score(lines, contest.track.references("test"), language="en")
    assert receipt.scores == {name: score.score for name, score in expected.scores.items()}
    assert stored_file(contest.task, receipt.run) == content


def test_the_primary_run_is_the_latest_not_the_best_unless_chosen(contest):
    best = contest.send("heron", 0.1).run
    latest = contest.send("heron", 0.6).run
    assert primary(contest) == [latest.id]
    choose_primary(contest.task, contest.caller("heron"), best.id)
    newest = contest.send("heron", 0.5).run
    assert primary(contest) == [best.id]
    withdraw(contest.task, contest.caller("heron"), best.id)
    assert primary(contest) == [newest.id]


def test_latest_means_received_last_not_imported_last(contest):
    later = contest.enter("heron", 0.2, received_at=at("2020-03-02T00:00Z")).run
    contest.enter("heron", 0.3, received_at=at("2020-03-02T05:00+06:00"))
    assert primary(contest) == [later.id]


def test_sending_again_adds_nothing_even_without_quota_or_time(contest):
    contest.set_rules(test="runs_per_team = 1")
    first = contest.send("heron", 0.2)
    contest.set_rules(test="runs_per_team = 1\ncloses = 2020-01-01")
    again = contest.send("heron", 0.2, constrained=False)
    assert (first.duplicate, again.duplicate) == (False, True)
    assert again.run == first.run


def test_sending_again_corrects_what_was_said(contest):
    first = contest.send("heron", 0.2, description="tiny").run
    contest.send("heron", 0.3)
    again = contest.send("heron", 0.2, constrained=False, primary=True).run
    assert again == replace(first, constrained=False, pinned=True)


def test_an_import_does_not_bring_back_a_withdrawn_run(contest):
    run = contest.enter("heron", 0.2).run
    withdraw(contest.task, ORGANIZER, run.id)
    assert contest.enter("heron", 0.2, primary=True).run.withdrawn
    assert restore(contest.task, ORGANIZER, run.id).primary


def test_refused_files_cost_nothing_and_withdrawals_refund_nothing(contest):
    contest.set_rules(test="runs_per_team = 2")
    heron = contest.caller("heron")
    with pytest.raises(BadFile, match="60"):
        submit(contest.task, heron, Upload("short.txt", b"the boat\n", "bn-en"))
    assert remaining(contest.task, heron, contest.track, "test") == Quota(2, None)
    withdraw(contest.task, heron, contest.send("heron", 0.1).run.id)
    assert contest.send("heron", 0.2).quota == Quota(0, None)
    with pytest.raises(OverQuota):
        contest.send("heron", 0.3)
    assert contest.send("heron", 0.3, track="en-bn").quota == Quota(1, None)


def test_a_refused_import_creates_no_team(contest):
    for content in (b"", b"x" * (MAX_UPLOAD_BYTES + 1)):
        with pytest.raises(BadFile):
            submit(contest.task, ORGANIZER, Upload("a.txt", content, "bn-en", team="heron"))
    assert team_names(contest.task) == []


def test_a_day_ends_at_midnight_in_the_tasks_zone(contest):
    contest.set_rules(top='timezone = "Asia/Dhaka"', test="runs_per_day = 1")
    contest.enter("heron", 0.1, received_at=at("2020-03-01T10:00Z"))
    with pytest.raises(OverQuota, match="Asia/Dhaka"):
        contest.enter("heron", 0.2, received_at=at("2020-03-01T17:59Z"))
    contest.enter("heron", 0.2, received_at=at("2020-03-01T18:01Z"))


def test_the_deadline_binds_teams_and_dated_imports_only(contest):
    contest.set_rules(top='timezone = "AoE"', test="closes = 2020-03-15\nruns_per_day = 1")
    with pytest.raises(PhaseClosed, match="2020-03-15 23:59 AoE"):
        contest.send("heron", 0.1)
    with pytest.raises(PhaseClosed):
        contest.enter("heron", 0.1, received_at=at("2020-03-16T12:00:01Z"))
    contest.enter("heron", 0.1, received_at=at("2020-03-16T11:59:59Z"))
    contest.enter("heron", 0.2)
    run = contest.enter("heron", 0.3).run
    for change in (choose_primary, withdraw):
        with pytest.raises(PhaseClosed):
            change(contest.task, contest.caller("heron"), run.id)


@pytest.mark.parametrize("late", ["23:59:30", "23:59:00.250000"])
def test_a_run_that_is_just_late_is_told_by_how_much(contest, late):
    contest.set_rules(test='closes = "2020-03-15 23:59"')
    with pytest.raises(
        PhaseClosed, match=f"at 2020-03-15 23:59:00.* came at 2020-03-15 {late} UTC"
    ):
        contest.enter("heron", 0.1, received_at=at(f"2020-03-15T{late}Z"))


def test_before_the_test_phase_a_run_is_practice(contest):
    contest.set_rules(test="opens = 2999-01-01", dev="")
    upload = replace(contest.upload(0.2, phase="dev"), phase=None)
    receipt = submit(contest.task, contest.caller("heron"), upload)
    assert (receipt.run.phase, receipt.run.primary) == ("dev", False)
    assert receipt.scores["chrf"] > 50
    with pytest.raises(PhaseClosed, match="opens at 2999"):
        contest.send("heron", 0.2)


def test_published_references_end_the_phase(contest):
    access.publish(contest.task, ORGANIZER, references=True)
    with pytest.raises(PhaseClosed, match="references"):
        contest.send("heron", 0.0)


def test_a_team_can_insist_on_a_doubted_run_which_is_then_marked(contest):
    lines = contest.output(0.1)
    upload = Upload("a.txt", "\n".join(lines[1:] + lines[:1]).encode(), "bn-en")
    with pytest.raises(SuspectFile):
        submit(contest.task, contest.caller("heron"), upload)
    run = submit(contest.task, contest.caller("heron"), replace(upload, insist=True)).run
    assert run.marks == ["checks overruled"]


@pytest.mark.parametrize(
    "claim", [{"team": "egret"}, {"baseline": True}, {"received_at": at("2020-01-01T00:00Z")}]
)
def test_only_the_organizer_speaks_for_others(contest, claim):
    with pytest.raises(NotAllowed):
        submit(contest.task, contest.caller("heron"), contest.upload(0.2, **claim))


def test_nobody_else_touches_a_teams_run(contest):
    run = contest.send("heron", 0.2).run
    for change in (choose_primary, withdraw, restore):
        with pytest.raises(NotFound):
            change(contest.task, contest.caller("egret"), run.id)
        with pytest.raises(NotAllowed):
            change(contest.task, PUBLIC, run.id)


def test_racing_uploads_keep_to_the_quota_and_are_stored_once(contest):
    contest.set_rules(test="runs_per_team = 3")
    contest.caller("heron")

    def send(seed):
        try:
            return contest.send("heron", 0.3, seed).run.id
        except Refusal:
            return None

    with ThreadPoolExecutor(12) as pool:
        ids = list(pool.map(send, [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5]))
    assert ids[::2] == ids[1::2]
    assert set(ids) == {1, 2, 3, None}


def test_a_teams_files_are_scored_in_turn_and_none_past_its_quota(contest, monkeypatch):
    contest.set_rules(test="runs_per_team = 1")
    contest.caller("heron"), contest.caller("egret")
    scored, begun, other_is_in = [], Event(), Event()
    score = TrackScorer.score

    def slow_at_first(*arguments):
        scored.append(arguments)
        if not begun.is_set():
            begun.set()
            assert other_is_in.wait(60)
        return score(*arguments)

    monkeypatch.setattr(TrackScorer, "score", slow_at_first)
    with ThreadPoolExecutor(4) as pool:
        sent = [pool.submit(contest.send, "heron", 0.3, seed) for seed in range(4)]
        assert begun.wait(60)
        contest.send("egret", 0.2)
        other_is_in.set()
    assert sum(isinstance(each.exception(), OverQuota) for each in sent) == 3
    assert len(scored) == 2


def test_a_few_looping_lines_are_scored_and_many_are_refused(contest):
    def looping(count):
        lines = contest.output(0.2)
        lines[3 : 3 + count] = ["the boat " * 2222] * count
        return Upload("run.txt", "\n".join(lines).encode(), "bn-en", insist=True)

    assert submit(contest.task, contest.caller("heron"), looping(5)).run.primary
    with pytest.raises(BadFile, match="line 4: far longer than its source, as are 20 lines"):
        submit(contest.task, contest.caller("heron"), looping(20))


def test_names_and_ids_cannot_steer_the_organizers_terminal(contest, cli, tmp_path):
    code = "\x1b]0;x\x07\x9b2J\u202e"
    with zipfile.ZipFile(tmp_path / "heron.zip", "w") as archive:
        archive.writestr(f"bn-en_run1 {code}\r\nforged.txt", "one line")
        archive.writestr("bn-en_run2.tsv", f"id\ttranslation\n{code}\ta\n2\tb\n")
        archive.writestr(f"bn-en_run3 {code}.txt", contest.upload(0.2).content)
        archive.writestr(f"{code}.pdf", "a paper")
    done = cli(
        "submit", tmp_path / "heron.zip", "--to", contest.folder, "--team", "heron", fails=True
    )
    printed = done.stdout + done.stderr
    assert printed.replace("\n", "").isprintable() and "\nforged" not in printed
    assert printed.count(r"\x1b]0;x") == 4


def test_a_time_of_receipt_is_never_in_the_future(contest):
    with pytest.raises(Refusal, match="2999-01-01 00:00:00 UTC is in the future"):
        contest.enter("heron", 0.2, received_at=at("2999-01-01T00:00Z"))


def test_a_delivery_calls_only_one_run_of_a_team_and_track_primary(contest, tmp_path):
    for team, track, number in ("heron", "bn-en", 1), ("heron", "bn-en", 2), ("egret", "bn-en", 1):
        content = contest.upload(0.2, number).content
        (tmp_path / f"{team}_{track}_run{number}.txt").write_bytes(content)
    delivery = submit_files(sorted(tmp_path.glob("*.txt")), contest.folder)
    called = [receipt["run"] for _, receipt in delivery.receipts if receipt["primary"]]
    assert called == primary(contest)


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
@pytest.mark.parametrize(("blocks", "has_store"), [(1, True), (16, False), (16, True)])
def test_a_full_disk_is_one_message_and_costs_nothing(contest, tmp_path, blocks, has_store):
    path = tmp_path / "heron_bn-en.txt"
    path.write_bytes(contest.upload(0.2).content)
    if has_store:
        contest.enter("egret", 0.3)
    command = [sys.executable, "-B", "-m", "mtkit", "submit", path, "--to", contest.folder]
    limited = ["sh", "-c", f'ulimit -f {blocks}; exec "$@"', "sh", *command]
    done = subprocess.run(limited, capture_output=True, text=True)
    assert done.returncode and re.fullmatch("Error: .*(disk|too large).*\n", done.stderr)
    assert not submit_files([path], contest.folder).receipts[0][1]["duplicate"]


def test_a_line_that_loops_is_scored_whole_with_a_warning(contest):
    lines = contest.output(0.2)
    lines[4] = ("the old boat " * 7000)[:79_047]
    upload = Upload("run.txt", "\n".join(lines).encode(), "bn-en", team="heron")
    receipt = submit(contest.task, ORGANIZER, upload)
    assert "run.txt, line 5: 79,047 characters" in receipt.remarks[0]
    expected = sacrebleu.corpus_chrf(lines, contest.track.references("test")).score
    assert receipt.scores["chrf"] == pytest.approx(expected)
