"""What the leaderboard assumes of Streamlit's inside. Run these before raising its version."""

import re
import subprocess
import sys
from importlib.resources import files

import httpx
import pytest
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.routing import Route
from starlette.testclient import TestClient

from mtkit.leaderboard.gate import Gate
from mtkit.render.html import source


@pytest.mark.parametrize(
    ("method", "path", "allowed"),
    [
        ("GET", "/media/a.csv", {"chair"}),
        ("GET", "/renamed/a.csv", {"chair"}),
        ("GET", "/_stcore/files/a.csv", {"chair"}),
        ("GET", "/static/files/a.csv", {"chair"}),
        ("PUT", "/_stcore/upload_file/a/b", {"chair", "heron"}),
        ("PUT", "/renamed/a/b", {"chair", "heron"}),
        ("POST", "/renamed", {"chair", "heron"}),
        ("GET", "/leaderboard", {"chair", "heron", "reader", None}),
    ],
)
def test_a_file_route_is_closed_under_any_name(site, harness, method, path, allowed):
    app = Starlette(
        routes=[Route(path, lambda _: PlainTextResponse("in"), methods=[method])],
        middleware=[Middleware(Gate, folder=site.folder.resolve(), own_routes=[])],
    )
    cookies = {None: {}} | {
        name: harness.cookie_for(site.url, site.tokens[name])
        for name in ("chair", "heron", "reader")
    }
    client = TestClient(app)
    assert allowed == {
        name
        for name, cookie in cookies.items()
        if client.request(method, path, headers=cookie).text == "in"
    }


def test_the_empty_page_is_open_and_the_rest_is_not(site):
    page = httpx.get(f"{site.url}/leaderboard").text
    needed = re.findall(r'="\./([^"]+\.(?:js|css|png|woff2))"', page)
    needed += ["_stcore/health", "_stcore/host-config"]
    assert len(needed) > 3
    with httpx.Client(base_url=site.url) as client:
        assert [path for path in needed if client.get(path).is_error] == []
        assert client.get("_stcore/metrics").status_code == 401


def test_every_element_that_the_stylesheet_names_exists():
    names = set(re.findall(r'data-testid="(\w+)"', source("leaderboard/style.css")))
    names |= set(re.findall(r'data-testid="(\w+)"', source("leaderboard/views/controls.jinja")))
    scripts = "".join(
        path.read_text("utf-8")
        for path in (files("streamlit") / "static" / "static" / "js").iterdir()
        if path.name.endswith(".js")
    )
    assert names and [name for name in names if not re.search(rf"{name}\b", scripts)] == []


def test_our_options_exist_and_outrank_the_machines(tmp_path):
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit" / "config.toml").write_text("[browser]\ngatherUsageStats = true\n")
    program = """
import streamlit
from mtkit.leaderboard import server
server.load_config_options(options := server._streamlit_options())
assert options["browser.gatherUsageStats"] is False
assert {name: streamlit.get_option(name) for name in options} == options
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
