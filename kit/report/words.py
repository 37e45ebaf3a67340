"""Words as a reader sees them: numbered for counting, or located for marking differences."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import regex
from rapidfuzz.distance import LCSseq

from mtkit.metrics import normalize
from mtkit.metrics.recipes import make_recipe
from mtkit.metrics.scorer import BATCH_SEGMENTS
from mtkit.metrics.settings import DEFAULTS, Settings
from mtkit.metrics.tokenizers import Step

from ..base.languages import UNSPACED

_LETTERS = rf"[[\p{{L}}\p{{M}}\p{{N}}\u200c\u200d]--[{UNSPACED}]]+"
_FLAG = (
    r"\p{RI}{2}"  # A grapheme too, but one that `\X` finds only by rereading all flags before it.
)
# Where no spaces are written, each grapheme is a word, as is any punctuation mark.
_WORD = regex.compile(rf"(?V1){_LETTERS}(?:(?:['’]|(?<=\d)[.,](?=\d)){_LETTERS})*|{_FLAG}|(?=\S)\X")
_SPLIT = Step(
    "words",
    lambda text: "\n".join(" ".join(_WORD.findall(line)) for line in text.split("\n")),
    changes=lambda character: not regex.match(f"(?V1){_LETTERS}", character),
)

# Text and whether it differs. Joined, the spans of a segment give its normalized text.
Spans = list[tuple[str, bool]]


@dataclass(frozen=True)
class Words:
    """A text's words as numbers, all segments in a row. `lengths` is [segments]."""

    ids: np.ndarray
    lengths: np.ndarray

    @property
    def segments(self) -> np.ndarray:
        """The segment of each word."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)


def number_words(
    texts: Sequence[Sequence[str]], settings: Settings = DEFAULTS
) -> tuple[list[Words], list[str]]:
    """The words of each text, and the vocabulary that they share, with some words to spare."""
    from mtkit.metrics.rewriting import Rewriter, Text

    rewriter = Rewriter()
    steps = (*make_recipe(replace(settings, recipe="standard")).text, _SPLIT)
    words = []
    for text in texts:
        lines = [line.replace("\n", " ") for line in text]
        batches = [
            Text(lines[start : start + BATCH_SEGMENTS], rewriter).tokens(steps)
            for start in range(0, max(1, len(lines)), BATCH_SEGMENTS)
        ]
        ids = np.concatenate([batch.ids for batch in batches], dtype=np.int64)
        words.append(Words(ids, np.concatenate([batch.lengths for batch in batches])))
    vocabulary = rewriter.vocabulary
    return words, vocabulary.text(np.arange(vocabulary.size, dtype=np.uint32)).split()


def count_words(lines: Sequence[str], settings: Settings = DEFAULTS) -> dict[str, int]:
    (words,), vocabulary = number_words([lines], settings)
    return dict(zip(vocabulary, np.bincount(words.ids).tolist(), strict=False))


def word_differences(first: str, second: str, language: str | None = None) -> tuple[Spans, Spans]:
    """Both segments, with the words marked that lie outside their longest common subsequence."""
    texts = [
        "\n".join(normalize(line, language) for line in text.split("\n"))
        for text in (first, second)
    ]
    found = [list(_WORD.finditer(text)) for text in texts]
    changes: tuple[list[tuple[int, int]], ...] = [], []
    for step in LCSseq.opcodes(*([word[0] for word in words] for words in found)):
        bounds = (step.src_start, step.src_end), (step.dest_start, step.dest_end)
        for words, (start, end), changed in zip(found, bounds, changes, strict=True):
            if step.tag != "equal" and start < end:
                changed.append((words[start].start(), words[end - 1].end()))
    return _spans(texts[0], changes[0]), _spans(texts[1], changes[1])


def _spans(text: str, changes: Sequence[tuple[int, int]]) -> Spans:
    cuts = [0, *chain.from_iterable(changes), len(text)]
    pieces = [(text[cuts[i] : cuts[i + 1]], i % 2 == 1) for i in range(len(cuts) - 1)]
    return [piece for piece in pieces if piece[0]]
