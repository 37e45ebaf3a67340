"""Rankings for many visitors at once.

While runs pour in, each ranking needs a new significance test. Were every visitor to run their own,
no processor would be left for the uploads. So one ranking is computed at a time, and those who wait
for the same one share it. Nobody gets one that was begun before they asked, so none is stale.
"""

import threading
from collections import OrderedDict
from collections.abc import Callable
from itertools import count
from typing import Any, ParamSpec, TypeVar

from mtkit.ranking.overall import Overall
from mtkit.ranking.overall import overall as compute_overall
from mtkit.ranking.standings import Standings
from mtkit.ranking.standings import standings as compute_standings
from mtkit.task import Task, Track
from mtkit.task.teams import PUBLIC, Caller

_KEPT = 32

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")

_lock = threading.Lock()
_clock = count()
_latest: OrderedDict[str, tuple[int, Any]] = OrderedDict()


def shared(
    compute: Callable[Arguments, Value], *arguments: Arguments.args, **options: Arguments.kwargs
) -> Value:
    """The key holds every argument, the caller and the task's rules among them."""
    asked, key = next(_clock), repr((compute, arguments, options))
    with _lock:
        begun, value = _latest.pop(key, (-1, None))
        if begun < asked:
            begun, value = next(_clock), compute(*arguments, **options)
        _latest[key] = begun, value
        if len(_latest) > _KEPT:
            _latest.popitem(last=False)
        return value


def standings(task: Task, track: Track, caller: Caller, **options: Any) -> Standings:
    """Options that are off are left out, so that every page asks for a ranking by the same key."""
    options = {name: value for name, value in sorted(options.items()) if value}
    is_own = options.get("phase") == "dev" or "withdrawn" in options
    return shared(
        compute_standings, task, track, caller if is_own else _audience(caller), **options
    )


def overall(task: Task, caller: Caller, group: str = "") -> Overall | None:
    return shared(compute_overall, task, _audience(caller), group)


def _audience(caller: Caller) -> Caller:
    """Of the test runs that count, a team sees just what the public does, so it asks as that."""
    return caller if caller.is_organizer else PUBLIC
