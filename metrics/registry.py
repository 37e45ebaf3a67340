"""Metrics by name: the built-in nine, and those that other packages plug in."""

from __future__ import annotations

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from mtkit.base.errors import InputError, unknown

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

    from .base import Metric

ENTRY_POINT_GROUP = "mtkit.metrics"
BUILT_IN = {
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
_OTHER_SPELLINGS = {"rougel": "rouge-l", "rouge_l": "rouge-l", "chrfpp": "chrf++"}


@cache
def _plug_ins() -> dict[str, EntryPoint]:
    from importlib.metadata import entry_points

    found = {point.name.lower(): point for point in entry_points(group=ENTRY_POINT_GROUP)}
    return {name: found[name] for name in sorted(found) if name not in BUILT_IN}


def metric_names() -> list[str]:
    """The built-in metrics, then the plugged-in ones."""
    return [*BUILT_IN, *_plug_ins()]


def get_metric(name: str) -> Metric:
    """The metric of that name, in any letter case."""
    key = name.strip().lower()
    key = _OTHER_SPELLINGS.get(key, key)
    if key not in BUILT_IN and key not in _plug_ins():
        raise unknown("metric", name, metric_names())
    return _load(key)


@cache
def _load(name: str) -> Metric:
    from .base import Metric

    if name in BUILT_IN:
        module, attribute = BUILT_IN[name]
        metric = getattr(import_module(f".{module}", __package__), attribute)()
    else:
        point = _plug_ins()[name]
        problem = f"The plugged-in metric '{name}' ({point.value})"
        try:
            metric = point.load()()
        except Exception as error:
            raise InputError(f"{problem} did not load: {error!r}. Fix or uninstall it.") from error
        if not isinstance(metric, Metric):
            raise InputError(f"{problem} must be a subclass of mtkit.metrics.Metric.")
    metric.name, metric.title = name, metric.title or name
    return metric
