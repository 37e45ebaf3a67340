"""A track's standings, as a table and as charts."""

from collections.abc import Sequence
from datetime import datetime
from itertools import accumulate, pairwise

from markupsafe import Markup

from ..ranking.overall import Overall, TeamMean
from ..ranking.standings import Entry, Standings
from ..task.metrics import RankedMetric
from ..task.rules import Rules
from .chart import GREY, Axis, Chart, Series, staircase, wall_clock
from .html import macros

# More would hide each other, and slow the browser at each change of a filter.
MAX_DOTS = 200


def ranking_table(
    board: Standings, entries: Sequence[Entry], rules: Rules, own_team: int | None = None
) -> Markup:
    """Some of the board's entries with their scores or, while those are hidden, their times."""
    if board.visibility == "hidden":
        return macros("standings").entrants(entries, rules.show_time)
    axis = _score_axis(board, entries)
    best = {each.name: _best(board, each) for each in board.shown}
    return macros("standings").table(entries, board.shown, best, axis, own_team)


def _best(board: Standings, metric: RankedMetric) -> float | None:
    in_time = [entry.scores for entry in board.entries if not entry.run.late]
    scores = [each[metric.name] for each in in_time if metric.name in each]
    return (max if metric.sign > 0 else min)(scores, default=None)


def overall_table(ranking: Overall, teams: Sequence[TeamMean]) -> Markup:
    return macros("standings").overall(ranking, teams, ranking.lead.heading, ranking.lead.decimals)


def ranking_footer(board: Standings, downloads: dict[str, str]) -> Markup:
    """How to read the table, a link for each label in `downloads`, and the signatures."""
    signatures = {board.metrics[name].title: text for name, text in board.signatures.items()}
    return macros("standings").footer(downloads, signatures)


def intervals(board: Standings, limit: int) -> Chart:
    entries = board.ranked[:limit]
    x, series = _score_axis(board, entries), []
    for row, entry in enumerate(entries):
        assert entry.interval and entry.cluster
        colour, dot = (entry.cluster - 1) % 2, (entry.scores[board.metric], row)
        series += [
            Series([(end, row) for end in entry.interval], colour, "solid"),
            Series([dot], colour, dots="hollow" if entry.run.baseline else "filled"),
        ]
    series += [
        Series([(x.start, row + 0.5), (x.end, row + 0.5)], GREY, "dashed")
        for row, (above, below) in enumerate(pairwise(entries))
        if above.cluster != below.cluster
    ]
    y = Axis.of_names("", [entry.run.team for entry in entries], backwards=True)
    return Chart(x, y, series, 0.2 * len(entries))


def agreement(human: Standings, metric: str, limit: int) -> Chart:
    """Human against automatic scores. Points bear their human rank, as names would clash."""
    entries = [entry for entry in human.ranked[:limit] if metric in entry.scores]
    entries.sort(key=lambda entry: entry.scores[metric])
    points = [(entry.scores[metric], entry.scores[human.metric]) for entry in entries]
    bars = [
        Series([(entry.scores[metric], end) for end in entry.interval or ()], GREY, "solid")
        for entry in entries
    ]
    dots = Series(points, dots="filled", labels=[str(entry.rank) for entry in entries])
    x = Axis.of_numbers(human.metrics[metric].heading, (score for score, _ in points))
    return Chart(x, _score_axis(human, entries), [*bars, dots], 2.4)


def arrivals(moments: Sequence[datetime], rules: Rules) -> Chart:
    """How many runs had come by each moment, with the deadline as a dashed line."""
    times = sorted(wall_clock(moment, rules.zone) for moment in moments)
    y = Axis.of_numbers("Test runs received", (0, len(times)), finest_power=0)
    counts = [(time, count) for count, time in enumerate([times[0], *times])]
    series = [Series(staircase(counts), line="solid")]
    if closes := rules.phases.test.closes:
        times.append(deadline := wall_clock(closes, rules.zone))
        series.append(Series([(deadline, y.start), (deadline, y.end)], 1, "dashed"))
    return Chart(Axis.of_times(rules.zone_name, times), y, series, 1.6)


def progress(board: Standings, rules: Rules, teams: Sequence[str] = ()) -> Chart:
    """Runs by their time, under the line of the best so far.

    `teams` are told apart. Of other runs that set no record, the latest `MAX_DOTS` are drawn.
    """
    scored = [each for each in board.entries if board.metric in each.scores and not each.run.late]
    scored.sort(key=lambda entry: entry.run.received_at)
    scores = [entry.scores[board.metric] for entry in scored]
    records = list(accumulate(scores, max if board.lead.sign > 0 else min))
    points, line = {}, []
    for place, (entry, score, best) in enumerate(zip(scored, scores, records, strict=True)):
        is_record = not place or best != records[place - 1]
        if is_record or entry.run.team in teams or place >= len(scored) - MAX_DOTS:
            points[entry.run] = time, _ = wall_clock(entry.run.received_at, rules.zone), score
            line.append((time, best))
    series, decimals = [Series(staircase(line), GREY, "solid")], board.lead.decimals
    for colour, team in [(GREY if teams else 0, ""), *enumerate(dict.fromkeys(teams))]:
        runs = [run for run in points if team == (run.team if run.team in teams else "")]
        tips = [f"{run.team}, run {run.id}: {points[run][1]:.{decimals}f}" for run in runs]
        series.append(
            Series([points[run] for run in runs], colour, None, "filled", team, tips=tips)
        )
    return Chart(
        Axis.of_times(f"Received ({rules.zone_name})", (time for time, _ in line)),
        Axis.of_numbers(board.lead.heading, (score for _, score in points.values())),
        series,
    )


def _score_axis(board: Standings, entries: Sequence[Entry]) -> Axis:
    values = [entry.scores[board.metric] for entry in entries if board.metric in entry.scores]
    values += [end for entry in entries for end in entry.interval or ()]
    return Axis.of_numbers(board.lead.heading, values)
