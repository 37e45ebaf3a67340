"""From a line to the model's word numbers, and from its word numbers back to a line."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ..casing import Truecaser
from ..corpus import ParallelText
from ..tokens import detokenize, fold, is_word, tokenize, tokenize_corpus
from .sentences import Sentences, encode
from .settings import SharedSettings
from .subwords import Subwords

# Target pieces can join into words that do not exist, which pays only where words are long.
_LONG_WORDS = 6.5
_TARGET_MIN_COUNT = 6
_REMEMBERED_TOKENS = 50_000


@dataclass(frozen=True)
class Codec:
    source_tokens: list[str]
    target_tokens: list[str]
    capital_contexts: list[str]
    subwords: Subwords
    target_subwords: Subwords
    capitals: Sequence[str] = ()

    def read(self, segment: str) -> tuple[np.ndarray, list[str]]:
        """Source numbers, -1 for an unknown word; and for each, the text to pass through."""
        numbers: list[int] = []
        surfaces: list[str] = []
        for token in tokenize(segment):
            pieces, surface = self._read_token(token)
            numbers += pieces
            surfaces += [surface] + [""] * (len(pieces) - 1)
        return np.array(numbers, np.int32), surfaces

    def read_target(self, translation: str) -> list[int]:
        """The numbers that `write` would make this text from. An unknown word has no word's."""
        tokens = self._truecaser.truecase(tokenize(translation))
        pieces = (piece for token in tokens for piece in self.target_subwords.split(token))
        return [self._target_numbers.get(piece, len(self.target_tokens) + 1) for piece in pieces]

    def write(self, words: Sequence[int], surfaces: list[str], *, cased: bool = True) -> str:
        """Word `-1 - j` is source token `j`, passed through."""
        vocabulary = self.target_tokens
        tokens = [vocabulary[word] if word >= 0 else surfaces[-1 - word] for word in words]
        tokens = [token for token in tokens if token]
        return detokenize(self._truecaser.recase(tokens) if cased else tokens)

    def _pass_through(self, token: str) -> str:
        """Digits of any script become 0 to 9, where the target text writes those."""
        if not self._ascii_digits:
            return token
        return "".join(str(unicodedata.decimal(character, character)) for character in token)

    @cached_property
    def _read_token(self) -> Callable[[str], tuple[list[int], str]]:
        numbers = {token: number for number, token in enumerate(self.source_tokens)}

        @lru_cache(_REMEMBERED_TOKENS)
        def read(token: str) -> tuple[list[int], str]:
            stem, *endings = (numbers.get(p, -1) for p in self.subwords.split(fold(token)))
            known = [ending for ending in endings if ending >= 0 and stem >= 0]
            return [stem, *known], self._pass_through(token)

        return read

    @cached_property
    def _target_numbers(self) -> dict[str, int]:
        return {token: number for number, token in enumerate(self.target_tokens)}

    @cached_property
    def _truecaser(self) -> Truecaser:
        return Truecaser(self.capitals, self.capital_contexts)

    @cached_property
    def _ascii_digits(self) -> bool:
        numbers = [token.isascii() for token in self.target_tokens if token.isdecimal()]
        return 2 * sum(numbers) >= len(numbers)


def prepare(
    text: ParallelText, mono: Sequence[str], languages: tuple[str, str], settings: SharedSettings
) -> tuple[Codec, Sentences, Sentences, Sentences]:
    """The codec, both sides of the pairs fit to align, and all the target text with `mono`."""
    source, source_words = encode(map(fold, s) for s in tokenize_corpus(text.sources, languages[0]))
    targets = tokenize_corpus([*text.targets, *mono], languages[1])
    truecaser = Truecaser.learn(targets)
    target, target_words = encode(map(truecaser.truecase, targets))
    subwords = Subwords.learn(source, source_words, getattr(settings, "source_min_count", 0))
    source, source_tokens = subwords.split_corpus(source, source_words)
    target_min_count = getattr(settings, "target_min_count", 0)
    if target_min_count is None:
        target_min_count = _TARGET_MIN_COUNT * _agglutinative(target, target_words)
    translated = target.select(np.arange(len(text)))
    target_subwords = Subwords.learn(translated, target_words, target_min_count)
    target, target_tokens = target_subwords.split_corpus(target, target_words)
    lengths = np.stack((source.lengths, target.lengths[: len(text)]))
    fit = np.flatnonzero((lengths.min(axis=0) > 0) & (lengths.max(axis=0) <= settings.max_length))
    contexts, capitals = sorted(truecaser.contexts), sorted(truecaser.capitals)
    codec = Codec(source_tokens, target_tokens, contexts, subwords, target_subwords, capitals)
    written = target.select(np.flatnonzero(target.lengths))
    return codec, source.select(fit), target.select(fit), written


def _agglutinative(text: Sentences, vocabulary: list[str]) -> bool:
    """Judged by the mean length of a word."""
    counts = np.bincount(text.words, minlength=text.types) * [*map(is_word, vocabulary)]
    return bool(counts @ [*map(len, vocabulary)] > _LONG_WORDS * counts.sum())
