"""A progress bar on standard error, drawn on a terminal only."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# It is told how much is done, and of how much, if that is known.
Progress = Callable[[float, float | None], None]


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress as Bars

    with Bars(console=Console(stderr=True), transient=True) as bars:
        bar = bars.add_task(title, total=None)
        yield lambda done, total: bars.update(bar, completed=done, total=total)
