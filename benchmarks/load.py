"""The leaderboard under load, on loopback, with WMT23 Chinese-English and live scores.

    MTKIT_TEST_DATA=… python benchmarks/load.py [upload] [minute] [rush] [crash] [pages] [teams]

The clients share the machine with the server. It exits non-zero if a run is lost or over quota.
"""

import random
import shutil
import statistics
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from json import loads

from harness import DATA, chosen, seconds, wmt_files, work_folder
from serving_harness import Server, visitor
from websockets.exceptions import WebSocketException

from mtkit.base.refusals import OverQuota
from mtkit.client import Client
from mtkit.corpora.tracks import add_track
from mtkit.formats.text import join_lines, read_lines
from mtkit.store.connection import writing
from mtkit.submissions.intake import Upload, submit
from mtkit.task import Task
from mtkit.task.teams import ORGANIZER, add_tokens, ensure_team

WORK = work_folder("load")
SYSTEMS = [read_lines(path) for path in wmt_files("wmt23-zh-en", "zh-en")[1:]]
TEAMS = [f"team {number}" for number in range(100)]
VISITORS = 20
READING_SECONDS = 2
PAGES = ["", "leaderboard", "leaderboard?metric=BLEU", "leaderboard?primary=true", "compare"]


def fresh_task(name, quota=None):
    shutil.rmtree(WORK / name, ignore_errors=True)
    files = [next(DATA.glob(f"wmt23-zh-en/{kind}/*")) for kind in ("sources", "references")]
    add_track(WORK / name, "zh-en", test=",".join(map(str, files)))
    rules = WORK / name / "task.toml"
    text = rules.read_text("utf-8").replace('show_scores = "published"', 'show_scores = "live"')
    if quota:
        text = text.replace("# runs_per_team = 5", f"runs_per_team = {quota}")
    rules.write_text(text, "utf-8")
    task = Task.open(WORK / name)
    return task, add_tokens(task, ORGANIZER, TEAMS)


def as_upload(lines, **said):
    return Upload("run.txt", join_lines(lines).encode(), insist=True, **said)


def blend(seed):
    """A new file: each line from one of two real systems."""
    chance = random.Random(seed)
    return [chance.choice(pair) for pair in zip(*chance.sample(SYSTEMS, 2), strict=True)]


def spread(times):
    return f"median {statistics.median(times):.2f} s, slowest {max(times):.2f} s (n={len(times)})"


def upload():
    task, tokens = fresh_task("upload")
    with Server(task.folder, WORK / "log") as server:
        client = Client(server.url, tokens[TEAMS[0]])
        times = [seconds(client.submit, as_upload(lines)) for lines in SYSTEMS]
    print(f"upload of {len(SYSTEMS[0]):,} lines: first {times[0]:.2f} s, {spread(times)}")


def browse(url, seed, done, times, crash):
    chance = random.Random(seed)
    while not done.wait(chance.uniform(0, 2 * READING_SECONDS)):
        # Only a crash may close a connection. A browser would then connect again, too.
        with suppress(*[OSError, WebSocketException] * crash), visitor(url) as load:
            start = time.perf_counter()
            page = load(chance.choice(PAGES))
            times.append(None if 'role="alert"' in page else time.perf_counter() - start)


def deadline(window, crash=False):
    """Within `window` seconds each team sends a file. One in five races another past its quota."""
    task, tokens = fresh_task("rush", quota=1)
    chance = random.Random(0)
    moments = {team: chance.uniform(0, window) for team in TEAMS}
    senders = [*TEAMS, *TEAMS[::5]]
    uploads = [as_upload(blend(seed)) for seed in range(len(senders))]
    receipts, waits, page_times = [], [], []
    done, third_is_in = threading.Event(), threading.Event()

    def send(client, team, run):
        time.sleep(max(0, start + moments[team] - time.perf_counter()))
        with suppress(OverQuota):
            waits.append(seconds(lambda: receipts.append(client.submit(run))))
        if len(receipts) > len(TEAMS) / 3:
            third_is_in.set()

    server = Server(task.folder, WORK / "log")
    try:
        clients = [Client(server.url, tokens[team]) for team in senders]
        start = time.perf_counter()
        with ThreadPoolExecutor(len(senders) + VISITORS) as pool:
            try:
                sending = pool.map(send, clients, senders, uploads)
                visits = [
                    pool.submit(browse, server.url, n, done, page_times, crash)
                    for n in range(VISITORS)
                ]
                if crash and third_is_in.wait(120):
                    server.kill()
                    print(f"killed with {len(receipts)} runs acknowledged")
                    server = Server(task.folder, WORK / "log", server.port)
                list(sending)
                took = time.perf_counter() - start
            finally:
                done.set()
        for visit in visits:
            visit.result()
        stored = {run["run"]: run for run in loads(clients[0].results())["systems"]}
    finally:
        server.kill()

    def scores(run):
        return {metric: each["score"] for metric, each in run["scores"].items()}

    lost = sum(
        run["run"] not in stored or scores(run) != scores(stored[run["run"]]) for run in receipts
    )
    over = sum(count - 1 for count in Counter(run["name"] for run in stored.values()).values())
    failed = page_times.count(None)
    print(
        f"sent within {window} s: {len(receipts)} acknowledged in {took:.1f} s, "
        f"{lost} lost, {over} over quota, {failed} pages failed\n  uploads: {spread(waits)}\n"
        f"  pages: {spread([each for each in page_times if each])}"
    )
    if lost or over or failed or len(receipts) != len(TEAMS):
        sys.exit(1)


