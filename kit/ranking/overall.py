"""The ranking across tracks."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from mtkit.metrics.significance import shared_ranks

from ..formats.display.table import Cell, Column, Table
from ..task import Task
from ..task.metrics import RankedMetric, ranked_metric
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
    lead: RankedMetric
    tracks: list[str]
    teams: list[TeamMean]
    rule: str
    notes: list[str]
    group: str = ""

    @property
    def metric(self) -> str:
        return self.lead.name

    def to_json(self) -> dict[str, Any]:
        rest = {"teams": list(map(asdict, self.teams)), "rule": self.rule, "notes": self.notes}
        return {"metric": self.metric, "tracks": self.tracks, **rest}

    def table(self) -> Table:
        decimals, teams = self.lead.decimals, self.teams
        cells: dict[Column, Sequence[Cell]] = {
            Column("Rank", numeric=True): [team.rank for team in teams],
            Column("Team"): [team.name for team in teams],
            Column(f"Mean {self.lead.heading}", True, decimals): [team.mean for team in teams],
        }
        for track in self.tracks:
            cells[Column(track, True, decimals)] = [team.tracks.get(track) for team in teams]
        cells[Column("Notes")] = ["baseline" if team.baseline else "" for team in teams]
        return Table.of(cells, [self.rule, *self.notes], self.group or "Overall")


def overall(task: Task, caller: Caller = ORGANIZER, group: str = "") -> Overall | None:
    """The mean of the ranking metric over all tracks, or a group's. `None` while any is hidden."""
    tracks = map(task.track, task.rules.groups[group]) if group else task.tracks
    boards = [standings(task, track, caller, primary_only=True) for track in dict.fromkeys(tracks)]
    return combine(task, boards, group)


def combine(task: Task, tracks: Sequence[Standings], group: str = "") -> Overall | None:
    """Tracks that nobody entered are left out: they would only scale every mean."""
    tracks = [each for each in tracks if not group or each.track.name in task.rules.groups[group]]
    tracks = [each for each in tracks if any(entry.run.primary for entry in each.entries)]
    if len({each.visibility for each in tracks}) != 1 or not all(each.ranked for each in tracks):
        return None
    if not (common := _common_metric(task, tracks)):
        return None
    lead, notes = common
    metric, sign = lead.name, lead.sign
    scores: dict[str, dict[str, float]] = {}
    baselines, unscored, skipped = set(), set(), {}
    for each in tracks:
        primary = [entry for entry in each.entries if entry.run.primary]
        entered = {e.run.team: e.scores[metric] for e in primary if metric in e.scores}
        for entry in primary:
            scores.setdefault(entry.run.team, {})
        for team, score in entered.items():
            scores[team][each.track.name] = score
        baselines |= {entry.run.team for entry in primary if entry.run.baseline}
        # A primary run that has no score yet is not a skipped track.
        unscored |= {entry.run.team for entry in primary} - entered.keys()
        # An empty file's score, but never better than a run that was entered.
        given = [score for score in (lead.empty, *entered.values()) if score is not None]
        skipped[each.track.name] = (min if sign > 0 else max)(given)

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
    empty = "" if lead.empty is None else f"{lead.empty:g}, or "
    rule = (
        f"A skipped track counts as {empty}its worst score{empty and ' if that is worse'}."
        if fills
        else "A team that skipped a track is not ranked."
    )
    return Overall(
        lead,
        [each.track.name for each in tracks],
        teams,
        f"The mean {lead.title} of each team's primary runs. {rule}",
        notes,
        group,
    )


def _common_metric(
    task: Task, tracks: Sequence[Standings]
) -> tuple[RankedMetric, list[str]] | None:
    """One scale for all tracks, and its notes. Tracks that differ need an automatic metric."""
    # ESA's scores run from 0 to 100, and those of other rounds are z-scores.
    scales = {(t.lead.stored, "|score:z|" in t.signatures.get(t.metric, "")) for t in tracks}
    if len(scales) == 1:
        return tracks[0].lead, list(dict.fromkeys(note for each in tracks for note in each.notes))
    names = [each.track.name for each in tracks]
    if not (scoring := task.rules.scoring_of(*names)).metrics:
        return None
    lead, wanted = (
        ranked_metric(n, scoring) for n in (scoring.automatic_metric, scoring.ranked_by)
    )
    lacking = [each.track.name for each in tracks if each.metric != wanted.name]
    order = f"the order is by {lead.title}."
    if len({task.rules.tracks[name].ranking_metric for name in names}) > 1:
        return lead, [f"The tracks are ranked by different metrics, so {order}"]
    if not lacking:
        return lead, [f"The tracks' human scores are on different scales, so {order}"]
    note = f"There is no ranking by {wanted.phrase} in {', '.join(lacking)} yet, so {order}"
    return lead, [note] if lead != wanted and len(lacking) < len(tracks) else []
