"""Metrics by name: the built-in ones, and those that other packages plug in."""

from __future__ import annotations

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from mtkit.base.errors import InputError, unknown

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

    from .base import Metric

ENTRY_POINT_GROUP = "mtkit.metrics"
DEFAULT_METRICS = {
    "bleu": ("overlap", "Bleu"),
    "sacrebleu": ("overlap", "SacreBleu"),
    "meteor": ("meteor", "Meteor"),
    "ter": ("distance", "Ter"),
    "wer": ("distance", "Wer"),
    "rouge-l": ("distance", "RougeL"),
    "chrf": ("overlap", "Chrf"),
    "chrf++": ("overlap", "ChrfPlusPlus"),
    "gleu": ("overlap", "Gleu"),
}
BUILT_IN = DEFAULT_METRICS | {
    "ribes": ("ribes", "Ribes"),
    "spbleu": ("overlap", "SpBleu"),
    "bertscore": ("learned.metric", "BertScore"),
    "comet": ("learned.metric", "Comet"),
    "cometkiwi": ("learned.metric", "CometKiwi"),
}
_OTHER_SPELLINGS = {"rougel": "rouge-l", "rouge_l": "rouge-l", "chrfpp": "chrf++"}


@cache
def _plug_ins() -> dict[str, EntryPoint]:
    from importlib.metadata import entry_points

    found = {point.name.lower(): point for point in entry_points(group=ENTRY_POINT_GROUP)}
    return {name: found[name] for name in sorted(found) if name not in BUILT_IN}


def metric_names() -> list[str]:
    """The built-in metrics, then the plugged-in ones."""
    return [*BUILT_IN, *_plug_ins()]


def default_metrics() -> list[Metric]:
    """The nine, and the plug-ins that are quick."""
    metrics = map(get_metric, [*DEFAULT_METRICS, *_plug_ins()])
    return [metric for metric in metrics if not metric.is_slow]


def metric_key(name: str) -> str:
    """A name's one spelling. A model keeps its letter case, as in `comet:Unbabel/XCOMET-XL`."""
    metric, _, model = (part.strip() for part in name.partition(":"))
    metric = _OTHER_SPELLINGS.get(metric.lower(), metric.lower())
    return f"{metric}:{model}" if model else metric


def get_metric(name: str | Metric) -> Metric:
    """The metric of that name, in any letter case, and with any `:MODEL` that follows it."""
    return _load(metric_key(name)) if isinstance(name, str) else name


@cache
def _load(key: str) -> Metric:
    from .base import Metric

    name, _, model = key.partition(":")
    if name in BUILT_IN:
        module, attribute = BUILT_IN[name]
        metric = getattr(import_module(f".{module}", __package__), attribute)()
    elif point := _plug_ins().get(name):
        problem = f"The plug-in metric '{name}' ({point.value})"
        try:
            metric = point.load()()
        except Exception as error:
            raise InputError(f"{problem} did not load: {error!r}. Fix or uninstall it.") from error
        if not isinstance(metric, Metric):
            raise InputError(f"{problem} must be a subclass of mtkit.metrics.Metric.")
    else:
        raise unknown("metric", name, metric_names())
    metric.name, metric.title = key, metric.title or name
    if model:
        if not metric.default_model:
            raise InputError(f"The metric '{name}' takes no model. Remove ':{model}'.")
        metric.title += f" ({'/'.join(model.split('/')[-2:])})"  # Of a folder, only its end.
    return metric
