import json
import os
import runpy
import shutil
import signal
import time
import zipfile
from dataclasses import replace
from pathlib import Path

import httpx
import pytest
from filelock import FileLock

import mtkit
from mtkit import InputError
from mtkit.formats.text import write_lines
from mtkit.metrics import registry
from mtkit.report.export import export
from mtkit.report.findings import findings
from mtkit.store.connection import writing
from mtkit.store.queue import MAX_CRASHES, release_attempts, save_attempt
from mtkit.submissions.queue import pending_jobs, work_on
from mtkit.task import access
from mtkit.task.scoring import _scorer
from mtkit.task.teams import ORGANIZER, add_token

HARNESS = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "serving_harness.py"))
# Files beside it steer it: it waits while there is `hold`, and raises if there is `fail`.
PLUG_IN = """
import os, time
from pathlib import Path
from filelock import FileLock
from mtkit.metrics.base import Mean

HERE = Path(__file__).parent

class Slow(Mean):
    title, is_slow, uses_recipe = "Slow", True, False

    def statistics(self, batch):
        hypotheses, references = batch.as_given
        with FileLock(HERE / "busy"), (HERE / "calls").open("a") as calls:
            print(os.getpid(), file=calls, flush=True)
            while (HERE / "hold").exists():
                time.sleep(0.02)
        if (HERE / "fail").exists():
            raise RuntimeError(references[0][0])
        return [[found in wanted, 1.0] for found, wanted in zip(hypotheses, references)]

    def settings(self, recipe):
        return {"revision": os.environ.get("SLOW_REVISION", "unknown")}
"""
RULES = 'metrics = ["chrf++", "slow"]\nranking_metric = "slow"\n'


@pytest.fixture
def plug_in(contest, tmp_path, monkeypatch):
    name, folder = f"slow_{tmp_path.name}", tmp_path / "plug"
    write_lines(folder / f"{name}.py", PLUG_IN.split("\n"))
    write_lines(folder / "slow-1.dist-info/METADATA", ["Name: slow", "Version: 1"])
    write_lines(
        folder / "slow-1.dist-info/entry_points.txt", ["[mtkit.metrics]", f"slow={name}:Slow"]
    )
    monkeypatch.setenv("PYTHONPATH", str(folder))
    monkeypatch.syspath_prepend(folder)
    forget_metrics()
    contest.set_rules(scoring=RULES)
    yield folder
    forget_metrics()


def forget_metrics():
    for cached in registry._plug_ins, registry._load, _scorer:
        cached.cache_clear()


def calls(plug_in):
    path = plug_in / "calls"
    return list(map(int, path.read_text().split())) if path.exists() else []


def board(contest):
    return mtkit.results(contest.folder, "bn-en").tracks[0]


def until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def test_a_run_waits_in_plain_sight_and_rescoring_adds_only_what_lacks(contest, plug_in, tmp_path):
    receipt = contest.enter("heron", 0.1).to_json()
    assert list(receipt["scores"]) == ["chrf++"] and not calls(plug_in)
    assert receipt["pending"] == {"slow": {"state": "waiting", "progress": 0}}
    mtkit.rescore(contest.folder)
    contest.enter("ibis", 0)
    heron, ibis = board(contest).entries
    assert (heron.rank, ibis.rank, ibis.marks) == (1, None, ["Slow pending"])
    assert board(contest).notes == [
        "Not ranked yet, as there is no Slow score: ibis.",
        "Slow is pending for 1 of 2 runs in bn-en (50% done).",
    ]
    overall = mtkit.results(contest.folder).overall
    assert overall.teams[-1].rank is None and overall.notes == board(contest).notes
    assert "Slow of run 2" in export(contest.task, "wmt", tmp_path / "wmt")[-1]
    with pytest.raises(InputError, match=r"ibis have no such score yet.*task rescore"):
        access.publish(contest.task, ORGANIZER)

    assert [run.team for run in mtkit.rescore(contest.folder).rescored] == ["ibis"]
    assert len(calls(plug_in)) == 2 and not board(contest).notes
    assert board(contest).entries[0].scores["slow"] == 100
    assert len(mtkit.rescore(contest.folder, everything=True).rescored) == 2
    assert len(calls(plug_in)) == 4


def test_the_report_and_codabench_say_what_they_lack(contest, plug_in, tmp_path):
    contest.enter("heron", 0.1)
    assert "Slow is pending for 1 of 1 runs" in str(findings(contest.task).sections[-2])
    remarks = export(contest.task, "codabench", tmp_path / "bundle.zip")
    assert "so not slow. It ranks by chrf++." in " ".join(remarks)
    with zipfile.ZipFile(tmp_path / "bundle.zip") as bundle:
        assert "slow" not in bundle.read("reference_data/bundle.json").decode()


def test_a_failure_is_reported_and_other_scores_stay(contest, plug_in, cli, tmp_path):
    write_lines(tmp_path / "heron.bn-en.txt", contest.output(0.1))
    assert (
        "Pending: slow."
        in cli(
            "submit", tmp_path / "heron.bn-en.txt", "--to", contest.folder, "--team", "heron"
        ).stdout
    )
    (plug_in / "fail").touch()
    said = cli("task", "rescore", contest.folder, fails=True).stderr
    assert "Slow of run 1 (heron, bn-en) failed: RuntimeError" in said
    assert board(contest).entries[0].marks == ["Slow failed"]
    (plug_in / "fail").unlink()
    assert not mtkit.rescore(contest.folder).pending


