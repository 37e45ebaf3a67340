"""A batch of sentences as a network reads it."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from .vocabulary import PAD, START

ROUNDING = 32  # Matrix products are quickest when their sizes are few, and multiples of this.


def rounded(size: int) -> int:
    return -(-size // ROUNDING) * ROUNDING


class Tokens:
    """A padded batch [sentences, length], and the same tokens packed in a row [tokens].

    Work that treats each token alone runs on the packed form, and so skips the padding. A few
    padding cells follow the real ones there, to make `size` in all.
    """

    def __init__(self, grid: Tensor, device: torch.device, size: int | None = None) -> None:
        size = min(size or rounded(int((grid != PAD).sum())), grid.numel())
        self.grid = grid.to(device)
        order = (self.grid == PAD).flatten().byte().argsort(stable=True)
        self._cells, self._unused = order.split([size, len(order) - size])
        self._rows = order.argsort().clamp(max=size - 1)
        self.ids = self.grid.flatten()[self._cells]

    def pack(self, x: Tensor) -> Tensor:
        """[sentences, length, ...] to [tokens, ...]."""
        return _MoveRows.apply(x.flatten(0, 1), self._gather, self._scatter)

    def unpack(self, x: Tensor) -> Tensor:
        return _MoveRows.apply(x, self._scatter, self._gather).unflatten(0, self.grid.shape)

    def _gather(self, x: Tensor) -> Tensor:
        return x.index_select(0, self._cells)

    def _scatter(self, x: Tensor) -> Tensor:
        return x.index_select(0, self._rows).index_fill_(0, self._unused, 0)


class _MoveRows(torch.autograd.Function):
    """Applies one of two mutually inverse row moves; the other is then its gradient."""

    @staticmethod
    def forward(context: Any, x: Tensor, move: Callable, inverse: Callable) -> Tensor:
        context.inverse = inverse
        return move(x)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return context.inverse(gradient), None, None


def teacher_forcing(
    sources: Tensor, targets: Tensor, device: torch.device, sizes: tuple = (None, None)
) -> tuple[Tokens, Tokens, Tensor]:
    """From padded pairs: the source, the decoder's input, and the packed ids to predict."""
    inputs = F.pad(targets[:, :-1], (1, 0), value=START).masked_fill(targets == PAD, PAD)
    target = Tokens(inputs, device, sizes[1])
    return Tokens(sources, device, sizes[0]), target, target.pack(targets.to(device))
