"""Rate limits. They count for each token, because a whole campus can share one address."""

import math
import threading
import time
from collections import defaultdict, deque

from mtkit.base.refusals import Refusal
from mtkit.task.teams import Caller

_WINDOW_SECONDS = 60


class TooFast(Refusal):
    """The token has passed a rate limit, and has room again after `wait` seconds."""

    def __init__(self, message: str, wait: int) -> None:
        super().__init__(message)
        self.wait = wait


class RateLimit:
    def __init__(self, per_minute: int, counted: str) -> None:
        self.per_minute = per_minute
        self._counted = counted
        self._recent: dict[int, deque[float]] = defaultdict(deque)
        self._lock = threading.Lock()

    def count(self, caller: Caller) -> None:
        if caller.token_id is None:
            return
        with self._lock:
            now, recent = time.monotonic(), self._recent[caller.token_id]
            while recent and recent[0] <= now - _WINDOW_SECONDS:
                recent.popleft()
            if len(recent) >= self.per_minute:
                wait = math.ceil(recent[0] + _WINDOW_SECONDS - now)
                raise TooFast(
                    f"A token is limited to {self.per_minute} {self._counted} a minute. "
                    f"Try again in {wait} s.",
                    wait,
                )
            recent.append(now)


UPLOADS = RateLimit(60, "uploads")
PAGE_FILES = RateLimit(60, "files")
REQUESTS = RateLimit(600, "requests")
