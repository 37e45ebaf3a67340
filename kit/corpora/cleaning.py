"""The rules that drop training pairs, and the checks that a corpus is what it is said to be."""

from collections.abc import Callable, Collection

import numpy as np

from mtkit.metrics import normalize

from ..base.errors import InputError
from ..base.languages import language_name, language_script
from .corpus import Corpus, Side
from .measures import NO_TEXT
from .record import TrackRecord

MAX_LENGTH_RATIO = 3
# Added to both lengths, since short sentences vary most: "Hi" can take four words.
_SLACK_LETTERS = 10


def _empty(corpus: Corpus) -> np.ndarray:
    return np.any([side.keys == NO_TEXT for side in corpus.sides], axis=0)


def _untranslated(corpus: Corpus) -> np.ndarray:
    return (corpus.source.keys == corpus.references[0].keys) & (corpus.source.keys != NO_TEXT)


def _is_foreign(side: Side) -> np.ndarray:
    return side.measures["foreign"] > 2 * side.measures["native"]


def is_mostly_foreign(side: Side) -> bool:
    return 2 * _is_foreign(side).sum() > np.count_nonzero(side.keys)


def _wrong_script(corpus: Corpus) -> np.ndarray:
    return np.any([_is_foreign(side) for side in corpus.sides[:2]], axis=0)


def _wild_length(corpus: Corpus) -> np.ndarray:
    """Judged against the corpus's own median ratio, since scripts differ in letters per word."""
    source, target = (side.measures["length"].astype(float) for side in corpus.sides)
    both = (source > 0) & (target > 0)
    if not both.any():
        return both
    scale = np.sqrt(np.median(target[both] / source[both]))
    ratio = (target / scale + _SLACK_LETTERS) / (source * scale + _SLACK_LETTERS)
    return (ratio > MAX_LENGTH_RATIO) | (ratio < 1 / MAX_LENGTH_RATIO)


def repeated(corpus: Corpus) -> np.ndarray:
    """Pairs that were seen before. Case and punctuation count: "Go." and "Go!" both teach."""
    source, target = corpus.source, corpus.target
    _, group, sizes = np.unique(
        source.keys * np.uint64(3) + target.keys, return_inverse=True, return_counts=True
    )
    rows = np.flatnonzero(sizes[group] > 1)
    first: dict[tuple[str, str], int] = {}
    repeats = np.zeros(len(corpus), bool)
    pairs = zip(source.lines[rows], target.lines[rows], rows.tolist(), strict=True)
    repeats[rows] = [first.setdefault((s.strip(), t.strip()), row) != row for s, t, row in pairs]
    return repeats


RULES: dict[str, Callable[[Corpus], np.ndarray]] = {
    "empty": _empty,
    "untranslated": _untranslated,
    "wrong-script": _wrong_script,
    "length-ratio": _wild_length,
    "duplicate": repeated,
}


def clean(corpus: Corpus, split: str, keep: Collection[str], record: TrackRecord) -> Corpus:
    """A row is counted under the first rule that drops it."""
    for name, rule in RULES.items():
        if name not in keep and (corpus.references or rule not in (_untranslated, _wild_length)):
            corpus = record.drop(corpus, split, name, rule(corpus))
    return corpus


def require_scripts(corpus: Corpus, languages: tuple[str, str]) -> None:
    """Refuse a side that is mostly in another script: the files or the direction are mixed up."""
    for number, side in enumerate(corpus.sides):
        language = languages[number > 0]
        if is_mostly_foreign(side):
            foreign = _is_foreign(side)
            raise InputError(
                f"{corpus.name}: most of the {'target' if number else 'source'} is not in "
                f"{language_name(language)}'s script ({language_script(language)}), such as "
                f"'{side.lines[foreign][0][:60]}'. Check the direction and the columns. If the "
                "text is meant to be in that script, name it in the pair, as in en-ur_Latn, or "
                "pass `keep=wrong-script`."
            )


def unreferenced(corpus: Corpus) -> np.ndarray:
    """The rows that no metric could score."""
    rows = np.all([side.keys == NO_TEXT for side in corpus.references], axis=0)
    for row in np.flatnonzero(rows):
        rows[row] = not any(normalize(side.lines[row]) for side in corpus.references)
    return rows
