"""A chart or a win matrix as a PDF of a page's text width."""

import io
from typing import Any

import numpy as np
import regex
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.text import Text

from ..base.fonts import drawable
from .chart import COLOURS, Chart
from .matrix import Matrix

_STYLE: dict[Any, Any] = {
    "pdf.fonttype": 42,  # ACL's checks refuse Type 3 fonts.
    "font.size": 8,
    "axes.axisbelow": True,
    "grid.color": "#e6e4dc",
    "legend.frameon": False,
}
_MARKERS = "osD^vP"  # They tell the lines apart in black and white.
_MAX_ANNOTATED = 16
_MAX_NAME = 26


def pdf(drawing: Chart | Matrix) -> bytes:
    with style.context(["default", _STYLE]):
        figure, output = Figure(layout="constrained"), io.BytesIO()
        axes = figure.add_subplot(frameon=False)
        axes.tick_params(length=0)
        if isinstance(drawing, Chart):
            figure.set_size_inches(6.3, drawing.height + 0.5)
            _chart(axes, drawing)
        else:
            figure.set_size_inches(6.3, 0.45 + min(0.27 * len(drawing.names), 5.2))
            _matrix(axes, drawing)
        figure.savefig(output, format="pdf", metadata={"CreationDate": None})
    return output.getvalue()


def _chart(axes: Axes, chart: Chart) -> None:
    axes.grid()
    for side, axis in (axes.xaxis, chart.x), (axes.yaxis, chart.y):
        side.set_ticks([*axis.ticks])
        _write(side.label, axis.title)
        _write_ticks(side, [*axis.ticks.values()])
    axes.set(xlim=(chart.x.start, chart.x.end), ylim=(chart.y.start, chart.y.end))
    named = {}
    for series in chart.series:
        (line,) = axes.plot(
            *np.reshape(series.points, (-1, 2)).T,
            color=COLOURS[series.colour],
            linestyle=series.line or "none",
            linewidth=0.7 if series.line == "dashed" else 1.3,
            marker=series.dots and _MARKERS[series.colour if series.name else 0],
            markerfacecolor="white" if series.dots == "hollow" else None,
            markersize=4.5,
        )
        if series.name:
            named[line] = series.name
        for place, (label, point) in enumerate(zip(series.labels, series.points, strict=False)):
            offset = (3, 4 if place % 2 else -10)  # Neighbours take turns above and below.
            axes.annotate(label, point, offset, textcoords="offset points")
    if named:
        legend = axes.figure.legend([*named], [""] * len(named), loc="outside right upper")
        for text, name in zip(legend.get_texts(), named.values(), strict=True):
            _write(text, _shortened(name))


def _matrix(axes: Axes, matrix: Matrix) -> None:
    count = len(matrix.names)
    verdicts = np.ma.masked_where(np.eye(count, dtype=bool), matrix.verdicts)
    colours = ListedColormap(["#f3cfae", "#f0efe9", "#86c9be"])
    edges = np.arange(count + 1) - 0.5
    axes.pcolormesh(edges, edges, verdicts, cmap=colours, vmin=-1, vmax=1, ec="white", lw=1)
    for row, column in np.ndindex(count, count) if count <= _MAX_ANNOTATED else ():
        weight = "bold" if matrix.verdicts[row, column] > 0 else "normal"
        size = 7 if count <= 10 else 5
        text = matrix.difference(row, column)
        axes.text(column, row, text, ha="center", va="center", fontsize=size, weight=weight)
    numbers = [str(number) for number in range(1, count + 1)]
    axes.set_xticks(range(count), numbers, fontsize=8 if count < 25 else 5)
    axes.tick_params(labeltop=True, labelbottom=False)
    axes.tick_params(axis="y", pad=20)
    axes.set_yticks(range(count))
    _write_ticks(axes.yaxis, matrix.names)
    for row, number in enumerate(numbers):
        axes.text(
            -0.005, row, number, ha="right", va="center", transform=axes.get_yaxis_transform()
        )
    axes.invert_yaxis()


def _write(text: Text, words: str) -> None:
    shown, font = drawable(words)
    text.set(text=shown, **font)


def _write_ticks(side: Any, names: list[str]) -> None:
    labels = [drawable(_shortened(name)) for name in names]
    texts = side.set_ticklabels([shown for shown, _ in labels])
    for text, (_, font) in zip(texts, labels, strict=True):
        text.set(**font)


def _shortened(name: str) -> str:
    """A long name loses its middle, since names that start alike tend to end differently."""
    letters = regex.findall(r"\X", name)
    if len(letters) > _MAX_NAME:
        letters[_MAX_NAME - 9 : -8] = "…"
    return "".join(letters)
