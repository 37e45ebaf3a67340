"""Reading a language model's prompts, which is most of its work on a CPU."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from operator import eq
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from transformers.cache_utils import Cache, DynamicCache, DynamicLayer, DynamicSlidingWindowLayer

_ROOM = 48  # tokens by which a cache grows


def can_prefill(network: Any) -> bool:
    """Whether it is a language model on a CPU that keeps only a key and a value for each token."""
    if network.config.is_encoder_decoder or network.device.type != "cpu":
        return False
    kinds = set(map(type, DynamicCache(config=network.config).layers))
    return kinds <= {DynamicLayer, DynamicSlidingWindowLayer}


def prefill(network: Any, prompts: Sequence[list[int]]) -> Cache:
    """The cache of these prompts, padded on the left.

    One prompt keeps a CPU busy, so each is read alone and without padding. In sorted order, each
    starts from the tokens that it shares with the one before: the instruction, and some examples.
    """
    reader, previous, width = _Reader(network.config), list[int](), max(map(len, prompts))
    layers: list[Any] = []
    for row, prompt in sorted(enumerate(prompts), key=lambda each: each[1]):
        shared = sum(takewhile(bool, map(eq, previous, prompt)))
        reader.crop(shared - len(previous))
        if shared < len(prompt):
            with suppress(_Filled):
                network(input_ids=torch.tensor([prompt[shared:]]), cache=reader, use_cache=True)
        layers = layers or [_BatchLayer(read, len(prompts), width) for read in reader.layers]
        for layer, (keys, values, _) in zip(layers, reader, strict=True):
            layer.keys[row, :, -len(prompt) :], layer.values[row, :, -len(prompt) :] = keys, values
        previous = prompt
    return Cache(layers=layers)


class _Filled(Exception):
    """Every layer has its keys and values."""


class _Reader(DynamicCache):
    """One prompt's cache. Once filled, it stops the network, whose logits are not needed."""

    def __init__(self, config: Any) -> None:
        super().__init__()
        self._last = len(DynamicCache(config=config).layers) - 1

    def update(
        self, key_states: Tensor, value_states: Tensor, layer_idx: int, *args: Any, **kwargs: Any
    ) -> Any:
        both = super().update(key_states, value_states, layer_idx, *args, **kwargs)
        if layer_idx == self._last:
            raise _Filled
        return both


class _BatchLayer(DynamicLayer):
    """Keeps room for more tokens. Its base class would copy every prompt at every step."""

    def __init__(self, like: Any, rows: int, length: int) -> None:
        self.is_initialized = True
        shapes = [(rows, x.shape[1], length + _ROOM, x.shape[3]) for x in (like.keys, like.values)]
        self._hold([*map(like.keys.new_zeros, shapes)], length)

    def update(self, key_states: Tensor, value_states: Tensor, *args: Any, **kwargs: Any) -> Any:
        """Add one token to each row."""
        buffers, length = self._buffers, self.get_seq_length()
        if length == buffers[0].shape[2]:
            buffers = [F.pad(buffer, (0, 0, 0, _ROOM)) for buffer in buffers]
        buffers[0][:, :, length, None], buffers[1][:, :, length, None] = key_states, value_states
        return self._hold(buffers, length + 1)

    def reorder_cache(self, beam_idx: Any) -> None:
        self._hold([buffer[beam_idx] for buffer in self._buffers], self.get_seq_length())

    def _hold(self, buffers: list[Tensor], length: int) -> tuple[Tensor, Tensor]:
        self._buffers = buffers
        self.keys, self.values = (buffer[:, :, :length] for buffer in buffers)
        return self.keys, self.values
