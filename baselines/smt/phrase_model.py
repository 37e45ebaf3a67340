"""The default preset's translation model."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from . import phrases
from .alignment import train_hmms
from .decoder import Sentence
from .sentences import Sentences
from .settings import PhraseSettings
from .symmetrization import symmetrize
from .table import PhraseTable, look_up
from .text import Codec


@dataclass(frozen=True)
class PhraseModel:
    FEATURES: ClassVar[dict[str, float]] = phrases.FEATURES

    settings: PhraseSettings
    table: PhraseTable

    @classmethod
    def learn(
        cls,
        source: Sentences,
        target: Sentences,
        codec: Codec,
        settings: PhraseSettings,
        deadline: float,
    ) -> Self:
        iterations = settings.model1_iterations, settings.hmm_iterations
        links = symmetrize(
            source, target, *train_hmms(source, target, iterations, deadline).links()
        )
        table = phrases.build_phrase_table(
            source, target, links, settings.phrase_length, settings.translations
        )
        return cls(settings, table)

    def prepare(self, words: np.ndarray) -> Sentence:
        options = look_up(self.table, words, self.settings.phrase_length)
        return Sentence(len(words), options)
