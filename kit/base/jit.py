"""Compiled kernels: Numba, with a cache that works from a read-only install."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar, overload

import numba
from numba.core import event
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])

_kernels: set[Any] = set()


class _Notice(event.Listener):
    """Says once why the first run is slow. Loading from the cache raises no such event."""

    given = False

    def on_start(self, compilation: Any) -> None:
        if not self.given and compilation.data["dispatcher"] in _kernels:
            self.given = True
            print("Compiling mtkit's kernels; later runs reuse them.", file=sys.stderr, flush=True)

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Notice())


def _load_quickly(compiled: Any) -> None:
    """Load cached code with Numba's runtime alone.

    Numba would first import all that it needs for compiling, SciPy included, which is a quarter of
    a short command's time. It still does so when a kernel has to be compiled. This uses Numba's
    internals, as the option `_nrt` does, so pyproject.toml bounds its version.
    """
    from numba.core.runtime import rtsys

    cache = compiled._cache

    def load(signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with cache._guard_against_spurious_io_errors():
            return cache._load_overload(signature, context)

    cache.load_overload = load


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """`numba.njit` that releases the GIL and caches its machine code. Options go to Numba.

    The cache lies beside the module, or in the user's cache folder where that is read-only. It
    follows changes to the kernel's own file only, so keep kernels that call each other together.
    """
    if function is None:
        return lambda function: kernel(function, **options)
    try:
        compiled = numba.njit(function, nogil=True, cache=True, **options)
    except RuntimeError:  # Neither folder is writable, as in some containers.
        compiled = numba.njit(function, nogil=True, **options)
    else:
        if is_jitted(compiled):
            _load_quickly(compiled)
    _kernels.add(compiled)
    return compiled
