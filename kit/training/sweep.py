"""One model trained at each value of a setting, and compared on the dev set."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mtkit.baselines import load, read_record, train
from mtkit.baselines.job import Job, is_main_process
from mtkit.baselines.registry import is_neural, model_name
from mtkit.baselines.settings import setting_key
from mtkit.metrics import Scorer, get_metric

from ..base.atomic import replacing, write_text
from ..base.errors import InputError
from ..formats.display.table import Column, Table
from ..task import Track
from .tracks import track_text

METRICS = ("sacrebleu", "chrf")


def sweep_track(
    model: str,
    setting: str,
    track: Track,
    out: Path,
    *,
    preset: str = "default",
    overrides: Mapping[str, str] | None = None,
    **options: Any,
) -> Table:
    """Train into `out/KEY-VALUE` for each value in `setting`, such as `heads=1,2,4`.

    The key may also be `preset`, and the options are those of `mtkit.baselines.train`. Finished
    models are used again, so a sweep resumes and can be extended. The table is also written to
    `sweep.csv` and drawn in `sweep.png`.
    """
    model, overrides = model_name(model), overrides or {}
    key, values = _parse(setting)
    text, dev = track_text(track)
    if not is_main_process():
        raise InputError("A sweep runs in one process. Start it without torchrun.")
    if dev is None or not dev.has_text():
        raise InputError("A sweep compares runs on the dev set, and there is none. Add one.")
    if key in overrides:
        raise InputError(f"The sweep varies {key}, so it cannot also be set. Leave out one.")
    options |= {"source_language": track.source_language, "target_language": track.target_language}
    options["mono"] = track.monolingual()
    requests: list[dict[str, Any]] = [
        options | {"preset": value.lower(), "overrides": overrides}
        if key == "preset"
        else options | {"preset": preset.lower(), "overrides": {**overrides, key: value}}
        for value in values
    ]
    if is_neural(model):  # A mistake in the last value should not wait for hours of training.
        from mtkit.baselines.neural.presets import resolve

        for request in requests:
            resolve(Job(model, text, dev, out=out, **request))

    pairs = [pair for pair in zip(dev.sources, dev.targets, strict=True) if pair[1].strip()]
    scorer = Scorer([pair[1] for pair in pairs], language=track.target_language, metrics=METRICS)
    rows: list[list[Any]] = []
    for value, request in zip(values, requests, strict=True):
        model_dir = out / f"{key}-{value}"
        train(model, text, dev, model_dir, reuse=True, **request)
        scores = scorer.score(load(model_dir).translate(source for source, _ in pairs)).scores
        seconds = read_record(model_dir).seconds
        rows.append([value, *(scores[metric].score for metric in METRICS), seconds])
    columns = [Column(get_metric(metric).title, numeric=True) for metric in METRICS]
    columns = [Column(key), *columns, Column("Seconds", numeric=True, decimals=0)]
    table = Table(columns, rows, title=f"{model} on {track.name} dev")
    write_text(out / "sweep.csv", table.render("csv"))
    _draw(key, rows, out / "sweep.png")
    return table


def _parse(setting: str) -> tuple[str, list[str]]:
    key, _, listing = setting.partition("=")
    values = list(dict.fromkeys(listing.replace(",", " ").split()))
    if not key.strip() or not re.fullmatch(r"[\w.+-]+", "".join(values)):
        raise InputError(f"{setting}: name a setting, then numbers or words, as in heads=1,2,4.")
    return setting_key(key), values


def _draw(key: str, rows: Sequence[Sequence[Any]], path: Path) -> None:
    from matplotlib.figure import Figure

    values, *scores, _ = zip(*rows, strict=True)
    figure = Figure(figsize=(10, 4), layout="constrained")
    for axes, metric, heights in zip(figure.subplots(1, 2), METRICS, scores, strict=True):
        axes.bar_label(axes.bar(range(len(rows)), heights, tick_label=values), fmt="%.1f")
        axes.margins(y=0.1)
        axes.set(xlabel=key, ylabel=f"{get_metric(metric).title} on dev")
    with replacing(path) as scratch:
        figure.savefig(scratch)
