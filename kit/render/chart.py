"""Every chart is described once, as a `Chart`. It writes itself as HTML, and `pdf` prints it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from itertools import chain, count, pairwise
from math import ceil, floor
from typing import Literal

from markupsafe import Markup

from .html import macros

# On paper. `style.css` has the same as --c0 to --c5, with their partners for a dark page.
COLOURS = ("#0b7568", "#b4530a", "#3b62c4", "#b0368a", "#7c7a10", "#6b7573")
GREY = 5
_HOUR, _DAY = 3600, 86400
_CLOCK_STEPS = (1, 5, 15, 60, 300, 900, _HOUR, 3 * _HOUR, 6 * _HOUR, 12 * _HOUR)

Point = tuple[float, float]


@dataclass(frozen=True)
class Axis:
    """It runs rightwards or upwards from `start` to `end`. `ticks` holds the places' labels."""

    title: str
    start: float
    end: float
    ticks: Mapping[float, str]

    @classmethod
    def of_numbers(cls, title: str, values: Iterable[float], finest_power: int = -4) -> "Axis":
        steps = (factor * 10.0**power for power in count(finest_power) for factor in (1, 2, 5))
        start, end, ticks = _span(values, steps, 9)
        return cls(title, start, end, {tick: f"{tick:.10g}" for tick in ticks})

    @classmethod
    def of_times(cls, title: str, times: Iterable[float]) -> "Axis":
        """`times` come from `wall_clock`."""
        start, end, ticks = _span(times, chain(_CLOCK_STEPS, (_DAY << n for n in count())), 6)
        clock = " %H:%M:%S" if any(tick % 60 for tick in ticks) else " %H:%M"
        form = "%d %b" + (clock if any(tick % _DAY for tick in ticks) else "")
        labels = {tick: datetime.fromtimestamp(tick, UTC).strftime(form) for tick in ticks}
        return cls(title, start, end, labels)

    @classmethod
    def of_names(cls, title: str, names: Sequence[str], backwards: bool = False) -> "Axis":
        """The names stand at 0, 1, 2 and so on."""
        start, end = sorted((-0.5, max(1, len(names)) - 0.5), reverse=backwards)
        return cls(title, start, end, dict(enumerate(names)))

    def percent(self, value: float) -> float:
        return round(100 * (value - self.start) / (self.end - self.start), 2)


@dataclass(frozen=True)
class Series:
    """A `name` goes in the legend, `labels` beside the points, and `tips` under the pointer."""

    points: Sequence[Point]
    colour: int = 0
    line: Literal["solid", "dashed"] | None = None
    dots: Literal["filled", "hollow"] | None = None
    name: str = ""
    labels: Sequence[str] = ()
    tips: Sequence[str] = ()


@dataclass(frozen=True)
class Chart:
    """`height` is the plotted area's, in inches on paper."""

    x: Axis
    y: Axis
    series: Sequence[Series]
    height: float = 2.0

    def html(self) -> Markup:
        return macros("chart").chart(self)


def wall_clock(moment: datetime, zone: tzinfo) -> float:
    """Seconds as the clocks of that zone count them, so that ticks fall on its hours and days."""
    return moment.astimezone(zone).replace(tzinfo=UTC).timestamp()


def staircase(points: Sequence[Point]) -> list[Point]:
    """A line that keeps each height until the next point."""
    corners = [(x, y) for (_, y), (x, _) in pairwise(points)]
    return [*chain(*zip(points, corners, strict=False)), *points[-1:]]


def _span(
    values: Iterable[float], steps: Iterable[float], most: int
) -> tuple[float, float, list[float]]:
    """Ends a little beyond the values, and ticks at the first step that gives at `most` so many."""
    ordered = sorted(values) or [0]
    margin = (ordered[-1] - ordered[0]) / 25 or 1
    start, end = ordered[0] - margin, ordered[-1] + margin
    step = next(step for step in steps if (end - start) / step < most)
    return start, end, [step * n for n in range(ceil(start / step), floor(end / step) + 1)]
