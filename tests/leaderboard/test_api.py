import hashlib
import io
import socket
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from jsonschema import validate

from mtkit.leaderboard import api
from mtkit.leaderboard.limits import UPLOADS, RateLimit, TooFast
from mtkit.metrics import Scorer
from mtkit.ranking.results import results
from mtkit.submissions.intake import MAX_UPLOAD_BYTES, Upload
from mtkit.task.teams import ORGANIZER, PUBLIC, Caller, revoke


def refusal(reply):
    return reply.status_code, reply.json()["error"]


def test_a_run_gets_the_scorers_scores(site):
    site.set_rule('show_scores = "published"', 'show_scores = "live"')
    reply = site.submit("heron", description="big model", constrained="false")
    receipt = reply.json()
    expected = Scorer(site.task.track("en-ur").references("test"), language="ur").score(
        site.translation().decode().splitlines()
    )
    assert reply.status_code == 201
    assert {name: each["score"] for name, each in receipt["scores"].items()} == {
        name: each.score for name, each in expected.scores.items()
    }
    assert receipt["sha256"] == hashlib.sha256(site.translation()).hexdigest()
    assert (receipt["description"], receipt["constrained"]) == ("big model", False)


def test_simultaneous_uploads_keep_to_the_quota(site):
    site.set_phase("runs_per_team = 3")
    with ThreadPoolExecutor(8) as pool:
        replies = pool.map(lambda seed: site.submit("ibis", site.translation(seed=seed)), range(8))
    assert sorted(reply.status_code for reply in replies) == [201] * 2 + [409] * 6
    track = site.call("ibis", "status").json()["tracks"][0]
    assert track["runs_left"] == {"test": {"in_phase": 0, "today": None}}


def test_a_repeat_is_free_even_after_the_deadline(site):
    first = site.submit("heron").json()
    site.set_phase("closes = 2020-01-01")
    again = site.submit("heron")
    assert (again.status_code, again.json()["run"]) == (200, first["run"])
    assert refusal(site.submit("heron", site.translation(seed=1))) == (409, "PhaseClosed")


@pytest.mark.parametrize(
    ("name", "fields", "status", "words"),
    [
        (None, {}, 401, "token"),
        ("reader", {}, 403, "token"),
        ("crane", {"team": "ibis"}, 403, "organizer"),
        ("crane", {"received_at": "soon"}, 403, "organizer"),
        ("crane", {"track": "en-xx"}, 400, "en-ur"),
        ("crane", {"track": ""}, 400, "en-ur"),
        ("crane", {"phase": "final"}, 400, "dev, test"),
        ("crane", {"phase": "dev"}, 409, "no dev phase"),
        ("crane", {"primary": "perhaps"}, 400, "true or false"),
        ("crane", {"primry": "true"}, 400, "Did you mean 'primary'"),
        ("crane", {"content": b"one line\n"}, 422, "has 1 line"),
        ("crane", {"content": b"\xff\xfe"}, 422, "UTF-8"),
        ("chair", {"team": "ibis", "received_at": "soon"}, 400, "not a time"),
    ],
)
def test_a_refused_upload_says_why_and_changes_nothing(site, name, fields, status, words):
    reply = site.submit(name, **fields)
    assert reply.status_code == status
    assert words in reply.json()["message"]
    assert str(site.folder) not in reply.text
    assert len(site.call("chair", "status").json()["runs"]) == 12


def test_an_upload_needs_a_file_and_a_length(site):
    assert "file=@" in site.call("heron", "runs", "POST", data={"file": "a"}).json()["message"]
    assert site.call("heron", "runs", "POST", content=iter([b"a"])).status_code == 411


def test_a_large_upload_is_refused_before_it_is_sent(site):
    head = (
        f"POST /api/v1/runs HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {site.tokens['heron']}\r\n"
        f"Content-Length: {2 * MAX_UPLOAD_BYTES}\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", httpx.URL(site.url).port), 60) as connection:
        connection.sendall(head.encode())
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_the_rate_limit_is_for_one_token_not_its_address(site, harness, tmp_path):
    # A server of its own, since the counts outlast a test.
    with harness.Server(site.folder, tmp_path / "server.log") as server:
        site = type(site)(server.url, site.folder, site.tokens, server.log)
        replies = [site.call("swift", "runs", "POST") for _ in range(UPLOADS.per_minute)]
        reply = site.submit("swift")
        assert {each.status_code for each in replies} == {400}
        assert refusal(reply) == (429, "TooFast")
        assert 0 < int(reply.headers["retry-after"]) <= 60
        assert site.submit("heron").status_code == 201


