"""Experiments over a setting."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import mtkit

from .options import Format, OutputFormat
from .train import Assignments, Model, Overwrite, Pair, Preset, parse_overrides

app = Typer()


@app.command()
def sweep(
    model: Model,
    setting: Annotated[
        str, Argument(metavar="KEY=V1,V2,...", help="A setting, or `preset`, and its values.")
    ],
    task: Annotated[Path, Option(metavar="DIR", help="The task to train on.")],
    out: Annotated[Path, Option(metavar="DIR", help="Where the runs, sweep.csv and sweep.png go.")],
    track: Pair = None,
    preset: Preset = "default",
    minutes: Annotated[
        float | None, Option(metavar="N", help="Training time for each value.")
    ] = None,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
    format: OutputFormat = Format.TABLE,
) -> None:
    """Train at each value of a setting, and compare the runs on dev in a table and a plot.

    mtkit sweep transformer-subword heads=1,2,4,8 --task t --out heads --set steps=2000
    mtkit sweep stacked-lstm layers=1,2,3,4 --task t --out depth --minutes 5
    """
    from ..training.sweep import sweep_track

    table = sweep_track(
        model,
        setting,
        mtkit.Task.open(task).track(track),
        out,
        preset=preset,
        overrides=parse_overrides(assignments),
        minutes=minutes,
        overwrite=overwrite,
    )
    if format == Format.JSON:
        print(json.dumps({"runs": table.records()}, indent=2))
    else:
        sys.stdout.write(table.render(format))
