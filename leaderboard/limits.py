"""Rate limits. They count for each token if there is one, since a campus can share an address."""

import ipaddress
import math
import threading
import time
from collections import OrderedDict, deque
from contextlib import suppress

from mtkit.base.refusals import Refusal
from mtkit.task.teams import Caller

_WINDOW_SECONDS = 60
_MAX_CALLERS = 20_000


class TooFast(Refusal):
    """The caller has passed a rate limit, and has room again after `wait` seconds."""

    def __init__(self, message: str, wait: int) -> None:
        super().__init__(message)
        self.wait = wait


class RateLimit:
    def __init__(self, per_minute: int, counted: str) -> None:
        self.per_minute = per_minute
        self._counted = counted
        self._recent: OrderedDict[object, deque[float]] = OrderedDict()
        self._lock = threading.Lock()

    def count(self, caller: Caller) -> None:
        if caller.token_id is not None:
            self._count(caller.token_id, "A token")

    def count_address(self, address: str | None) -> None:
        """One IPv6 customer has a whole /64."""
        key: object = address or "127.0.0.1"
        with suppress(ValueError):
            host = ipaddress.IPv6Address(key)
            key = host.ipv4_mapped or ipaddress.ip_network((host, 64), strict=False)
        self._count(str(key), "An address")

    def _count(self, key: object, subject: str) -> None:
        with self._lock:
            now, recent = time.monotonic(), self._recent.setdefault(key, deque())
            self._recent.move_to_end(key)
            if len(self._recent) > _MAX_CALLERS:
                self._recent.popitem(last=False)
            while recent and recent[0] <= now - _WINDOW_SECONDS:
                recent.popleft()
            if len(recent) >= self.per_minute:
                wait = math.ceil(recent[0] + _WINDOW_SECONDS - now)
                raise TooFast(
                    f"{subject} is limited to {self.per_minute} {self._counted} a minute. "
                    f"Try again in {wait} s.",
                    wait,
                )
            recent.append(now)


UPLOADS = RateLimit(60, "uploads")
PAGE_FILES = RateLimit(60, "files")
REQUESTS = RateLimit(600, "requests")
SIGN_UPS = RateLimit(20, "sign-ups")
