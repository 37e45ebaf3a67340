"""Where training runs, in what precision, and with which other processes."""

import ctypes
import gc
import os
import platform
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from typing import Any, TypeVar

import torch
from torch import distributed

from mtkit.base.errors import InputError

from ..job import is_main_process
from .settings import NeuralSettings, TransformerSettings

Value = TypeVar("Value")
_MOST_WORKERS = 4  # More would only queue for the interpreter.


def pick_device(name: str = "auto") -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if name == "auto":
        alone = process_count() == 1  # DDP cannot share gradients that lie on MPS.
        name = "cuda" if present["cuda"] else "mps" if present["mps"] and alone else "cpu"
    if not present.get(name, True):
        raise InputError(f"Setting device={name}: torch finds no such device here. Leave it out.")
    if name != "cuda":
        return torch.device(name)
    index, count = int(os.environ.get("LOCAL_RANK", 0)), torch.cuda.device_count()
    if int(os.environ.get("LOCAL_WORLD_SIZE", 1)) > count:
        raise InputError(f"Each process needs a GPU of its own. Set --nproc-per-node to {count}.")
    return torch.device(name, index)


def translation_device(settings: NeuralSettings) -> torch.device:
    """Never MPS, which lacks the sparse products of a search step."""
    return pick_device("cuda" if settings.device != "cpu" and torch.cuda.is_available() else "cpu")


def pick_precision(settings: NeuralSettings, device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware multiplies it natively; emulated, it is slower than float32."""
    if settings.precision != "auto":
        return getattr(torch, settings.precision)
    if device.type == "cuda":
        # Not every supported torch gives a bfloat16 LSTM to cuDNN.
        native = isinstance(settings, TransformerSettings) and torch.cuda.is_bf16_supported(False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def tune_memory() -> None:
    """Call before torch's first product, which is when it reads the caches' sizes."""
    # oneDNN and torch's wrapper each keep half a megabyte for the last 1,024 shapes. Attention has
    # more shapes than that, and their churn shreds the heap until it slows every allocation.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "256")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "64")
    # glibc would return each step's tensors to the system, to fault them in again.
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, top_pad, mmap_threshold = -1, -2, -3
        # Other threads' heaps ignore the first, but are kept while the pad is as large as one.
        for option, value in ((trim_threshold, 2**30), (top_pad, 2**26), (mmap_threshold, 2**25)):
            ctypes.CDLL(None).mallopt(option, value)


def worker_count(device: torch.device) -> int:
    return min(torch.get_num_threads(), _MOST_WORKERS) if device.type == "cpu" else 1


def across_cores(
    work: Callable[[Any], Value], batches: Sequence[Any], device: torch.device
) -> list[Value]:
    """`map`, with the cores shared out among batches: a search step is too small to divide well."""
    cores = torch.get_num_threads()
    workers = min(worker_count(device), len(batches))
    if workers < 2:
        return list(map(work, batches))
    try:
        with ThreadPoolExecutor(
            workers, "search", torch.set_num_threads, (cores // workers,)
        ) as pool:
            return list(pool.map(work, batches))
    finally:
        torch.set_num_threads(cores)


def process_count() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


@contextmanager
def process_group(device: torch.device) -> Iterator[None]:
    """Join the other processes, if torchrun started any. Keep no DDP module past the block.

    The group's threads end only with the last reference to it. One that is still at work when
    Python exits aborts the process, and torchrun then kills the others.
    """
    if process_count() == 1:
        yield
        return
    if device.type == "cuda":
        torch.cuda.set_device(device)
    # DDP would import this later, and its default arguments would then hold the group for good.
    import_module("torch.distributed.nn")
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield
    finally:
        gc.collect()
        distributed.destroy_process_group()


def rank() -> int:
    return distributed.get_rank() if process_count() > 1 else 0


def agreed(value: Value) -> Value:
    """The main process's value, in every process. Only that one reads the clock and the run."""
    if process_count() == 1:
        return value
    values = [value if is_main_process() else None]
    distributed.broadcast_object_list(values)
    return values[0]  # type: ignore[return-value]
