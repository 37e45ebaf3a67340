"""What makes the networks fast on an NVIDIA GPU."""

from contextlib import AbstractContextManager
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from .gradients import Backpropagation
from .network import Network
from .settings import NeuralSettings
from .tokens import rounded
from .transformer import DotProductAttention
from .vocabulary import END, PAD


def accelerate(network: Network) -> None:
    network.substitute(FusedAttention)


def relative_speed(device: torch.device) -> float:
    """A rough guess from the card's generation and size. An H100 has 1."""
    card = torch.cuda.get_device_properties(device)
    return card.multi_processor_count / 132 * {8: 0.5, 9: 1, 10: 1, 12: 0.5}.get(card.major, 0.2)


def without_cudnn_attention() -> AbstractContextManager[None]:
    """Torch prefers it on some cards. It plans each shape anew, and left padding gives it NaNs."""
    return sdpa_kernel(
        [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
    )


class FusedAttention(DotProductAttention):
    def forward(self, query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> Tensor:
        with without_cudnn_attention():
            return super().forward(query, key, value, bias)


class Capacity(NamedTuple):
    sentences: int
    length: int
    source_tokens: int
    target_tokens: int

    def suits(self, needed: "Capacity") -> bool:
        fits = all(ours >= theirs for ours, theirs in zip(self, needed, strict=True))
        return fits and self.target_tokens <= 1.5 * needed.target_tokens + 512

    def with_room(self) -> "Capacity":
        """Large enough for the batches that are like this one."""
        sentences, length = int(1.08 * self.sentences), -(-self.length // 8) * 8
        return Capacity(sentences, length, *(rounded(int(1.03 * count)) for count in self[2:]))


class GraphedBackpropagation(Backpropagation):
    """Replays recorded CUDA graphs: Python launches kernels far slower than the card runs them.

    A graph's shapes are fixed, so each batch is padded to the smallest one that suits it.
    """

    def __init__(
        self, network: Network, groups: list[list[Tensor]], settings: NeuralSettings
    ) -> None:
        super().__init__(network, groups, settings)
        self._graphs: dict[Capacity, tuple[torch.cuda.CUDAGraph, Tensor]] = {}

    def run(self, sources: Tensor, targets: Tensor, sizes: tuple = (None, None)) -> None:
        grids = sources, targets
        counts = (int((grid.numpy() != PAD).sum()) for grid in grids)
        needed = Capacity(len(sources), max(grid.shape[1] for grid in grids), *counts)
        suitable = (capacity for capacity in self._graphs if capacity.suits(needed))
        capacity = min(suitable, key=lambda each: sum(each[2:]), default=needed.with_room())
        batch = pad(sources, targets, capacity)
        if capacity not in self._graphs:
            self._record(capacity, batch.to(self.network.device))
        graph, inputs = self._graphs[capacity]
        inputs.copy_(batch)
        graph.replay()

    def _record(self, capacity: Capacity, inputs: Tensor) -> None:
        graph = torch.cuda.CUDAGraph()
        # No graph leaves anything in its memory, so all can share that of the first.
        pool = next((first.pool() for first, _ in self._graphs.values()), None)
        torch.cuda.synchronize()
        try:
            with torch.cuda.stream(_recording_stream(inputs.device)):
                if pool is None:  # The libraries cannot set themselves up while being recorded.
                    super().run(inputs[0], inputs[1], capacity[2:])
                torch.cuda.empty_cache()
                graph.capture_begin(pool=pool, capture_error_mode="thread_local")
                try:
                    super().run(inputs[0], inputs[1], capacity[2:])
                finally:
                    graph.capture_end()
        except torch.OutOfMemoryError:
            self._graphs.clear()
            raise
        finally:
            torch.cuda.synchronize()
        self._graphs[capacity] = graph, inputs


@cache
def _recording_stream(device: torch.device) -> torch.cuda.Stream:
    """Only one, as cuBLAS keeps a workspace for each."""
    return torch.cuda.Stream(device)


def pad(sources: Tensor, targets: Tensor, capacity: Capacity) -> Tensor:
    """[2, sentences, length]. An added source holds END, since attention needs one token."""
    batch = np.full((2, capacity.sentences, capacity.length), PAD)
    batch[0, :, 0] = END
    for side, grid in zip(batch, (sources, targets), strict=True):
        side[: len(grid), : grid.shape[1]] = grid.numpy()
    return torch.from_numpy(batch)
