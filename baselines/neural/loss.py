"""Label-smoothed cross-entropy over a batch."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .batches import Pairs
from .network import Network
from .tokens import Tokens
from .vocabulary import PAD, START


def teacher_forcing(
    pairs: Pairs, rows: np.ndarray, device: torch.device
) -> tuple[Tokens, Tokens, Tensor]:
    """The source, the decoder's input, and the packed ids that it should predict."""
    labels = pairs.targets.padded(rows)
    inputs = F.pad(labels[:, :-1], (1, 0), value=START).masked_fill(labels == PAD, PAD)
    target = Tokens(inputs, device)
    source = Tokens(pairs.sources.padded(rows), device)
    return source, target, target.pack(labels.to(device))[: target.count]


class _CrossEntropy(torch.autograd.Function):
    """The summed loss's gradient, softmax minus the smoothed labels, from one pass over the logits.

    The value is the loss without smoothing, which is the one worth reporting. It must be the root
    of the backward pass: scaling the gradient would be another pass over the largest tensor.
    """

    @staticmethod
    def forward(context: Any, logits: Tensor, labels: Tensor, smoothing: float) -> Tensor:
        gradient = logits.softmax(dim=1)
        right = gradient.gather(1, labels[:, None]).float()
        gradient.scatter_(1, labels[:, None], (right - (1 - smoothing)).to(logits.dtype))
        if smoothing:
            gradient -= smoothing / logits.shape[1]
        gradient[len(labels) :] = 0
        context.gradient = gradient
        return -right.clamp(min=1e-30).log().sum()

    @staticmethod
    def backward(context: Any, _: Tensor) -> tuple[Tensor, None, None]:
        return context.gradient, None, None


class Objective(nn.Module):
    """A module, so that DistributedDataParallel can wrap the whole forward pass."""

    def __init__(self, network: Network, smoothing: float) -> None:
        super().__init__()
        self.network = network
        self.smoothing = smoothing

    def forward(self, source: Tokens, target: Tokens, labels: Tensor) -> Tensor:
        logits = self.network.logits(self.network(source, target))
        return _CrossEntropy.apply(logits, labels, self.smoothing)
