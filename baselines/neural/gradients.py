"""From a batch to its loss and gradients, in as many parts as the device's memory needs."""

import logging
from itertools import chain, islice

import torch
from torch import Tensor

from .fused import cross_entropy
from .network import Network
from .settings import NeuralSettings
from .tokens import teacher_forcing

logger = logging.getLogger(__name__)


class Backpropagation:
    """Gives the summed loss, and then one flat gradient for each group of parameters."""

    def __init__(
        self, network: Network, groups: list[list[Tensor]], settings: NeuralSettings
    ) -> None:
        self.network, self.groups, self.settings = network, groups, settings
        self.parts = settings.accumulation
        self.outputs = [torch.empty((), device=network.device)]
        self.outputs += [group[0].new_empty(sum(map(Tensor.numel, group))) for group in groups]

    def __call__(self, sources: Tensor, targets: Tensor) -> list[Tensor]:
        """The next call writes over the tensors."""
        while True:
            parts = min(self.parts, len(sources))
            try:
                return self._accumulate(sources, targets, parts)
            except torch.OutOfMemoryError:
                if parts == len(sources):
                    raise
            self.parts *= 2
            logger.warning(
                "The GPU's memory is full. Each batch is now split into %d parts.", self.parts
            )

    def _accumulate(self, sources: Tensor, targets: Tensor, parts: int) -> list[Tensor]:
        totals = [torch.zeros_like(x, dtype=torch.float32) for x in self.outputs if parts > 1]
        copies = 2 if self.settings.r_drop else 1
        for start in range(parts):
            rows = slice(start, None, parts)
            self.run(sources[rows].repeat(copies, 1), targets[rows].repeat(copies, 1))
            for total, output in zip(totals, self.outputs, strict=False):
                total += output
        return totals or self.outputs

    def run(self, sources: Tensor, targets: Tensor, sizes: tuple = (None, None)) -> None:
        """One pass forward and one back, into `outputs`."""
        network, settings = self.network, self.settings
        source, target, labels = teacher_forcing(sources, targets, network.device, sizes)
        hidden = network(source, target)
        loss = cross_entropy(
            network.logits(hidden), labels, settings.label_smoothing, settings.r_drop
        )
        loss = loss / 2 if settings.r_drop else loss
        gradients = iter(torch.autograd.grad(loss, [*chain(*self.groups)]))
        self.outputs[0].copy_(loss.detach())
        for group, flat in zip(self.groups, self.outputs[1:], strict=True):
            torch.cat([gradient.flatten() for gradient in islice(gradients, len(group))], out=flat)
