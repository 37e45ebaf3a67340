"""The process itself: starting, crashing, and standing behind nginx."""

import re
import shutil
import socket
import ssl
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from mtkit.base.errors import InputError
from mtkit.client import Client
from mtkit.leaderboard.limits import SIGN_UPS
from mtkit.leaderboard.server import _listen
from mtkit.submissions.intake import Upload
from mtkit.task import Task

MANUAL = (Path(__file__).parents[2] / "docs" / "deployment.md").read_text("utf-8")
NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")


def test_it_listens_on_loopback_and_names_a_taken_port(site, server, cli):
    assert server.url.startswith("http://127.0.0.1:")
    done = cli("serve", site.folder, "--port", server.port, fails=True)
    assert "Choose another --port" in done.stderr


def test_a_connection_does_not_hold_small_replies_back():
    with (
        _listen("127.0.0.1", 0) as listener,
        socket.create_connection(listener.getsockname()),
        listener.accept()[0] as connection,
    ):
        assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_it_ends_cleanly_when_stopped_at_once(site, harness, tmp_path):
    with harness.Server(site.folder, tmp_path / "log") as server:
        pass
    assert server.process.returncode == 0
    assert "Traceback" not in server.log.read_text("utf-8")


def test_a_sign_out_holds_on_the_next_server(site, harness, tmp_path):
    kept, ended = (harness.cookie_for(site.url, site.tokens["heron"]) for _ in range(2))
    httpx.post(f"{site.url}/sign-out", headers=ended)
    with harness.Server(site.folder, tmp_path / "log") as server:
        replies = [httpx.get(f"{server.url}/api/v1/status", headers=each) for each in (kept, ended)]
    assert [reply.json()["caller"]["role"] for reply in replies] == ["team", "public"]


def test_a_participants_copy_is_not_served(site, cli):
    shutil.rmtree(site.folder / "private")
    assert "participant's copy" in cli("serve", site.folder, "--port", 0, fails=True).stderr


def test_a_task_without_tracks_says_so_everywhere(site):
    rules = site.folder / "task.toml"
    rules.write_text(rules.read_text("utf-8").partition("[tracks")[0], "utf-8")
    assert not Task.open(site.folder).tracks
    for reply in (
        site.submit("heron", track=""),
        site.call(None, "results"),
        site.call(None, "task.zip"),
    ):
        assert reply.json()["message"] == "This task has no tracks yet."
    for address in "", "leaderboard", "compare", "team":
        with site.visitor("heron") as load:
            assert "No tracks yet" in load(address)
    with site.visitor("chair") as load:
        assert "no longer in the task" in load("organize")


def test_a_kill_loses_no_acknowledged_run_and_clients_carry_on(
    site, harness, tmp_path, monkeypatch
):
    monkeypatch.setattr("mtkit.client.PAUSES", [0.25] * 400)
    site.set_phase("runs_per_team = 9")
    site.set_rule('show_scores = "published"', 'show_scores = "live"')
    receipts, some_are_in = [], threading.Event()

    def send(team):
        with closing(Client(first.url, site.tokens[team])) as client:
            for seed in range(8):
                receipts.append(
                    client.submit(Upload("a.txt", site.translation(seed=seed), "en-ur"))
                )
                if len(receipts) >= 4:
                    some_are_in.set()

    with harness.Server(site.folder, tmp_path / "log") as first, ThreadPoolExecutor() as pool:
        sending = [pool.submit(send, team) for team in ("heron", "ibis", "crane")]
        assert some_are_in.wait(100)
        first.kill()
        assert len(receipts) < 24
        with harness.Server(site.folder, tmp_path / "log", first.port) as second:
            for each in sending:
                each.result()
            stored = (
                replace(site, url=second.url).call(None, "results?track=en-ur").json()["systems"]
            )
    assert second.process.returncode == 0

    def scores(runs):
        return {run["run"]: [each["score"] for each in run["scores"].values()] for run in runs}

    assert len(stored) == 4 + 24 == 4 + len(scores(receipts))
    assert scores(receipts).items() <= scores(stored).items()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture(params=["", "/mytask"])
