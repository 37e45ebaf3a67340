"""What the trainer and the search know of a neural model."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from .settings import NeuralSettings
from .tokens import Dropout, Tokens, linear, rounded

Array = TypeVar("Array", Tensor, np.ndarray)


class Shape(NamedTuple):
    """What a network takes from its corpus."""

    source_units: int
    target_units: int
    length_ratio: float  # target tokens for each source token


@dataclass(frozen=True)
class State:
    """Decoding state."""

    shared: tuple[Tensor, ...]  # [sentences, ...]: common to a sentence's hypotheses
    own: tuple[Tensor, ...]  # [sentences, hypotheses, ...]
    common: Any = None  # the whole batch's, which the search neither reorders nor shrinks

    def follow(self, parents: Tensor) -> "State":
        """The state in which hypothesis j of sentence i continues its `parents[i, j]`."""
        sentences = torch.arange(len(parents), device=parents.device)[:, None]
        own = tuple(tensor[sentences, parents] for tensor in self.own)
        return State(self.shared, own, self.common)

    def shrink(self, holes: Tensor, movers: Tensor, count: int) -> "State":
        return State(
            tuple(shrink(tensor, holes, movers, count) for tensor in self.shared),
            tuple(shrink(tensor, holes, movers, count) for tensor in self.own),
            self.common,
        )


def shrink(array: Array, holes: Array, movers: Array, count: int) -> Array:
    """The first `count` rows, once the rows `movers` have been written over the rows `holes`.

    Dropping finished sentences this way copies only as many rows as are dropped.
    """
    array[holes] = array[movers]
    return array[:count]


class Network(nn.Module, ABC):
    """An encoder-decoder over token ids. Target inputs begin with START."""

    def __init__(self, settings: NeuralSettings, shape: Shape) -> None:
        super().__init__()
        self.width = settings.width
        self.source_embedding = self._table(shape.source_units)
        self.target_embedding = self._table(shape.target_units)
        self.output_embedding = (
            None if settings.tied_embeddings else self._table(shape.target_units)
        )
        self.dropout = Dropout(settings.dropout)
        self.word_dropout = Dropout(settings.word_dropout)
        self.length_ratio = shape.length_ratio
        self._reach = 4 if settings.units == "character" else 1

    def _table(self, size: int) -> nn.Parameter:
        return nn.Parameter(torch.randn(rounded(size), self.width) * self.width**-0.5 / 2)

    @property
    def device(self) -> torch.device:
        return self.source_embedding.device

    def embed(self, table: Tensor, ids: Tensor) -> Tensor:
        scale = self.word_dropout(table.new_full((*ids.shape, 1), self.width**0.5))
        return nn.functional.embedding(ids, table) * scale

    def distance_bias(self, queries: Tensor, keys: Tensor, slope: Tensor | float) -> Tensor:
        """[..., queries, keys]: attention scores that fall with the distance between positions."""
        distances = (queries[:, None] - keys).abs() / self._reach
        return (-slope * distances).to(self.source_embedding.dtype)

    def logits(self, hidden: Tensor) -> Tensor:
        """[..., width] to [..., vocabulary], the vocabulary's size rounded up."""
        table = self.target_embedding if self.output_embedding is None else self.output_embedding
        return linear(hidden, table)

    @abstractmethod
    def encode(self, source: Tokens) -> State:
        """The state before the first target token, with one hypothesis for each sentence."""

    @abstractmethod
    def forward(self, source: Tokens, target: Tokens, maps: list[Tensor] | None = None) -> Tensor:
        """The teacher-forced outputs [packed target tokens, width].

        A layer that attends to the source adds its weights [sentences, target, source] to `maps`.
        """

    @abstractmethod
    def step(self, ids: Tensor, state: State) -> tuple[Tensor, State]:
        """Feed ids [sentences, hypotheses]; get [sentences, hypotheses, width]. Uses `state` up."""
