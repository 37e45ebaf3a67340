"""How many runs a team has left. Withdrawn runs count; refused files never became runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from ..base.refusals import OverQuota
from ..store.connection import now, reading
from ..store.runs import Run, select_runs
from ..task import Task, Track
from ..task.rules import Phase, Rules
from ..task.teams import Caller


@dataclass(frozen=True)
class Quota:
    """Runs left in one phase of one track. `None` is no limit."""

    in_phase: int | None
    today: int | None

    @classmethod
    def after(cls, runs: Sequence[Run], rules: Rules, phase_name: str, moment: datetime) -> "Quota":
        phase = rules.phase(phase_name) or Phase()
        days = [run.received_at.astimezone(rules.zone).date() for run in runs if not run.set_aside]
        today = days.count(moment.astimezone(rules.zone).date())
        return cls(
            phase.runs_per_team and max(0, phase.runs_per_team - len(days)),
            phase.runs_per_day and max(0, phase.runs_per_day - today),
        )

    def require_room(self, rules: Rules, track: Track, phase_name: str, *, daily: bool) -> None:
        phase = rules.phase(phase_name) or Phase()
        if self.in_phase == 0:
            raise OverQuota(
                f"The team has used its {phase.runs_per_team} {phase_name} runs in {track.name}. "
                "It can still choose which of them is primary."
            )
        if daily and self.today == 0:
            raise OverQuota(
                f"The team has used the day's {phase.runs_per_day} {phase_name} runs in "
                f"{track.name}. Submit again after midnight, {rules.zone_name}."
            )

    def __str__(self) -> str:
        limits = {"in this phase": self.in_phase, "today": self.today}
        left = [f"{count} {period}" for period, count in limits.items() if count is not None]
        return f"Runs left: {', '.join(left) or 'no limit'}."


def remaining(task: Task, caller: Caller, track: Track, phase: str) -> Quota:
    caller.require("team")
    with reading(task) as database:
        runs = select_runs(database, track.name, phase, caller.team_id)
    return Quota.after(runs, task.rules, phase, now())