def test_rescoring_skips_a_job_that_a_worker_did_meanwhile(contest, plug_in, monkeypatch):
    runs = [contest.enter(team, 0.3).run for team in ("heron", "ibis", "crane")]

    def beside_a_worker(task, job, progress):
        work_on(task, pending_jobs(task)[0])
        return work_on(task, job, progress)

    monkeypatch.setattr("mtkit.submissions.rescoring.work_on", beside_a_worker)
    rescoring = mtkit.rescore(contest.task)
    assert (rescoring.rescored, rescoring.pending) == ([runs[2], runs[1]], [])


def test_a_job_that_keeps_crashing_the_worker_fails(contest, plug_in):
    contest.enter("heron", 0.1)
    for crash in [None] * 5 + ["Killed."] * MAX_CRASHES:
        [job] = pending_jobs(contest.task)
        assert job.state == "waiting"
        with writing(contest.task) as database:
            save_attempt(database, replace(job, progress=0.5))
            release_attempts(database, crash)
    assert pending_jobs(contest.task)[0].failure == "Killed."


def test_scores_come_back_from_a_copy_with_another_model(contest, plug_in, cli, tmp_path):
    contest.enter("heron", 0.1), contest.enter("ibis", 0)
    copy = shutil.copytree(contest.folder, tmp_path / "gpu")
    cli("task", "rescore", copy, env={"SLOW_REVISION": "abc"})
    contest.enter("crane", 0.2)
    done = len(calls(plug_in))
    outcome = mtkit.rescore(contest.folder, from_copy=copy)
    assert outcome.summary() == "Runs rescored: 2. Still pending: Slow of run 3 (crane, bn-en)."
    assert [entry.run.team for entry in board(contest).ranked] == ["ibis", "heron"]
    assert "revision:abc" in board(contest).signatures["slow"] and len(calls(plug_in)) == done
    assert not mtkit.rescore(contest.folder, from_copy=copy).rescored

    # Scores of two revisions are never ranked together.
    assert len(mtkit.rescore(contest.folder).rescored) == 3
    write_lines(contest.track.reference_path("test"), contest.output(0.05))
    assert len(mtkit.rescore(contest.folder, from_copy=copy).pending) == 3
    other = mtkit.Task.create(tmp_path / "other")
    with pytest.raises(InputError, match="is another task"):
        mtkit.rescore(contest.folder, from_copy=other)


@pytest.mark.skipif(os.name == "nt", reason="It sends signals.")
def test_the_worker_outlives_kills_and_tells_participants_no_secret(contest, plug_in, tmp_path):
    roles = {"heron": "team", "chair": "organizer"}
    tokens = {name: add_token(contest.task, ORGANIZER, name, role) for name, role in roles.items()}

    def call(name, route, method="GET", **content):
        headers = {"Authorization": f"Bearer {tokens[name]}"}
        return httpx.request(
            method, f"{server.url}/api/v1/{route}", headers=headers, timeout=60, **content
        )

    def upload(noise):
        files = {"file": ("bn-en.txt", contest.upload(noise).content)}
        return call("heron", "runs", "POST", files=files).json()

    def pending(name):
        return [run["pending"].get("slow", {}) for run in call(name, "status").json()["runs"]]

    (plug_in / "hold").touch()
    with HARNESS["Server"](contest.folder, tmp_path / "log") as server:
        assert upload(0.1)["scores"] == {}
        [first] = until(lambda: calls(plug_in))
        assert os.getpriority(os.PRIO_PROCESS, first) > os.getpriority(os.PRIO_PROCESS, 0)
        assert upload(0.2)["pending"]["slow"]["state"] == "waiting"
        assert [each["state"] for each in pending("heron")] == ["scoring", "waiting"]
        os.kill(first, signal.SIGKILL)
        until(lambda: calls(plug_in)[1:])
        server.kill()
        with FileLock(plug_in / "busy", timeout=60):  # So the second worker has ended too.
            assert pending_jobs(contest.task)

    (plug_in / "hold").rename(plug_in / "fail")
    secret = contest.track.references("test")[0][0]
    with HARNESS["Server"](contest.folder, tmp_path / "log") as server:
        until(lambda: all("failure" in each for each in pending("chair")))
        assert secret in pending("chair")[0]["failure"]
        assert pending("heron") == [{"state": "failed", "progress": 0}] * 2
        with HARNESS["visitor"](server.url, tokens["chair"]) as load:
            assert secret in load("organize")
        with HARNESS["visitor"](server.url, tokens["heron"]) as load:
            seen = [load("team"), load("leaderboard"), call("heron", "results").text]
        assert "Slow failed" in seen[0] and "Slow failed" in seen[1]
        assert secret not in "".join([*seen, json.dumps(upload(0.1))])

        (plug_in / "fail").unlink()
        assert call("heron", "queue/retry", "POST").status_code == 403
        assert call("chair", "queue/retry", "POST").status_code == 200
        until(lambda: pending("heron") == [{}, {}])
        assert not any(each["scores"] for each in call("heron", "results").json()["systems"])
    assert board(contest).ranked
    with pytest.raises(ProcessLookupError):
        os.kill(calls(plug_in)[-1], 0)
