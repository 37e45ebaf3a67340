"""Operations whose gradients are written by hand, to save time or memory on any device."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from .bilstm_attention import AdditiveAttention
from .vocabulary import PAD

_TANH_ELEMENTS = 2**19


def cross_entropy(logits: Tensor, labels: Tensor, smoothing: float, r_drop: float = 0) -> Tensor:
    """The sum over the rows whose label is not PAD.

    Its gradient is that of the label-smoothed loss. Its value is the loss without smoothing, which
    is the one worth reporting. For R-Drop (Liang et al. 2021) the rows hold a batch twice, under
    different dropout masks. Each row then also learns its twin's distribution, with this weight.
    """
    return _CrossEntropy.apply(logits, labels[:, None], smoothing, r_drop)


class _CrossEntropy(torch.autograd.Function):
    """The gradient is softmax minus the smoothed labels, so one softmax serves both passes."""

    @staticmethod
    def forward(
        context: Any, logits: Tensor, labels: Tensor, smoothing: float, r_drop: float
    ) -> Tensor:
        slopes = logits.softmax(dim=1)
        right, real = slopes.gather(1, labels).float(), labels != PAD
        rows = torch.arange(len(labels), device=labels.device)
        if r_drop:
            count = real.sum()
            twins = (rows + count // 2) % count
            slopes.lerp_(slopes.index_select(0, twins), -r_drop)
        # Not `scatter_`: on a CPU it copies a whole bfloat16 table to float32 and back.
        slopes[rows, labels[:, 0]] -= 1 - smoothing
        if smoothing:
            slopes -= smoothing / logits.shape[1]
        context.save_for_backward(slopes, real)
        return -(right.clamp(min=1e-30).log() * real).sum()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None, None]:
        slopes, real = context.saved_tensors
        return slopes.mul_((gradient * real).to(slopes.dtype)), None, None, None


class LeanAdditiveAttention(AdditiveAttention):
    def energies(self, queries: Tensor, keys: Tensor) -> Tensor:
        return _Energies.apply(queries, keys, self.score)


class _Energies(torch.autograd.Function):
    """Computes its tanh again for the gradient: kept, that would fill gigabytes on characters.

    Going token by token, a CPU takes a few sentences at a time. Each token would otherwise leave a
    large hole in the heap, and those add up to gigabytes too.
    """

    @staticmethod
    def hidden(queries: Tensor, keys: Tensor) -> Iterator[tuple[slice, Tensor]]:
        """Runs of sentences, each with its tanh [sentences, queries, source, inner]."""
        in_runs = keys.is_cpu and queries.shape[1] == 1
        size = max(1, _TANH_ELEMENTS // keys[0].numel()) if in_runs else len(keys)
        for start in range(0, len(keys), size):
            rows = slice(start, start + size)
            yield rows, (queries[rows, :, None] + keys[rows, None]).tanh_()

    @staticmethod
    def forward(context: Any, queries: Tensor, keys: Tensor, score: Tensor) -> Tensor:
        context.save_for_backward(queries, keys, score)
        return torch.cat([hidden @ score for _, hidden in _Energies.hidden(queries, keys)])

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        queries, keys, score = context.saved_tensors
        for_queries, for_keys, for_score = torch.empty_like(queries), torch.empty_like(keys), []
        for rows, hidden in _Energies.hidden(queries, keys):
            for_score.append(gradient[rows].reshape(1, -1) @ hidden.flatten(0, 2))
            inner = hidden.square_().sub_(1).mul_(-gradient[rows, ..., None])
            torch.sum(inner, dim=2, out=for_queries[rows])
            torch.sum(inner, dim=1, out=for_keys[rows])
        return for_queries.mul_(score), for_keys.mul_(score), torch.cat(for_score).sum(dim=0)
