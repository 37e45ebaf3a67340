"""Every rating in these tests is made up, except those imported from WMT."""

import os
import random
import subprocess
import sys

import pytest
from rapidfuzz.fuzz import ratio

from mtkit.formats.documents import Document, Layout
from mtkit.formats.text import join_lines, write_lines
from mtkit.human.queues import select_items, write_answer
from mtkit.human.sampling import start_round
from mtkit.store.connection import reading, writing
from mtkit.submissions.intake import Upload, submit
from mtkit.task import Task, Track
from mtkit.task.teams import ORGANIZER, add_token, identify

LETTERS = {"bn": "কখগচজটডতদনপবমরলসহ", "ur": "بپتجچدرسشکگلمنوہ", "en": "bdefgiklmnoprstu"}
NOISE = {"heron": 0.1, "egret": 0.45, "stork": 0.8}


class Study:
    """A task with three runs of known quality, in made-up words."""

    def __init__(self, folder, source="en", target="bn", size=60, documents=()):
        self.folder = folder
        rules = Task.create(folder).folder / "task.toml"
        rules.write_text('name = "River"\n[scoring]\nmetrics = ["chrf++", "ter"]\n', "utf-8")
        # The secret is fixed, or each run of the tests would sample other segments.
        (folder / "private" / "seed").write_text("fixed", "utf-8")
        self.track = Track(folder, f"{source}-{target}", source, target)
        self.write_test_set(seed=1, size=sum(length for _, length in documents) or size)
        if documents:  # Each is a domain and a length. The domain `suite` is not scored.
            self.write_layout(documents)
        self.task.register(self.track)
        self.runs = {team: self.enter(team, self.output(NOISE[team], team)) for team in NOISE}

    @property
    def task(self):
        return Task.open(self.folder)

    def word(self, draw, language):
        return "".join(draw.choices(LETTERS[language], k=draw.randint(3, 6)))

    def write_test_set(self, seed, size=60):
        draw, track = random.Random(seed), self.track
        lengths = [draw.randint(6, 14) for _ in range(size)]
        self.sources, self.references = (
            [" ".join(self.word(draw, language) for _ in range(length)) for length in lengths]
            for language in (track.source_language, track.target_language)
        )
        write_lines(track.source_path("test"), self.sources)
        write_lines(track.reference_path("test"), self.references)

    def write_layout(self, documents):
        layout = Layout("river", [])
        for number, (domain, length) in enumerate(documents):
            ids = [str(n + 1) for n in range(length)]
            unscored = ids if domain == "suite" else []
            layout.documents.append(
                Document(f"d{number}", [ids], {"domain": domain}, unscored=unscored)
            )
        self.track.ids_path("test").write_text(layout.to_json(), "utf-8")

    def output(self, noise, seed):
        """The first word is always wrong, so no line equals its reference."""
        draw, language = random.Random(seed), self.track.target_language
        return [
            " ".join(
                self.word(draw, language) if not place or draw.random() < noise else word
                for place, word in enumerate(line.split())
            )
            for line in self.references
        ]

    def enter(self, team, lines):
        upload = Upload("run.txt", join_lines(lines).encode(), team=team, insist=True)
        return submit(self.task, ORGANIZER, upload).run

    def rater(self, name):
        return identify(self.task, add_token(self.task, ORGANIZER, name, "rater"))

    def start(self, *raters, segments=30, simulated=True, **options):
        return start_round(
            self.task, self.track, raters, segments=segments, simulated=simulated, **options
        )

    def items(self, round, rater):
        with reading(self.task) as database:
            return select_items(database, round, rater)

    def quality(self, item):
        """From 0 to 100."""
        reference = self.references[self.sources.index(item.source)]
        return int(ratio(item.translation.split(), reference.split()))

    def answer(self, round, rater, judge=None, limit=None):
        judge = judge or (lambda item: [self.quality(item)])
        with writing(self.task) as database:
            for item in select_items(database, round, rater)[:limit]:
                write_answer(database, item.code, judge(item))


@pytest.fixture
def make_study(tmp_path):
    return lambda name="river", **options: Study(tmp_path / name, **options)


@pytest.fixture
def study(make_study):
    return make_study()


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """A study with documents, and the address of its pages."""
    documents = [("news", 2), ("speech", 2)] * 4
    study = Study(tmp_path_factory.mktemp("served") / "river", "bn", "ur", documents=documents)
    command = [sys.executable, "-m", "mtkit", "serve", os.fspath(study.folder), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            yield study, server.stdout.readline().strip()
        finally:
            server.kill()