def test_a_rate_limit_has_room_again_when_it_said(monkeypatch):
    limit, caller, clock = RateLimit(2, "calls"), Caller("team", token_id=1), [0.0]
    monkeypatch.setattr("time.monotonic", lambda: clock[0])
    for clock[0] in 0.0, 10.0:
        limit.count(caller)
    with pytest.raises(TooFast) as refused:
        limit.count(caller)
    clock[0] += refused.value.wait
    limit.count(caller)
    with pytest.raises(TooFast):
        limit.count(caller)


def test_a_team_changes_only_its_own_runs(site):
    newer = site.submit("heron").json()["run"]
    assert site.call("heron", "runs/1/primary", "POST").json()["primary"]
    assert site.call("heron", "runs/1/withdraw", "POST").json()["withdrawn"]
    assert [
        run["run"] for run in site.call("heron", "status").json()["runs"] if run["primary"]
    ] == [5, 9, newer]
    assert not site.call("heron", "runs/1/restore", "POST").json()["withdrawn"]
    for route in "runs/2/withdraw", "runs/99/withdraw", f"runs/{10**30}/primary":
        assert refusal(site.call("heron", route, "POST")) == (404, "NotFound")


def test_a_revoked_token_is_refused(site):
    revoke(site.task, ORGANIZER, "heron")
    assert refusal(site.call("heron", "status")) == (401, "NotAllowed")


@pytest.mark.parametrize("format", ["json", "csv", "latex", "markdown"])
def test_results_are_those_of_the_command(site, format):
    site.publish()
    reply = site.call(None, f"results?track=en-bn&metric=chrF++&format={format}")
    assert reply.text == results(site.task, "en-bn", caller=PUBLIC).render(format)


@pytest.mark.parametrize("query", ["format=pdf", "metric=comet", "track=a", "trak=en-ur"])
def test_a_mistaken_query_lists_the_choices(site, query):
    assert "Choose from" in site.call(None, f"results?{query}").json()["message"]


def test_the_download_follows_the_phase_and_is_the_same_for_all(site):
    def names():
        content = site.call(None, "task.zip").content
        assert content == site.call("chair", "task.zip").content
        return {
            name for name in zipfile.ZipFile(io.BytesIO(content)).namelist() if "ur/test" in name
        }

    site.set_phase("opens = 2999-01-01")
    assert names() == set()
    site.set_rule("2999", "2020")
    assert names() == {"public/en-ur/test.en"}
    site.publish(references=True)
    assert names() == {"public/en-ur/test.en", "public/en-ur/test.ur"}


def test_openapi_lists_the_real_routes_and_fields(site):
    document = site.call(None, "openapi.json").json()
    served = {
        (route.path_format.removeprefix("/v1"), method.lower())
        for route in api.routes(site.folder, None).routes[:-1]
        for method in route.methods - {"HEAD"}
    }
    assert served == {(path, method) for path, item in document["paths"].items() for method in item}
    upload = document["components"]["schemas"]["Upload"]["properties"]
    assert set(upload) == {"file", *Upload.__annotations__} - {"name", "content"}
    query = document["paths"]["/results"]["get"]["parameters"]
    assert {parameter["name"] for parameter in query} == set(api.ResultsQuery.__annotations__)


@pytest.mark.parametrize("published", [False, True])
def test_replies_match_openapi(site, published):
    document = site.call(None, "openapi.json").json()
    site.set_phase("opens = 2020-01-01\nruns_per_team = 9")
    if published:
        site.set_rule('show_scores = "published"', 'show_scores = "live"')
        site.publish()
    site.set_rule('registration = "closed"', 'registration = "approval"')
    forms = {
        ("teams", "post"): {"data": {"name": "egret", "email": "a@example.org"}},
        ("teams/approve", "post"): {"data": {"name": "egret"}},
    }
    operations = [
        (path, *each) for path, item in document["paths"].items() for each in item.items()
    ]
    seen = set()
    for name in None, "heron", "chair":
        for path, method, operation in operations:
            route = path[1:].format(run=1, track="en-ur", number=1, change="approve")
            form = forms.get((route, method), {})
            reply = site.submit(name) if route == "runs" else site.call(name, route, method, **form)
            status = str(reply.status_code) if reply.is_success else "default"
            described = operation["responses"][status]
            if "$ref" in described:
                described = document["components"]["responses"][Path(described["$ref"]).name]
            content = described["content"][reply.headers["content-type"].partition(";")[0]]
            if reply.headers["content-type"] == "application/json":
                validate(reply.json(), content["schema"] | {"components": document["components"]})
            seen |= {(path, method)} if reply.is_success else set()
    assert seen == {each[:2] for each in operations}
