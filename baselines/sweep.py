"""One model trained at each value of a setting, and compared on the dev set."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mtkit.base.atomic import replacing
from mtkit.base.errors import InputError
from mtkit.metrics import Scorer

from . import trained as runs
from .corpus import ParallelText
from .job import Job, is_main_process
from .record import read_record
from .registry import is_neural, model_name
from .settings import setting_key

METRICS = ("sacrebleu", "chrf")


@dataclass(frozen=True)
class Trial:
    value: str
    run: Path
    scores: dict[str, float]  # by metric, on the whole dev set
    seconds: float | None  # of training


def parse_sweep(text: str) -> tuple[str, list[str]]:
    """`heads=1,2,4` as `("heads", ["1", "2", "4"])`."""
    key, _, listing = text.partition("=")
    values = list(dict.fromkeys(filter(None, re.split(r"[,\s]+", listing))))
    if not key.strip() or not values:
        raise InputError(f"{text}: name a setting and its values, as in heads=1,2,4.")
    return setting_key(key), values


def sweep(
    model: str,
    train: ParallelText,
    dev: ParallelText | None,
    out: Path,
    key: str,
    values: Sequence[str],
    *,
    source_language: str,
    target_language: str,
    preset: str = "default",
    overrides: Mapping[str, str] | None = None,
    minutes: float | None = None,
    overwrite: bool = False,
) -> Iterator[Trial]:
    """Train into `out/KEY-VALUE` for each value; `key` may also be `preset`.

    `minutes` is for each run. Finished runs of the same request are used again, so a sweep that
    was stopped resumes, and one can be extended.
    """
    if not is_main_process():
        raise InputError("A sweep runs in one process. Start it without torchrun.")
    if dev is None or not dev.has_text():
        raise InputError("A sweep compares runs on the dev set, and there is none. Add one.")
    model, key, overrides = model_name(model), setting_key(key), dict(overrides or {})
    if key in overrides:
        raise InputError(f"{key} is both swept and fixed by --set. Leave out one of the two.")
    requests: dict[str, dict[str, Any]] = {}
    for value in map(str, values):
        if not re.fullmatch(r"[\w.+-]+", value):
            raise InputError(f"{key}={value}: a value is a number or a word, as in heads=1,2,4.")
        requests[value] = {
            "source_language": source_language,
            "target_language": target_language,
            "preset": (value if key == "preset" else preset).lower(),
            "overrides": overrides if key == "preset" else {**overrides, key: value},
            "minutes": minutes,
        }
    if is_neural(model):  # A mistake in the last value should not wait for hours of training.
        from .neural.presets import resolve

        for request in requests.values():
            resolve(Job(model, train, dev, out=out, **request))

    pairs = [pair for pair in zip(dev.sources, dev.targets, strict=True) if pair[1].strip()]
    scorer = Scorer([target for _, target in pairs], language=target_language, metrics=METRICS)
    for value, request in requests.items():
        run = out / f"{key}-{value}"
        runs.train(model, train, dev, run, overwrite=overwrite, reuse=True, **request)
        result = scorer.score(runs.load(run).translate(source for source, _ in pairs))
        scores = {metric: result.scores[metric].score for metric in METRICS}
        yield Trial(value, run, scores, read_record(run).seconds)


def draw_sweep(key: str, trials: Sequence[Trial], path: Path) -> None:
    from matplotlib.figure import Figure

    from mtkit.metrics import get_metric

    figure = Figure(figsize=(10, 4), layout="constrained")
    for axes, metric in zip(figure.subplots(1, len(METRICS)), METRICS, strict=True):
        scores = [trial.scores[metric] for trial in trials]
        bars = axes.bar(range(len(trials)), scores, tick_label=[trial.value for trial in trials])
        axes.bar_label(bars, fmt="%.1f")
        axes.margins(y=0.1)
        axes.set(xlabel=key, ylabel=f"{get_metric(metric).title} on dev")
    with replacing(path) as scratch:
        figure.savefig(scratch)
