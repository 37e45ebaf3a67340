"""The system of Uddin, Murshed and Hasan, "A parametric approach to Bangla to English Statistical
Machine Translation for complex Bangla sentences": IBM Model 3 both ways, and its own parameters.
"""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from ..tokens import fold, is_word
from . import cepts
from .agreement import learn_subject_bigram, learn_subject_check
from .alignment import train_ibm
from .bitext import make_bitext
from .decoder import Sentence
from .language_model import ACCEPT_ALL, Automaton
from .placement import Placements, find_absent, learn_placements
from .sentences import Sentences, offsets, ranges
from .settings import UddinSettings
from .table import Options, PhraseTable, look_up
from .text import Codec

_DISTORTION, _BI_DISTRIBUTION, _ABSENT_DISTRIBUTION = 2, 3, 4  # their places in FEATURES


@dataclass(frozen=True)
class UddinModel:
    FEATURES: ClassVar[dict[str, float]] = {
        "subject_bigram": 0.5,
        "subject_check": 1.0,
        "distortion": 0.5,
        "bi_distribution": 0.5,
        "absent_distribution": 0.5,
        **cepts.FEATURES,
    }

    settings: UddinSettings
    table: PhraseTable
    placements: Placements
    bigram: Automaton
    check: Automaton

    @classmethod
    def learn(
        cls,
        source: Sentences,
        target: Sentences,
        codec: Codec,
        settings: UddinSettings,
        deadline: float,
    ) -> Self:
        def numbers(words: list[str]) -> list[int]:
            return [n for n, token in enumerate(codec.target_tokens) if fold(token) in words]

        iterations = (
            settings.model1_iterations,
            settings.model2_iterations,
            settings.model3_iterations,
        )
        channel, reverse = (
            train_ibm(make_bitext(*sides), iterations, settings.null_word, deadline)
            for sides in ((target, source), (source, target))
        )
        evidence = cepts.Evidence.of(channel, reverse)
        listed = settings.absent_words.lower().replace(",", " ").split()
        absent = find_absent(evidence, numbers(listed if settings.absent_distribution else []))
        wordlike = np.array([*map(is_word, codec.source_tokens)])
        joins = numbers([","]), numbers([settings.conjunction.lower()])
        bigram = learn_subject_bigram(target) if settings.subject_bigram else ACCEPT_ALL
        check = learn_subject_check(target, *joins) if settings.subject_check else ACCEPT_ALL
        table = cepts.build_cept_table(evidence, absent, wordlike, settings)
        return cls(settings, table, learn_placements(evidence, absent, wordlike), bigram, check)

    def prepare(self, words: np.ndarray) -> Sentence:
        options = self._place(look_up(self.table, words, 2), words)
        return Sentence(len(words), self._add_absent(options, words), (self.bigram, self.check))

    def _place(self, options: Options, words: np.ndarray) -> Options:
        """Score the position of each option's first word by the source words that it covers."""
        m = len(words)
        positions = int(2 * m * self.placements.length_ratio[0]) + 8
        single = self.placements.log_distortion(m, positions) * self.settings.distortion
        # Row 0 scores nothing, row 1 + j places word j, and row 1 + m + j places j with j + 1.
        placements = np.vstack((np.zeros(positions), single, single[:-1] + single[1:]))
        kinds = np.full(len(placements), _DISTORTION)
        if self.settings.bi_distribution:
            for j in np.flatnonzero(words[:-1] == words[1:]).tolist():
                placements[1 + m + j] = self.placements.log_bi_distribution(m, j, positions)
                kinds[1 + m + j] = _BI_DISTRIBUTION
        rows = np.zeros(len(options.words), np.int64)
        written = np.diff(options.first_words) > 0
        own_rows = 1 + options.starts + m * (options.ends - options.starts - 1)
        rows[options.first_words[:-1][written]] = own_rows[written]
        unused = np.zeros_like(options.orientations)
        return options._replace(orientations=unused, rows=rows, placements=placements, kinds=kinds)

    def _add_absent(self, options: Options, words: np.ndarray) -> Options:
        """Offer each option again behind each run of absent words."""
        runs, lengths = self.placements.runs, np.diff(options.first_words)
        if not len(runs):
            return options
        absent, m, positions = np.unique(runs[runs >= 0]), len(words), options.placements.shape[1]
        absences = [self.placements.log_absence(word, m, words[0], positions) for word in absent]
        written = np.flatnonzero(lengths)
        copies = np.concatenate((np.arange(len(lengths)), np.tile(written, len(runs))))
        prefixes = np.vstack((np.full((len(lengths), 2), -1), runs.repeat(len(written), axis=0)))
        prefix_lengths, inserted = (prefixes >= 0).sum(axis=1), prefixes[prefixes >= 0]
        first_words = offsets(prefix_lengths + lengths[copies])
        front = ranges(first_words[:-1], prefix_lengths)
        back = ranges(first_words[:-1] + prefix_lengths, lengths[copies])
        old = ranges(options.first_words[copies], lengths[copies])
        new_words, rows = np.empty(first_words[-1], np.int32), np.empty(first_words[-1], np.int64)
        new_words[front], new_words[back] = inserted, options.words[old]
        rows[front] = len(options.placements) + absent.searchsorted(inserted)
        rows[back] = options.rows[old]
        return Options(
            options.starts[copies],
            options.ends[copies],
            first_words,
            new_words,
            options.features[copies],
            options.orientations[copies],
            rows,
            np.vstack((options.placements, *absences)),
            np.concatenate((options.kinds, np.full(len(absent), _ABSENT_DISTRIBUTION))),
        )
