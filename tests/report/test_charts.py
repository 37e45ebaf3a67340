from dataclasses import replace
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from hypothesis import given
from hypothesis import strategies as st

from mtkit.ranking.standings import standings
from mtkit.render.chart import Axis, staircase, wall_clock
from mtkit.render.standings import MAX_DOTS, progress


@given(st.lists(st.integers(-(10**6), 10**6).map(lambda number: number / 1000), max_size=5))
def test_an_axis_holds_its_values_and_a_few_different_ticks(values):
    axis = Axis.of_numbers("", values)
    assert all(0 < axis.percent(value) < 100 for value in values)
    assert all(0 <= axis.percent(tick) <= 100 for tick in axis.ticks)
    assert 1 <= len(set(axis.ticks.values())) == len(axis.ticks) <= 10


def test_time_is_ticked_by_the_tasks_clocks():
    start = datetime(2030, 3, 1, 17, tzinfo=UTC)
    times = [wall_clock(start + timedelta(hours=n), ZoneInfo("Asia/Dhaka")) for n in (0, 2.5)]
    assert [*Axis.of_times("", times).ticks.values()] == [
        "01 Mar 23:00",
        "02 Mar 00:00",
        "02 Mar 01:00",
    ]


def test_a_staircase_keeps_its_height_until_the_next_point():
    assert staircase([(0, 1), (2, 3)]) == [(0, 1), (2, 1), (2, 3)]


def test_progress_draws_the_records_and_the_latest_runs(original):
    task = original.task
    board = standings(task, task.track("bn-en"), metric="ter")
    entry = board.entries[0]
    entries = [
        replace(
            entry,
            run=replace(entry.run, id=n, received_at=entry.run.received_at + timedelta(hours=n)),
            scores={"ter": score},
        )
        for n, score in enumerate([50, 60, 40, 45] + [70] * MAX_DOTS)
    ]
    line, dots = progress(replace(board, entries=entries), task.rules).series
    assert [score for _, score in dots.points] == [50, 40] + [70] * MAX_DOTS
    assert line.points[-1][1] == 40
