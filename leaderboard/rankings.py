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


def standings(
    task: Task,
    track: Track,
    caller: Caller,
    *,
    phase: str = "test",
    metric: str | None = None,
    primary_only: bool = False,
    constrained_only: bool = False,
    withdrawn: bool = False,
) -> Standings:
    return shared(
        compute_standings,
        task,
        track,
        _audience(caller) if phase == "test" and not withdrawn else caller,
        phase=phase,
        metric=metric or task.rules.scoring_of(track.name).ranking_metric,
        primary_only=primary_only,
        constrained_only=constrained_only,
        withdrawn=withdrawn,
    )


def overall(task: Task, caller: Caller) -> Overall | None:
    return shared(compute_overall, task, _audience(caller))


def _audience(caller: Caller) -> Caller:
    """Of the test runs that count, a team sees just what the public does, so it asks as that."""
    return caller if caller.is_organizer else PUBLIC
