"""Which device a network runs on, in what precision, and with whose speed-ups."""

import os

import numpy as np
import torch

from mtkit.base.errors import InputError

from . import cpu, cuda
from .fused import LeanAdditiveAttention
from .gradients import Backpropagation
from .network import Network
from .processes import process_count
from .settings import NeuralSettings
from .transformer import TransformerSettings


def pick_device(name: str = "auto") -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if name == "auto":
        alone = process_count() == 1  # Processes cannot share gradients that lie on MPS.
        name = "cuda" if present["cuda"] else "mps" if present["mps"] and alone else "cpu"
    if not present.get(name, True):
        raise InputError(f"Setting device={name}: torch finds no such device here. Leave it out.")
    if name != "cuda":
        return torch.device(name)
    index, count = int(os.environ.get("LOCAL_RANK", 0)), torch.cuda.device_count()
    if int(os.environ.get("LOCAL_WORLD_SIZE", 1)) > count:
        raise InputError(f"Each process needs a GPU of its own. Start at most {count} here.")
    return torch.device(name, index)


def translation_device(asked: str) -> torch.device:
    """Never MPS, where the search has not been tried."""
    return pick_device("cuda" if asked != "cpu" and torch.cuda.is_available() else "cpu")


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies it natively. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(False)
    return device.type == "cpu" and cpu.has_bfloat16()


def pick_precision(settings: NeuralSettings, device: torch.device) -> torch.dtype:
    if settings.precision != "auto":
        return getattr(torch, settings.precision)
    if device.type == "cuda" and not isinstance(settings, TransformerSettings):
        return torch.float32  # Not every supported torch gives a bfloat16 LSTM to cuDNN.
    return torch.bfloat16 if has_bfloat16(device) else torch.float32


def place(network: Network, device: torch.device) -> Network:
    """Move the network to `device`, and swap in the modules that are faster there."""
    network.to(device).substitute(LeanAdditiveAttention)
    if device.type == "cpu":
        cpu.accelerate(network)
    elif device.type == "cuda":
        cuda.accelerate(network)
    return network


def backpropagation_for(device: torch.device) -> type[Backpropagation]:
    return cuda.GraphedBackpropagation if device.type == "cuda" else Backpropagation


def seed(device: torch.device, *numbers: int) -> None:
    """Seed the device's generator alone: `torch.manual_seed` would visit every backend."""
    value = int(np.random.SeedSequence(numbers).generate_state(1)[0])
    if device.type == "cpu":
        torch.default_generator.manual_seed(value)
    else:
        torch.get_device_module(device).manual_seed(value)
