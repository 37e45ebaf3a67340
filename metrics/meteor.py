"""METEOR (Lavie and Agarwal 2007) as NLTK computes it."""

import re
from collections import defaultdict
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from .base import Mean, WordMetric, columns, f_score, ratio
from .batch import Batch, Streams
from .recipes import Recipe
from .tokenizers import Step

ALPHA, BETA, GAMMA = 0.9, 3.0, 0.5


@cache
def _stemmer() -> Any:
    """NLTK's, from its own file alone, whose imports serve only a base class and a demo.

    Importing NLTK loads `scipy.stats`, which takes longer than scoring a test set in every metric.
    """
    nltk: Any = find_spec("nltk")
    code = Path(nltk.origin).parent.joinpath("stem", "porter.py").read_text("utf-8")
    names: dict[str, Any] = {"StemmerI": object}
    exec(re.sub(r"(?m)^from nltk\b.*", "", code), names)
    return names["PorterStemmer"]()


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
        words, stems = batch.streams(steps), batch.streams((*steps, STEMS))
        links = np.full((len(batch.present), len(words.hypotheses.ids)), -1, np.int32)
        taken = np.zeros(len(words.references.ids), np.bool_)
        for stage in (words, stems):
            link_words(stage.arrays, stage.hypotheses.vocabulary.size, links, taken)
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
