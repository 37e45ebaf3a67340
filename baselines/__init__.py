"""Sentence pairs in, a translator out.

pairs = ParallelText(sources, targets)
train("smt", pairs, None, "run", source_language="bn", target_language="en")
load("run").translate(["আমি ভাত খাই।"])
"""

from .corpus import ParallelText
from .record import read_record
from .registry import MODELS
from .trained import load, train
from .translator import Translator

__all__ = ["MODELS", "ParallelText", "Translator", "load", "read_record", "train"]
