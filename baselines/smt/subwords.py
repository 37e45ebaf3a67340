"""Rare words as a stem and endings, for languages with more word forms than any corpus shows."""

import numpy as np
import regex
from sentencepiece import SentencePieceProcessor

from ..tokens import GLUE, learn_pieces
from .sentences import Sentences, encode

# Numbers, addresses, punctuation and the longest strings stay whole.
_SPLITTABLE = regex.compile(r"[\p{L}\p{M}\u200c\u200d]{2,64}")
_BOUNDARY = "▁"
# A word in smaller shreds is likely a name, whose pieces mean nothing.
_SHORTEST_STEM = 3
_MOST_ENDINGS = 3


class Subwords:
    """Byte-pair encoding. An empty model splits nothing."""

    def __init__(self, model: bytes) -> None:
        self.model = model
        self._processor = SentencePieceProcessor(model_proto=model) if model else None

    @classmethod
    def learn(cls, text: Sentences, vocabulary: list[str], min_count: int) -> "Subwords":
        """Make as many pieces as there are words that occur `min_count` times; none for 0."""
        counts = np.bincount(text.words, minlength=text.types).tolist()
        words = {
            word: count
            for word, count in zip(vocabulary, counts, strict=True)
            if count and _SPLITTABLE.fullmatch(word)
        }
        frequent = sum(count >= min_count for count in words.values())
        if not min_count or not 0 < frequent < len(words):
            return cls(b"")
        rows = (f"{word}\t{count}" for word, count in words.items())
        size = frequent + len(set("".join(words))) + 4
        options = {"split_by_unicode_script": False, "max_sentencepiece_length": 32}
        return cls(learn_pieces(rows, size, input_format="tsv", num_threads=1, **options))

    def split(self, token: str) -> list[str]:
        if self._processor is None or not _SPLITTABLE.fullmatch(token):
            return [token]
        pieces = self._processor.encode(token, out_type=str)
        stem, *endings = pieces[1:] if pieces[0] == _BOUNDARY else pieces
        stem = stem.removeprefix(_BOUNDARY)
        if len(stem) < _SHORTEST_STEM or len(endings) > _MOST_ENDINGS:
            return [token]
        return [stem, *(GLUE + ending for ending in endings)]

    def split_corpus(self, text: Sentences, vocabulary: list[str]) -> tuple[Sentences, list[str]]:
        pieces, vocabulary = encode(map(self.split, vocabulary))
        return text.rewrite(pieces), vocabulary
