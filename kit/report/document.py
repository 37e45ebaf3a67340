"""A report's content, before it is HTML or LaTeX. Each exhibit's `name` is its file's too."""

from dataclasses import dataclass

from ..formats.display.table import Table


@dataclass(frozen=True)
class Listing:
    """A table. One that is too wide for any page is not `shown`, and is written as CSV only."""

    name: str
    caption: str
    table: Table
    shown: bool = True


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    pdf: bytes
    svg: bytes
    inches: tuple[float, float]


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    text: str
    exhibits: list[Listing | Picture]


@dataclass(frozen=True)
class Document:
    title: str
    summary: str
    sections: list[Section]

    @property
    def exhibits(self) -> list[Listing | Picture]:
        return [exhibit for section in self.sections for exhibit in section.exhibits]
