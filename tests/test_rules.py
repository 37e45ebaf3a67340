from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtkit.base.errors import InputError
from mtkit.task import Task, Track
from mtkit.task.rules import Phase, Scoring, parse_rules, read_rule_lines

CLEAN = """name = "River"
timezone = "Asia/Dhaka"

[scoring]
ranking_metric = "ter"

[phases.test]
opens = 2030-03-01
closes = 2030-03-15 23:59:00
runs_per_team = 5

[tracks.bn-en]
source = "bn"
target = "en"
"""


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("rules") / "task.toml"

    def read(text):
        path.write_bytes(text.encode())
        return parse_rules(path, read_rule_lines(path))

    return read


def test_times_are_in_the_tasks_zone_unless_they_name_one(read):
    test = read(CLEAN).phases.test
    assert test.opens == datetime(2030, 2, 28, 18, tzinfo=UTC)
    assert test.closes == datetime(2030, 3, 15, 17, 59, tzinfo=UTC)
    closes = read(CLEAN.replace("23:59:00", "23:59:00Z")).phases.test.closes
    assert closes == datetime(2030, 3, 15, 23, 59, tzinfo=UTC)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n").rstrip(),
        CLEAN.upper().replace("RIVER", "River"),
        CLEAN.replace("runs_per_team", "runs-per-team"),
        CLEAN.replace("2030-03-15 23:59:00", '"2030-03-15 23:59"'),
    ],
)
def test_rules_as_people_save_them(read, text):
    assert read(text) == read(CLEAN)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("runs_per_team", "run_per_team", r"line 10.*Did you mean 'runs_per_team'"),
        ("= 5", "= 0", "line 10.*greater than 0"),
        ("= 5", "= true", "line 10"),
        ('"ter"', '"comet"', "line 5.*Unknown ranking metric"),
        ('ranking_metric = "ter"', 'metrics = ["chrf++", "blue"]', "line 5.*Did you mean 'bleu'"),
        ("Asia/Dhaka", "Dhaka", "line 2.*Asia/Dhaka"),
        ("2030-03-15 23:59:00", '"03/04/2030"', "line 9.*year first"),
        ("2030-03-15", "2029-03-15", "line 9.*closes before"),
        ("phases.test", "phases.final", "line 7.*dev, test"),
        ('"bn"', '"../bn"', "line 13"),
        ('name = "River"', "River task", "line 1"),
        ('name = "River"', 'format = 2\nname = "River"', "Upgrade mtkit"),
        ('name = "River"', 'Format = 2\nname = "River"', "Upgrade mtkit"),
        ("23:59:00", "23.59", "line 9.*a time like"),
        ("= 5", '= "5"', "line 10.*without quotes"),
        ('ranking_metric = "ter"', 'metrics = "chrf++, ter"', "line 5.*Write a list"),
        pytest.param("= 5", "= " + "5" * 5000, "not valid TOML", id="huge number"),
        pytest.param("runs_per_team", "a." * 10**5 + "a", "line 10.*32 parts", id="long key"),
    ],
)
def test_a_mistake_is_named_with_its_line(read, old, new, message):
    with pytest.raises(InputError, match=message):
        read(CLEAN.replace(old, new))


def test_the_name_is_the_folders_by_default(tmp_path):
    (tmp_path / "task.toml").write_text("", "utf-8")
    assert Task.open(tmp_path).rules.name == tmp_path.name


@given(st.integers(0, len(CLEAN)), st.integers(0, 12), st.text('[]{}=".#\n 09aZ-', max_size=6))
def test_damaged_rules_are_read_or_refused_by_name(read, start, length, patch):
    try:
        assert read(CLEAN[:start] + patch + CLEAN[start + length :]).name
    except InputError as error:
        assert "task.toml" in str(error)


def test_a_new_task_has_the_default_rules_and_keeps_remarks(tmp_path):
    task = Task.create(tmp_path / "river").register(Track(tmp_path / "river", "bn-en", "bn", "en"))
    assert task.rules.scoring == Scoring()
    assert task.rules.phases.test == Phase()
    assert task.track("Bangla-English") == task.track()
    assert "# closes" in (task.folder / "task.toml").read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "fix"),
    [("task.zip", "Unzip it"), ("task.toml", "Name the folder"), ("example.org", "https://")],
)
def test_what_is_mistaken_for_a_task_gets_its_own_fix(tmp_path, name, fix):
    for file in ("task.zip", "task.toml"):
        (tmp_path / file).touch()
    with pytest.raises(InputError, match=fix):
        Task.open(tmp_path / name)
