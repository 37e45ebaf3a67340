"""A task's results as one document, in any output format."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..base.errors import one_of
from ..base.refusals import Refusal, refused_as
from ..formats.display.table import Table, as_json, stack
from ..task import Task, Track, access
from ..task.teams import ORGANIZER, Caller
from .overall import Overall, combine
from .standings import Standings, standings, visible_domains

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Results:
    tracks: list[Standings]
    overall: Overall | None
    groups: Sequence[Overall] = ()

    @property
    def overalls(self) -> list[Overall]:
        """The ranking across all tracks, and then each group's."""
        return [each for each in (self.overall, *self.groups) if each]

    def to_json(self) -> dict[str, Any]:
        return {
            "systems": [system for each in self.tracks for system in each.systems_json()],
            "tracks": [
                {
                    "track": each.track.name,
                    "phase": each.phase,
                    "ranking_metric": each.metric,
                    "visibility": each.visibility,
                    "domain": each.domain,
                    "domains": list(each.domains),
                    "notes": list(each.notes),
                }
                for each in self.tracks
            ],
            "overall": self.overall and self.overall.to_json(),
            "groups": {each.group: each.to_json() for each in self.groups},
        }

    def frame(self) -> "pd.DataFrame":
        return self._one_table().frame()

    def render(self, format: str) -> str:
        if format.lower() == "json":
            return as_json(self.to_json())
        if format.lower() == "csv":
            return self._one_table().render(format)
        tables = [
            each.table() if each.entries else replace(each.table(), notes=["No runs yet."])
            for each in self.tracks
        ]
        tables += [each.table() for each in self.overalls]
        return "\n".join(table.render(format) for table in tables)

    def _one_table(self) -> Table:
        return stack(
            ("Track", "Phase"),
            {(each.track.name, each.phase): each.table() for each in self.tracks},
        )


def results(
    task: Task | Path | str,
    track: str | None = None,
    *,
    caller: Caller = ORGANIZER,
    group: str | None = None,
    domain: str | None = None,
    metric: str | None = None,
    primary_only: bool = False,
    constrained_only: bool = False,
    withdrawn: bool = False,
) -> Results:
    """Every run that the caller may see: test runs ranked, then any practice runs.

    With a `domain`, only test runs, in the tracks that have it.
    """
    task = Task.open(task)
    tracks = task.chosen_tracks(track) or [task.track()]
    groups = [] if track else list(task.rules.groups)
    if group and track:
        raise Refusal("Give `track=` or `group=`, not both.")
    if group:
        groups = [_chosen("group", group, groups)]
        tracks = [each for each in tracks if each.name in task.rules.groups[groups[0]]]
    if domain:
        tracks = _with_domain(task, tracks, caller, domain)
    filters: dict[str, Any] = {"primary_only": primary_only, "constrained_only": constrained_only}
    filters |= {"caller": caller, "metric": metric, "withdrawn": withdrawn}
    tested = [standings(task, each, domain=domain, **filters) for each in tracks]
    practice = [standings(task, each, phase="dev", **filters) for each in tracks if not domain]
    practice = [each for each in practice if each.entries]
    overall = combine(task, tested) if len(tracks) > 1 and not group else None
    ranked = [each for name in groups if (each := combine(task, tested, name))]
    return Results(tested + practice, overall, ranked)


def _with_domain(task: Task, tracks: list[Track], caller: Caller, domain: str) -> list[Track]:
    """A track stays while its scores are not open, since its domains are not known either."""
    known = {each: visible_domains(task, each, caller) for each in tracks}
    closed = [each for each in tracks if access.score_visibility(task, each, caller) != "full"]
    if not closed:
        _chosen("domain", domain, sorted({name for names in known.values() for name in names}))
    return [t for t in tracks if t in closed or domain.casefold() in map(str.casefold, known[t])]


def _chosen(kind: str, name: str, names: Iterable[str]) -> str:
    with refused_as():
        return one_of(kind, name[:200], names)
