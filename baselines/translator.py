"""What every trained model offers."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from mtkit.base.errors import InputError
from mtkit.metrics import normalize

MAX_BEAM = 200
# Bounds a segment whose words are long or are not set apart by spaces.
_CHARACTERS_PER_WORD = 16
_CLOSERS = "[\"'”’»)\\]」]*"
_BREAKS = (
    re.compile(f"[.!?।॥۔؟]{_CLOSERS} |[。！？]{_CLOSERS}"),
    re.compile(f"[,;:،؛]{_CLOSERS} |[，；：、]"),
    re.compile(" "),
)


class Translator(ABC):
    """Gives one line for each line. A subclass sees only clean segments of bounded length."""

    max_words: int = 100  # longer lines are split and rejoined
    source_language: str | None = None  # `load` sets both from the model's record
    target_language: str | None = None

    def translate(self, lines: Iterable[str], *, beam: int | None = None) -> list[str]:
        """A blank line stays blank. `beam` defaults to the model's own choice."""
        if isinstance(lines, str):
            raise TypeError("translate takes a list of lines: pass [text] for a single one")
        check_beam(beam)
        pieces = [self.segments(line) for line in lines]
        distinct = list(dict.fromkeys(piece for line in pieces for piece in line))
        outputs = self.translate_segments(distinct, beam) if distinct else []
        translation = dict(zip(distinct, outputs, strict=True))
        return [" ".join(" ".join(translation[piece] for piece in line).split()) for line in pieces]

    def segments(self, line: str) -> list[str]:
        """The normalized line, in pieces that are short enough; none for a blank line."""
        return split_long(normalize(line, self.source_language), self.max_words)

    @abstractmethod
    def translate_segments(self, segments: list[str], beam: int | None) -> list[str]:
        """One translation for each segment. Segments are non-blank, normalized and short."""

    def nbest(
        self, lines: list[str], n: int, beam: int | None = None
    ) -> list[list[tuple[str, float]]]:
        """For each line, up to `n` translations with their scores, the best first."""
        raise InputError("Only neural models give n-best lists. Leave out `nbest=`.")

    def draw_attention(self, line: str, path: Path) -> None:
        """Save a picture of where the model looks as it translates `line`."""
        raise InputError("Only neural models have attention to draw. Leave out `attention=`.")


def check_beam(beam: int | None, option: str = "beam") -> None:
    if beam is not None and not 1 <= beam <= MAX_BEAM:
        raise InputError(f"`{option}={beam}`: give a number from 1 to {MAX_BEAM}.")


def split_long(text: str, max_words: int) -> list[str]:
    """Cut single-spaced text at the last sentence end that fits, or else clause or word end."""
    width = max_words * _CHARACTERS_PER_WORD
    if len(text) <= width and text.count(" ") < max_words:
        return [text] if text else []
    pieces = []
    start = 0
    while start < len(text):
        end = min(start + width, len(text))
        spaces = _BREAKS[-1].finditer(text, start, end)
        if (last_space := next(islice(spaces, max_words - 1, None), None)) is not None:
            end = last_space.end()
        if end < len(text):
            for pattern in _BREAKS:
                if breaks := list(pattern.finditer(text, start, end)):
                    end = breaks[-1].end()
                    break
        if piece := text[start:end].strip():
            pieces.append(piece)
        start = end
    return pieces
