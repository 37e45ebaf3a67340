"""The ranking across tracks."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from mtkit.metrics.significance import shared_ranks

from ..formats.display.table import Column, Table
from ..task import Task
from ..task.metrics import metric_heading, metric_sign, metric_title, ranked_metric
from ..task.rules import HUMAN
from ..task.teams import ORGANIZER, Caller, name_key
from .standings import Standings, standings


@dataclass(frozen=True)
class TeamMean:
    """`tracks` holds the primary run's score in each track that the team entered."""

    rank: int | None
    name: str
    baseline: bool
    mean: float | None
    tracks: dict[str, float]


@dataclass(frozen=True)
class Overall:
    metric: str
    tracks: list[str]
    teams: list[TeamMean]
    rule: str
    notes: list[str]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def table(self) -> Table:
        decimals = ranked_metric(self.metric).decimals
        columns = [
            Column("Rank", numeric=True),
            Column("Team"),
            Column(f"Mean {metric_heading(self.metric)}", True, decimals),
            *(Column(track, True, decimals) for track in self.tracks),
            Column("Notes"),
        ]
        rows = [
            [
                team.rank,
                team.name,
                team.mean,
                *map(team.tracks.get, self.tracks),
                "baseline" if team.baseline else "",
            ]
            for team in self.teams
        ]
        return Table(columns, rows, [self.rule, *self.notes], "Overall")


def overall(task: Task, caller: Caller = ORGANIZER) -> Overall | None:
    """The mean of the ranking metric over tracks, or `None` while any track's scores are hidden."""
    return combine(
        task, [standings(task, track, caller, primary_only=True) for track in task.tracks]
    )


def combine(task: Task, tracks: Sequence[Standings]) -> Overall | None:
    """Tracks that nobody entered are left out: they would only scale every mean."""
    tracks = [each for each in tracks if any(entry.run.primary for entry in each.entries)]
    if len({each.visibility for each in tracks}) != 1 or not all(each.ranked for each in tracks):
        return None
    metric, notes = _common_metric(task, tracks)
    sign = metric_sign(metric)
    scores: dict[str, dict[str, float]] = {}
    baselines, unscored, skipped = set(), set(), {}
    for each in tracks:
        primary = [entry for entry in each.entries if entry.run.primary]
        entered = {e.run.team: e.scores[metric] for e in primary if metric in e.scores}
        for team, score in entered.items():
            scores.setdefault(team, {})[each.track.name] = score
        baselines |= {entry.run.team for entry in primary if entry.run.baseline}
        # A primary run that no human round has rated is not a skipped track.
        unscored |= {entry.run.team for entry in primary} - entered.keys()
        # An empty file's score, but never better than a run that was entered.
        given = entered.values()
        skipped[each.track.name] = min(0.0, *given) if sign > 0 else max(100.0, *given)

    fills = task.rules.scoring.skipped_tracks == "zero"
    means = {
        team: float(np.mean(list((skipped | entered).values())))
        for team, entered in scores.items()
        if (fills or len(entered) == len(tracks)) and team not in unscored
    }
    merit = sign * np.array(list(means.values()))
    ranks = dict(zip(means, shared_ranks(merit), strict=True))
    teams = [
        TeamMean(ranks.get(team), team, team in baselines, means.get(team), scores[team])
        for team in sorted(scores, key=lambda team: (ranks.get(team, np.inf), name_key(team)))
    ]
    rule = (
        f"A skipped track counts as {0 if sign > 0 else 100}, or its worst score if that is worse."
        if fills
        else "A team that skipped a track is not ranked."
    )
    return Overall(
        metric,
        [each.track.name for each in tracks],
        teams,
        f"The mean {metric_title(metric)} of each team's primary runs. {rule}",
        notes,
    )


def _common_metric(task: Task, tracks: Sequence[Standings]) -> tuple[str, list[str]]:
    """One scale for all tracks, and its notes. Tracks that differ share an automatic metric."""
    if len({each.metric for each in tracks}) == 1:
        return tracks[0].metric, list(dict.fromkeys(note for each in tracks for note in each.notes))
    metric = task.rules.scoring_of(*(each.track.name for each in tracks)).automatic_metric
    unrated = [each.track.name for each in tracks if each.metric != HUMAN]
    note = (
        f"Until there are human scores for {', '.join(unrated)} too, "
        f"the order is by {metric_title(metric)}."
    )
    return metric, [note] if len(unrated) < len(tracks) else []
