"""Sentence pairs in, a translator out.

pairs = ParallelText(sources, targets)
train("smt", pairs, None, "run", source_language="bn", target_language="en")
load("run").translate(["আমি ভাত খাই।"])
"""

from typing import TYPE_CHECKING

from mtkit.base.lazy import lazy_names

if TYPE_CHECKING:
    from .corpus import ParallelText
    from .record import RunRecord, read_record
    from .registry import MODELS
    from .trained import load, train
    from .translator import Translator

__all__ = ["MODELS", "ParallelText", "RunRecord", "Translator", "load", "read_record", "train"]

_HOMES = {
    "MODELS": ".registry",
    "ParallelText": ".corpus",
    "RunRecord": ".record",
    "Translator": ".translator",
    "load": ".trained",
    "read_record": ".record",
    "train": ".trained",
}
__getattr__, __dir__ = lazy_names(__name__, _HOMES)
