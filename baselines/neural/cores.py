"""Sharing a CPU's cores with other programs."""

import ctypes
import os
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

_PERIOD = 0.2  # seconds
_BUSY = 0.2  # the share of its time that a thread waits for a core


@contextmanager
def yielding_when_busy() -> Iterator[None]:
    """Keep torch's idle threads from spinning for as long as other programs want the cores.

    They spin for milliseconds after each operation. That is a tenth quicker on an idle machine,
    and many times slower on a busy one. GNU OpenMP takes its policy once, as it loads, but it also
    stops spinning while it has more threads than cores. So a team of spare ones sleeps meanwhile.
    """
    if not (_waits() and hasattr(process := ctypes.CDLL(None), "GOMP_parallel")):
        yield
        return
    done = threading.Event()

    def wait_until(busy: bool) -> None:
        while not done.is_set():
            before = _waits()
            done.wait(_PERIOD)
            waited = max(seconds - before.get(key, 0) for key, seconds in _waits().items())
            if (waited > _BUSY * _PERIOD) == busy:
                return

    def watch() -> None:
        while not done.is_set():
            with ThreadPoolExecutor(1) as leader:  # A team ends with its leader.
                size = len(os.sched_getaffinity(0)) + 1
                leader.submit(process.GOMP_parallel, process.free, None, size, 0)  # free(NULL)
                wait_until(busy=False)
            wait_until(busy=True)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


def _waits() -> dict[Path, float]:
    """The seconds for which each of our threads has waited for a core. Only Linux tells."""
    waits = {}
    for thread in Path("/proc/self/task").glob("*"):
        with suppress(OSError):  # It may have just ended.
            waits[thread] = int((thread / "schedstat").read_bytes().split()[1]) / 1e9
    return waits
