import random
import shutil
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from mtkit.corpora.tracks import add_track
from mtkit.formats.text import join_lines, write_lines
from mtkit.submissions.intake import Upload, submit
from mtkit.task import Task
from mtkit.task.teams import ORGANIZER

# Best first. They are in no alphabetical order, so an order by score can be told from one by name.
TEAMS = [
    "বাংলা অনুবাদ দল",
    "தமிழ் மொழிபெயர்ப்பு",
    r"R&D_50% #1 $x^2$ {a}~\input{x}",
    "اردو ٹیم",
    "<script>document.title='run'</script>",
    "=1+1 [*] Maṭṭa Łódź \U0010fffd",
]


def made_up_lines(generator, letters, lengths):
    words = ["".join(generator.choices(letters, k=7)) for _ in range(150)]
    return [" ".join(generator.choices(words, k=length)) for length in lengths]


def worsened(lines, share, seed):
    """A system's output. Its last word is always wrong, so it never quotes a whole reference."""
    generator = random.Random(seed)
    rows = [line.split()[:-1] for line in lines]
    return [
        " ".join([*(w[::-1] if generator.random() < share else w for w in row), "output"])
        for row in rows
    ]


@dataclass
class Contest:
    folder: Path
    outputs: dict  # by track and team: the primary run's lines

    @property
    def task(self):
        return Task.open(self.folder)

    def edit_rules(self, old, new):
        path = self.folder / "task.toml"
        text = path.read_text(encoding="utf-8")
        assert old in text
        path.write_text(text.replace(old, new), encoding="utf-8")


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    """Two tracks of made-up words, with nothing published. Tests that change it take `contest`."""
    scratch = tmp_path_factory.mktemp("contest")
    folder, outputs = scratch / "river", {}
    for pair, letters, teams in (("bn-en", "কখগঘচজটড", TEAMS), ("ta-en", "கஙசஞடணதந", TEAMS[:2])):
        generator, data = random.Random(pair), {}
        for split in ("train", "dev", "test"):
            lengths = [generator.randint(5, 20) for _ in range(40)]
            data[split] = str(scratch / f"{pair}-{split}")
            write_lines(
                Path(f"{data[split]}.{pair[:2]}"), made_up_lines(generator, letters, lengths)
            )
            write_lines(
                Path(f"{data[split]}.en"), made_up_lines(generator, "abdegilmnorst", lengths)
            )
        add_track(folder, pair, train=[data["train"]], dev=data["dev"], test=data["test"])
        task = Task.open(folder)
        (references,) = task.track(pair).references("test")
        # The first team's first run becomes a contrastive one.
        for number, team in enumerate([teams[0], *teams]):
            lines = worsened(references, 0.1 * number or 0.35, number)
            outputs[pair, team] = lines
            upload = Upload(
                "run.txt",
                join_lines(lines).encode(),
                track=pair,
                team=team,
                insist=True,
                baseline=team == TEAMS[-1],
                description="A model & 5% more. " * 8 if number == 1 else None,
                paper="https://example.org/2027.wmt-1.12_a~b/" if number == 1 else None,
                received_at=datetime(2025, 3, 1, tzinfo=UTC) + timedelta(days=number),
            )
            submit(task, ORGANIZER, upload)
    return Contest(folder, outputs)


@pytest.fixture
def contest(original, tmp_path):
    return Contest(shutil.copytree(original.folder, tmp_path / "river"), original.outputs)


@pytest.fixture(scope="session")
def teams():
    return TEAMS


@pytest.fixture(scope="module")
def visit(browser):
    """Open a file in Chromium. Fail if it loads anything else, has an error or overflows."""
    with browser.new_page(viewport={"width": 390, "height": 800}) as page:
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))

        def open_page(path):
            requests.clear()
            page.goto(path.as_uri())
            assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
            assert not errors
            assert page.title() != "run"
            assert page.evaluate("document.documentElement.scrollWidth") <= 390
            return page

        yield open_page
