"""What an overview paper needs: the data, who took part, the rankings and their significance."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from ..base.errors import counted
from ..corpora.card import dropped_table
from ..corpora.record import TrackRecord
from ..formats.display.table import Table
from ..human.results import human_results
from ..ranking.domains import domain_table
from ..ranking.results import results
from ..ranking.standings import Standings, human_standings, standings
from ..render import standings as charts
from ..render.chart import COLOURS
from ..render.html import track_title
from ..render.matrix import Matrix
from ..task import Task
from ..task.teams import ORGANIZER
from .document import Document, Exhibit, Section
from .overview import data_table, participation_table, systems_table, teams_table
from .runs import systems_of

_MAX_DRAWN = 40
_MAX_COLUMNS = 16
_RANKING_COLUMNS = ("Rank", "Team", "95% interval", "Rank range", "Cluster", "Notes")


def findings(task: Task) -> Document:
    """The organizer's view: it has the scores, published or not, but quotes no reference."""
    everything = results(task)
    tracks = [each for each in everything.tracks if each.phase == "test"]
    runs = [entry.run for each in tracks for entry in each.entries if not entry.run.baseline]
    summary = (
        f"{counted(len({run.team for run in runs}), 'team')} submitted "
        f"{counted(len(runs), 'test run')} to {counted(len(tracks), 'track')}."
    )
    sections = [_data(task), _participation(task, everything.tracks)]
    overalls = [
        Exhibit(
            f"overall-{number}" if each.group else "overall",
            f"The ranking across {f'the tracks of {each.group}' if each.group else 'tracks'}.",
            _select(each.table()),
        )
        for number, each in enumerate(everything.overalls, not everything.overall)
    ]
    if overalls:
        sections.append(Section("overall", "Overall ranking", "", overalls))
    sections += [_track(task, each) for each in tracks]
    return Document(task.rules.name, summary, sections)


def _data(task: Task) -> Section:
    exhibits = [Exhibit("data", "The data of each track.", data_table(task))]
    for track in task.tracks:
        record = TrackRecord.load(track)
        splits = [split for split in ("train", "dev") if split in record.sizes]
        table = dropped_table(record, splits)
        table = replace(table, rows=[row for row in table.rows if any(row[1:-1])])
        if len(table.rows) > 1:
            caption = f"{track_title(track)}: pairs that were dropped in cleaning."
            exhibits.append(Exhibit(f"{track.name}-cleaning", caption, table))
    return Section("data", "Data", "", exhibits)


def _participation(task: Task, tracks: Sequence[Standings]) -> Section:
    table = participation_table(tracks)
    exhibits = [Exhibit("participation", "Runs in each track.", table)]
    tested = [each for each in tracks if each.phase == "test"]
    if (teams := teams_table(tested)).rows:
        exhibits.append(Exhibit("teams", "The teams, and their test runs in each track.", teams))
    if systems := systems_table(tested):
        caption = "The primary runs, as their teams describe them."
        exhibits.append(Exhibit("systems", caption, systems))
    moments = [e.run.received_at for each in tested for e in each.entries if not e.run.baseline]
    # Runs that were imported in one go all carry the time of the import.
    if moments and max(moments) - min(moments) > timedelta(hours=1):
        caption = "Test runs over time."
        caption += " The dashed line is the deadline." if task.rules.phases.test.closes else ""
        exhibits.append(Exhibit("arrivals", caption, charts.arrivals(moments, task.rules)))
    return Section("participation", "Participation", "", exhibits)


def _track(task: Task, official: Standings) -> Section:
    track, title = official.track, track_title(official.track)
    heading = f"{title} ({track.name})"
    if not official.ranked:
        return Section(
            track.name, heading, " ".join(["No run was ranked in this track.", *official.notes]), []
        )
    # Where people have rated the runs, both their ranking and the metric's are reported.
    human, automatic = human_standings(task, official, ORGANIZER), official
    if not official.lead.measure:
        metric = task.rules.scoring_of(track.name).automatic_metric
        automatic = standings(task, track, metric=metric)

    table = official.table()
    ranking = _select(table, (*_RANKING_COLUMNS, official.lead.heading))
    primary = [row for row in ranking.rows if row[0] is not None]
    signature = f"{official.lead.title}: {official.signatures[official.metric]}"
    headings = [official.metrics[name].heading for name in official.signatures]
    every_metric = ("Rank", "Team", "Run", *headings, "Notes")
    exhibits = [
        Exhibit(
            f"{track.name}-ranking",
            f"{title}: the primary runs, ranked by {official.lead.phrase}. Every system above a "
            f"line beats every system below it ({Matrix.of(official).test}).",
            _select(replace(ranking, rows=primary, notes=[*official.notes, signature])),
        ),
        Exhibit(f"{track.name}-scores", f"{title}: all runs.", _select(table, every_metric)),
        *_by_domain(task, automatic, track.name),
        *_significance(automatic, track.name),
        *([_by_length(task, automatic)] if automatic.ranked else []),
    ]
    if human and human.ranked:
        exhibits += _human(task, human, automatic.metric)
    return Section(track.name, heading, _verdict(official), exhibits)


