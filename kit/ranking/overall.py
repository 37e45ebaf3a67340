"""The ranking across tracks."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from mtkit.metrics.significance import shared_ranks

from ..formats.display.table import Column, Table
from ..task import Task
from ..task.metrics import RankedMetric, ranked_metric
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
    lead: RankedMetric
    tracks: list[str]
    teams: list[TeamMean]
    rule: str
    notes: list[str]

    @property
    def metric(self) -> str:
        return self.lead.name

    def to_json(self) -> dict[str, Any]:
        rest = {"teams": list(map(asdict, self.teams)), "rule": self.rule, "notes": self.notes}
        return {"metric": self.metric, "tracks": self.tracks, **rest}

    def table(self) -> Table:
        decimals = self.lead.decimals
        columns = [
            Column("Rank", numeric=True),
            Column("Team"),
            Column(f"Mean {self.lead.heading}", True, decimals),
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
    lead, notes = _common_metric(task, tracks)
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
    )


def _common_metric(task: Task, tracks: Sequence[Standings]) -> tuple[RankedMetric, list[str]]:
    """One scale for all tracks, and its notes. Tracks that differ share an automatic metric."""
    # ESA's scores run from 0 to 100, and those of other rounds are z-scores.
    is_mixed = len({"|score:z|" in each.signatures.get(each.metric, "") for each in tracks}) > 1
    if len({each.metric for each in tracks}) == 1 and not is_mixed:
        return tracks[0].lead, list(dict.fromkeys(note for each in tracks for note in each.notes))
    scoring = task.rules.scoring_of(*(each.track.name for each in tracks))
    lead, wanted = (
        ranked_metric(n, scoring) for n in (scoring.automatic_metric, scoring.ranked_by)
    )
    lacking = [each.track.name for each in tracks if each.metric != wanted.name]
    if not lacking:
        return lead, [
            f"The tracks' human scores are on different scales, so the order is by {lead.title}."
        ]
    note = (
        f"Until there are {'human' if wanted.name == HUMAN else wanted.title} scores for "
        f"{', '.join(lacking)} too, the order is by {lead.title}."
    )
    return lead, [note] if lead != wanted and len(lacking) < len(tracks) else []
