"""What every trained model offers."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

from mtkit.base.errors import InputError
from mtkit.metrics import normalize

Scored = tuple[str, float]

MAX_BEAM = 200
# Bounds a segment whose words are long or are not set apart by spaces.
_CHARACTERS_PER_WORD = 16
_CLOSERS = "[\"'”’»)\\]」]*"
_BREAKS = (
    re.compile(f"[.!?।॥۔؟]{_CLOSERS} |[。！？]{_CLOSERS}"),
    re.compile(f"[,;:،؛]{_CLOSERS} |[，；：、]"),
    re.compile(" "),
)


class Translator:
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

    def translate_segments(self, segments: list[str], beam: int | None) -> list[str]:
        """One translation for each segment. Segments are non-blank, normalized and short."""
        return [found[0][0] for found in self.nbest_segments(segments, 1, beam)]

    def nbest(self, lines: list[str], n: int, beam: int | None = None) -> list[list[Scored]]:
        """For each line, up to `n` distinct translations with their scores, the best first.

        A line that had to be split scores the mean of its parts.
        """
        check_beam(beam)
        check_beam(n, "nbest")
        pieces = [self.segments(line) for line in lines]
        found = iter(self.nbest_segments([piece for line in pieces for piece in line], n, beam))
        lists = []
        for line in pieces:
            parts = [[(text, score / len(line)) for text, score in next(found)] for _ in line]
            lists.append(best_sequences(parts, n))
        return lists

    def nbest_segments(self, segments: list[str], n: int, beam: int | None) -> list[list[Scored]]:
        """Scored translations of each segment, the best first. Some may repeat."""
        raise InputError("This model gives no n-best lists. Leave out `nbest=`.")

    def draw_attention(self, line: str, path: Path) -> None:
        """Save a picture of where the model looks as it translates `line`."""
        raise InputError("Only neural models have attention to draw. Leave out `attention=`.")


def best_sequences(parts: Iterable[Sequence[Scored]], n: int) -> list[Scored]:
    """The `n` best distinct texts that join one choice from each part. Scores add up."""
    best: list[Scored] = [("", 0.0)]
    for part in parts:
        joined = [(f"{a} {b}".strip(), x + y) for a, x in best for b, y in part]
        distinct: dict[str, float] = {}
        for text, score in sorted(joined, key=lambda scored: -scored[1]):
            distinct.setdefault(text, score)
        best = list(distinct.items())[:n]
    return best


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
