"""How this package compiles its inner loops and spreads them over the cores."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numba
import numpy as np
from numba.extending import register_jitable

from mtkit.base import jit

Item = TypeVar("Item")
Result = TypeVar("Result")

# Callers allocate every array, so Numba's reference counting can go. With it, each call that
# passes a tuple of arrays costs two atomic operations an array, and compiling takes twice as long.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}

kernel = jit.kernel(no_cfunc_wrapper=True, **_OPTIONS)
# For functions that only kernels call. Numba's cache sees an edit only in the kernel's own file.
helper = register_jitable(forceinline=True, no_cfunc_wrapper=True, **_OPTIONS)
# A helper is compiled once for each set of argument types, so callers widen their integers.
wide: Callable[[Any], int] = np.int64  # type: ignore[assignment]

# Each EM thread holds its own counts, so memory would grow with more.
THREADS: int = min(numba.config.NUMBA_NUM_THREADS, 8)  # type: ignore[attr-defined]


def in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    pool = ThreadPoolExecutor(THREADS)
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)  # so that Ctrl-C need not wait for the queue
