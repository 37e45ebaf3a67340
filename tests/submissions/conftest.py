import random
import re

import pytest

from mtkit.formats.text import join_lines, write_lines
from mtkit.submissions.intake import Upload, submit
from mtkit.task import Task, Track
from mtkit.task.teams import ORGANIZER, add_token, identify

ENGLISH = "the a boat river village market child teacher rain field road house goes sees small old"
BANGLA = "এই একটি নৌকা নদী গ্রাম বাজার শিশু শিক্ষক বৃষ্টি মাঠ রাস্তা বাড়ি যায় দেখে ছোট পুরনো"


class Contest:
    """A small task with two tracks, and outputs of a chosen quality."""

    def __init__(self, folder):
        self.folder = folder
        Task.create(folder)
        self.callers = {}
        self.add("bn", "en", seed=1)
        self.add("en", "bn", seed=2)

    @property
    def task(self):
        return Task.open(self.folder)

    @property
    def track(self):
        return self.task.track("bn-en")

    def add(self, source, target, seed):
        words = {"en": ENGLISH.split(), "bn": BANGLA.split()}
        track = Track(self.folder, f"{source}-{target}", source, target)
        draw = random.Random(seed)
        for split, size in ("dev", 20), ("test", 60):
            rows = [draw.choices(range(16), k=draw.randint(4, 14)) for _ in range(size)]
            for path, language in (
                (track.source_path(split), source),
                (track.reference_path(split), target),
            ):
                write_lines(path, [" ".join(words[language][i] for i in row) for row in rows])
        self.task.register(track)

    def set_rules(self, top="", scoring="", test="", dev=None):
        path = self.folder / "task.toml"
        tracks = re.search(r"\[tracks\..*", path.read_text("utf-8"), re.DOTALL)[0]
        phases = f"[phases.test]\n{test}\n" + ("" if dev is None else f"[phases.dev]\n{dev}\n")
        path.write_text(f'name = "River"\n{top}\n[scoring]\n{scoring}\n{phases}{tracks}', "utf-8")

    def output(self, noise, seed=0, track="bn-en", split="test"):
        draw = random.Random(seed)
        words = (ENGLISH if track == "bn-en" else BANGLA).split()
        return [
            " ".join(draw.choice(words) if draw.random() < noise else word for word in line.split())
            for line in self.task.track(track).references(split)[0]
        ]

    def caller(self, team):
        if team not in self.callers:
            self.callers[team] = identify(self.task, add_token(self.task, ORGANIZER, team))
        return self.callers[team]

    def upload(self, noise, seed=0, track="bn-en", phase="test", **options):
        content = join_lines(self.output(noise, seed, track, phase)).encode()
        return Upload("run.txt", content, track, phase, **options)

    def send(self, team, *arguments, **options):
        """As the team, with its token."""
        return submit(self.task, self.caller(team), self.upload(*arguments, **options))

    def enter(self, team, *arguments, **options):
        """As the organizer."""
        return submit(self.task, ORGANIZER, self.upload(*arguments, team=team, **options))


@pytest.fixture
def contest(tmp_path):
    return Contest(tmp_path / "river")
