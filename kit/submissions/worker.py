"""The process that adds slow scores while a task is served.

It has a low priority and an interpreter of its own, so it holds up no request, and a model that
runs out of memory takes nothing else with it. It keeps its models, and what they have encoded.
"""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..base.errors import InputError
from ..store.connection import writing
from ..store.queue import release_attempts
from ..task import Task
from .queue import pending_jobs, work_on

_PAUSE_SECONDS = 1
_NICENESS = 10
_log = logging.getLogger("mtkit.leaderboard.worker")


@contextmanager
def worker(folder: Path) -> Iterator[None]:
    """Keep a worker running in this block, from when the task first has a slow metric."""
    stop = threading.Event()
    keeper = threading.Thread(target=_keep, args=[folder, stop], daemon=True)
    keeper.start()
    try:
        yield
    finally:
        stop.set()
        keeper.join()


def _keep(folder: Path, stop: threading.Event) -> None:
    while not stop.is_set():
        with suppress(InputError, OSError):  # The organizer's page says what is wrong.
            task = Task.open(folder)
            if any(task.rules.scoring_of(each.name).slow_metrics for each in task.tracks):
                _release(task)
                _release(task, _run(folder, stop))
        stop.wait(_PAUSE_SECONDS)


def _run(folder: Path, stop: threading.Event) -> str | None:
    """Run a worker until it is told to stop, or until it crashes, and then say so."""
    command = [sys.executable, "-P", "-m", __name__, str(folder)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=sys.__stderr__) as process:
        while process.poll() is None and not stop.wait(_PAUSE_SECONDS):
            pass
        process.kill()
    if stop.is_set():
        return None
    crash = f"The worker ended with status {process.returncode}. It may have run out of memory."
    _log.warning("%s", crash)
    return crash


def _release(task: Task, crash: str | None = None) -> None:
    with writing(task) as database:
        release_attempts(database, crash)


def _end_with_server() -> None:
    """The system closes the server's end of the pipe, however the server ends."""
    os.read(0, 1)
    os._exit(0)


def _work(folder: Path) -> None:
    problem = ""
    while True:
        begun = time.process_time()
        try:
            task = Task.open(folder)
            if job := next((each for each in pending_jobs(task) if not each.failure), None):
                if failure := work_on(task, job):
                    _log.warning("%s failed: %s", job, failure)
                continue
        except (InputError, OSError) as error:
            if problem != str(error):
                _log.warning("Slow scores must wait: %s", problem := str(error))
        # Looking for work takes at most a twentieth of a processor.
        time.sleep(min(30, max(_PAUSE_SECONDS, 20 * (time.process_time() - begun))))


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        os.nice(_NICENESS)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    threading.Thread(target=_end_with_server, daemon=True).start()
    _work(Path(sys.argv[1]))
