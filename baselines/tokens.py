"""Tokens that remember their spacing, so that no language needs a detokenizer of its own."""

import io
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

import regex

from mtkit.base.languages import UNSPACED
from mtkit.metrics import normalize

# Marks the side of a token that had no space. It is whitespace to Python, so no token holds it.
GLUE = "\x1f"

_LETTER = rf"[[\p{{L}}\p{{M}}\u200c\u200d]--[{UNSPACED}]]"
_TOKEN = regex.compile(
    rf"""(?:https?://|www\.|[a-z0-9._+-]{{1,64}}@)[!-~]*[a-z0-9/]  # an address
    | \d+(?:[.,:/]\d+)*
    | (?<={_LETTER})['’]{_LETTER}+  # a clitic
    | {_LETTER}(?:{_LETTER}|[0-9])*
    | \X""",
    regex.VERBOSE | regex.VERSION1 | regex.IGNORECASE,
)
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]")
_CORE = regex.compile(rf"{_WORD.pattern}(?:.*{_WORD.pattern})?")


@lru_cache(100_000)
def is_word(token: str) -> bool:
    """As opposed to punctuation."""
    return _WORD.search(token) is not None


def tokenize(text: str) -> list[str]:
    """Where two tokens touch, the punctuation takes the mark, or else the second token."""
    tokens: list[str] = []
    for chunk in text.split():
        first, *others = _TOKEN.findall(chunk)
        tokens.append(first)
        for token in others:
            if is_word(token) and not is_word(tokens[-1]):
                tokens[-1] += GLUE
                tokens.append(token)
            else:
                tokens.append(GLUE + token)
    return tokens


def detokenize(tokens: Iterable[str]) -> str:
    return " ".join(tokens).replace(" " + GLUE, "").replace(GLUE + " ", "").replace(GLUE, "")


def fold(token: str) -> str:
    """A source token as the model knows it: case and spacing make no difference."""
    return token.strip(GLUE).lower()


def bare(token: str) -> str:
    """In lower case, and without the punctuation around a word."""
    word = _CORE.search(token)
    return (word[0] if word else token).lower()


def tokenize_corpus(lines: Iterable[str], language: str | None) -> list[list[str]]:
    """Normalize and tokenize, doing each distinct run of non-spaces once."""
    split = cache(lambda chunk: tokenize(normalize(chunk, language)))
    return [[token for chunk in line.split() for token in split(chunk)] for line in lines]


def learn_pieces(lines: Iterable[str], size: int, kind: str = "bpe", /, **options: Any) -> bytes:
    """A SentencePiece model of at most `size` pieces, which keeps every character as it is."""
    from sentencepiece import SentencePieceTrainer

    model = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=model,
        model_type=kind,
        vocab_size=size,
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        minloglevel=2,
        **options,
    )
    return model.getvalue()
