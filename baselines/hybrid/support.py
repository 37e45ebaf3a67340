"""How well the phrase table accounts for a translation, whichever model wrote it.

A network drops and invents words without loss of fluency, so its own score cannot show either.
"""

import numpy as np

from ..smt.phrases import FEATURES
from ..smt.sentences import Sentences, offsets, ranges
from ..smt.system import System
from ..smt.table import span_keys

_COLUMNS = [list(FEATURES).index(name) for name in ("phrase_forward", "phrase_reverse")]
_LONGEST = 4  # target tokens in a phrase
_FLOOR = 0.003  # the support of a token that no phrase pair covers


def support(smt: System, segment: str, texts: list[str]) -> np.ndarray:
    """[texts, 3]: summed log support of the target's tokens, and twice of the source's.

    A token's support adds up the probabilities of the phrase pairs that cover it and occur on both
    sides: the forward ones for the target, and for the source the forward and then the reverse.
    """
    size, options = smt.model.prepare(smt.codec.read(segment)[0])[:2]
    lengths = np.diff(options.first_words)
    keys = span_keys(options.words, options.first_words[:-1], lengths)
    phrases, numbers = np.unique(keys, return_inverse=True)
    forward, reverse = np.exp(options.features[:, _COLUMNS]).T

    rows = [smt.codec.read_target(text) for text in texts]
    words = np.array([word for row in rows for word in row], np.int32)
    target = Sentences(words, offsets(np.array([*map(len, rows)])), 0)
    owners = target.owners
    room = target.lengths[owners] - target.positions
    starts, extra = np.nonzero(np.arange(_LONGEST) < room[:, None])
    keys = span_keys(words, starts, extra + 1)
    found = phrases.searchsorted(keys).clip(max=len(phrases) - 1)
    starts, extra, found = (column[phrases[found] == keys] for column in (starts, extra, found))
    tokens = _log_support(starts, extra + 1, np.bincount(numbers, forward)[found], len(words))
    columns = [np.bincount(owners, tokens, len(texts))]

    occurs = np.zeros((len(texts), len(phrases)), bool)
    occurs[owners[starts], found] = True
    text, option = np.nonzero(occurs[:, numbers] | (lengths == 0))
    spans = text * size + options.starts[option], (options.ends - options.starts)[option]
    for probabilities in forward, reverse:
        tokens = _log_support(*spans, probabilities[option], len(texts) * size)
        columns.append(tokens.reshape(len(texts), size).sum(axis=1))
    return np.column_stack(columns)


def _log_support(
    starts: np.ndarray, lengths: np.ndarray, probabilities: np.ndarray, tokens: int
) -> np.ndarray:
    sums = np.bincount(ranges(starts, lengths), probabilities.repeat(lengths), tokens)
    return np.log((sums + _FLOOR).clip(max=1))
