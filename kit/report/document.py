"""A report's content, before it is HTML or LaTeX."""

from dataclasses import dataclass

from ..formats.display.table import Table
from ..render.chart import Chart
from ..render.matrix import Matrix


@dataclass(frozen=True)
class Exhibit:
    """`name` is its file's too. A table too wide for a page is not `shown`, and is CSV only."""

    name: str
    caption: str
    content: Table | Chart | Matrix
    shown: bool = True


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    text: str
    exhibits: list[Exhibit]


@dataclass(frozen=True)
class Document:
    title: str
    summary: str
    sections: list[Section]
