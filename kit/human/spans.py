"""The errors that a rater marks in a translation (ESA; Kocmi et al. 2024)."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import accumulate
from typing import Literal, NamedTuple, get_args

import regex

Severity = Literal["minor", "major"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)


class Span(NamedTuple):
    """`text[start:end]`. An empty span at the end of the text says that something is missing."""

    start: int
    end: int
    severity: Severity


def graphemes(text: str) -> list[str]:
    """What readers take for letters: a conjunct with its vowel sign is one, and so is a flag."""
    return regex.findall(r"\X", text)


def widened(spans: Iterable[Span], text: str) -> tuple[Span, ...]:
    """The spans in order, each grown to whole graphemes. They must lie within the text."""
    edges = [0, *accumulate(map(len, graphemes(text)))]
    whole = {
        Span(edges[bisect_right(edges, start) - 1], edges[bisect_left(edges, end)], severity)
        for start, end, severity in spans
    }
    return tuple(sorted(whole))


def load_spans(stored: str) -> tuple[Span, ...]:
    return tuple(Span(*each) for each in json.loads(stored))
