"""The significance test behind a ranking, which redoes only what a new run changes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np

from mtkit.metrics.significance import Place, compare_resampled, places, resample

from ..store.runs import Run
from ..store.scores import Origin, stored_statistics
from ..task import Task
from ..task.metrics import RankedMetric

_RUNS_AT_ONCE = 256  # Their statistics are in memory together.


@dataclass
class _Resampled:
    """Rows of `resample`, by the hash of the run's file and its id."""

    rows: dict[tuple[str, int], np.ndarray] = field(default_factory=dict)
    segments: int = 0


@lru_cache(maxsize=128)
def tested(
    folder: Path,
    runs: tuple[Run, ...],
    metric: RankedMetric,
    origins: tuple[Origin, ...],
    part: tuple[int, ...] | None,
) -> tuple[dict[int, Place], np.ndarray]:
    """Places by run id, and p-values. Origins change with the scores, so this cannot age."""
    if not runs:
        return {}, np.ones((0, 0))

    def statistics(some: Sequence[Run]) -> list[np.ndarray]:
        stored = stored_statistics(Task.open(folder), some, *origins)
        return [each[list(part)] for each in stored] if part else stored

    if metric.measure:
        known = _known(folder, metric, origins, part)
        new = [run for run in runs if (run.sha256, run.id) not in known.rows]
        for start in range(0, len(new), _RUNS_AT_ONCE):
            arrays = statistics(some := new[start : start + _RUNS_AT_ONCE])
            known.segments = len(arrays[0])
            keys = [(run.sha256, run.id) for run in some]
            known.rows.update(zip(keys, resample(arrays, metric.measure), strict=True))
        rows = np.stack([known.rows[run.sha256, run.id] for run in runs])
        comparison = compare_resampled(rows, metric.measure, known.segments)
    else:
        comparison = metric.compare(statistics(runs))
    found = zip((run.id for run in runs), places(comparison, metric.sign), strict=True)
    return dict(found), comparison.p_values


@lru_cache(maxsize=32)
def _known(*all_that_a_row_depends_on: object) -> _Resampled:
    return _Resampled()
