"""Running an encoder over many texts: each only once, in batches of like length."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import torch
from cachetools import LRUCache
from torch import Tensor

from .batches import by_length
from .onednn import use_onednn

CACHE_BYTES = 2**30
_BATCH_TOKENS = {"cpu": 1024, "cuda": 16384}
Ids = tuple[int, ...]


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Encoder:
    """`read(output, ids, mask)` gives the encoding of each text in a batch, on the CPU."""

    def __init__(self, network: Any, tokenizer: Any, read: Callable[..., Iterable[Tensor]]) -> None:
        self.device = best_device()
        self.network, self.tokenizer, self._read = network.to(self.device).eval(), tokenizer, read
        use_onednn(self.network)
        self._cache: LRUCache[Ids, tuple[Tensor, int]] = LRUCache(CACHE_BYTES, lambda kept: kept[1])

    def tokenize(self, texts: Sequence[str], limit: int) -> tuple[list[Ids], list[bool]]:
        """Each text's ids, and whether it was cut. One that is cut keeps its closing token."""
        rows = self.tokenizer(list(texts), verbose=False)["input_ids"]
        ids = [tuple(row[: limit - 1] + row[-1:] if len(row) > limit else row) for row in rows]
        return ids, [len(row) > limit for row in rows]

    def __call__(self, texts: Sequence[Ids]) -> list[Tensor]:
        found = {ids: self._cache[ids][0] for ids in texts if ids in self._cache}
        new = [ids for ids in dict.fromkeys(texts) if ids not in found]
        for indices in by_length(np.array(list(map(len, new))), _BATCH_TOKENS[self.device.type]):
            batch = [new[index] for index in indices]
            for ids, encoding in zip(batch, self._encode(batch), strict=True):
                found[ids] = encoding.clone()  # A view would keep its whole batch.
                overhead = 500 + 40 * len(ids)  # of the tensor and the key
                self._cache[ids] = found[ids], encoding.nbytes + overhead
        return [found[ids] for ids in texts]

    def _encode(self, batch: list[Ids]) -> Iterable[Tensor]:
        width, pad = len(batch[0]), self.tokenizer.pad_token_id
        ids = torch.tensor([(*row, *[pad] * (width - len(row))) for row in batch])
        mask = torch.arange(width) < torch.tensor(list(map(len, batch)))[:, None]
        ids, mask = ids.to(self.device), mask.to(self.device)
        return self._read(self.network(input_ids=ids, attention_mask=mask), ids, mask)
