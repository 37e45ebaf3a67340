"""Data parallelism: the processes that torchrun starts, each with a share of every batch."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TypeVar

import torch
from torch import Tensor, distributed

from ..job import is_main_process

Value = TypeVar("Value")


def process_count() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


@contextmanager
def process_group(device: torch.device) -> Iterator[None]:
    """Join the other processes, if torchrun started any."""
    if process_count() == 1:
        yield
        return
    if device.type == "cuda":
        torch.cuda.set_device(device)
    # The others wait while the main one trains `smt` or back-translates, which can take longer than
    # torch's 10 or 30 minutes. If one process dies, torchrun stops them all.
    backend = "nccl" if device.type == "cuda" else "gloo"
    distributed.init_process_group(backend, timeout=timedelta(days=1))
    try:
        yield
    finally:
        distributed.destroy_process_group()


def rank() -> int:
    return distributed.get_rank() if process_count() > 1 else 0


def agreed(value: Value) -> Value:
    """The main process's value, in every process. Only that one reads the clock and the folder."""
    if process_count() == 1:
        return value
    values = [value if is_main_process() else None]
    distributed.broadcast_object_list(values)
    return values[0]  # type: ignore[return-value]


def add_up(tensor: Tensor) -> None:
    """Replace `tensor` by its sum over the processes."""
    if process_count() > 1:
        distributed.all_reduce(tensor)
