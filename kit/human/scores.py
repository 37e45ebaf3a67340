"""Human scores of runs, as the ranking takes them.

Every leaderboard view asks for these, so they are worked out once, as a round closes, and only
read here.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..store.runs import Run, primary_runs
from ..task import Task, Track
from .rounds import counting_round

SIMULATED_NOTE = "The human scores are simulated: no person gave these ratings."


@dataclass(frozen=True)
class RunScores:
    """Higher is better. `scores` is [runs], `intervals` [runs, 2] and `p_values` [runs, runs].

    `notes` belong under any table that shows the scores.
    """

    run_ids: list[int]
    scores: np.ndarray
    intervals: np.ndarray
    p_values: np.ndarray
    signature: str
    simulated: bool = False
    notes: Sequence[str] = ()

    def to_text(self) -> str:
        arrays = [self.scores.tolist(), self.intervals.tolist(), self.p_values.tolist()]
        return json.dumps([self.run_ids, *arrays, self.signature, self.simulated])

    @classmethod
    def from_text(cls, text: str) -> "RunScores":
        run_ids, scores, intervals, p_values, signature, simulated = json.loads(text)
        arrays = np.array(scores), np.array(intervals), np.array(p_values)
        return cls(run_ids, *arrays, signature, simulated)

    def of(self, primary: Sequence[Run]) -> "RunScores":
        """Only these runs. A run never inherits the ratings of the one that it replaced."""
        ids = {run.id for run in primary}
        kept = [index for index, run_id in enumerate(self.run_ids) if run_id in ids]
        notes = [SIMULATED_NOTE] if self.simulated else []
        if unrated := [run.team for run in primary if run.id not in self.run_ids]:
            notes.append(f"No human score, as the primary run was not rated: {', '.join(unrated)}.")
        return RunScores(
            [self.run_ids[index] for index in kept],
            self.scores[kept],
            self.intervals[kept],
            self.p_values[np.ix_(kept, kept)],
            self.signature,
            self.simulated,
            notes,
        )


def run_scores(task: Task, track: Track) -> RunScores | None:
    """The primary runs' mean z-scores, or `None` until a closed round has rated one of them."""
    round = counting_round(task, track)
    if round is None or round.outcome is None:
        return None
    scores = RunScores.from_text(round.outcome).of(primary_runs(task, track.name))
    return scores if scores.run_ids else None
