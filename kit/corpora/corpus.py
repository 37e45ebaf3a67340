"""Aligned text, with the measures that cleaning, splitting and the leak checks share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from ..base.errors import over_limit
from ..base.languages import language_script
from ..formats.documents import Layout
from ..formats.text import join_lines, read_lines
from ..task import Track
from .containment import Sentences
from .measures import MEASURES, measure

SPLITS = ("train", "dev", "test")
MONO = "mono"
ALL_SPLITS = (*SPLITS, MONO)
# What participants learn from, which must hold no test sentence.
PUBLIC_SPLITS = ("train", "dev", MONO)
MAX_LINE_CHARACTERS = 1_000_000

_WRITE_LINES = 10_000


@dataclass(frozen=True)
class Side:
    """The lines of one file. They are an array of objects, so that a mask can select them."""

    lines: np.ndarray
    measures: np.ndarray

    @classmethod
    def of(cls, lines: Sequence[str], language: str, name: str, numbers: np.ndarray) -> Self:
        if max(map(len, lines), default=0) > MAX_LINE_CHARACTERS:
            row = next(n for n, line in enumerate(lines) if len(line) > MAX_LINE_CHARACTERS)
            place, fix = f"{name}, line {numbers[row]}", "Put one segment on each line."
            raise over_limit(place, f"{MAX_LINE_CHARACTERS:,} characters", fix)
        return cls(
            np.fromiter(lines, object, len(lines)), measure(lines, language_script(language))
        )

    @classmethod
    def read(cls, path: Path) -> Self:
        lines = read_lines(path)
        return cls(np.fromiter(lines, object, len(lines)), measure(lines))

    @classmethod
    def joined(cls, sides: Sequence[Self]) -> Self:
        lines = np.concatenate([np.empty(0, object), *(side.lines for side in sides)])
        return cls(lines, np.concatenate([np.empty(0, MEASURES), *(s.measures for s in sides)]))

    @property
    def keys(self) -> np.ndarray:
        return self.measures["key"]

    def select(self, keep: np.ndarray) -> Self:
        return type(self)(self.lines[keep], self.measures[keep])

    def found_in(self, text: Self) -> np.ndarray:
        """Which of these lines the text holds, alone or inside longer lines."""
        return self._sentences.search(text.lines, text.keys)[0]

    def holds(self, sentences: Self) -> np.ndarray:
        """Which of these lines hold one of the sentences."""
        return sentences._sentences.search(self.lines, self.keys)[1]

    @cached_property
    def _sentences(self) -> Sentences:
        return Sentences(self.lines, self.keys)


@dataclass(frozen=True)
class Corpus:
    """A source and its translations, or monolingual text as one side alone.

    `line_numbers` say where each row was in the file `name`.
    """

    name: str
    sides: tuple[Side, ...]
    line_numbers: np.ndarray
    layout: Layout | None = None

    @classmethod
    def of(
        cls,
        name: str,
        languages: tuple[str, str],
        texts: Sequence[Sequence[str]],
        layout: Layout | None = None,
        line_numbers: Sequence[int] | None = None,
    ) -> Self:
        """`texts` are the source and then each reference."""
        numbers = np.array(line_numbers) if line_numbers else np.arange(1, len(texts[0]) + 1)
        sides = (Side.of(lines, languages[n > 0], name, numbers) for n, lines in enumerate(texts))
        return cls(name, tuple(sides), numbers, layout)

    @classmethod
    def load(cls, track: Track, split: str) -> Self:
        if split == MONO:
            return cls.of(str(track.mono_path), track.languages[::-1], [track.monolingual()])
        texts = [track.sources(split), *track.references(split)]
        layout = Layout.read(track.ids_path(split), len(texts[0]))
        return cls.of(str(track.source_path(split)), track.languages, texts, layout)

    @classmethod
    def pairs(cls, corpora: Sequence[Self]) -> Self:
        """All as one corpus with one target: each further reference makes further pairs."""
        parts = []
        for corpus in corpora:
            for number, target in enumerate(corpus.references):
                part = cls(corpus.name, (corpus.source, target), corpus.line_numbers)
                parts.append(part.select(target.measures["words"] > 0) if number else part)
        sides = tuple(Side.joined([part.sides[n] for part in parts]) for n in (0, 1))
        name = ", ".join(corpus.name for corpus in corpora)
        return cls(name, sides, np.concatenate([part.line_numbers for part in parts]))

    def __len__(self) -> int:
        return len(self.line_numbers)

    @property
    def source(self) -> Side:
        return self.sides[0]

    @property
    def target(self) -> Side:
        return self.sides[1] if self.references else self.source

    @property
    def references(self) -> tuple[Side, ...]:
        return self.sides[1:]

    @property
    def text(self) -> Side:
        return Side.joined(self.sides)

    @property
    def is_scored(self) -> np.ndarray:
        return np.array(self.layout.is_scored) if self.layout else np.ones(len(self), bool)

    def holds(self, sentences: Side) -> np.ndarray:
        """The rows that hold one of the sentences, on any side."""
        return np.any([side.holds(sentences) for side in self.sides], axis=0)

    def found_in(self, text: Side) -> np.ndarray:
        """The rows of which the text holds a side."""
        return np.logical_or.reduce(self.text.found_in(text).reshape(len(self.sides), -1))

    def select(self, keep: np.ndarray) -> Self:
        if keep.all():
            return self
        return replace(
            self,
            sides=tuple(side.select(keep) for side in self.sides),
            line_numbers=self.line_numbers[keep],
            layout=self.layout and self.layout.select(keep.tolist()),
        )

    def save(self, track: Track, split: str) -> None:
        numbers = range(1, len(self.sides))
        paths = [track.source_path(split), *(track.reference_path(split, n) for n in numbers)]
        for path, side in zip(paths if numbers else [track.mono_path], self.sides, strict=True):
            with path.open("wb") as file:
                for start in range(0, len(self), _WRITE_LINES):
                    file.write(join_lines(side.lines[start : start + _WRITE_LINES]).encode())
        if self.layout:
            track.ids_path(split).write_bytes(self.layout.to_json().encode())
