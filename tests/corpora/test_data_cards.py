import gzip
import hashlib
import re
import shlex
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from mtkit.base.errors import InputError
from mtkit.cli.main import app
from mtkit.corpora import fetching
from mtkit.corpora.data_cards import card_names, load_card
from mtkit.corpora.fetching import fetch
from mtkit.corpora.release import release
from mtkit.formats.text import read_bytes
from mtkit.task import Task

BODY = bytes(range(256)) * 400
COPIES = {"sipc": "four-references-bn-en", "wmt21-hi-bn": "wmt21-bn-hi"}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, asked = self.server, self.headers["Range"]
        server.ranges.append(asked)
        tag = f'"{hashlib.sha256(server.body).hexdigest()}"'
        resumes = asked and server.resumes and self.headers.get("If-Range", tag) == tag
        start = int(asked[6:-1]) if resumes else 0
        status = {"/moved": 302, "/absent": 404}.get(self.path, 206 if start else 200)
        status = server.refusals.pop() if server.refusals else status
        self.send_response(416 if start >= len(server.body) else status)
        body = server.body[start:]
        headers = {"ETag": tag, "Content-Length": len(body), "Location": "/file", "Retry-After": 7}
        headers["Content-Type"] = "text/html" if self.path == "/page" else "text/plain"
        headers["Content-Range"] = f"bytes {start}-{len(server.body) - 1}/{len(server.body)}"
        for key, value in headers.items():
            self.send_header(key, value)
        self.end_headers()
        self.wfile.write(body[: server.cut])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(fetching, "_PAUSE_SECONDS", 0)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.body, server.cut, server.resumes, server.ranges = BODY, None, True, []
        server.refusals = []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def card(server, tmp_path):
    def write(path="/file", content=BODY):
        texts = "".join(
            f'{key} = "x"\n' for key in ["title", "size", "domain", "licence", "source", "access"]
        )
        url = f"http://127.0.0.1:{server.server_port}{path}"
        checksum = f'sha256 = "{hashlib.sha256(content).hexdigest()}"' if content else ""
        (tmp_path / "mine.toml").write_text(
            f'{texts}languages = []\nflaws = []\ncommands = []\n[[files]]\nname = "a.txt"\n'
            f'url = "{url}"\n{checksum}'
        )
        return tmp_path / "mine.toml"

    return write


def test_the_command_fetches_verifies_and_does_not_fetch_twice(cli, card, server, tmp_path):
    assert "downloaded, verified" in cli("data", "fetch", card("/moved"), cwd=tmp_path).stdout
    assert (tmp_path / "mine" / "a.txt").read_bytes() == BODY
    assert not fetch(card(), tmp_path / "mine")[0].downloaded and len(server.ranges) == 2


def test_a_broken_download_resumes_within_a_run_and_in_the_next(card, server, folder):
    server.cut = 20_000
    with pytest.raises(InputError, match="again to resume"):
        fetch(card(), folder)
    assert not (folder / "a.txt").exists()
    assert fetch(card(), folder)[0].path.read_bytes() == BODY
    assert server.ranges == [None, *(f"bytes={20_000 * n}-" for n in range(1, 6))]


@pytest.mark.parametrize("change", [{"resumes": False}, {"body": BODY[::-1]}, {"body": b"short"}])
def test_two_versions_are_never_joined(card, server, folder, change):
    server.cut = 100
    with pytest.raises(InputError):
        fetch(card(content=None), folder)
    vars(server).update(change, cut=None)
    [file] = fetch(card(content=None), folder)
    assert file.path.read_bytes() == server.body and not file.verified


@pytest.mark.parametrize(
    ("path", "content", "message"),
    [("/file", b"other", "checksum"), ("/absent", BODY, "404"), ("/page", None, "web page")],
    ids=["checksum", "absent", "page"],
)
def test_a_wrong_file_is_not_kept(card, folder, path, content, message):
    with pytest.raises(InputError, match=message):
        fetch(card(path, content), folder)
    assert not list(folder.glob("*a.txt*"))


@pytest.mark.parametrize("status", [408, 429, 503])
def test_a_busy_server_is_asked_again_when_it_says(card, server, folder, monkeypatch, status):
    pauses = []
    monkeypatch.setattr(fetching, "time", SimpleNamespace(sleep=pauses.append))
    server.refusals = [status] * 2
    assert fetch(card(), folder)[0].path.read_bytes() == BODY and pauses == [7, 7]


def test_a_file_of_the_users_is_not_overwritten(card, tmp_path):
    (tmp_path / "a.txt").write_text("mine")
    with pytest.raises(InputError, match="there already"):
        fetch(card(), tmp_path)
    assert (tmp_path / "a.txt").read_text() == "mine"


def test_a_card_cannot_name_a_file_outside_the_folder(card):
    path = card()
    path.write_text(path.read_text().replace("a.txt", "../a.txt"))
    with pytest.raises(InputError, match=r"files.0.name"):
        load_card(path)


def test_every_card_is_listed_and_shown():
    listing = CliRunner().invoke(app, ["data", "list"]).stdout
    for name in card_names():
        assert name in listing
        assert load_card(name).licence in CliRunner().invoke(app, ["data", "show", name]).stdout
    assert "Synthetic and model-written" in load_card("demo").markdown()
    with pytest.raises(InputError, match="cannot be fetched"):
        fetch("bible")


def run_commands(name):
    for command in load_card(name).commands:
        done = CliRunner().invoke(app, shlex.split(command)[1:], catch_exceptions=False)
        assert done.exit_code == 0, done.output


@pytest.mark.parametrize(
    "name", ["wmt23-zh-en", *(n for n in card_names() if any(f.sha256 for f in load_card(n).files))]
)
def test_a_cards_checksums_and_command_fit_the_real_files(data, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).mkdir()
    for file in load_card(name).files:
        # The dev set stands in for a training set of which there is no copy.
        copied = file.name if file.sha256 else re.sub(r"^train|^SUPara0.8M", "*dev", file.name)
        [copy] = (data / COPIES.get(name, name)).rglob(f"{copied}*")
        content = read_bytes(copy)
        assert file.sha256 in (None, hashlib.sha256(content).hexdigest())
        (tmp_path / name / file.name).write_bytes(content)
    run_commands(name)
    assert f"{len(Task.open('task').track().sources('test')):,} test" in load_card(name).size


def test_the_bibles_card_makes_four_dravidian_tracks(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bible").mkdir()
    for path in (data / "bible").glob("*.*"):
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        lines = content.splitlines(keepends=True)[:4000]
        (tmp_path / "bible" / path.name.removesuffix(".gz")).write_bytes(b"".join(lines))
    run_commands("bible")
    tracks = Task.open("task").tracks
    assert [track.name for track in tracks] == ["en-ta", "en-te", "en-ml", "ta-te"]
    assert all(490 <= len(track.sources("test")) <= 500 for track in tracks)
    public = {
        line for t in tracks for split in ("train", "dev", "test") for line in t.sources(split)
    }
    public |= {
        line for t in tracks for split in ("train", "dev") for line in t.references(split)[0]
    }
    assert all(public.isdisjoint(track.references("test")[0]) for track in tracks)
    assert "public/ta-te/test.ta" in release("task", "release.zip")
