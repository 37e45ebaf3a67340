import json
import os
import re
import shutil
import subprocess
import sys
import threading
import zipfile
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx
import pytest

from mtkit.base.errors import InputError
from mtkit.base.refusals import BadFile, NotAllowed, SuspectFile
from mtkit.client import PAUSES, Client, submit_files
from mtkit.submissions.intake import Upload, submit
from mtkit.task.sign_up import sign_up
from mtkit.task.teams import ORGANIZER

MANUAL = (Path(__file__).parents[2] / "docs" / "api.md").read_text("utf-8")


def submit_to(url, token, upload):
    with closing(Client(url, token)) as client:
        return client.submit(upload)


def test_a_run_is_described_from_the_command_line(site, tmp_path):
    def command(*words):
        environment = os.environ | {"MTKIT_TOKEN": site.tokens["heron"]}
        line = [sys.executable, "-m", "mtkit", *map(str, words)]
        return subprocess.run(line, env=environment, capture_output=True, text=True, check=False)

    (run := tmp_path / "run.en-ur.txt").write_bytes(site.translation())
    command("submit", run, "--to", site.url, "--base-model", "NLLB", "--data-used", "Samanantar")
    describe = "submission", "describe", site.url, 13
    assert "--paper" in command(*describe, "--paper", "example.org").stderr
    done = command(*describe, "--parameters", "1.3 billion", "--data-used", "")
    assert "Base model: NLLB\n  Parameters: 1.3B\n  Data used: -" in done.stdout
    assert site.call("ibis", "runs/13/description", "POST", data={"paper": ""}).status_code == 404


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr("mtkit.client.time.sleep", taken.append)
    return taken


