"""The figures of an overview paper, sized for a page's text width."""

import io
from collections.abc import Sequence
from datetime import datetime, tzinfo
from typing import Any

import numpy as np
import regex
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..formats.display.fonts import drawable
from ..ranking.standings import Standings, metric_heading
from ..report.analysis import Breakdown
from ..report.document import Picture
from .matrix import Matrix

# ACL's checks refuse Type 3 fonts. The salt makes the same figure the same bytes.
STYLE: dict[Any, Any] = {
    "pdf.fonttype": 42,
    "svg.hashsalt": "mtkit",
    "font.size": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a9592",
    "axes.axisbelow": True,
    "grid.color": "#e6e4dc",
    "xtick.color": "#8a9592",
    "ytick.color": "#8a9592",
    "xtick.labelcolor": "#1d2826",
    "ytick.labelcolor": "#1d2826",
    "legend.frameon": False,
}
MAX_SYSTEMS = 40
MAX_ANNOTATED = 16
_WIDTH = 6.3
_MAX_NAME = 26
_COLOURS = ("#0b7568", "#c25a08", "#3b62c4", "#b0368a", "#7c7a10", "#6b7573")
_MARKERS = "osD^vP"
MAX_LINES = len(_COLOURS)


def intervals(standings: Standings) -> Figure:
    entries = standings.ranked[:MAX_SYSTEMS]
    figure, axes = _figure(0.65 + 0.2 * len(entries))
    for row, entry in enumerate(entries):
        assert entry.interval and entry.cluster
        colour = _COLOURS[(entry.cluster - 1) % 2]
        axes.plot(entry.interval, [row, row], color=colour, linewidth=1.4)
        fill = "white" if entry.run.baseline else colour
        axes.plot(entry.scores[standings.metric], row, "o", color=colour, mfc=fill, markersize=5)
        if row and entry.cluster != entries[row - 1].cluster:
            axes.axhline(row - 0.5, color="#8a9592", linewidth=0.6, linestyle=(0, (3, 3)))
    _name_rows(axes, [entry.run.team for entry in entries])
    axes.set_ylim(len(entries) - 0.4, -0.6)
    _label(axes.set_xlabel, metric_heading(standings.metric))
    axes.grid(axis="x")
    axes.spines["left"].set_visible(False)
    return figure


def wins(matrix: Matrix) -> Figure:
    count = min(len(matrix.names), MAX_SYSTEMS)
    figure, axes = _figure(0.45 + min(0.27 * count, 5.2))
    verdicts = np.ma.masked_where(np.eye(count, dtype=bool), matrix.verdicts[:count, :count])
    colours = ListedColormap(["#f3cfae", "#f0efe9", "#86c9be"])
    edges = np.arange(count + 1) - 0.5
    axes.pcolormesh(edges, edges, verdicts, cmap=colours, vmin=-1, vmax=1, ec="white", lw=1)
    for row, column in np.ndindex(count, count) if count <= MAX_ANNOTATED else ():
        weight = "bold" if matrix.verdicts[row, column] > 0 else "normal"
        size = 7 if count <= 10 else 5.5
        text = matrix.difference(row, column)
        axes.text(column, row, text, ha="center", va="center", fontsize=size, weight=weight)
    _name_rows(axes, matrix.names[:count])
    axes.tick_params(axis="y", pad=20)
    beside: dict[str, Any] = {"textcoords": "offset points", "ha": "right", "va": "center"}
    for row in range(count):
        axes.annotate(str(row + 1), (-0.5, row), (-4, 0), annotation_clip=False, **beside)
    axes.set_xticks(range(count), map(str, range(1, count + 1)), fontsize=8 if count < 25 else 5)
    axes.tick_params(axis="x", length=0, labeltop=True, labelbottom=False)
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    return figure


def by_bucket(breakdown: Breakdown, names: Sequence[str], measure: str) -> Figure:
    figure, axes = _figure(2.5)
    for values, colour, marker in zip(breakdown.values, _COLOURS, _MARKERS, strict=False):
        axes.plot(values, color=colour, marker=marker, markersize=3.5, linewidth=1.2)
    labels = [_name(name) for name in names]
    legend = figure.legend(axes.lines, ["" for _ in names], loc="outside right upper")
    for text, (shown, font) in zip(legend.get_texts(), labels, strict=True):
        text.set(text=shown, **font)
    axes.set_xticks(range(len(breakdown.labels)), breakdown.labels)
    axes.set_xlabel(breakdown.bucket_title)
    _label(axes.set_ylabel, measure)
    axes.grid(axis="y")
    return figure


def agreement(human: Standings, metric: str) -> Figure:
    """Human against automatic scores. Points bear their human rank, as names would clash."""
    figure, axes = _figure(2.8)
    entries = sorted(human.ranked[:MAX_SYSTEMS], key=lambda entry: entry.scores[metric])
    for place, entry in enumerate(entries):
        point = entry.scores[metric], entry.scores[human.metric]
        axes.plot([point[0]] * 2, entry.interval or (), color="#86c9be", linewidth=1.2)
        axes.plot(*point, "o", color=_COLOURS[0], markersize=5)
        offset = (3, 4 if place % 2 else -10)  # Neighbours take turns above and below.
        axes.annotate(str(entry.rank), point, offset, textcoords="offset points")
    _label(axes.set_xlabel, metric_heading(metric))
    axes.set_ylabel("Human (mean z-score)")
    axes.margins(0.06)
    axes.grid()
    return figure


def arrivals(moments: Sequence[datetime], deadline: datetime | None, zone: tzinfo) -> Figure:
    figure, axes = _figure(2.1)
    days = dates.date2num(sorted(moments))
    axes.step([days[0], *days], range(len(days) + 1), where="post", color=_COLOURS[0])
    if deadline:
        axes.axvline(dates.date2num(deadline), color=_COLOURS[1], linewidth=1, linestyle="--")
    locator = dates.AutoDateLocator(tz=zone)
    axes.xaxis.set(major_locator=locator, major_formatter=dates.ConciseDateFormatter(locator, zone))
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.set_ylabel("Test runs received")
    axes.set_ylim(bottom=0)
    axes.grid(axis="y")
    return figure


def picture(name: str, caption: str, figure: Figure) -> Picture:
    figure.draw_without_rendering()
    figure.set_layout_engine("none")  # Laid out once, for both files.
    files = []
    for format, date in (("pdf", "CreationDate"), ("svg", "Date")):
        output = io.BytesIO()
        figure.savefig(output, format=format, metadata={date: None})
        files.append(output.getvalue())
    return Picture(name, caption, files[0], files[1], (_WIDTH, figure.get_figheight()))


def _figure(height: float) -> tuple[Figure, Axes]:
    figure = Figure((_WIDTH, height), layout="constrained")
    return figure, figure.add_subplot()


def _label(setter: Any, text: str) -> None:
    shown, font = drawable(text)
    setter(shown, **font)


def _name(name: str) -> tuple[str, dict[str, Any]]:
    """A long name loses its middle, since names that start alike tend to end differently."""
    shown, font = drawable(name)
    letters = regex.findall(r"\X", shown)
    if len(letters) > _MAX_NAME:
        letters[_MAX_NAME - 9 : -8] = "…"
    return "".join(letters), font


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    labels = [_name(name) for name in names]
    axes.set_yticks(range(len(names)), [shown for shown, _ in labels], parse_math=False)
    for text, (_, font) in zip(axes.get_yticklabels(), labels, strict=True):
        text.set(**font)
    axes.tick_params(axis="y", length=0)
