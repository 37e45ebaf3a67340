"""A metric is per-segment statistics, a reduction from their sums to a score, and a signature."""

import re
from abc import ABC, abstractmethod
from pathlib import PureWindowsPath
from typing import Any, NamedTuple

import numpy as np

from .batch import Batch
from .recipes import Recipe, step_names
from .tokenizers import LOWERCASE, Steps

# Told by its form, since a task's folder may be on a machine that does not have the model.
_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+(@.*)?")


class ModelInfo(NamedTuple):
    """A metric's pretrained model. What is not known on this machine is empty."""

    name: str
    revision: str
    licence: str


class Metric(ABC):
    """Subclass this, and name the class in an `mtkit.metrics` entry point, to add a metric."""

    name: str = ""  # Set from the name under which the metric is registered.
    title: str = ""
    higher_is_better: bool = True
    version: int = 1  # Part of the signature: raise it whenever a score could change.
    parts: tuple[str, ...] = ()  # Names for the columns, which `details` then reports.
    needs_source: bool = False
    needs_reference: bool = True
    uses_recipe: bool = True  # If not, read `batch.as_given`; the signature then names no recipe.
    is_slow: bool = False  # A slow metric runs only when it is named.
    default_model: str = ""  # If there is one, `name:MODEL` chooses another.

    @property
    def sign(self) -> int:
        return 1 if self.higher_is_better else -1

    @property
    def short_title(self) -> str:
        """Without the model that `title` may name."""
        return type(self).title or self.name.partition(":")[0]

    @property
    def model_name(self) -> str:
        return self.name.partition(":")[2] or self.default_model

    @property
    def model_label(self) -> str:
        """The model as signatures and pages name it: of a path, only the last part."""
        name = self.model_name
        return name if _HUB_NAME.fullmatch(name) else PureWindowsPath(name).name or name

    @abstractmethod
    def statistics(self, batch: Batch) -> Any:
        """Numbers shaped [segments, k] whose column sums decide the score of any subset."""

    @abstractmethod
    def reduce(self, sums: np.ndarray) -> np.ndarray:
        """Scores in percent, shaped [...], from sums shaped [..., k]."""

    def details(self, sums: np.ndarray) -> dict[str, Any]:
        """Further named figures from one row of sums."""
        return dict(zip(self.parts, sums, strict=False))

    def doubts(self, details: dict[str, float]) -> list[str]:
        """Warnings about a score with these details."""
        return []

    def model_info(self) -> ModelInfo | None:
        """For a metric that runs a pretrained model. This uses neither torch nor the network."""
        return None

    def segment_scores(self, statistics: np.ndarray) -> np.ndarray:
        return self.reduce(np.asarray(statistics))

    def settings(self, recipe: Recipe) -> dict[str, str]:
        """What the signature must record besides the recipe and the number of references."""
        return {}


class WordMetric(Metric):
    """A metric on words. Its tokenizer is named once, for the counting and for the signature."""

    folds_case = False

    def tokenizer(self, recipe: Recipe) -> Steps:
        return recipe.word_tokenizer

    def steps(self, recipe: Recipe) -> Steps:
        return recipe.text + self.tokenizer(recipe) + ((LOWERCASE,) if self.folds_case else ())

    def settings(self, recipe: Recipe) -> dict[str, str]:
        case = {"case": "lc"} if self.folds_case else {}
        return {"tok": step_names(self.tokenizer(recipe))} | case


class Mean(Metric):
    """The mean of segment scores from 0 to 1. Columns: the score, each of `parts`, 1."""

    def reduce(self, sums: np.ndarray) -> np.ndarray:
        return 100 * ratio(sums[..., 0], sums[..., -1])

    def details(self, sums: np.ndarray) -> dict[str, Any]:
        return dict(zip(self.parts, 100 * ratio(sums[1:-1], sums[-1]), strict=True))


def brevity_penalty(found: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """From the lengths of the hypothesis and of the reference."""
    return np.where(found < wanted, np.exp(1 - ratio(wanted, found)) * (found > 0), 1.0)


def f_score(precision: np.ndarray, recall: np.ndarray, beta: int = 1) -> np.ndarray:
    return ratio((1 + beta**2) * precision * recall, beta**2 * precision + recall)


def ratio(numerator: Any, denominator: Any) -> np.ndarray:
    """Elementwise division that gives 0 where the denominator is 0."""
    return np.asarray(numerator / np.where(denominator == 0, np.inf, denominator))


def columns(*arrays: Any) -> np.ndarray:
    """Broadcast arrays against each other and stack them on a new last axis."""
    return np.stack(np.broadcast_arrays(*arrays), axis=-1)
