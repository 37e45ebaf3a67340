"""A sweep on a task's track, with its table and plot."""

from pathlib import Path
from typing import Any

from mtkit.baselines.sweep import METRICS, draw_sweep, parse_sweep, sweep
from mtkit.metrics import get_metric

from ..base.atomic import write_text
from ..formats.display.table import Column, Table
from ..task import Track
from .tracks import track_text


def sweep_track(model: str, setting: str, track: Track, out: Path, **options: Any) -> Table:
    """Sweep `setting`, such as `heads=1,2,4`, and write `sweep.csv` and `sweep.png` in `out`.

    The options are those of `mtkit.baselines.sweep.sweep`.
    """
    key, values = parse_sweep(setting)
    options |= {"source_language": track.source_language, "target_language": track.target_language}
    trials = list(sweep(model, *track_text(track), out, key, values, **options))
    columns = [
        Column(key),
        *(Column(get_metric(metric).title, numeric=True) for metric in METRICS),
        Column("Seconds", numeric=True, decimals=0),
    ]
    rows = [[trial.value, *trial.scores.values(), trial.seconds] for trial in trials]
    table = Table(columns, rows, title=f"{model} on {track.name} dev")
    write_text(out / "sweep.csv", table.render("csv"))
    draw_sweep(key, trials, out / "sweep.png")
    return table
