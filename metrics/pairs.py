"""Every candidate scored against every other, for minimum Bayes risk decoding."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from mtkit.base.errors import InputError

from .batch import Batch
from .ngrams import count_all_matches
from .recipes import Recipe, make_recipe
from .rewriting import Rewriter, Text
from .scorer import BATCH_SEGMENTS, checked_statistics, chosen_metrics
from .scripts import with_language
from .segments import check_segments
from .settings import DEFAULTS, Settings
from .tokenizers import Steps
from .vocabulary import Tokens, substitute

MAX_CANDIDATES = 4096

_Counted = dict[tuple[Steps, int], np.ndarray]


class _Selection(Text):
    """Some of a text's segments, in any order, each of them tokenized only once."""

    def __init__(self, text: Text, places: np.ndarray) -> None:
        self._text, self._places = text, places

    @cached_property
    def lines(self) -> list[str]:  # type: ignore[override]
        return [self._text.lines[place] for place in self._places]

    def lengths(self, steps: Steps) -> np.ndarray:
        return self._text.lengths(steps)[self._places]

    def tokens(self, steps: Steps) -> Tokens:
        whole, each = self._text.tokens(steps), np.arange(len(self._places) + 1)
        ends = whole.offsets.astype(np.uint64)
        ids, offsets = substitute(self._places, each, whole.ids, ends[:-1], ends[1:])
        return Tokens(ids, offsets, whole.vocabulary)


class _Pairs(Batch):
    """A span of all pairs, row after row. Their n-grams are matched at once, into `counted`."""

    def __init__(
        self, text: Text, span: slice, counted: _Counted, recipe: Recipe, source: str | None
    ) -> None:
        sides = np.divmod(np.arange(span.start, span.stop, dtype=np.uint32), len(text.lines))
        rows, columns = (_Selection(text, places) for places in sides)
        present = np.ones((1, span.stop - span.start), np.bool_)
        super().__init__(rows, columns, present, recipe, [source or ""] * present.size)
        self._text, self._span, self._counted = text, span, counted

    def _count_matches(self, steps: Steps, orders: int) -> np.ndarray:
        if (steps, orders) not in self._counted:
            tokens = self._text.tokens(steps)
            self._counted[steps, orders] = count_all_matches(tokens.ids, tokens.offsets, orders)
        matches = self._counted[steps, orders].reshape(orders, -1)[:, self._span].T.astype(np.int64)
        return np.broadcast_to(matches, (2, *matches.shape))


def pairwise(
    candidates: Iterable[str],
    metric: str = "chrf",
    *,
    source: str | None = None,
    settings: Settings = DEFAULTS,
    **options: Any,
) -> np.ndarray:
    """Scores [n, n]: at `[i, j]`, that of candidate `i` with candidate `j` as its reference.

    `source` is the one segment that they translate. The options are those of `mtkit.score`.

    >>> pairwise(["the boat", "a boat", "the boats"]).mean(axis=1).argmax().item()
    2
    """
    lines = check_segments(candidates, "candidates")
    if len(lines) > MAX_CANDIDATES:
        raise InputError(
            f"There are {len(lines):,} candidates, and the limit is "
            f"{MAX_CANDIDATES:,}. Pass those of one segment at a time."
        )
    distinct = {line: place for place, line in enumerate(dict.fromkeys(lines))}
    settings = with_language(replace(settings, metrics=[metric], **options), [lines])
    scoring, *others = chosen_metrics(settings, True, source is not None).values()
    if others:
        raise InputError(f"'{metric}' names several metrics. Give one.")
    recipe, text, count = make_recipe(settings), Text(list(distinct), Rewriter()), len(distinct)
    counted: _Counted = {}
    scores = np.empty(count**2)
    for start in range(0, len(scores), BATCH_SEGMENTS):
        span = slice(start, min(start + BATCH_SEGMENTS, len(scores)))
        batch = _Pairs(text, span, counted, recipe, source)
        scores[span] = scoring.segment_scores(checked_statistics(scoring, batch))
    places = np.array([distinct[line] for line in lines], np.intp)
    return scores.reshape(count, count)[np.ix_(places, places)]
