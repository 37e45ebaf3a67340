"""Float32 matrix products on a CPU through oneDNN, for every network in mtkit."""

import os
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn


def use_onednn(network: nn.Module) -> None:
    """Speed up the linear layers of a network that is on the CPU."""
    for module in network.modules():
        if type(module) is nn.Linear and module.weight.is_cpu and has_onednn():
            module.__class__ = OneDnnLinear


@cache
def has_onednn() -> bool:
    """Whether torch's private oneDNN operators are there, and still do what they did."""
    # oneDNN and torch's wrapper each keep half a megabyte for the last 1,024 shapes. Attention has
    # more shapes than that, and their churn shreds the heap. The first product reads these sizes.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "256")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "64")
    x, weight = torch.arange(12, dtype=torch.float32, device="cpu").view(4, 3).split(2)
    try:
        right = _multiply(x, _blocked(weight)).equal(x @ weight.T)
    except (AttributeError, RuntimeError, TypeError):
        return False
    return right and "AVX" in torch.backends.cpu.get_cpu_capability()


def _multiply(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise.default(x, weight, bias, "none", [], "")


def _blocked(weight: Tensor) -> Tensor:
    return torch.ops.mkldnn._reorder_linear_weight(weight.detach(), 128)


class _OneDnnProduct(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor) -> Tensor:
        context.save_for_backward(x, weight)
        return _multiply(x, weight)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        x, weight = context.saved_tensors
        for_weight = _multiply(x.flatten(0, -2).T, gradient.flatten(0, -2).T).T
        return _multiply(gradient, weight.T), for_weight


class OneDnnLinear(nn.Linear):
    """torch gives float32 products to MKL, which on AMD processors is three times slower."""

    blocked: Tensor | None = None  # the weight in oneDNN's layout, until others are loaded

    def forward(self, x: Tensor) -> Tensor:
        if x.dtype != torch.float32:
            return super().forward(x)
        if not torch.is_inference_mode_enabled():
            product = _OneDnnProduct.apply(x, self.weight)
            return product if self.bias is None else product + self.bias
        if self.blocked is None:
            if "blocked" not in vars(self):
                self.register_load_state_dict_post_hook(OneDnnLinear._forget)
            self.blocked = _blocked(self.weight)
        return _multiply(x, self.blocked, self.bias)

    def _forget(self, _: object) -> None:
        self.blocked = None
