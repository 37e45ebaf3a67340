"""The routes, the pages, the client and the commands that talk to a server, for `interfaces.py`."""

import re
import subprocess
import sys
from contextlib import closing, contextmanager
from urllib.parse import urlencode

import httpx
from interfaces_inputs import CROWDED, DOMAINS, LONG
from interfaces_task import RATED_SEGMENTS
from serving_harness import Server, cookie_for, visitor

from mtkit import Task
from mtkit.client import Client
from mtkit.human.queues import items_on
from mtkit.human.sampling import start_round
from mtkit.human.simulation import simulate_round
from mtkit.leaderboard.views.compare import VIEWS
from mtkit.leaderboard.views.organize import PARTS
from mtkit.submissions.intake import Upload
from mtkit.task.teams import ORGANIZER, add_token, identify

# In brackets, the role is part of a script's selector.
ERROR = re.compile(r'((?<!\[)role="alert"|Traceback|there is no “).{,300}', re.DOTALL)


class Site:
    """A served task. Its visitor is the organizer, unless `role` names another."""

    def __init__(self, size, url, http):
        self.size, self.url, self.http, self.task = size, url, http, Task.open(size.task)
        names = {"organizer": "chair", "team": "team2", "rater": "rater"}
        self.tokens = {role: add_token(self.task, ORGANIZER, names[role], role) for role in names}

    def page(self, page, note="", role="organizer", **query):
        """Until the server has sent all of it."""
        with visitor(self.url, self.tokens.get(role)) as load:
            content = self.size.time("page", page, note, load, f"{page}?{urlencode(query)}")
        if error := ERROR.search(content):
            sys.exit(f"The page {page} shows an error: {error[0]}")

    def request(self, route, *values, note="", role="organizer", **options):
        """`values` fill the route's gaps. The API takes a token, and other routes a cookie."""
        method, path = route.split()
        path, token = re.sub(r"\{\w+\}", "{}", path).format(*values), self.tokens[role]
        bearer = {"Authorization": f"Bearer {token}"}
        options["headers"] = bearer if path.startswith("/api") else cookie_for(self.url, token)
        reply = self.size.time("route", route, note, self.http.request, method, path, **options)
        if reply.is_error:
            sys.exit(f"{route}: {reply.text}")
        return reply

    def command(self, name, *arguments):
        """The server's address is its last argument."""
        signed_in = {"MTKIT_TOKEN": self.tokens["organizer"]}
        self.size.command(name, *arguments, self.url, env=signed_in, note="with a server")


@contextmanager
def served(size, note=""):
    """With a note, the start is timed too."""
    start = Server, size.task, size.scratch / "log"
    with (
        size.time("command", "serve", note, *start) if note else Server(*start[1:]) as server,
        httpx.Client(base_url=server.url, timeout=600, trust_env=False) as http,
    ):
        yield Site(size, server.url, http)


def pages(size):
    task = Task.open(size.task)
    simulate_round(task, task.track(LONG), segments=RATED_SEGMENTS * size.scale, scale="esa")
    with served(size) as site:
        for page in ("overview", "register", "account"):
            site.page(page, role=None)
        for track in (LONG, CROWDED):
            site.page("leaderboard", track, track=track)
            site.page("leaderboard", f"{track} by TER", track=track, metric="TER")
            site.page("leaderboard", f"{track}, one domain", track=track, domain=DOMAINS[0])
            for view in VIEWS:
                if track == LONG or view != "Marked errors":
                    site.page("compare", f"{view}, {track}", track=track, view=view)
        site.page("team", role="team")
        site.page("rate", role="rater")
        for part in PARTS:
            site.page("organize", part, part=part)

        with visitor(site.url, site.tokens["organizer"]) as load:
            address = "organize?part=Downloads"
            (button,) = re.findall(r"\$\$ID-[\w-]+Prepare the backup-", load(address))
            size.time("page", "organize", "preparing a backup", load, address, button)
        site.request("GET /exports/{name}.zip", "backup")


def routes(size):
    with served(size) as site:
        for route in ("openapi.json", "status", "task.zip", "results", "teams"):
            site.request(f"GET /api/v1/{route}")
        site.request("GET /api/v1/results", note="one domain", params={"domain": DOMAINS[0]})
        site.request("GET /api/v1/tracks/{track}/references/{number}", LONG, 1)
        site.request("POST /api/v1/teams", data={"name": "egret", "email": "egret@example.org"})
        site.request("POST /api/v1/teams/{change}", "approve", data={"name": "egret"})

        upload = {"files": {"file": size.outputs(1)[0].read_bytes()}, "data": {"track": LONG}}
        run = site.request("POST /api/v1/runs", role="team", **upload).json()["run"]
        site.request("GET /api/v1/results", note="after a new run")
        site.request("GET /api/v1/runs/{run}/translation", run)
        site.request("POST /api/v1/runs/{run}/description", run, data={"parameters": "600M"})
        for action in ("withdraw", "restore", "primary"):
            site.request(f"POST /api/v1/runs/{{run}}/{action}", run)
        site.request("POST /api/v1/queue/retry")

        task, segments = site.task, RATED_SEGMENTS * size.scale
        round = start_round(task, task.track(LONG), ["rater"], segments=segments, scale="esa")
        shown = site.request("GET /rating", role="rater").json()
        items = items_on(task, identify(task, site.tokens["rater"]), round, shown["item"])
        answers = {item.code: {"values": [50]} for item in items}
        site.request("POST /rating", role="rater", json=shown | {"answers": answers})
        site.request("POST /sign-in", data={"token": site.tokens["team"]})
        site.request("POST /sign-out")


def client(size):
    serve = [sys.executable, "-c", f"import mtkit; mtkit.serve({str(size.task)!r}, port=0)"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        if not size.time("call", "serve", "until it answers", process.stdout.readline):
            sys.exit("mtkit.serve failed.")
        process.terminate()
    with served(size) as site, closing(Client(site.url, site.tokens["team"])) as api:
        size.call(api.status)
        upload = Upload("run.txt", size.outputs(1)[0].read_bytes(), track=LONG)
        run = size.call(api.submit, upload)["run"]
        size.call(api.describe, run, parameters="600M")
        for action in (api.withdraw, api.restore, api.choose_primary):
            size.call(action, run)
        size.call(api.results)
        size.call(api.download, size.scratch / "client.zip")
        size.call(api.close)
        site.command("results")
        site.command("task download", "-o", "download.zip")
