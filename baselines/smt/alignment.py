"""Word alignment from start to finish: the training schedules, and `align` for plain text."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mtkit.base.errors import InputError, one_of
from mtkit.metrics import normalize

from ..corpus import ParallelText
from ..tokens import bare
from .bitext import Bitext, make_bitext
from .fertility import Model3
from .hmm import AgreeingHmms
from .ibm import Model1, Model2
from .sentences import Sentences, encode
from .symmetrization import HEURISTICS, symmetrize
from .table import group

MODELS = ("hmm", "ibm1", "ibm2", "ibm3")
MAX_WORDS = 1000
# Most pairs of lengths occur in few sentences, whose positions a bare table would learn by heart.
_POSITION_SMOOTHING = 0.5


def _iterate(step: Callable[[], object], iterations: int, deadline: float) -> None:
    """Past the deadline, each model still gets one iteration."""
    for _ in range(iterations):
        step()
        if time.monotonic() > deadline:
            break


def hmm_links(
    source: Sentences, target: Sentences, iterations: Sequence[int], deadline: float = math.inf
) -> tuple[np.ndarray, np.ndarray]:
    """`iterations` are those without the model of jumps, then with it."""
    model = AgreeingHmms(make_bitext(source, target))
    _iterate(model.step, iterations[0], deadline)
    model.use_jumps = iterations[1] > 0
    _iterate(model.step, iterations[1], deadline)
    return model.links()


def train_ibm(
    bitext: Bitext, iterations: Sequence[int], null: bool = True, deadline: float = math.inf
) -> Any:
    """IBM Models 1, 2 and 3 in turn, as far as `iterations` has a number for each."""
    model: Any = Model1(bitext, null=null)
    for successor, count in zip((None, Model2, Model3), iterations, strict=False):
        if successor:
            model = successor(model, smoothing=_POSITION_SMOOTHING)
        _iterate(model.step, count, deadline)
    return model


@dataclass(frozen=True)
class Alignment:
    # For each pair, (source position, target position), counting whitespace tokens from 0.
    links: list[list[tuple[int, int]]]
    # (source word, target word, the share of the source word's links, their number)
    lexicon: list[tuple[str, str, float, int]]

    def lines(self) -> list[str]:
        """One line of `i-j` for each pair."""
        return [" ".join(f"{i}-{j}" for i, j in pair) for pair in self.links]


def align(
    sources: Sequence[str],
    targets: Sequence[str],
    *,
    model: str = MODELS[0],
    heuristic: str = HEURISTICS[0],
    iterations: int = 5,
    names: tuple[str, str] = ("the sources", "the targets"),
) -> Alignment:
    """Align whitespace tokens. Words are compared normalized, in lower case, without the
    punctuation around them. A pair with a blank side gets no links.

    Each model in the chain up to `model` trains for `iterations`. Errors call the sides by `names`.
    """
    model = one_of("alignment model", model, MODELS)
    heuristic = one_of("symmetrization", heuristic, HEURISTICS)
    if iterations < 1:
        raise InputError(f"`iterations={iterations}`: give 1 or more.")
    ParallelText(sources, targets)  # It refuses sides of different lengths.
    source, source_words = _words(sources, names[0])
    target, target_words = _words(targets, names[1])
    kept = np.flatnonzero(source.lengths * target.lengths)
    links: list[list[tuple[int, int]]] = [[] for _ in sources]
    if not len(kept):
        return Alignment(links, [])
    source, target = source.select(kept), target.select(kept)
    if model == "hmm":
        forward, reverse = hmm_links(source, target, [iterations] * 2)
    else:
        forward, reverse = (
            train_ibm(make_bitext(*sides), [iterations] * MODELS.index(model)).links()
            for sides in ((source, target), (target, source))
        )
    found = symmetrize(source, target, forward, reverse, heuristic)
    places = source.positions[found.source].tolist(), target.positions[found.target].tolist()
    pairs, bounds = list(zip(*places, strict=True)), found.source.searchsorted(source.starts)
    for line, start, end in zip(kept, bounds[:-1], bounds[1:], strict=True):
        links[line] = pairs[start:end]
    linked = source.words[found.source], target.words[found.target]
    return Alignment(links, _lexicon(*linked, source_words, target_words))


def _words(lines: Sequence[str], name: str) -> tuple[Sentences, list[str]]:
    text, tokens = encode(line.split() for line in lines)
    if len(long := np.flatnonzero(text.lengths > MAX_WORDS)):
        raise InputError(
            f"{name}, line {long[0] + 1}: {text.lengths[long[0]]:,} words, and the limit is "
            f"{MAX_WORDS:,}. Split the text into sentences."
        )
    words, vocabulary = encode([bare(normalize(token))] for token in tokens)
    return text.rewrite(words), vocabulary


def _lexicon(
    sources: np.ndarray, targets: np.ndarray, source_words: list[str], target_words: list[str]
) -> list[tuple[str, str, float, int]]:
    pairs, firsts = group(sources, targets)
    totals = np.bincount(sources).tolist()
    rows = np.column_stack((sources[firsts], targets[firsts], np.bincount(pairs))).tolist()
    entries = [(source_words[s], target_words[t], n / totals[s], n) for s, t, n in rows]
    return sorted(entries, key=lambda entry: (entry[0], -entry[3], entry[1]))
