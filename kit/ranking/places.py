"""The significance test behind a ranking, which redoes only what a new run changes."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from mtkit.metrics.scope import Scope
from mtkit.metrics.significance import Place, compare_resampled, places, resample

from ..store.runs import Run
from ..store.scores import Origin, stored_statistics
from ..task import Task
from ..task.metrics import RankedMetric

_RUNS_AT_ONCE = 256  # Their statistics are in memory together.


@lru_cache(maxsize=128)
def tested(
    folder: Path,
    runs: tuple[Run, ...],
    metric: RankedMetric,
    origins: tuple[Origin, ...],
    scope: Scope,
) -> tuple[dict[int, Place], np.ndarray]:
    """Places by run id, and p-values. Origins change with the scores, so this cannot age."""
    if not runs:
        return {}, np.ones((0, 0))
    task = Task.open(folder)
    if metric.measure:
        known = _known(folder, metric, origins, scope)
        new = [run for run in runs if (run.sha256, run.id) not in known]
        for start in range(0, len(new), _RUNS_AT_ONCE):
            arrays = stored_statistics(task, some := new[start : start + _RUNS_AT_ONCE], *origins)
            keys = [(run.sha256, run.id) for run in some]
            known.update(zip(keys, resample(arrays, metric.measure, scope), strict=True))
        rows = np.stack([known[run.sha256, run.id] for run in runs])
        comparison = compare_resampled(rows, metric.measure, scope)
    else:
        comparison = metric.compare(stored_statistics(task, runs, *origins), scope)
    found = zip((run.id for run in runs), places(comparison, metric.sign), strict=True)
    return dict(found), comparison.p_values


@lru_cache(maxsize=32)
def _known(*all_that_a_row_depends_on: object) -> dict[tuple[str, int], np.ndarray]:
    """Rows of `resample`, by the hash of the run's file and its id."""
    return {}
