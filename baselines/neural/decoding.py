"""One of our own networks in a search."""

from functools import partial

import numpy as np
import torch
from torch import Tensor

from .batches import GRAIN
from .network import Network
from .search import Decoding
from .tokens import Tokens
from .vocabulary import END, START, Vocabulary


class NetworkDecoding(Decoding):
    """Every hypothesis ends with END, even at its limit."""

    @torch.inference_mode()
    def __init__(self, network: Network, source: Tokens, vocabulary: Vocabulary) -> None:
        self.network, self.vocabulary = network, vocabulary
        self.on_device = partial(torch.as_tensor, device=network.device)
        self.state = network.encode(source)
        self.last = np.full((len(source.grid), 1), START, np.int64)

    def log_probabilities(self, at_limit: np.ndarray) -> Tensor:
        hidden, self.state = self.network.step(self.on_device(self.last), self.state)
        logits = self.network.logits(hidden)
        table = torch.log_softmax(logits, 2, out=logits)
        table[:, :, :END] = -torch.inf
        table[:, :, len(self.vocabulary) :] = -torch.inf
        if at_limit.any():
            table[self.on_device(at_limit), :, END + 1 :] = -torch.inf
        # A translation is never blank.
        is_blank = (self.last == START) | (self.last == self.vocabulary.space)
        table[:, :, END].masked_fill_(self.on_device(is_blank & ~at_limit[:, None]), -torch.inf)
        return table

    def ends(self, parents: np.ndarray, ids: np.ndarray) -> np.ndarray:
        return ids == END

    def follow(self, parents: np.ndarray, ids: np.ndarray, done: np.ndarray) -> np.ndarray:
        self.state = self.state.follow(self.on_device(parents))
        # A few finished sentences may stay, so that the products keep to a few shapes.
        count = min(len(done), -(-int((~done).sum()) // GRAIN) * GRAIN)
        kept = np.arange(count)
        if count < len(done):
            movers = count + np.flatnonzero(~done[count:])
            holes = np.flatnonzero(done)[: len(movers)]
            self.state = self.state.shrink(self.on_device(holes), self.on_device(movers), count)
            kept[holes] = movers
        self.last = ids[kept]
        return kept
