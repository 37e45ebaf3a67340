"""The learned metrics as the registry sees them. Their networks load when they first score."""

import threading
from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from mtkit.base.errors import InputError, counted

from ..base import Mean, ModelInfo, columns
from ..batch import Batch
from ..recipes import Recipe
from .hub import Checkpoint, require_extra

_SEGMENTS_AT_ONCE = 512  # BERTScore holds a vector for each of their tokens.
_BEST_LAYERS = {  # As bert-score chooses them.
    "bert-base-chinese": 8,
    "bert-base-multilingual-cased": 9,
    "bert-base-uncased": 9,
    "distilbert-base-multilingual-cased": 5,
    "roberta-base": 10,
    "roberta-large": 17,
    "xlm-roberta-base": 9,
    "xlm-roberta-large": 17,
}


class Model(Protocol):
    def score(
        self, sources: Sequence[str], hypotheses: Sequence[str], references: Sequence[list[str]]
    ) -> tuple[np.ndarray, ArrayLike]:
        """The score and its parts [segments, k], and whether any of a segment's text was cut."""


class LearnedMetric(Mean):
    is_slow = True
    uses_recipe = False
    parts: tuple[str, ...] = ("truncated",)
    marker = "config.json"

    def __init__(self) -> None:
        self._lock = threading.Lock()

    @abstractmethod
    def load(self) -> Model: ...

    @cached_property
    def model(self) -> Model:
        require_extra(f"The metric '{self.name}'", "cachetools")
        self.checkpoint.fetch_card()
        return self.load()

    @property
    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.model_name, self.marker)

    def statistics(self, batch: Batch) -> np.ndarray:
        sources, hypotheses = (_stripped(lines) for lines in (batch.sources, batch.as_given[0]))
        references = list(map(_stripped, batch.as_given[1]))
        rows = []
        for start in range(0, len(hypotheses), _SEGMENTS_AT_ONCE):
            span = slice(start, start + _SEGMENTS_AT_ONCE)
            with self._lock:
                scores, cut = self.model.score(sources[span], hypotheses[span], references[span])
            rows.append(columns(*scores.T, cut, 1.0))
        return np.concatenate(rows)

    def details(self, sums: np.ndarray) -> dict[str, Any]:
        return super().details(sums) | {"truncated": sums[-2]}

    def doubts(self, details: dict[str, float]) -> list[str]:
        count = details["truncated"]
        doubt = (
            f"{self.title} read only the start of {counted(round(count), 'segment')}, as the "
            "text is too long for its model. Score shorter segments, such as sentences."
        )
        return [doubt] if count else []

    def model_info(self) -> ModelInfo:
        return ModelInfo(self.model_label, self.checkpoint.revision, self.checkpoint.licence)

    def settings(self, recipe: Recipe) -> dict[str, str]:
        return {"revision": self.checkpoint.revision or "unknown"}


class Comet(LearnedMetric):
    """Rei et al. (2022), "COMET-22"."""

    title = "COMET"
    default_model = "Unbabel/wmt22-comet-da"
    marker = "hparams.yaml"
    needs_source = True

    def load(self) -> Model:
        from .comet import load_comet

        return load_comet(self.checkpoint, self.needs_reference)


class CometKiwi(Comet):
    """Rei et al. (2022), "CometKiwi"."""

    title = "CometKiwi"
    default_model = "Unbabel/wmt22-cometkiwi-da"
    needs_reference = False


class BertScore(LearnedMetric):
    """Zhang et al. (2020). `MODEL#N` compares the output of layer N."""

    title = "BERTScore"
    default_model = "FacebookAI/xlm-roberta-base"
    parts = ("precision", "recall", "truncated")

    @property
    def model_name(self) -> str:
        return super().model_name.partition("#")[0]

    @property
    def layer(self) -> int:
        name, layer = self.model_name, self.name.partition("#")[2]
        layer = layer or str(_BEST_LAYERS.get(Path(name.partition("@")[0]).name, ""))
        if not layer.isdecimal():
            raise InputError(
                f"BERTScore needs the number of a layer of '{name}'. Add it, as in "
                f"bertscore:{name}#9. For a model of 12 layers, 9 is usual."
            )
        return int(layer)

    def load(self) -> Model:
        from .bertscore import TokenMatcher

        return TokenMatcher(self.checkpoint, self.layer)

    def settings(self, recipe: Recipe) -> dict[str, str]:
        return super().settings(recipe) | {"layer": str(self.layer)}


def _stripped(lines: Sequence[str]) -> list[str]:
    return [line.strip() for line in lines]
