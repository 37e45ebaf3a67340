"""One real server for all tests. It reads its folder for each request, so each test refills it."""

import random
import runpy
import shutil
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from mtkit.corpora.tracks import add_track
from mtkit.formats.text import join_lines, write_lines
from mtkit.submissions.intake import Upload, submit
from mtkit.task import Task, access
from mtkit.task.teams import ORGANIZER, add_token

HARNESS = SimpleNamespace(
    **runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "serving_harness.py"))
)
# Sentences are random rows of these words, and are translated word by word.
WORDS = {
    "en": "water house book river school night morning friend city road rain tree bird door letter",
    "ur": "پانی گھر کتاب دریا اسکول رات صبح دوست شہر سڑک بارش درخت پرندہ دروازہ خط",
    "bn": "জল বাড়ি গ্রন্থ নদী বিদ্যালয় রাত্রি সকাল বন্ধু শহর রাস্তা বৃষ্টি বৃক্ষ পাখি দরজা চিঠি",
    "ta": "தண்ணீர் வீடு புத்தகம் ஆறு பள்ளி இரவு காலை நண்பன் நகரம் சாலை மழை மரம் பறவை கதவு கடிதம்",
}
AWKWARD = '=<img src=x class="planted"> *a* _b_ $c$ :red[d] [e](//f) \\g & 5%'
# The share of words that each team gets wrong. Their order by name is not their order by score.
ERRORS = {"heron": 0.3, "ibis": 0.1, "crane": 0.5, AWKWARD: 0.31}


def sentences(language, pair, split, errors=0.0, seed=0):
    words = WORDS[language].split()
    choice, noise = random.Random(pair + split), random.Random(f"{errors} {seed}")
    return [
        " ".join(
            noise.choice(words) if noise.random() < errors else words[index]
            for index in choice.choices(range(len(words)), k=choice.randint(7, 20))
        )
        for _ in range({"train": 200, "dev": 40, "test": 60}[split])
    ]


def translation(pair="en-ur", errors=0.2, seed=0, split="test"):
    return join_lines(sentences(pair[-2:], pair, split, errors, seed)).encode()


@dataclass
class Site:
    """`tokens` are by name: each team, `chair` (an organizer) and `reader` (a rater)."""

    url: str
    folder: Path
    tokens: dict
    log: Path
    awkward = AWKWARD
    translation = staticmethod(translation)

    @property
    def task(self):
        return Task.open(self.folder)

    def call(self, name, route, method="GET", **content):
        headers = {"Authorization": f"Bearer {self.tokens[name]}"} if name else {}
        return HTTP.request(method, f"{self.url}/api/v1/{route}", headers=headers, **content)

    def submit(self, name, content=None, **fields):
        files = {"file": ("run.txt", content or translation())}
        return self.call(name, "runs", "POST", files=files, data={"track": "en-ur"} | fields)

    def visitor(self, name=None):
        return HARNESS.visitor(self.url, self.tokens.get(name))

    @staticmethod
    def choose(page, label, option):
        page.get_by_role("combobox", name=label).scroll_into_view_if_needed()
        page.get_by_role("combobox", name=label).click()
        page.get_by_role("option", name=option).click()

    @staticmethod
    def go(page, title):
        page.locator("header").get_by_role("link", name=title).click()

    @staticmethod
    def attach(page, name, content):
        with page.expect_response(lambda reply: reply.request.method == "PUT"):
            file = {"name": name, "mimeType": "text/plain", "buffer": content}
            page.locator("input[type=file]").set_input_files(file)

    def upload(self, page, content, name="run.txt"):
        """Submit through the team's page."""
        self.choose(page, "Track", "en-ur")
        self.attach(page, name, content)
        page.get_by_role("button", name="Check and submit").click()

    def publish(self, **what):
        access.publish(self.task, ORGANIZER, **what)

    def set_rule(self, old, new):
        path = self.folder / "task.toml"
        text = path.read_text("utf-8")
        assert old in text
        path.write_text(text.replace(old, new), "utf-8")

    def set_phase(self, setting):
        self.set_rule("[phases.test]\n", f"[phases.test]\n{setting}\n")


HTTP = httpx.Client(timeout=120, limits=httpx.Limits(max_keepalive_connections=0))


@pytest.fixture(scope="session")
def harness():
    return HARNESS


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    """Runs 1 to 4 are in en-ur, 5 to 8 in en-bn and 9 to 12 in en-ta, in the order of ERRORS."""
    root = tmp_path_factory.mktemp("template")
    for pair in "en-ur", "en-bn", "en-ta":
        splits = {split: root / f"{pair}-{split}" for split in ("train", "dev", "test")}
        for split, prefix in splits.items():
            for language in pair.split("-"):
                write_lines(prefix.with_suffix(f".{language}"), sentences(language, pair, split))
        add_track(root / "task", pair, **splits)
    task = Task.open(root / "task")
    for track in task.tracks:
        for team, errors in ERRORS.items():
            content = translation(track.name, errors)
            run = Upload("run.txt", content, track.name, team=team, description=AWKWARD)
            submit(task, ORGANIZER, run)
    roles = dict.fromkeys([*ERRORS, "swift"], "team") | {"chair": "organizer", "reader": "rater"}
    return task.folder, {
        name: add_token(task, ORGANIZER, name, role) for name, role in roles.items()
    }


@pytest.fixture(scope="session")
def server(template, tmp_path_factory):
    root = tmp_path_factory.mktemp("served")
    shutil.copytree(template[0], root / "task")
    with HARNESS.Server(root / "task", root / "server.log") as server:
        yield server


@pytest.fixture
def site(server, template):
    folder = server.log.with_name("task")
    shutil.rmtree(folder)
    shutil.copytree(template[0], folder)
    start = server.log.stat().st_size
    yield Site(server.url, folder, template[1], server.log)
    log = server.log.read_bytes()[start:].decode()
    if "Traceback" in log or "mtk_" in log:
        pytest.fail(log[-2000:], pytrace=False)


@pytest.fixture
def browse(browser, site):
    """`browse(address, name)` opens a page, signed in as `name`. It may ask no other host."""
    contexts, faults = [], []

    def browse(address="", name=None, url=site.url, **options):
        context = browser.new_context(**{"viewport": {"width": 1280, "height": 1000}} | options)
        contexts.append(context)
        context.set_default_timeout(60_000)
        if name:
            context.request.post(f"{url}/sign-in", form={"token": site.tokens[name]})
        page = context.new_page()
        own = (url, "data:", "blob:")
        page.on(
            "request", lambda request: request.url.startswith(own) or faults.append(request.url)
        )
        page.on("pageerror", faults.append)
        page.goto(f"{url}/{address}")
        return page

    yield browse
    for context in contexts:
        context.close()
    assert not faults
