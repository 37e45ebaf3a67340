"""METEOR (Lavie and Agarwal 2007) as NLTK computes it."""

import re
from collections import defaultdict
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from .base import Mean, WordMetric, columns, f_score, ratio
from .batch import Batch, Streams
from .recipes import Recipe
from .tokenizers import Step

if TYPE_CHECKING:
    from .vocabulary import Tokens

ALPHA, BETA, GAMMA = 0.9, 3.0, 0.5


@cache
def _stemmer() -> Any:
    from nltk.stem.porter import PorterStemmer

    return PorterStemmer()


def _stem(text: str) -> str:
    # Porter's rules rewrite only English suffixes.
    return re.sub(r"(?<!\S)\S*[a-z](?!\S)", lambda word: _stemmer().stem(word[0]), text)


STEMS = Step("porter", _stem, changes=lambda character: "a" <= character <= "z")


class Meteor(Mean, WordMetric):
    title = "METEOR"
    parts = ("precision", "recall", "f1", "fmean")
    folds_case = True

    def settings(self, recipe: Recipe) -> dict[str, str]:
        stages = "exact+stem+wordnet" if recipe.meteor_synonyms else "exact+stem"
        return super().settings(recipe) | {"impl": "nltk", "match": stages}

    def statistics(self, batch: Batch) -> np.ndarray:
        from .linking import link_words

        steps = self.steps(batch.recipe)
        words = batch.streams(steps)
        links = np.full((len(batch.present), len(words.hypotheses.ids)), -1, np.int32)
        taken = np.zeros(len(words.references.ids), np.bool_)
        link_words(words.arrays, words.hypotheses.vocabulary.size, links, taken)
        if batch.recipe.meteor_synonyms or _may_share_stems(words, links, taken):
            stems = batch.streams((*steps, STEMS))
            link_words(stems.arrays, stems.hypotheses.vocabulary.size, links, taken)
            if batch.recipe.meteor_synonyms:
                _link_synonyms(stems, links, taken)

        offsets = words.hypotheses.offsets
        linked = links >= 0
        continues = np.zeros_like(linked)
        continues[:, 1:] = linked[:, :-1] & (np.diff(links) == 1)
        continues[:, offsets[offsets < links.shape[1]]] = False
        matches, chunks = (
            _count_by_segment(flags, offsets) for flags in (linked, linked & ~continues)
        )

        precision, recall = (ratio(matches, length) for length in words.lengths)
        f1 = f_score(precision, recall)
        fmean = ratio(precision * recall, ALPHA * precision + (1 - ALPHA) * recall)
        score = (1 - GAMMA * ratio(chunks, matches) ** BETA) * fmean
        return batch.best(columns(score, precision, recall, f1, fmean, 1), score)


def _count_by_segment(flags: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    return np.array([np.diff(np.searchsorted(np.flatnonzero(row), offsets)) for row in flags])


def _may_share_stems(words: Streams, links: np.ndarray, taken: np.ndarray) -> bool:
    """Whether stemming could add a link. If not, the slow import of NLTK is spared.

    A stem keeps its word's first letter, and differs from the word only if that ends in a to z.
    """

    def initials(tokens: "Tokens", places: np.ndarray, file: Any) -> tuple[np.ndarray, np.ndarray]:
        pair = file * len(words.hypotheses.lengths) + np.searchsorted(
            tokens.offsets, places, "right"
        )
        first, last = tokens.vocabulary.ends(tokens.ids[places])
        keys = pair << 21 | first
        return keys, keys[(last >= ord("a")) & (last <= ord("z"))]

    files, places = np.nonzero(links < 0)
    found, found_english = initials(words.hypotheses, places, files)
    wanted, wanted_english = initials(words.references, np.flatnonzero(~taken), 0)
    return any(
        english.size and not set(english.tolist()).isdisjoint(others.tolist())
        for english, others in ((found_english, wanted), (wanted_english, found))
    )


def _link_synonyms(stems: Streams, links: np.ndarray, taken: np.ndarray) -> None:
    """NLTK's last stage, which looks up the stems that the stage before left unlinked."""
    from .wordnet import load_wordnet, synonyms

    load_wordnet()  # Whether its absence is an error must not depend on the hypotheses.
    ids = np.union1d(stems.hypotheses.ids, stems.references.ids)
    spellings = dict(zip(ids.tolist(), stems.hypotheses.vocabulary.text(ids).split(), strict=True))
    hypotheses, hypothesis_offsets, references, offsets = (part.tolist() for part in stems.arrays)
    for pair in range(len(offsets) - 1):
        file, segment = divmod(pair, len(hypothesis_offsets) - 1)
        free = defaultdict(list)
        for place in range(offsets[pair], offsets[pair + 1]):
            if not taken[place]:
                free[spellings[references[place]]].append(place)
        for word in reversed(range(hypothesis_offsets[segment], hypothesis_offsets[segment + 1])):
            if free and links[file, word] < 0:
                names = synonyms(spellings[hypotheses[word]])
                if options := [free[name] for name in names if free.get(name)]:
                    links[file, word] = max(options, key=lambda places: places[-1]).pop()
