"""One language's units: text to token ids, and back to detokenized text."""

import base64
import random
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import regex
import sentencepiece

from mtkit.base.errors import InputError

from ..casing import LINE_OPENINGS, Truecaser
from ..tokens import detokenize, learn_pieces, tokenize
from .preparation import simplify
from .settings import TextSettings

PAD, UNKNOWN, START, END = range(4)
_SPECIALS = ["<pad>", "<unk>", "<s>", "</s>"]
_SPACE = "▁"
# A word or sign keeps the space before it, as in SentencePiece, so joining undoes the split.
_WORD_OR_SIGN = regex.compile(rf"{_SPACE}?(?:\w+|[^{_SPACE}])")


class Vocabulary:
    """Words and characters come from a list; BPE and unigram pieces from SentencePiece."""

    def __init__(self, stored: dict[str, Any], settings: TextSettings) -> None:
        self.stored = stored
        self._settings = settings
        self._truecaser = Truecaser(stored["capitals"], stored.get("contexts", LINE_OPENINGS))
        self._subwords = None
        if "sentencepiece" in stored:
            model = base64.b64decode(stored["sentencepiece"])
            self._subwords = sentencepiece.SentencePieceProcessor(model_proto=model)
            if self._subwords.eos_id() != END:
                raise ValueError("the SentencePiece model has no end of sentence")
            self.pieces = [self._subwords.id_to_piece(id_) for id_ in range(len(self._subwords))]
        else:
            self.pieces = stored["pieces"]
        self._ids = {piece: id_ for id_, piece in enumerate(self.pieces)}
        self.space = self._ids.get(_SPACE, START)

    @classmethod
    def learn(cls, lines: Sequence[str], settings: TextSettings) -> "Vocabulary":
        """`settings.vocabulary` is a ceiling, raised if need be to hold every character."""
        lines = [simplify(line, settings) for line in lines]
        stored: dict[str, Any] = {"capitals": []}
        if settings.case == "true":
            truecaser = Truecaser.learn(sentences := [*map(tokenize, lines)])
            stored = {name: sorted(words) for name, words in vars(truecaser).items()}
            lines = [detokenize(truecaser.truecase(tokens)) for tokens in sentences]
        words = Counter(chain.from_iterable(map(str.split, lines)))
        if words and settings.units in ("bpe", "unigram"):
            stored["sentencepiece"] = base64.b64encode(_learn_subwords(words, settings)).decode()
        else:
            counts: Counter[str] = Counter()
            for word, count in words.items():
                for piece in _split(word, settings.units):
                    counts[piece] += count
            commonest = counts.most_common(settings.vocabulary - len(_SPECIALS))
            kept = [piece for piece, count in commonest if count >= settings.min_count]
            if not set(kept) - {_SPACE}:
                raise InputError(
                    "The source or target vocabulary would be empty. Lower min_count, "
                    "or set letters_only=false."
                )
            stored["pieces"] = _SPECIALS + kept
        return cls(stored, settings)

    def __len__(self) -> int:
        return len(self.pieces)

    @cached_property
    def halves(self) -> np.ndarray:
        """[units, 2]: the two commonest units that spell each, or else the unit itself and PAD."""
        table = [(id_, PAD) for id_ in range(len(self))]
        for id_, piece in enumerate(self.pieces[END + 1 :], END + 1):
            cuts = ((piece[:end], piece[end:]) for end in range(1, len(piece)))
            known = [(self._ids[a], self._ids[b]) for a, b in cuts if {a, b} <= self._ids.keys()]
            table[id_] = min(known, key=sum, default=table[id_])
        return np.array(table)

    def encode(self, lines: Sequence[str]) -> list[list[int]]:
        """Ids for normalized lines, each closed by END."""
        lines = [simplify(line, self._settings) for line in lines]
        if self._settings.case == "true":
            lines = [detokenize(self._truecaser.truecase(tokenize(line))) for line in lines]
        if self._subwords is not None:
            return self._subwords.encode(lines, add_eos=True)
        find = self._ids.get
        return [
            [*(find(piece, UNKNOWN) for piece in _split(line, self._settings.units)), END]
            for line in lines
        ]

    def decode(self, ids: Sequence[int]) -> str:
        text = "".join(self.pieces[id_] for id_ in ids if id_ > END)
        text = " ".join(text.replace(_SPACE, " ").split())
        if self._settings.case == "true":
            return detokenize(self._truecaser.recase(tokenize(text)))
        return text


def _split(line: str, units: str) -> Sequence[str]:
    marked = _SPACE + line.replace(" ", _SPACE)
    return _WORD_OR_SIGN.findall(marked) if units == "word" else marked


def _learn_subwords(words: Counter[str], settings: TextSettings) -> bytes:
    characters = len(set("".join(words)) | {_SPACE})
    if settings.units == "bpe":
        # Merges depend only on word counts, which are far quicker to read than the text.
        sentences = [f"{word[:1000]}\t{count}" for word, count in words.items()]
    else:
        # Unigram picks its first candidates among substrings that recur in what it reads.
        # SentencePiece 0.2.2 takes quadratic time over a run of one word, so they are shuffled.
        sentences = [word[:1000] for word in words.elements()]
        random.Random(0).shuffle(sentences)
    size = max(settings.vocabulary, characters + len(_SPECIALS))
    ids = {"pad_id": PAD, "unk_id": UNKNOWN, "bos_id": START, "eos_id": END}
    format = "tsv" if settings.units == "bpe" else "text"
    return learn_pieces(sentences, size, settings.units, input_format=format, num_threads=2, **ids)