def _verdict(official: Standings) -> str:
    ranked = official.ranked
    top = [entry.run.team for entry in ranked if entry.cluster == 1]
    text = f"The ranking by {official.lead.phrase} has {counted(len(ranked), 'system')}"
    if len(top) == len(ranked):
        return f"{text}{', all in one cluster' if len(ranked) > 1 else ''}."
    text += f" in {counted(ranked[-1].cluster or 1, 'cluster')}."
    if len(top) == 1:
        return f"{text} {top[0]} is significantly better than all others."
    return f"{text} The top cluster has {len(top)} systems, led by {top[0]}."


def _significance(ranking: Standings, name: str) -> list[Exhibit]:
    title = f"{track_title(ranking.track)}: {ranking.lead.phrase}"
    count = len(ranking.ranked)
    cut = f" Only the best {_MAX_DRAWN} are drawn." if count > _MAX_DRAWN else ""
    hollow = " Hollow dots are baselines." if any(e.run.baseline for e in ranking.ranked) else ""
    exhibits = [
        Exhibit(
            f"{name}-intervals",
            f"{title} with its 95% interval. Dashed lines separate the clusters.{hollow}{cut}",
            charts.intervals(ranking, _MAX_DRAWN),
        )
    ]
    if count > 1:
        matrix = Matrix.of(ranking, _MAX_DRAWN)
        caption = f"{track_title(ranking.track)}. {matrix.legend}{cut}"
        exhibits += [
            Exhibit(f"{name}-significance", caption, matrix),
            Exhibit(
                f"{name}-p-values",
                f"{title}, two-sided p-values for each pair, not corrected for multiple tests.",
                Matrix.of(ranking).table(),
                shown=count <= _MAX_COLUMNS,
            ),
        ]
    return exhibits


def _by_domain(task: Task, ranking: Standings, name: str) -> list[Exhibit]:
    caption = f"{track_title(ranking.track)}: {ranking.lead.phrase} in each domain."
    if not (table := domain_table(task, ranking, ORGANIZER)):
        return []
    return [Exhibit(f"{name}-domains", caption, table, len(table.columns) <= _MAX_COLUMNS)]


def _by_length(task: Task, ranking: Standings) -> Exhibit:
    track, runs = ranking.track, [entry.run for entry in ranking.ranked[: len(COLOURS)]]
    systems = systems_of(task, ORGANIZER, ranking, runs)
    # The training set's words are not needed, and take long to count.
    breakdown = replace(systems, training=dict).by_length()
    whose = f", for the best {len(runs)} systems" if len(runs) < len(ranking.ranked) else ""
    caption = f"{track_title(track)}: {breakdown.title}{whose}."
    return Exhibit(f"{track.name}-length", caption, breakdown.chart(systems.names))


def _human(task: Task, human: Standings, metric: str) -> list[Exhibit]:
    track, title = human.track, track_title(human.track)
    name, rated = f"{track.name}-human", human_results(task, track)
    exhibits = [
        Exhibit(f"{name}-{key}", f"{title}: {table.title.removeprefix(track.name).strip()}.", table)
        for key, table in (rated.tables(anonymous=True) if rated else {}).items()
    ]
    against = human.metrics[metric].title
    caption = f"{title}: {human.lead.phrase} against {against}. Numbers are human ranks."
    return [
        *exhibits,
        *_by_domain(task, human, name),
        *_significance(human, name),
        Exhibit(f"{name}-metric", caption, charts.agreement(human, metric, _MAX_DRAWN)),
    ]


def _select(table: Table, titles: Sequence[str] | None = None) -> Table:
    """The named columns, or all, as far as they hold anything."""
    kept = [
        index
        for index, column in enumerate(table.columns)
        if (titles is None or column.title in titles)
        and any(row[index] not in (None, "") for row in table.rows)
    ]
    rows = [[row[index] for index in kept] for row in table.rows]
    return replace(table, columns=[table.columns[index] for index in kept], rows=rows)
