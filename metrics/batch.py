"""What a metric sees: a run of hypotheses with their references, as text or as ids.

The kernels load on first use, since reducing stored statistics needs no Numba.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from .recipes import Recipe
from .tokenizers import Steps, apply_steps

if TYPE_CHECKING:
    from .rewriting import Text
    from .vocabulary import Arrays, Tokens


@dataclass(frozen=True)
class Streams:
    """Both sides in one vocabulary. The references come file after file."""

    hypotheses: Tokens
    references: Tokens

    @property
    def arrays(self) -> Arrays:
        hypotheses, references = self.hypotheses, self.references
        return hypotheses.ids, hypotheses.offsets, references.ids, references.offsets

    @property
    def lengths(self) -> tuple[np.ndarray, np.ndarray]:
        """Of the hypotheses [segments] and of the references [files, segments]."""
        lengths = self.hypotheses.lengths
        return lengths, self.references.lengths.reshape(-1, len(lengths))

    def edits(self, measure: str) -> np.ndarray:
        """See `count_edits`."""
        from .edits import MEASURES, count_edits

        return count_edits(self.arrays, self.hypotheses.vocabulary.size, MEASURES.index(measure))


class Batch:
    """Up to a few thousand segments. Metrics that ask for the same counts share them."""

    def __init__(
        self,
        hypotheses: Text,
        references: Text,
        present: np.ndarray,
        recipe: Recipe,
        sources: Sequence[str] = (),
    ) -> None:
        self.recipe = recipe
        self.sources = sources  # As they were given: a recipe is for the target language.
        self.present = present  # [files, segments]: False where that reference is blank.
        self._hypotheses = hypotheses
        self._references = references
        self._matches: dict[tuple[Steps, int], np.ndarray] = {}

    @cached_property
    def hypotheses(self) -> list[str]:
        """The recipe's text of each hypothesis."""
        return [apply_steps(self.recipe.text, line) for line in self._hypotheses.lines]

    @cached_property
    def references(self) -> list[list[str]]:
        """For each segment, the recipe's text of the references that it has."""
        return [[apply_steps(self.recipe.text, line) for line in each] for each in self.as_given[1]]

    @cached_property
    def as_given(self) -> tuple[Sequence[str], list[list[str]]]:
        """`hypotheses` and `references`, untouched by the recipe."""
        lines = self._references.lines
        return self._hypotheses.lines, [
            [lines[file * self.present.shape[1] + segment] for file in np.flatnonzero(present)]
            for segment, present in enumerate(self.present.T)
        ]

    def streams(self, steps: Steps) -> Streams:
        return Streams(self._hypotheses.tokens(steps), self._references.tokens(steps))

    def ngrams(self, steps: Steps, orders: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """N-grams in each hypothesis, in each reference, and matched (see `count_matches`).

        The shapes are [segments, orders], [files, segments, orders], [files + 1, segments, orders].
        """
        if (steps, orders) not in self._matches:
            self._matches[steps, orders] = self._count_matches(steps, orders)
        found, wanted = (
            np.maximum(side.lengths(steps)[:, None] - np.arange(orders), 0)
            for side in (self._hypotheses, self._references)
        )
        return found, wanted.reshape(-1, *found.shape), self._matches[steps, orders]

    def _count_matches(self, steps: Steps, orders: int) -> np.ndarray:
        from .ngrams import count_matches

        return count_matches(self.streams(steps).arrays, orders)

    def best(self, statistics: np.ndarray, merit: np.ndarray) -> np.ndarray:
        """From [files, segments, k], the row of each segment's first reference of highest merit."""
        if len(statistics) == 1:
            return statistics[0]
        files = np.where(self.present, merit, -np.inf).argmax(axis=0)
        return statistics[files, np.arange(len(files))]
