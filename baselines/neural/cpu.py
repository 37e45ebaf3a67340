"""The keys and values that a Transformer's hypotheses have written so far."""

import warnings

import torch
import torch.nn.functional as F
from torch import Tensor

warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")


class History:
    """One log of entries for a whole batch. Each hypothesis lists those of its own tokens.

    Hypotheses share most of their past, so sparse products that read it in place are twice as
    quick as dense ones. When the log is full, the entries that nobody lists are dropped.
    """

    def __init__(self, layers: int, heads: int, like: Tensor, capacity: int) -> None:
        """`like` gives the device and the type, and its last axis the size of a head."""
        self._heads = heads
        self._logs = [like.new_empty(capacity, 2 * heads, like.shape[-1]) for _ in range(layers)]
        self._end = 0

    def advance(self, entries: Tensor, bias: Tensor) -> Tensor:
        """Begin a step: give each row of `entries` [sentences, hypotheses, length] one more.

        `bias` [heads, length + 1] is added to the attention scores of this step.
        """
        sentences, hypotheses, length = entries.shape
        count, device = sentences * hypotheses, entries.device
        if self._end + count > len(self._logs[0]):
            entries = self._make_room(entries, count)
        newest = torch.arange(self._end, self._end + count, device=device)
        self._end += count
        entries = torch.cat([entries, newest.view(sentences, hypotheses, 1)], dim=2)
        # For each head of each hypothesis, the keys that it sees in a log flattened to [*, size].
        heads = torch.arange(self._heads, device=device)[:, None]
        self._rows = heads.add(entries[:, :, None], alpha=2 * self._heads).view(-1, length + 1)
        self._pattern = torch.sparse_csr_tensor(
            torch.arange(0, self._rows.numel() + 1, length + 1, device=device),
            self._rows.view(-1),
            bias.expand(count, self._heads, -1).contiguous().view(-1),
            size=(len(self._rows), 2 * self._heads * self._end),
            check_invariants=False,
        )
        return entries

    def attend(self, layer: int, x: Tensor) -> Tensor:
        """Queries, keys and values [sentences, hypotheses, 3 * width] to the mixed values."""
        log, heads = self._logs[layer][: self._end], self._heads
        size = log.shape[2]
        parts = x.view(-1, 3 * heads, size)
        log[-len(parts) :] = parts[:, heads:]
        keys, queries = log.view(-1, size), parts[:, :heads].reshape(-1, size)
        scores = torch.sparse.sampled_addmm(self._pattern, queries, keys.T, alpha=size**-0.5)
        weights = scores.values().view_as(self._rows).softmax(dim=1)
        mixed = F.embedding_bag(self._rows, keys[heads:], mode="sum", per_sample_weights=weights)
        return mixed.view(*x.shape[:2], -1)

    def _make_room(self, entries: Tensor, count: int) -> Tensor:
        """`entries`, renumbered in the same order, as a sparse tensor's rows must be sorted."""
        listed, entries = entries.unique(return_inverse=True)
        self._end = len(listed)
        for layer, log in enumerate(self._logs):
            self._logs[layer] = log.new_empty(max(len(log), 2 * self._end + count), *log.shape[1:])
            torch.index_select(log, 0, listed, out=self._logs[layer][: self._end])
        return entries
