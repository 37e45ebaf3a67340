"""Changing the rules from a page, and a server's last good rules."""

from datetime import UTC, datetime
from functools import partial

import pytest

from mtkit.base.errors import InputError
from mtkit.base.refusals import PhaseClosed
from mtkit.store.connection import now
from mtkit.task import Task, access, editing
from mtkit.task.slips import keep_rules
from mtkit.task.teams import ORGANIZER, PUBLIC

RULES = """# Ours
name = "River"  # short
registration = "open"

[Scoring]
show_scores = "live"

[phases.test]
Closes = 2999-01-09 23:59  # as agreed
runs_per_day = 2  # a trial

[tracks.bn-en]
source = "bn"
target = "en"
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "task.toml").write_text(RULES, "utf-8")
    return tmp_path / "task.toml"


@pytest.mark.parametrize(
    ("written", "hour"),
    [("23:59", 23), ("23:59 UTC", 23), ("23:59 Asia/Dhaka", 17), ("23:59+06:00", 17)],
)
def test_a_time_is_read_as_the_pages_print_it(path, written, hour):
    path.write_text(RULES.replace("23:59", written), "utf-8")
    closes = Task.open(path.parent).rules.phases.test.closes
    assert closes == datetime(2999, 1, 9, hour, 59, tzinfo=UTC)


def test_two_edits_keep_each_other_and_every_remark(path):
    task = Task.open(path.parent)
    first = {"name": "নদী", "description": 'A "b"\n\n\\c """', "phases.test.runs_per_day": None}
    second = {"phases.test.closes": "2999-02-01", "phases.dev": True, "contact": "a@x.org"}
    third = {"phases.dev.runs_per_team": 3, "scoring.show_scores": "partial"}
    for changes in first, second, third:
        editing.save(task, ORGANIZER, partial(editing.with_settings, changes))
    rules, wanted = Task.open(task).rules, first | second | third
    assert {key: editing.setting(rules, key) for key in wanted} == wanted
    text = path.read_text("utf-8")
    assert all(f"# {each}" in text for each in ("Ours", "short", "as agreed", "a trial"))
    with pytest.raises(InputError, match="is not a time"):
        editing.save(task, ORGANIZER, partial(editing.with_settings, {"phases.dev.opens": "May"}))
    assert path.read_text("utf-8") == text
    editing.save(task, ORGANIZER, partial(editing.with_settings, {"phases.dev": None}))
    assert Task.open(task).rules.phases.dev is None


@pytest.mark.parametrize(
    ("old", "new", "held"),
    [
        ('"River"', "River", ()),
        ("# Ours", "Ours", ()),
        ("2999-01-09 23:59", "9 January 2020", ("phases",)),
        ('target = "en"', 'target = "en"\ncloes = 2020-01-01', ("phases",)),
        ('"live"', '"hidden"', ("scores",)),
        ('registration = "open"', "registration = closed", ("registration",)),
    ],
)
def test_a_slip_keeps_the_last_rules_and_opens_nothing(path, old, new, held):
    keep_rules(path)
    path.write_text(RULES.replace(old, new), "utf-8")
    task = Task.open(path.parent)
    assert (task.rules.name, task.slip.held) == ("River", held)
    assert "line " in task.slip.message
    assert access.scores_are_live(task) == ("scores" not in held)
    assert (task.rules.registration == "open") == ("registration" not in held)
    assert access.may_read_sources(task, PUBLIC) == ("phases" not in held)
    if "phases" in held:
        with pytest.raises(PhaseClosed, match="paused"):
            access.require_open(task, "test", now())
    path.write_text(RULES, "utf-8")
    assert Task.open(path.parent).slip is None


@pytest.mark.parametrize(
    ("old", "new", "effect"),
    [
        ("River", "Lake", None),
        (
            RULES[RULES.index("[tracks") :],
            "",
            "and their rankings leave the task: bn-en",
        ),
        ("[Scoring]", "[Scoring]\nlowercase = true", "The scoring of bn-en changes"),
        ("[Scoring]", "[Scoring]\npartial_share = 0.1", "The scoring of bn-en changes"),
        ("[Scoring]", "[Scoring]\npartial_share = 0.9", "rescore` next.|a larger part"),
        ('"partial"', '"live"', "on the whole test set"),
        ("2999", "2020", "closes at once"),
    ],
)
def test_an_edit_says_what_it_would_do(path, old, new, effect):
    text = RULES.replace('"live"', '"partial"')
    path.write_text(text, "utf-8")
    task = Task.open(path.parent)
    rules = editing.edited(task, lambda _: text.replace(old, new))
    effects = editing.consequences(task.rules, rules)
    expected = effect.split("|") if effect else []
    assert all(part in each for part, each in zip(expected, effects, strict=True))
