"""Tables of a task's data and of who took part."""

from collections import Counter
from collections.abc import Sequence

from ..corpora.corpus import MONO, SPLITS
from ..corpora.measures import measure
from ..formats.display.table import Cell, Column, Table
from ..ranking.standings import Standings
from ..store.runs import DESCRIPTION_FIELDS, Run
from ..task import Task
from ..task.teams import name_key


def data_table(task: Task) -> Table:
    """Measured on the files as they are now, since a later track can drop pairs from them."""
    counts = ("Segments", "References", "Source words", "Target words")
    columns = [Column("Track"), Column("Split"), *(Column(title, True) for title in counts)]
    columns += [Column(f"{side} length", True, 1) for side in ("Source", "Target")]
    rows: list[list[Cell]] = []
    for track in task.tracks:
        for split in filter(track.has, SPLITS):
            if split == "test":
                scored = track.test_set().scored
                sources, references = scored.lines, scored.references
            else:
                sources, references = track.sources(split), track.references(split)
            words = [int(measure(lines)["words"].sum()) for lines in (sources, references[0])]
            lengths = [count / max(1, len(sources)) for count in words]
            rows.append([track.name, split, len(sources), len(references), *words, *lengths])
        if lines := track.monolingual():
            count = int(measure(lines)["words"].sum())
            rows.append([track.name, MONO, len(lines), None, None, count, None, count / len(lines)])
    note = "Words are counted between spaces, in the first reference. Length: words per segment."
    return Table(columns, rows, [note])


def participation_table(tracks: Sequence[Standings]) -> Table:
    titles = ("Teams", "Test runs", "Contrastive", "Unconstrained", "Practice runs", "Baselines")
    rows: list[list[Cell]] = []
    names = list(dict.fromkeys(each.track.name for each in tracks))
    groups = {name: [each for each in tracks if each.track.name == name] for name in names}
    for name, group in (groups | ({"All": list(tracks)} if len(names) > 1 else {})).items():
        runs = [entry.run for each in group for entry in each.entries]
        tests = [run for run in runs if run.phase == "test" and not run.baseline]
        rows.append(
            [
                name,
                len({run.team for run in tests}),
                len(tests),
                sum(run.is_rankable and not run.primary for run in tests),
                sum(not run.constrained for run in tests),
                sum(run.phase == "dev" and not run.baseline for run in runs),
                len({run.team for run in runs if run.baseline and run.phase == "test"}),
            ]
        )
    note = "Baselines are counted apart from teams and runs. Withdrawn runs are not counted."
    return Table([Column("Track"), *(Column(title, True) for title in titles)], rows, [note])


def teams_table(tracks: Sequence[Standings]) -> Table:
    """Each team's runs by track."""
    teams: dict[str, list[Run]] = {}
    for run in (entry.run for each in tracks for entry in each.entries):
        if not run.baseline:
            teams.setdefault(run.team, []).append(run)
    columns = [Column("Team"), *(Column(each.track.name, True) for each in tracks)]
    rows: list[list[Cell]] = []
    for team in sorted(teams, key=name_key):
        counts = Counter(run.track for run in teams[team])
        rows.append([team, *(counts.get(each.track.name) for each in tracks)])
    return Table(columns, rows)


def systems_table(tracks: Sequence[Standings]) -> Table | None:
    """The primary runs, once any is described. A team's tracks with one description share a row."""
    runs = [entry.run for each in tracks for entry in each.entries if entry.run.primary]
    if not (fields := [name for name in DESCRIPTION_FIELDS if any(r.said[name] for r in runs)]):
        return None
    systems: dict[tuple[str, ...], list[str]] = {}
    for run in sorted(runs, key=lambda run: (run.baseline, name_key(run.team))):
        described = "yes" if run.constrained else "no", *(run.said[name] for name in fields)
        systems.setdefault((run.team, *described), []).append(run.track)
    titles = "Team", "Tracks", "Constrained", *(DESCRIPTION_FIELDS[name] for name in fields)
    rows: list[list[Cell]] = [
        [team, ", ".join(entered), *said] for (team, *said), entered in systems.items()
    ]
    return Table([*map(Column, titles)], rows)
