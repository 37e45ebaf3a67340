"""Truecasing: capitals that only mark an opening come off for training, and go back afterwards."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from .tokens import GLUE, is_word

_WORD, _START = "word", "start"
LINE_OPENINGS = [f"{_START} {_START}", *(f"{_START} {sign}{GLUE}" for sign in "\"'“‘«([")]


class Truecaser:
    """`capitals` are the words that keep their form. `contexts` are those that call for a capital.

    A context is the two tokens before a word, with every word written as `_WORD` and the edge of
    the line as `_START`.
    """

    def __init__(self, capitals: Iterable[str], contexts: Iterable[str]) -> None:
        self.capitals, self.contexts = set(capitals), set(contexts)

    @classmethod
    def learn(cls, sentences: Sequence[list[str]]) -> "Truecaser":
        openings = Counter((s[n], context) for s in sentences for n, context in _openings(s))
        inner = Counter(chain.from_iterable(sentences))
        for (token, _), count in openings.items():
            inner[token] -= count
        capitals = {t for t in inner if t != t.lower() and inner[t] >= inner[t.lower()]}
        votes: Counter[str] = Counter()
        for (token, context), count in openings.items():
            if token not in capitals:
                votes[context] += count * (token[0].isupper() - token[0].islower())
        return cls(capitals, +votes)

    def truecase(self, tokens: list[str]) -> list[str]:
        cased = tokens.copy()
        for n, context in _openings(tokens):
            if context in self.contexts and tokens[n] not in self.capitals:
                cased[n] = tokens[n].lower()
        return cased

    def recase(self, tokens: list[str]) -> list[str]:
        cased = tokens.copy()
        for n, context in _openings(tokens):
            token = tokens[n]
            if context in self.contexts and token.islower() and "." not in token:  # not an address
                cased[n] = token[0].title() + token[1:]
        return cased


def _openings(tokens: list[str]) -> Iterator[tuple[int, str]]:
    """The place and context of each token that does not follow a word."""
    earlier = previous = _START
    for n, token in enumerate(tokens):
        if previous != _WORD:
            yield n, f"{earlier} {previous}"
        earlier, previous = previous, _WORD if is_word(token) else token
