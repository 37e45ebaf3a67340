"""Segments as token streams, with each distinct word rewritten only once."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from .tokenizers import Step, Steps, apply_steps
from .vocabulary import Tokens, Vocabulary, substitute

_UNASKED, _FAILS, _PASSES = range(3)


@cache
def _answers(test: Callable[[str], bool]) -> np.ndarray:
    """What `test` says of each code point, filled in as they turn up."""
    return np.zeros(0x110000, np.uint8)


def _any_character(
    test: Callable[[str], bool], codes: np.ndarray, starts: np.ndarray
) -> np.ndarray:
    """For each word, given as code points from its start, whether one of them passes."""
    answers = _answers(test)
    found = answers.take(codes)
    if not found.all():
        for code in np.flatnonzero(np.bincount(codes[found == _UNASKED])).tolist():
            answers[code] = _PASSES if not chr(code).isspace() and test(chr(code)) else _FAILS
        found = answers.take(codes)
    return np.maximum.reduceat(found, starts) == _PASSES


class _Rewrites:
    """A step makes `pieces[starts[id]:stops[id]]` of a word. The stop is 0 until that is known."""

    def __init__(self) -> None:
        self.pieces = np.zeros(1, np.uint32)
        self.spans = np.zeros((2, 0), np.uint64)

    def unknown(self, words: Tokens) -> np.ndarray:
        size = words.vocabulary.size
        if size > self.spans.shape[1]:
            self.spans = np.hstack([self.spans, np.zeros((2, size), np.uint64)])
        present = np.zeros(self.spans.shape[1], np.bool_)
        present[words.ids] = True
        return np.flatnonzero(present & (self.spans[1] == 0)).astype(np.uint32)

    def add(self, ids: np.ndarray, pieces: np.ndarray, offsets: np.ndarray) -> None:
        offsets = offsets + len(self.pieces)
        self.pieces = np.concatenate([self.pieces, pieces])
        self.spans[0, ids], self.spans[1, ids] = offsets[:-1], offsets[1:]


class Rewriter:
    """One vocabulary for every stage of the text, and what each step makes of each word."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.vocabulary = Vocabulary()
        self._rewrites: dict[Step, _Rewrites] = defaultdict(_Rewrites)

    @property
    def characters(self) -> int:
        with self._lock:
            return self.vocabulary.characters

    def rewrite(self, step: Step, words: Tokens) -> Tokens:
        """Take `words` through the step, running it only on new words that it may change."""
        with self._lock:
            rewrites = self._rewrites[step]
            new = rewrites.unknown(words)
            if len(new) and step.changes:
                codes, offsets = self.vocabulary.code_points(new)
                changed = _any_character(step.changes, codes, offsets[:-1])
                kept, new = new[~changed], new[changed]
                rewrites.add(kept, kept, np.arange(len(kept) + 1))
            text = self.vocabulary.text(new) if len(new) else ""
        # Unlocked: a system of nothing but new words takes seconds, and others must not wait.
        tokens = self.encode(step.apply(text), len(new)) if text else None
        with self._lock:
            if tokens is not None:
                rewrites.add(new, tokens.ids, tokens.offsets)
            ids, offsets = substitute(words.ids, words.offsets, rewrites.pieces, *rewrites.spans)
        return Tokens(ids, offsets, self.vocabulary)

    def encode(self, text: str, lines: int) -> Tokens:
        with self._lock:
            return self.vocabulary.encode(text, lines)


class Text:
    """Segments without line breaks, and the token streams that have been asked of them."""

    def __init__(self, lines: Sequence[str], rewriter: Rewriter) -> None:
        self.lines = lines
        self._rewriter = rewriter
        self._lock = threading.RLock()
        self._streams: dict[Steps, Tokens] = {}

    def lengths(self, steps: Steps) -> np.ndarray:
        return self.tokens(steps).lengths

    def tokens(self, steps: Steps) -> Tokens:
        with self._lock:
            if steps not in self._streams:
                if steps and steps[-1].per_word:
                    stream = self._rewriter.rewrite(steps[-1], self.tokens(steps[:-1]))
                else:
                    lines = (
                        [apply_steps(steps, line) for line in self.lines] if steps else self.lines
                    )
                    stream = self._rewriter.encode("\n".join([*lines, ""]), len(lines))
                self._streams[steps] = stream
            return self._streams[steps]
