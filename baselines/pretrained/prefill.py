"""Reading a language model's prompts, which is most of its work on a CPU."""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from operator import eq
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from transformers.cache_utils import DynamicCache, DynamicLayer, DynamicSlidingWindowLayer

_CHUNK = 512  # tokens read at once. A CPU computes even the attention scores that a mask hides.


def can_prefill(network: Any) -> bool:
    """Whether the network is on a CPU, and remembers only a key and a value for each token."""
    kinds = set(map(type, DynamicCache(config=network.config).layers))
    return network.device.type == "cpu" and kinds <= {DynamicLayer, DynamicSlidingWindowLayer}


def prefill(network: Any, prompts: Sequence[list[int]]) -> DynamicCache:
    """The cache of these prompts, padded on the left.

    One prompt keeps a CPU busy, so each is read alone and without padding. In sorted order, each
    starts from the tokens that it shares with the one before: the instruction, and some examples.
    """
    cache, previous, no_tokens = DynamicCache(), list[int](), torch.arange(0)
    layers: dict[int, list[tuple[Tensor, Tensor]]] = {}
    for row, prompt in sorted(enumerate(prompts), key=lambda each: each[1]):
        shared = sum(takewhile(bool, map(eq, previous, prompt)))
        cache.crop(shared - len(previous))
        for start in range(shared, len(prompt), _CHUNK):
            ids = torch.tensor([prompt[start : start + _CHUNK]])
            network(input_ids=ids, cache=cache, use_cache=True, logits_to_keep=no_tokens)
        layers[row], previous = [(keys, values) for keys, values, _ in cache], prompt

    def joined(parts: Iterable[Tensor]) -> Tensor:  # each [1, heads, length, size]
        return torch.cat([F.pad(part, (0, 0, width - part.shape[2], 0)) for part in parts])

    cache, width = DynamicCache(), max(map(len, prompts))
    for number, layer in enumerate(zip(*map(layers.get, range(len(prompts))), strict=True)):
        keys, values = map(joined, zip(*layer, strict=True))
        cache.update(keys, values, number)
    return cache
