"""Every route and page, for each role, at each stage of publishing."""

import io
import re
import zipfile

import httpx
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from mtkit.formats.text import read_lines, write_lines
from mtkit.leaderboard import navigation
from mtkit.leaderboard.views.compare import VIEWS
from mtkit.leaderboard.views.organize import PARTS
from mtkit.report.export import export
from mtkit.submissions.rescoring import rescore
from mtkit.task.teams import ORGANIZER, revoke

PARTICIPANTS = [None, "heron", "reader"]
PAGES = [
    "",
    "account",
    *(address for address, *_ in navigation._PAGES[1:]),
    "leaderboard?metric=TER&primary=true&constrained=true",
    *(f"compare?view={view}" for view in VIEWS),
    *(f"organize?part={part}" for part in PARTS),
]


def everything(site, name):
    """All that can be read with that token, by address."""
    paths = site.call(None, "openapi.json").json()["paths"]
    routes = {
        path[1:].format(run=run, track="en-ur", number=1)
        for path, item in paths.items()
        for run in (1, 2)
        if "get" in item
    }
    routes |= {f"results?withdrawn=true&format={each}" for each in ("csv", "latex", "markdown")}
    seen = {route: site.call(name, route).text for route in routes - {"task.zip"}}
    seen["status"] = re.sub(r'"time":"[^"]*"', "", seen["status"])
    archive = zipfile.ZipFile(io.BytesIO(site.call(name, "task.zip").content))
    seen |= {member: archive.read(member).decode() for member in archive.namelist()}
    for address in PAGES:
        with site.visitor(name) as load:
            seen[f"/{address}"] = load(address)
    if name == "heron":
        seen["receipt"] = site.submit(name, site.translation(errors=0.3)).text
    return seen


def quoting(seen, lines):
    """Pages mark words, so their tags are dropped first."""
    texts = {address: re.sub("</?mark>", "", text) for address, text in seen.items()}
    return {address for address, text in texts.items() if any(line in text for line in lines)}


def test_nothing_shown_depends_on_the_hidden_references(site):
    """With the worst team's output as the references, every score and the whole order change."""
    before = {name: everything(site, name) for name in [*PARTICIPANTS, "chair"]}
    for track in site.task.tracks:
        worst = site.translation(track.name, errors=0.5).decode().splitlines()
        write_lines(track.reference_path("test"), worst)
    rescore(site.task)
    after = {name: everything(site, name) for name in before}
    changed = {
        name: {key for key in seen if seen[key] != after[name][key]}
        for name, seen in before.items()
    }
    assert changed.pop("chair") >= {"/", "/leaderboard", "/compare", "/organize", "results"}
    assert changed == {name: set() for name in PARTICIPANTS}


@pytest.mark.parametrize("stage", ["hidden", "partial", "scores", "references"])
def test_references_and_others_output_open_only_with_the_references(site, stage):
    if stage == "partial":
        site.set_rule('show_scores = "published"', 'show_scores = "partial"')
    elif stage != "hidden":
        site.publish(references=stage == "references")
    own = set(site.translation(errors=0.3).decode().splitlines())
    others = set(site.translation(errors=0.1).decode().splitlines()) - own
    references = set(read_lines(site.task.track("en-ur").reference_path("test"))) - own
    # The organizer goes first, so that whatever is cached has been filled with secrets.
    organizers = everything(site, "chair")
    assert quoting(organizers, references) >= {
        "/compare?view=Segments",
        "tracks/en-ur/references/1",
    }
    full_score = site.call("chair", "results").json()["systems"][0]["scores"]["chrf++"]["score"]
    for name in PARTICIPANTS:
        seen = everything(site, name)
        opened = stage == "references"
        assert bool(quoting(seen, references)) == bool(quoting(seen, others)) == opened
        assert ("Word F1" in seen["/compare?view=Length and frequency"]) == opened
        scores = [f">{full_score:.2f}", repr(full_score)]
        assert bool(quoting(seen, scores)) == (stage in ("scores", "references"))
        assert not quoting(seen, [str(site.folder), "Revoke"])


@pytest.mark.parametrize("number", [1, 2])
def test_a_publication_does_not_open_references_that_came_after_it(site, tmp_path, number):
    site.publish(references=True)
    assert site.call(None, "task.zip").is_success
    new = site.translation(errors=0.9, seed=7).decode().splitlines()
    write_lines(site.task.track("en-ur").reference_path("test", number), new)
    rescore(site.task)
    seen = everything(site, None)
    export(site.task, "site", tmp_path / "site")
    seen |= {path: path.read_text("utf-8", "replace") for path in tmp_path.rglob("*.*")}
    assert not quoting(seen, new)
    assert not site.call(None, "results?track=en-ur").json()["systems"][0]["scores"]
    # The earlier references are known, so the phase stays over.
    assert site.submit("heron").json()["error"] == "PhaseClosed"
    assert site.submit("chair", team="tern").json()["late"]
    site.publish(references=True)
    assert site.call(None, f"tracks/en-ur/references/{number}").text.splitlines() == new


def test_an_open_page_loses_its_rights_with_its_token(site):
    with site.visitor("chair") as load:
        assert "chrF++ ↑" in load("leaderboard")
        revoke(site.task, ORGANIZER, "chair", "organizer")
        assert "chrF++ ↑" not in load("leaderboard")
        assert "revoked" in load("organize")


def test_a_broken_task_shows_its_path_only_to_the_organizer(site):
    site.task.track("en-ur").reference_path("test").write_bytes(b"\xff")
    reply = site.submit("heron")
    assert reply.status_code == 503
    assert "private" not in reply.text
    assert "private" in site.call("chair", "results").json()["message"]
    assert "test.ur" in site.log.read_text("utf-8")

    site.set_rule('contact = ""', 'contact = "mt@example.org"')
    with site.visitor("heron") as load:
        assert "Paused" not in load("")
        site.set_phase("closes = tomorrow")
        assert "Paused until the rules are corrected" in load("")
        site.set_rule("[scoring]", "[scoring")
        for seen in load("team"), site.call(None, "status").text:
            assert "en-bn" in seen
            assert str(site.folder) not in seen
        (site.folder / "task.toml").unlink()
        for seen in load(""), site.call(None, "status").text:
            assert "tell the organizers (mt@example.org)" in seen
            assert str(site.folder) not in seen


def test_the_cookie_reads_but_never_writes(site, harness):
    reply = httpx.post(f"{site.url}/sign-in", data={"token": site.tokens["heron"]})
    assert reply.headers["location"] == "team"
    assert {"HttpOnly", "SameSite=lax"} <= set(reply.headers["set-cookie"].split("; "))
    cookie = harness.cookie_for(site.url, site.tokens["heron"])
    own = httpx.get(f"{site.url}/api/v1/runs/1/translation", headers=cookie)
    assert (own.status_code, own.headers["cache-control"]) == (200, "no-store")
    assert httpx.post(f"{site.url}/api/v1/runs/1/withdraw", headers=cookie).status_code == 401


def test_another_origin_cannot_use_the_cookie(site):
    # Cookies are shared between ports, so another port of this host is the case that matters.
    origin = "http://127.0.0.1:1"
    form = {"token": site.tokens["heron"]}
    assert httpx.post(f"{site.url}/sign-in", data=form, headers={"Origin": origin}).is_error
    with pytest.raises(InvalidStatus):
        connect(f"ws{site.url[4:]}/_stcore/stream", origin=origin, proxy=None)


def test_streamlit_takes_no_files_from_the_public(site):
    assert httpx.put(f"{site.url}/_stcore/upload_file/a/b", content=b"a").status_code == 401
