"""The routes, the pages, the client and the commands that talk to a server, for `interfaces.py`."""

import re
import secrets
import shutil
import subprocess
import sys
from contextlib import closing
from urllib.parse import urlencode

import httpx
from interfaces_inputs import CROWDED, LONG
from playwright.sync_api import sync_playwright
from serving_harness import Server, visitor

from mtkit import Task, release
from mtkit.client import Client
from mtkit.formats.text import join_lines, write_lines
from mtkit.human.rounds import discard_round
from mtkit.human.sampling import start_round
from mtkit.leaderboard.views.compare import VIEWS
from mtkit.submissions.intake import Upload
from mtkit.task.teams import ORGANIZER, add_token


def server(size):
    task, name = Task.open(size.task), f"visitor{secrets.token_hex(4)}"
    tokens = {
        role: add_token(task, ORGANIZER, name, role) for role in ("team", "organizer", "rater")
    }
    release(task, size.scratch / "release.zip")  # The server copies the last release.
    round = start_round(task, task.track(LONG), [name, "other"], segments=100 * size.scale)
    serve = f"import mtkit; mtkit.serve({str(size.task)!r}, port=0)"
    with subprocess.Popen(
        [sys.executable, "-c", serve], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        if not size.time("call", "serve", "until it answers", process.stdout.readline):
            sys.exit("mtkit.serve failed.")
        process.terminate()
    try:
        start = "command", "serve", "until it answers"
        with size.time(*start, Server, size.task, size.scratch / "log") as running:
            pages(size, running.url, tokens)
            rating(size, running.url, tokens["rater"])
            # A new seed, since the server does not score a file that it has seen.
            systems = size.systems(LONG, seed=name)
            routes(size, running.url, tokens, systems)
            client(size, running.url, tokens, systems)
    finally:
        discard_round(task, round)


def pages(size, url, tokens):
    """Each page's first visit, until the server has sent all of it."""

    def visit(page, note="", role=None, **query):
        with visitor(url, tokens.get(role)) as load:
            content = size.time("page", page, note, load, f"{page}?{urlencode(query)}")
        if re.search('role="alert"|Traceback', content):
            sys.exit(f"The page {page} shows an error.")

    visit("overview")
    for track in (LONG, CROWDED):
        visit("leaderboard", track, track=track)
        visit("leaderboard", f"{track}, by TER", track=track, metric="TER")
    for view in VIEWS:
        for track in (LONG, CROWDED):
            visit("compare", f"{view}, {track}", track=track, view=view)
    visit("account")
    for page, role in (("team", "team"), ("organize", "organizer"), ("rate", "rater")):
        visit(page, role=role)


def rating(size, url, token):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(base_url=url)
        page.request.post("/sign-in", form={"token": token})
        page.goto("/rate")

        def save(position):
            page.get_by_role("button", name="Save and go on").click()
            page.wait_for_function(f"document.body.innerText.includes('Item {position}')")

        for position in (2, 3, 4):  # The last one counts.
            page.get_by_role("slider").press("End")
            size.time("page", "rate", "from Save to the next item, in Chromium", save, position)


def routes(size, url, tokens, systems):
    with httpx.Client(base_url=url, timeout=600, trust_env=False) as http:

        def request(route, note="", role="team", fill=(), **options):
            method, path = route.split()
            headers = {"Authorization": f"Bearer {tokens[role]}"}
            values = iter(fill)
            path = re.sub(r"\{\w+\}", lambda _: str(next(values)), path)
            reply = size.time(
                "route", route, note, http.request, method, path, headers=headers, **options
            )
            if reply.is_error:
                sys.exit(f"{route}: {reply.text}")
            return reply

        request("GET /api/v1/openapi.json")
        request("GET /api/v1/status")
        request("GET /api/v1/task.zip")
        request("GET /api/v1/tracks/{track}/references/{number}", fill=(LONG, 1))
        request("GET /api/v1/results")
        upload = {"files": {"file": ("run.txt", join_lines(next(systems)).encode())}}
        upload["data"] = {"track": LONG, "team": "team0"}
        run = request("POST /api/v1/runs", role="organizer", **upload).json()["run"]
        request("GET /api/v1/results", "after a new run")
        request("GET /api/v1/runs/{run}/translation", role="organizer", fill=[run])
        for action in ("withdraw", "restore", "primary"):
            request(f"POST /api/v1/runs/{{run}}/{action}", role="organizer", fill=[run])
        request("POST /api/v1/queue/retry", role="organizer")
        request("POST /sign-in", data={"token": tokens["team"]})
        request("POST /sign-out")


def client(size, url, tokens, systems):
    with closing(Client(url, tokens["organizer"])) as api:
        size.call(api.status)
        upload = Upload("run.txt", join_lines(next(systems)).encode(), track=LONG, team="team0")
        run = size.call(api.submit, upload)["run"]
        for action in (api.withdraw, api.restore, api.choose_primary):
            size.call(action, run)
        size.call(api.results)
        size.call(api.download, size.scratch / "client.zip")
        size.call(api.close)
    write_lines(size.scratch / "run.txt", next(systems))
    signed_in, choices = {"MTKIT_TOKEN": tokens["organizer"]}, (f"--track={LONG}", "--team=team0")
    size.command("submit", "run.txt", "--to", url, *choices, env=signed_in, note="one, to a server")
    size.command("results", url, note="from a server")
    size.command("task download", url, "-o", "download.zip")
