"""Building blocks where torch's own are slow on a CPU."""

import random
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.utils.weak import WeakTensorKeyDictionary

from .vocabulary import PAD

# torch gives float32 products to MKL, which on AMD processors runs at a third of oneDNN's speed.
_ONEDNN = torch.backends.mkldnn.is_available() and "AVX" in torch.backends.cpu.get_cpu_capability()
_ROUNDING = 32  # as with batches.GRAIN, so that the products have few shapes
_BLOCKED = WeakTensorKeyDictionary()


def rounded(size: int) -> int:
    return -(-size // _ROUNDING) * _ROUNDING


class _OneDnnProduct(torch.autograd.Function):
    @staticmethod
    def multiply(x: Tensor, weight: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise.default(x, weight, None, "none", [], "")

    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor) -> Tensor:
        context.save_for_backward(x, weight)
        return _OneDnnProduct.multiply(x, weight)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        x, weight = context.saved_tensors
        multiply = _OneDnnProduct.multiply
        return multiply(gradient, weight.T), multiply(
            x.flatten(0, -2).T, gradient.flatten(0, -2).T
        ).T


def _blocked(weight: Tensor) -> Tensor:
    """`weight` in oneDNN's own layout, kept until the weight changes."""
    version, blocked = _BLOCKED.get(weight, (None, None))
    if version != weight._version:
        blocked = torch.ops.mkldnn._reorder_linear_weight(weight.detach(), 128)
        _BLOCKED[weight] = weight._version, blocked
    return blocked


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if not (_ONEDNN and x.is_cpu and x.dtype == torch.float32):
        return F.linear(x, weight, bias)
    if torch.is_inference_mode_enabled():
        product = _OneDnnProduct.multiply(x, _blocked(weight))
    else:
        product = _OneDnnProduct.apply(x, weight)
    return product if bias is None else product + bias


class Linear(nn.Linear):
    def forward(self, x: Tensor) -> Tensor:
        return linear(x, self.weight, self.bias)


class Dropout(nn.Module):
    """Dropout whose masks are windows onto one long random mask.

    Drawing a fresh number for every activation would take a quarter of a CPU's training time.
    """

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate
        self.random = random.Random()
        self._pool = torch.empty(0)

    def forward(self, x: Tensor, residual: Tensor | None = None) -> Tensor:
        if not self.training or not self.rate:
            if residual is None:
                return x
            return residual + x if x.requires_grad else x.add_(residual)
        mask = self._mask(x)
        return x * mask if residual is None else torch.addcmul(residual, x, mask)

    def _mask(self, x: Tensor) -> Tensor:
        start = self.random.randrange(2**21)
        if len(self._pool) < start + x.numel():
            # A longer pool begins as the shorter did, so a resumed run sees the same masks.
            draws = torch.rand(2**21 + 2 * x.numel(), generator=torch.Generator().manual_seed(0))
            self._pool = ((draws >= self.rate) / (1 - self.rate)).to(x)
        return self._pool[start : start + x.numel()].view(x.shape)


class _MoveRows(torch.autograd.Function):
    """Applies one of two mutually inverse row moves; the other is then its gradient."""

    @staticmethod
    def forward(context: Any, x: Tensor, move: Any, inverse: Any) -> Tensor:
        context.inverse = inverse
        return move(x)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return context.inverse(gradient), None, None


class Tokens:
    """A padded batch [sentences, length], and the same tokens packed in a row [tokens].

    Work that treats each token alone runs on the packed form, and so skips the padding. A few
    padding cells follow the real ones there, to round the count.
    """

    def __init__(self, grid: Tensor, device: torch.device) -> None:
        padding = (grid == PAD).flatten()
        self.count = len(padding) - int(padding.sum())
        size = min(rounded(self.count), len(padding))
        order = padding.byte().argsort(stable=True)
        self._cells, self._unused = order.to(device).split([size, len(order) - size])
        self._rows = order.argsort().clamp(max=size - 1).to(device)
        self.grid = grid.to(device)
        self.ids = self.grid.flatten()[self._cells]
        self.positions = self._cells % grid.shape[1]

    def pack(self, x: Tensor) -> Tensor:
        """[sentences, length, ...] to [tokens, ...]."""
        return _MoveRows.apply(x.flatten(0, 1), self._gather, self._scatter)

    def unpack(self, x: Tensor) -> Tensor:
        return _MoveRows.apply(x, self._scatter, self._gather).unflatten(0, self.grid.shape)

    def _gather(self, x: Tensor) -> Tensor:
        return x.index_select(0, self._cells)

    def _scatter(self, x: Tensor) -> Tensor:
        return x.index_select(0, self._rows).index_fill_(0, self._unused, 0)