def fill(task, total, teams=TEAMS):
    """Copies of the real systems' rows, with statistics only for each team's ranked, last run."""
    columns = "track, phase, file_name, sha256, description, baseline, doubts, source_hash"
    with writing(task) as database:
        for run in range(database.execute("SELECT max(id) FROM runs").fetchone()[0] + 1, total + 1):
            copy = {"run": run, "model": 1 + run % len(SYSTEMS)}
            database.execute(
                f"INSERT INTO runs (id, team_id, constrained, received_at, {columns}) "
                "SELECT :run, :team, :run % 4 > 0, "
                "strftime('%Y-%m-%dT%H:%M:%S+00:00', 'now', :run || ' minutes'), "
                f"{columns} FROM runs WHERE id = :model",
                copy | {"team": ensure_team(database, teams[run % len(teams)])},
            )
            tables = {"scores": "metric, signature, basis, score, partial_score"}
            tables |= {"statistics": "metric, array"} if run > total - len(teams) else {}
            for table, kept in tables.items():
                database.execute(
                    f"INSERT INTO {table} SELECT :run, {kept} FROM {table} WHERE run_id = :model",
                    copy,
                )


def pages():
    task, tokens = fresh_task("pages")
    tokens |= add_tokens(task, ORGANIZER, ["chair"], "organizer")
    for team, lines in zip(TEAMS, SYSTEMS, strict=False):
        submit(task, ORGANIZER, as_upload(lines, team=team))
    holders = dict.fromkeys(PAGES) | {"team": TEAMS[0], "organize": "chair"}
    with Server(task.folder, WORK / "log") as server:
        for total in 1_000, 10_000:
            fill(task, total)
            print(
                f"{total:,} runs of {len(TEAMS)} teams, from the server: first visit, later visits"
            )
            for address, holder in holders.items():
                times = []
                for _ in range(4):
                    with visitor(server.url, tokens.get(holder)) as load:
                        times.append(seconds(load, address))
                print(f"  /{address:26} {times[0]:.2f} s  {statistics.median(times[1:]):.2f} s")
            in_chromium(server.url)


def many_teams():
    """A ranking of 1,000 teams, as one of them after another sends a run."""
    task, tokens = fresh_task("teams")
    for team, lines in zip(TEAMS, SYSTEMS, strict=False):
        submit(task, ORGANIZER, as_upload(lines, team=team))
    fill(task, len(SYSTEMS) + 1000, [f"team {number}" for number in range(1000)])
    with writing(task) as database:  # Else the copies, dated ahead, would stay primary.
        database.execute("UPDATE runs SET received_at = (SELECT min(received_at) FROM runs)")
    with Server(task.folder, WORK / "log") as server, visitor(server.url) as load:
        load("leaderboard")
        times = []
        for seed, team in enumerate(TEAMS[:5]):
            Client(server.url, tokens[team]).submit(as_upload(blend(seed)))
            times.append(seconds(load, "leaderboard"))
        print(f"1,000 teams, the page after a new run: {spread(times)}")
        print(f"  by a metric not yet asked for: {seconds(load, 'leaderboard?metric=BLEU'):.2f} s")


def in_chromium(url):
    """From the click until the new table is on the screen."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()

        def timed(action, shown):
            took = seconds(lambda: (action(), page.wait_for_function(shown)))
            page.wait_for_timeout(700)
            return took

        def link(title):
            return page.locator("header").get_by_role("link", name=title).click

        ranked = "document.querySelector('.standings')"
        print(
            f"  Chromium, no cache: {timed(lambda: page.goto(f'{url}/leaderboard'), ranked):.2f} s"
        )
        toggle = page.get_by_text("Primary runs only").click
        contrastive = "document.querySelector('.unranked')"
        filters, moves = [], []
        for _ in range(2):
            filters += [timed(toggle, f"{ranked} && !{contrastive}"), timed(toggle, contrastive)]
            moves.append(timed(link("Compare"), "document.querySelector('.versus')"))
            moves.append(timed(link("Overview"), "document.querySelector('.steps')"))
            moves.append(timed(link("Leaderboard"), ranked))
        print(f"  Chromium, a filter: {spread(filters)}\n  Chromium, another page: {spread(moves)}")


if __name__ == "__main__":
    parts = {
        "upload": upload,
        "minute": lambda: deadline(60),
        "rush": lambda: deadline(10),
        "crash": lambda: deadline(10, crash=True),
        "pages": pages,
        "teams": many_teams,
    }
    for part in chosen(parts):
        part()