def behind_nginx(request, server, tmp_path):
    """The manual's configuration, with only its ports, certificate and path changed."""
    if not NGINX or not shutil.which("openssl"):
        pytest.skip("install nginx and openssl to test the documented deployment")
    certificate = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=task"
    files = "-addext subjectAltName=IP:127.0.0.1 -keyout privkey.pem -out fullchain.pem"
    subprocess.run(["openssl", *f"{certificate} {files}".split()], cwd=tmp_path, check=True)
    port = free_port()
    documented = re.search(r"```nginx\n(.*?)```", MANUAL, re.DOTALL)[1]
    for old, new in {
        "listen 80": f"listen 127.0.0.1:{free_port()}",
        "listen 443": f"listen 127.0.0.1:{port}",
        "127.0.0.1:8501": f"127.0.0.1:{server.port}",
        "/etc/letsencrypt/live/task.example.org": str(tmp_path),
        "location /": f"location {request.param}/",
    }.items():
        assert old in documented
        documented = documented.replace(old, new)
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    scratch = "".join(f"{kind}_temp_path {tmp_path / kind};" for kind in kinds)
    (tmp_path / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {tmp_path}/pid; events {{}} "
        f"http {{ access_log {tmp_path}/access.log; {scratch} {documented} }}",
        "utf-8",
    )
    with subprocess.Popen([NGINX, "-e", "stderr", "-c", tmp_path / "nginx.conf"]) as nginx:
        while nginx.poll() is None and not (tmp_path / "pid").exists():
            time.sleep(0.02)
        yield f"https://127.0.0.1:{port}{request.param}"
        nginx.terminate()
    assert "mtk_" not in (tmp_path / "access.log").read_text("utf-8")


def test_the_documented_nginx_carries_pages_and_uploads(site, behind_nginx, browse, tmp_path):
    origin = behind_nginx.removesuffix("/mytask")
    page = browse(
        f"{behind_nginx}/overview"[len(origin) + 1 :], url=origin, ignore_https_errors=True
    )
    expect(page.locator(".steps pre").last).to_contain_text(re.compile(rf"--to {behind_nginx}\s*$"))
    page.get_by_role("link", name="Sign in").click()
    page.get_by_label("Token").fill(site.tokens["heron"])
    page.get_by_role("button", name="Sign in").click()
    site.upload(page, site.translation())
    expect(page.get_by_text("Accepted as run 13.")).to_be_visible()
    site.go(page, "Leaderboard")
    site.choose(page, "Track", "en-ta")
    expect(page).to_have_url(f"{behind_nginx}/leaderboard?track=en-ta&metric=chrF%2B%2B")
    page.go_back()
    expect(page.get_by_role("heading", name="English → Urdu")).to_be_visible()
    assert [each["secure"] for each in page.context.cookies() if each["httpOnly"]] == [True]

    trusting = ssl.create_default_context(cafile=tmp_path / "fullchain.pem")
    headers = {"Authorization": f"Bearer {site.tokens['heron']}"}
    large = {"file": ("run.en-ur.txt", b"a\n" * 2**20)}
    reply = httpx.post(
        f"{behind_nginx}/api/v1/runs", files=large, headers=headers, verify=trusting, timeout=60
    )
    assert reply.json()["error"] == "BadFile"
    # Sign-ups count by the address that nginx saw, whatever the visitor claims.
    transport = httpx.HTTPTransport(verify=trusting, local_address="127.0.0.2")
    with httpx.Client(transport=transport, timeout=60) as visitor:
        for n in range(SIGN_UPS.per_minute + 1):
            claim = {"X-Forwarded-For": f"192.0.2.{100 + n}"}
            reply = visitor.post(f"{behind_nginx}/api/v1/teams", headers=claim)
    assert reply.status_code == 429
    with pytest.raises(InputError, match="CERTIFICATE_VERIFY_FAILED"):
        Client(behind_nginx).status()


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_the_documented_units_are_valid(tmp_path):
    units = re.findall(r"`/etc/systemd/system/([\w.-]+)`.*?```ini\n(.*?)```", MANUAL, re.DOTALL)
    assert len(units) == 3
    for name, text in units:
        (tmp_path / name).write_text(text.replace("/opt/mtkit/bin/mtkit", sys.executable), "utf-8")
    done = subprocess.run(["systemd-analyze", "verify", *tmp_path.iterdir()], capture_output=True)
    assert (done.returncode, b"mtkit" in done.stderr) == (0, False), done.stderr
