"""What makes the networks fast on a CPU. Each class computes what its base class does."""

import ctypes
import platform
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from typing import TypeVar

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mtkit.metrics.learned.onednn import use_onednn

from .batches import in_equal_shares
from .network import Network
from .tokens import Tokens
from .transformer import DotProductAttention, KeyValueCache, Transformer, attention_weights

Value = TypeVar("Value")
_MOST_WORKERS = 4  # More would only queue for the interpreter.

warnings.filterwarnings("ignore", "Sparse (CSR tensor support|invariant checks)")


def accelerate(network: Network) -> None:
    network.substitute(PooledDropout, UnfusedAttention, SparselyCachedTransformer)
    use_onednn(network)


def keep_freed_memory() -> None:
    """Stop glibc returning each step's tensors to the system. This holds for the whole process."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, top_pad, mmap_threshold = -1, -2, -3
        # Other threads' heaps ignore the first, but are kept while the pad is as large as one.
        for option, value in ((trim_threshold, 2**30), (top_pad, 2**26), (mmap_threshold, 2**25)):
            ctypes.CDLL(None).mallopt(option, value)


def has_bfloat16() -> bool:
    """Not every supported torch has a public way to ask."""
    return getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()


class PooledDropout(nn.Dropout):
    """Its masks are windows onto one long mask. Fresh draws would take a quarter of the time."""

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not self.p:
            return x
        half = 2 ** max(21, x.numel().bit_length())
        start = int(torch.randint(half, ()))
        return x * _pool(2 * half, self.p, x.dtype)[start : start + x.numel()].view(x.shape)


@lru_cache(maxsize=8)
def _pool(size: int, rate: float, dtype: torch.dtype) -> Tensor:
    draws = torch.rand(size, generator=torch.Generator().manual_seed(0))
    return ((draws >= rate) / (1 - rate)).to(dtype)


class UnfusedAttention(DotProductAttention):
    """On sentences, torch's fused attention is up to 8 times slower."""

    def forward(self, query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> Tensor:
        return attention_weights(query, key, bias) @ value


class SparselyCachedTransformer(Transformer):
    def encode(self, source: Tokens) -> KeyValueCache:
        mask, *memory = super().encode(source).shared
        memory[::2] = [key.mT.contiguous().mT for key in memory[::2]]  # These multiply fastest.
        memory[1::2] = [value.contiguous() for value in memory[1::2]]
        _, heads, _, size = memory[0].shape
        capacity = int(1.5 * self.length_ratio * len(source.ids))
        logs = [mask.new_empty(capacity, 2 * heads, size) for _ in self.decoder]
        return SparseCache([mask, *memory], [source.grid[:, None, :0]], logs=logs)


@dataclass
class SparseCache(KeyValueCache):
    """Each layer has one log of keys and values. `own` lists each hypothesis's entries in it.

    Hypotheses share most of their past, so sparse products that read it in place are twice as
    quick as dense ones. When the log is full, the entries that nobody lists are dropped.
    """

    logs: list[Tensor] = field(default_factory=list)  # [capacity, 2 * heads, size]
    end: int = 0

    def attend(self, layer: int, query_key_value: Tensor, bias: Tensor) -> Tensor:
        heads, size = self.logs[0].shape[1] // 2, self.logs[0].shape[2]
        if layer == 0:
            self._advance(heads, bias[0, :, 0])
        log, parts = self.logs[layer][: self.end], query_key_value.view(-1, 3 * heads, size)
        log[-len(parts) :] = parts[:, heads:]
        keys, queries = log.view(-1, size), parts[:, :heads].reshape(-1, size)
        scores = torch.sparse.sampled_addmm(self._pattern, queries, keys.T, alpha=size**-0.5)
        weights = scores.values().view_as(self._rows).softmax(dim=1)
        mixed = F.embedding_bag(self._rows, keys[heads:], mode="sum", per_sample_weights=weights)
        return mixed.view(*query_key_value.shape[:2], -1)

    def _advance(self, heads: int, bias: Tensor) -> None:
        """Give each hypothesis one more entry. `bias` [heads, length] is added to its scores."""
        sentences, hypotheses, length = self.own[0].shape
        count = sentences * hypotheses
        if self.end + count > len(self.logs[0]):
            self._make_room(count)
        newest = torch.arange(self.end, self.end + count).view(sentences, hypotheses, 1)
        self.own, self.end = [torch.cat([*self.own, newest], dim=2)], self.end + count
        # For each head of each hypothesis, the keys that it sees in a log flattened to [*, size].
        rows = torch.arange(heads)[:, None].add(self.own[0][:, :, None], alpha=2 * heads)
        self._rows = rows.view(-1, length + 1)
        self._pattern = torch.sparse_csr_tensor(
            torch.arange(0, rows.numel() + 1, length + 1),
            rows.view(-1),
            bias.expand(count, heads, -1).contiguous().view(-1),
            size=(len(self._rows), 2 * heads * self.end),
            check_invariants=False,
        )

    def _make_room(self, count: int) -> None:
        """Entries keep their order, as a sparse tensor's rows must be sorted."""
        listed, entries = self.own[0].unique(return_inverse=True)
        self.own, self.end = [entries], len(listed)
        for layer, log in enumerate(self.logs):
            self.logs[layer] = log.new_empty(max(len(log), 2 * self.end + count), *log.shape[1:])
            torch.index_select(log, 0, listed, out=self.logs[layer][: self.end])


def in_batches(
    search: Callable[[np.ndarray], list[Value]], lengths: np.ndarray, tokens: int, threads: bool
) -> list[Value]:
    """What `search` finds for each row, given the rows in batches of at most `tokens`.

    With `threads`, the batches share out the cores, since a search step is too small to divide.
    """
    cores = torch.get_num_threads()
    workers = min(cores, _MOST_WORKERS) if threads else 1
    batches = in_equal_shares(lengths, tokens, workers)
    if (workers := min(workers, len(batches))) < 2:
        results = list(map(search, batches))
    else:
        share = (cores // workers,)
        try:
            with ThreadPoolExecutor(workers, "search", torch.set_num_threads, share) as pool:
                results = list(pool.map(search, batches))
        finally:
            torch.set_num_threads(cores)
    found = dict(zip(chain(*batches), chain(*results), strict=True))
    return [found[row] for row in range(len(lengths))]