@contextmanager
def stand_in(answer):
    """A server whose `answer(handler)` gives a status, headers and a body, or nothing at all."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
            if reply := answer(self):
                self.send_response_only(reply[0])
                for header in reply[1].items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(reply[2])

        do_GET = do_POST

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def test_a_receipt_is_the_one_that_the_folder_gives(site):
    moment = datetime(2020, 1, 2, tzinfo=UTC)
    said = {"team": "বক", "constrained": False, "description": "দুই", "received_at": moment}
    upload = Upload("অনুবাদ.en-ur.txt", site.translation(), primary=True, baseline=True, **said)
    remote = submit_to(f"{site.url}/", f" {site.tokens['chair']}\n", upload)
    local = submit(site.task, ORGANIZER, upload)
    assert remote == local.to_json() | {"duplicate": False}
    assert (local.run.file_name, local.run.received_at) == (upload.name, moment)


def test_a_lost_reply_is_retried_without_spending_quota(site, pauses):
    site.set_phase("runs_per_team = 2")
    forwarded = []

    def lossy(request):
        reply = httpx.post(
            site.url + request.path, content=request.body, headers=dict(request.headers)
        )
        forwarded.append(reply.status_code)
        whole = reply.status_code, {"Mtkit-Api": "1"}, reply.content
        return [None, (429, {"Retry-After": "7"}, b""), whole][len(forwarded) - 1]

    with stand_in(lossy) as url:
        receipt = submit_to(url, site.tokens["heron"], Upload("a.txt", site.translation(), "en-ur"))
    assert forwarded == [201, 200, 200]
    assert pauses == [PAUSES[0], 7]
    assert (receipt["run"], receipt["runs_left"]["in_phase"]) == (13, 0)


def test_refusals_come_back_as_themselves(site, pauses):
    token = site.tokens["heron"]
    for kind, sent, content in [
        (BadFile, token, b"one line\n"),
        (SuspectFile, token, site.translation("en-ur")[:2] + b"\n" * 60),
        (NotAllowed, "mtk_0", site.translation()),
        (NotAllowed, "mtk_…", site.translation()),
    ]:
        with pytest.raises(kind):
            submit_to(site.url, sent, Upload("a.txt", content, "en-ur"))
    assert not pauses


def test_a_team_that_waits_for_approval_sends_no_further_file(site, tmp_path):
    site.set_rule('registration = "closed"', 'registration = "approval"')
    token = sign_up(site.task, "egret", "a@example.org").token
    files = [tmp_path / name for name in ("a.txt", "b.txt")]
    for file in files:
        file.write_bytes(site.translation())
    first, second = submit_files(files, site.url, token=token, track="en-ur").refusals
    assert "approve your team" in first and second == "b.txt: not sent."


def test_each_interface_words_the_fix_in_its_own_terms(site, cli, tmp_path):
    content, token = site.translation()[:2] + b"\n" * 60, site.tokens["heron"]
    reply = site.submit("heron", content).json()
    assert reply["error"] == "Doubted" and "`insist=true`" in reply["message"]
    with pytest.raises(SuspectFile, match="`insist=True`"):
        submit_to(site.url, token, Upload("a.txt", content, "en-ur"))
    (tmp_path / "en-ur.txt").write_bytes(content)
    arguments = "submit", tmp_path / "en-ur.txt", "--to", site.url
    assert "with --insist," in cli(*arguments, env={"MTKIT_TOKEN": token}, fails=True).stderr


def test_the_rules_on_the_ranked_run_hold_over_http(site):
    first, _, again = (site.submit("heron", site.translation(seed=seed)) for seed in (1, 2, 1))
    assert again.json() == first.json() | {"duplicate": True}
    site.call("chair", "runs/13/withdraw", "POST")
    assert site.call("heron", "runs/13/restore", "POST").status_code == 403
    receipt = site.submit("heron", site.translation(seed=1)).json()
    assert receipt["withdrawn_by"] == "organizer" and receipt["remarks"]


def test_choices_results_and_download(site, tmp_path):
    with closing(Client(site.url, site.tokens["heron"])) as client:
        assert client.withdraw(1)["withdrawn"]
        assert "heron" not in client.results("en-ur", "csv")
        assert "heron" in client.results("en-ur", "csv", withdrawn=True)
        assert not client.restore(1)["withdrawn"]
        assert client.choose_primary(1)["primary"]
        assert [run["run"] for run in client.status()["runs"]] == [1, 5, 9]
        client.download(tmp_path / "task.zip")
    assert "task.toml" in zipfile.ZipFile(tmp_path / "task.zip").namelist()


def test_a_wrong_address_is_named_as_that(site, pauses, tmp_path):
    with pytest.raises(InputError, match="not a task's address"):
        Client("example.org")
    with pytest.raises(InputError, match="first page"):
        Client(f"{site.url}/leaderboard").download(tmp_path / "task.zip")
    assert not list(tmp_path.iterdir())
    moved = 301, {"Location": f"{site.url}/api/v1/status"}, b""
    with stand_in(lambda _: moved) as url, pytest.raises(InputError, match=f"to {site.url}\\."):
        Client(url).status()
    with stand_in(lambda _: None) as url, pytest.raises(InputError, match="No answer"):
        Client(url).status()
    assert pauses == list(PAUSES)


def test_the_command_submits_to_an_address(site, cli, tmp_path):
    (tmp_path / "run.txt").write_bytes(site.translation())
    arguments = "submit", tmp_path / "run.txt", "--to", site.url, "--track", "en-ur"
    cli(*arguments, env={"MTKIT_TOKEN": site.tokens["heron"]})
    assert len(json.loads(cli("results", site.url, "--format", "json").stdout)["systems"]) == 13


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_manuals_examples_run(site, tmp_path):
    (tmp_path / "run.txt").write_bytes(site.translation())
    environment = os.environ | {"URL": site.url, "MTKIT_TOKEN": site.tokens["heron"]}
    for language, command in ("sh", ["sh", "-ec"]), ("python", [sys.executable, "-c"]):
        script = "\n".join(re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL))
        subprocess.run([*command, script], cwd=tmp_path, env=environment, check=True)
    first, *_, last = site.call("heron", "status").json()["runs"]
    assert first["withdrawn"]
    assert last["description"] == "Transformer; back-translation"


def test_files_left_unsent_are_named(tmp_path, pauses):
    paths = [tmp_path / name for name in ("a.txt", "b.txt")]
    for path in paths:
        path.write_bytes(b"line")
    with stand_in(lambda handler: (502, {}, b"")) as url:
        failure = submit_files(paths, url, token="mtk_0").failure()
    assert failure.startswith("2 of 2 files")
    assert failure.endswith("b.txt: not sent.")


def test_a_files_name_says_the_same_to_a_server_as_to_a_folder(site, tmp_path):
    site.set_rule("[phases.test]", "[phases.dev]\n[phases.test]")
    marks = ["run1", "contrastive", "Primary", "run2_unconstrained", "dev"]
    paths = [tmp_path / f"swift_en-ur_{mark}.txt" for mark in marks]
    for seed, path in enumerate(paths):
        path.write_bytes(site.translation(seed=seed, split="dev" if seed == 4 else "test"))

    def states(to, **options):
        receipts = [submit_files([path], to, **options).receipts[0][1] for path in paths]
        return [(each["primary"], each["constrained"], each["phase"]) for each in receipts]

    remote = states(site.url, token=site.tokens["swift"])
    assert remote == states(site.folder, team="tern")
    assert [primary for primary, _, _ in remote] == [True, False, True, False, False]
    assert remote[3:] == [(False, False, "test"), (False, True, "dev")]
