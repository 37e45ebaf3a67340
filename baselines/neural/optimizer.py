"""Muon and Adam over float32 master weights, with a running average of those weights."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import chain

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from .network import Network
from .processes import add_up
from .settings import NeuralSettings

_MOMENTUM = 0.9
_AVERAGING_INTERVAL = 8
# Three quintic Newton-Schulz steps, each fitted to the range of singular values left by the last.
_QUINTICS = ((7.223, -19.563, 13.742), (3.5775, -2.8962, 0.6309), (2.3954, -1.7024, 0.3983))
# One kernel launch in place of hundreds, for as long as torch has this private function.
_copy_all = getattr(torch, "_foreach_copy_", lambda *lists: list(map(Tensor.copy_, *lists)))


def learning_rate(settings: NeuralSettings, step: int, progress: float) -> float:
    """The rate for `step`, counted from 1, with the share `progress` of the budget spent."""
    warmup = max(1, settings.warmup_steps)
    if settings.schedule == "noam":
        # A budget too short for the warm-up runs through the same curve faster.
        step = max(step, round(5 * warmup * progress))
        shape = settings.width**-0.5 * min(step**-0.5, step * warmup**-1.5)
    elif settings.schedule == "trapezoid":
        shape = min(1, max(step / warmup, progress / 0.1), (1 - progress) / 0.7)
    else:
        shape = min(1, step / warmup)
    return settings.learning_rate * shape


def orthogonalize(x: Tensor) -> Tensor:
    """Move the singular values of each matrix in [count, rows, columns] close to 1."""
    if x.shape[1] > x.shape[2]:
        return orthogonalize(x.mT.contiguous()).mT
    gram = x @ x.mT
    # The Gram matrix's norm bounds the largest singular value more tightly than the matrix's own.
    scale = (torch.linalg.matrix_norm(gram, keepdim=True) + 1e-12).rsqrt()
    x, gram = x * scale, gram * scale.square()
    for index, (a, b, c) in enumerate(_QUINTICS):
        gram = x @ x.mT if index else gram
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


@dataclass
class _Group:
    """Parameters whose masters lie in one tensor, and take one update together."""

    parameters: list[Tensor]
    tensors: dict[str, Tensor]

    def parts(self, tensor: Tensor) -> list[Tensor]:
        flat = tensor.view(-1).split([parameter.numel() for parameter in self.parameters])
        return [part.view_as(p) for part, p in zip(flat, self.parameters, strict=True)]


class Optimizer:
    """Takes float32 weights from `network`, and leaves it computing in `dtype`.

    Muon (Jordan et al. 2024) orthogonalizes the momentum of the hidden matrices, those of one
    shape together. Adam serves embeddings and vectors, or everything under `optimizer=adam`.
    """

    def __init__(self, network: Network, settings: NeuralSettings, dtype: torch.dtype) -> None:
        self.settings = settings
        self.steps = 0
        self._names: dict[Tensor, str] = {
            parameter: name for name, parameter in network.named_parameters()
        }
        members = defaultdict(list)
        for parameter, name in self._names.items():
            hidden = parameter.ndim == 2 and not name.endswith("_embedding")
            shape = "x".join(map(str, parameter.shape))
            members[shape if hidden and settings.optimizer == "muon" else "adam"].append(parameter)
        self._groups = {}
        for kind, parameters in members.items():
            master = torch.cat([parameter.detach().flatten() for parameter in parameters])
            tensors = {"master": master, "average": master.clone()}
            if kind == "adam":
                tensors |= {key: torch.zeros_like(master) for key in ("mean", "square")}
            else:
                tensors["mean"] = torch.zeros_like(master, dtype=dtype)
            self._groups[kind] = _Group(parameters, tensors)
        self.parameters = [group.parameters for group in self._groups.values()]
        self._masters = [
            part for group in self._groups.values() for part in group.parts(group.tensors["master"])
        ]
        network.to(dtype)

    @torch.no_grad()
    def step(self, gradients: list[Tensor], rate: float, tokens: float) -> None:
        """Use up a flat gradient for each list in `parameters`, of a sum over `tokens` tokens."""
        self.steps += 1
        for gradient in gradients:
            add_up(gradient)
        if self.settings.clip_norm:
            norm = nn.utils.get_total_norm([gradient.float() for gradient in gradients])
            factor = (self.settings.clip_norm * tokens / norm).clamp(max=1)
            for gradient in gradients:
                gradient *= factor
        for (kind, group), gradient in zip(self._groups.items(), gradients, strict=True):
            (self._adam if kind == "adam" else self._muon)(group, gradient, rate)
            if self.steps % _AVERAGING_INTERVAL == 0:
                group.tensors["average"].lerp_(group.tensors["master"], self._newest_share())
        self._publish()

    def _adam(self, group: _Group, gradient: Tensor, rate: float) -> None:
        master, mean, square = (group.tensors[key] for key in ("master", "mean", "square"))
        count = torch.full((), self.steps - 1.0, device=master.device)
        adamw(
            [master],
            [gradient.float()],
            [mean],
            [square],
            [],
            [count],
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=self.settings.beta2,
            lr=rate,
            weight_decay=self.settings.weight_decay,
            eps=1e-6,
            maximize=False,
        )

    def _muon(self, group: _Group, gradient: Tensor, rate: float) -> None:
        master, mean = group.tensors["master"], group.tensors["mean"]
        shape = group.parameters[0].shape
        gradient = gradient.to(mean.dtype)
        mean.lerp_(gradient, 1 - _MOMENTUM)
        update = orthogonalize(gradient.lerp_(mean, _MOMENTUM).view(-1, *shape))
        if self.settings.weight_decay:
            master *= 1 - rate * self.settings.weight_decay
        # This scale gives the update the size of Adam's, so that one rate serves both.
        master.view(-1, *shape).sub_(update, alpha=rate * 0.2 * max(shape) ** 0.5)

    def _newest_share(self) -> float:
        span = self.settings.averaging * self.steps
        return _AVERAGING_INTERVAL / max(_AVERAGING_INTERVAL, span)

    @torch.no_grad()
    def _publish(self) -> None:
        _copy_all([*chain(*self.parameters)], self._masters)

    def averaged_weights(self) -> dict[str, Tensor]:
        """The float32 weights, averaged over about the last `averaging` of the steps so far."""
        weights: dict[str, Tensor] = {}
        for group in self._groups.values():
            average = group.tensors["average"].lerp(group.tensors["master"], self._newest_share())
            names = (self._names[parameter] for parameter in group.parameters)
            weights.update(zip(names, group.parts(average), strict=True))
        return weights

    def state(self) -> dict[str, Tensor]:
        return {
            f"{kind}.{key}": tensor
            for kind, group in self._groups.items()
            for key, tensor in group.tensors.items()
        }

    def restore(self, state: dict[str, Tensor], steps: int) -> None:
        for name, tensor in self.state().items():
            tensor.copy_(state[name])
        self.steps = steps
        self._publish()
