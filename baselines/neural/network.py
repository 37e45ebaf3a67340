"""What the trainer and the search know of a network."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import ClassVar, NamedTuple, Self

import torch
from torch import Tensor, nn

from mtkit.base.errors import InputError

from ..registry import NETWORKS
from .settings import NeuralSettings
from .tokens import Tokens, rounded


class Shape(NamedTuple):
    """What a network takes from its corpus."""

    source_units: int
    target_units: int
    length_ratio: float  # target tokens for each source token


class Size(NamedTuple):
    """One of the sizes among which the default preset chooses."""

    width: int
    layers: int
    decoder_layers: int | None
    speed: float  # target tokens a second on two cores in bfloat16
    worthwhile: float  # the number of training tokens from which this size beats the one before


@dataclass
class State:
    """Decoding state."""

    shared: list[Tensor]  # [sentences, ...]: common to a sentence's hypotheses
    own: list[Tensor]  # [sentences, hypotheses, ...]
    length: int = 0  # target tokens read so far

    def follow(self, parents: Tensor) -> Self:
        """The state in which hypothesis j of sentence i continues its `parents[i, j]`."""
        sentences = torch.arange(len(parents), device=parents.device)[:, None]
        return replace(self, own=[tensor[sentences, parents] for tensor in self.own])

    def shrink(self, holes: Tensor, movers: Tensor, count: int) -> Self:
        """The first `count` sentences, once the `movers` have been written over the `holes`.

        Dropping finished sentences this way copies only as many rows as are dropped.
        """
        for tensor in (*self.shared, *self.own):
            tensor[holes] = tensor[movers]
        shared, own = ([tensor[:count] for tensor in part] for part in (self.shared, self.own))
        return replace(self, shared=shared, own=own)


class Network(nn.Module, ABC):
    """An encoder-decoder over token ids. Target inputs begin with START."""

    Settings: ClassVar[type[NeuralSettings]]
    sizes: ClassVar[tuple[Size, ...]]  # from small to large

    def __init__(self, settings: NeuralSettings, shape: Shape) -> None:
        super().__init__()
        self.width = settings.width
        self.source_embedding = self._table(shape.source_units)
        self.target_embedding = self._table(shape.target_units)
        # [..., width] to [..., vocabulary], the vocabulary's size rounded up
        self.logits = nn.Linear(self.width, len(self.target_embedding), bias=False, device="meta")
        if settings.tied_embeddings:
            self.logits.weight = self.target_embedding
        else:
            self.logits.weight = self.output_embedding = self._table(shape.target_units)
        self.dropout = nn.Dropout(settings.dropout)
        self.word_dropout = nn.Dropout(settings.word_dropout)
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

    @abstractmethod
    def forward(self, source: Tokens, target: Tokens) -> Tensor:
        """The teacher-forced outputs [packed target tokens, width]."""

    @abstractmethod
    def encode(self, source: Tokens) -> State:
        """The state before the first target token, with one hypothesis for each sentence."""

    @abstractmethod
    def step(self, ids: Tensor, state: State) -> tuple[Tensor, State]:
        """Feed ids [sentences, hypotheses]; get [sentences, hypotheses, width]. Uses `state` up."""

    def alignment(self, source: Tokens, target: Tokens) -> Tensor:
        """The weights [sentences, target, source] with which the decoder reads the source."""
        raise InputError("This model has no attention to draw. Leave out `attention=`.")

    def load_weights(self, weights: dict[str, Tensor]) -> None:
        """Take a tensor for each of `named_parameters`, which lists a tied one once."""
        output = weights.get("output_embedding", weights.get("target_embedding"))
        self.load_state_dict({**weights, "logits.weight": output})

    def substitute(self, *faster: type[nn.Module]) -> None:
        """Make each module an instance of the class in `faster` that extends its own, if any."""
        subclasses = {subclass.__base__: subclass for subclass in faster}
        for module in self.modules():
            module.__class__ = subclasses.get(type(module), type(module))


def network_class(model: str) -> type[Network]:
    return resolve_name(f"{__package__}.{NETWORKS[model]}")
