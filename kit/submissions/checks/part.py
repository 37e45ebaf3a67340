"""The lines of a run that are checked together: those that are scored, or one test suite's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class Part:
    lines: list[str]
    sources: list[str]
    numbers: list[int]  # Each line's in the whole run, from 1.

    @classmethod
    def of(cls, lines: list[str], sources: list[str], places: Sequence[int]) -> Self:
        chosen = ([side[place] for place in places] for side in (lines, sources))
        return cls(next(chosen), next(chosen), [place + 1 for place in places])

    @property
    def blanks(self) -> list[int]:
        """The numbers of the blank lines whose source has text."""
        rows = zip(self.numbers, self.lines, self.sources, strict=True)
        return [number for number, line, source in rows if source.strip() and not line.strip()]
