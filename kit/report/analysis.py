"""Where systems differ: by length, by word frequency, by n-gram and by segment.

`mtkit analyze` and the leaderboard show them. The breakdowns follow compare-mt
(Neubig et al., 2019). Everything here quotes the references or measures single segments on them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from mtkit.metrics import Metric, get_metric
from mtkit.metrics.settings import DEFAULTS, Settings

from ..render.chart import Axis, Chart, Series
from .words import Words, number_words

MAX_ORDER = 4
LENGTH_BUCKETS = 6
_FREQUENCY_FLOORS = (0, 1, 2, 3, 5, 10, 100, 1000)
_MIN_KEYNESS = 1.0  # 2 against 0 is listed, and 287 against 282 is not.
# Odd, so that multiplying by it loses no bits (the 64-bit golden ratio).
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Breakdown:
    """`values` is [systems, buckets]; `counts` is each bucket's size, in segments or words."""

    title: str
    measure: str
    bucket_title: str
    count_title: str
    labels: list[str]
    counts: list[int]
    values: np.ndarray

    def chart(self, names: Sequence[str], drawn: Sequence[int] | None = None) -> Chart:
        """A line for each system, or for those `drawn`."""
        series = []
        for colour, system in enumerate(drawn or range(len(names))):
            name, values = names[system], self.values[system].tolist()
            points = [(x, value) for x, value in enumerate(values) if not np.isnan(value)]
            tips = [
                f"{name}: {value:.1f} ({self.count_title}: {self.counts[x]:,})"
                for x, value in points
            ]
            series.append(Series([*points], colour, "solid", "filled", name, tips=tips))
        heights = (value for each in series for _, value in each.points)
        x, y = Axis.of_names(self.bucket_title, self.labels), Axis.of_numbers(self.measure, heights)
        return Chart(x, y, series)


@dataclass(frozen=True)
class Ngram:
    """How often a phrase was counted on the side that it marks, and on the other side."""

    text: str
    count: int
    other_count: int

    def echoes(self, other: "Ngram") -> bool:
        """Whether the two share a word and come about as often, as parts of one phrase do."""
        as_often = abs(self.count - other.count) <= other.count / 10
        return as_often and not set(self.text.split()).isdisjoint(other.text.split())


@dataclass(frozen=True)
class _Tally:
    """Sorted hashes of n-grams, and how often each occurs."""

    keys: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, keys: np.ndarray) -> "_Tally":
        return cls(*np.unique(keys, return_counts=True))

    def get(self, keys: np.ndarray) -> np.ndarray:
        if not len(self.keys):
            return np.zeros(len(keys), np.int64)
        places = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[places] == keys, self.counts[places], 0)


class Analysis:
    """Systems beside the references; a system is named by its place in `systems`.

    `references` holds one list of segments for each reference. Words are compared with a segment's
    first reference that is not blank. A word's frequency is that in `training`, from `count_words`
    on the training set's targets, or else that in the references.
    """

    def __init__(
        self,
        references: Sequence[Sequence[str]],
        systems: Sequence[Sequence[str]],
        settings: Settings = DEFAULTS,
        *,
        training: Mapping[str, int] | None = None,
    ) -> None:
        self.reference = [next(filter(str.strip, row), "") for row in zip(*references, strict=True)]
        words, self._vocabulary = number_words([self.reference, *systems], settings)
        self._reference, *self._systems = words
        self._training = training
        self._matched: dict[int, np.ndarray] = {}
        # An n-gram is known by a 64-bit hash of its words, which sorts far faster than a tuple.
        random = np.random.default_rng(0)
        self._word_keys = random.integers(2**64, size=len(self._vocabulary), dtype=np.uint64)
        self._segment_keys = random.integers(2**64, size=len(self.reference), dtype=np.uint64)

    @property
    def length_ratios(self) -> list[float]:
        """Each system's words for each word of the reference."""
        return [len(words.ids) / max(1, len(self._reference.ids)) for words in self._systems]

    def scores_by_length(self, statistics: Sequence[np.ndarray], metric: str | Metric) -> Breakdown:
        """Corpus scores on about equally many segments each, by the reference's length."""
        lengths = self._reference.lengths
        shares = np.arange(LENGTH_BUCKETS) / LENGTH_BUCKETS
        floors = np.unique(np.quantile(lengths, shares, method="lower"))
        members = np.digitize(lengths, floors) - 1 == np.arange(len(floors))[:, None]
        measure = get_metric(metric)
        return Breakdown(
            f"{measure.title} by segment length",
            measure.title,
            "Words in the reference",
            "Segments",
            _range_labels(floors.tolist()),
            members.sum(axis=1).tolist(),
            measure.reduce(members.astype(np.float64) @ np.stack(statistics)),
        )

    def accuracy_by_frequency(self) -> Breakdown:
        """F1 of single words, in percent. A word is right if its segment's reference has it too."""
        if self._training:
            frequency = np.array([self._training.get(word, 0) for word in self._vocabulary])
        else:
            frequency = np.bincount(self._reference.ids, minlength=len(self._vocabulary))
        buckets = np.digitize(frequency, _FREQUENCY_FLOORS) - 1

        def totals(ids: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
            return np.bincount(buckets[ids], weights, len(_FREQUENCY_FLOORS))

        def pairs(words: Words) -> _Tally:
            return _Tally.of(words.segments * len(self._vocabulary) + words.ids)

        wanted, wanted_pairs = totals(self._reference.ids), pairs(self._reference)
        kept = np.flatnonzero(wanted)
        values = np.zeros((len(self._systems), len(kept)))
        for row, words in zip(values, self._systems, strict=True):
            matches = np.minimum(wanted_pairs.counts, pairs(words).get(wanted_pairs.keys))
            right = totals(wanted_pairs.keys % max(1, len(self._vocabulary)), matches)
            row[:] = 200 * right[kept] / (wanted + totals(words.ids))[kept]
        labels = _range_labels(_FREQUENCY_FLOORS)
        place = "training" if self._training else "the reference"
        return Breakdown(
            "Word F1 by frequency",
            "F1",
            f"Occurrences in {place}",
            "Reference words",
            [labels[bucket] for bucket in kept],
            wanted[kept].astype(int).tolist(),
            values,
        )

    def ngram_imbalance(self, system: int, limit: int = 10) -> tuple[list[Ngram], list[Ngram]]:
        """What the system writes more often than the reference does, and what less often."""
        words = self._systems[system]
        keys, starts = self._ngrams(words)
        produced, wanted = _Tally.of(np.concatenate(keys)), self._reference_tally
        return (
            self._surplus(produced, wanted, words, (keys, starts), limit),
            self._surplus(wanted, produced, self._reference, self._reference_ngrams, limit),
        )

    def ngram_advantages(
        self, first: int, second: int, limit: int = 10
    ) -> tuple[list[Ngram], list[Ngram]]:
        """The reference's n-grams that each of two systems gets right more often than the other."""
        one, other = self._matches(first), self._matches(second)
        return (
            self._surplus(one, other, self._reference, self._reference_ngrams, limit),
            self._surplus(other, one, self._reference, self._reference_ngrams, limit),
        )

    def _ngrams(self, words: Words) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """For each order, the n-grams' hashes and the words at which they start."""
        room = np.cumsum(words.lengths)[words.segments] - np.arange(len(words.ids))
        single = self._word_keys[words.ids]
        keys, starts = [single], [np.arange(len(single))]
        for order in range(2, MAX_ORDER + 1):
            fits = room[starts[-1]] >= order
            starts.append(starts[-1][fits])
            keys.append(keys[-1][fits] * _MIXER + single[starts[-1] + order - 1])
        return keys, starts

    @cached_property
    def _reference_ngrams(self) -> tuple[list[np.ndarray], list[np.ndarray]]:
        return self._ngrams(self._reference)

    @cached_property
    def _reference_tally(self) -> _Tally:
        return _Tally.of(np.concatenate(self._reference_ngrams[0]))

    def _placed(self, words: Words) -> np.ndarray:
        """Hashes of each n-gram together with its segment."""
        keys, starts = map(np.concatenate, self._ngrams(words))
        return keys + self._segment_keys[words.segments[starts]]

    @cached_property
    def _reference_places(self) -> tuple[_Tally, np.ndarray]:
        """The reference's n-grams by segment, and where each is in `_reference_tally`."""
        placed, first, counts = np.unique(
            self._placed(self._reference), return_index=True, return_counts=True
        )
        _, places = np.unique(np.concatenate(self._reference_ngrams[0]), return_inverse=True)
        return _Tally(placed, counts), places[first]

    def _matches(self, system: int) -> _Tally:
        if system not in self._matched:
            wanted, places = self._reference_places
            produced = _Tally.of(self._placed(self._systems[system]))
            matches = np.minimum(wanted.counts, produced.get(wanted.keys))
            self._matched[system] = np.bincount(places, matches).astype(np.int32)
        return _Tally(self._reference_tally.keys, self._matched[system])

    def _surplus(
        self,
        tally: _Tally,
        other: _Tally,
        words: Words,
        ngrams: tuple[list[np.ndarray], list[np.ndarray]],
        limit: int,
    ) -> list[Ngram]:
        """The n-grams most clearly commoner in `tally`, spelled as `words` has them.

        They are ordered by Dunning's (1993) log-likelihood ratio: a plain difference would list
        only the commonest words, and a ratio only the rarest.
        """
        repeated = np.flatnonzero(tally.counts > 1)
        keys, counts = tally.keys[repeated], tally.counts[repeated]
        others = other.get(keys)
        keys, counts, others = (each[counts > others + 1] for each in (keys, counts, others))
        expected = (counts + others) / 2
        keyness = counts * np.log(counts / expected) + others * np.log(others.clip(1) / expected)
        clear = np.flatnonzero(keyness >= _MIN_KEYNESS)
        best = clear[np.argsort(-keyness[clear], kind="stable")[: 8 * limit]]
        texts = self._spell(keys[best], words, ngrams)
        phrases = [texts[key] for key in keys[best].tolist()]
        chosen: list[Ngram] = []
        for place in np.lexsort(([-len(phrase) for phrase in phrases], -keyness[best])):
            ngram = Ngram(phrases[place], int(counts[best[place]]), int(others[best[place]]))
            if len(chosen) < limit and not any(map(ngram.echoes, chosen)):
                chosen.append(ngram)
        return chosen

    def _spell(
        self, keys: np.ndarray, words: Words, ngrams: tuple[list[np.ndarray], list[np.ndarray]]
    ) -> dict[int, str]:
        # A table of the hashes' top 16 bits rules out nearly every n-gram without a search.
        likely = np.zeros(2**16, bool)
        likely[keys >> 48] = True
        wanted, texts = set(keys.tolist()), {}
        for order, (hashes, starts) in enumerate(zip(*ngrams, strict=True), 1):
            near = likely[hashes >> 48]
            found = dict(zip(hashes[near].tolist(), starts[near].tolist(), strict=True))
            for key in wanted & found.keys():
                ids = words.ids[found[key] : found[key] + order]
                texts[key] = " ".join(self._vocabulary[word] for word in ids)
        return texts

    def best_and_worst(
        self, statistics: np.ndarray, metric: str | Metric, limit: int = 10
    ) -> tuple[list[int], list[int]]:
        """One system's segments. Of those that score the same, the longer says more and leads."""
        merits = merit(statistics, metric)
        best, worst = (
            np.lexsort((-self._reference.lengths, sign * merits))[:limit].tolist()
            for sign in (-1, 1)
        )
        return best, worst


def most_different(
    first: np.ndarray, second: np.ndarray, metric: str | Metric, limit: int = 10
) -> tuple[list[int], list[int]]:
    """From two systems' statistics, the segments where each gains most over the other.

    They are ordered by how far the corpus score would move if the systems traded that segment.
    By their own scores, segments of a word or two would fill the lists.
    """
    lead = merit(first, metric) - merit(second, metric)
    reduce, middle = get_metric(metric).reduce, (first.sum(axis=0) + second.sum(axis=0)) / 2
    half = (first - second) / 2
    effect = reduce(middle + half) - reduce(middle - half)
    order = np.argsort(-effect * np.sign(lead) * get_metric(metric).sign, kind="stable")
    return order[lead[order] > 0][:limit].tolist(), order[lead[order] < 0][:limit].tolist()


def merit(statistics: np.ndarray, metric: str | Metric) -> np.ndarray:
    return get_metric(metric).segment_scores(statistics) * get_metric(metric).sign


def _range_labels(floors: Sequence[int]) -> list[str]:
    closed = [
        f"{low}" if high == low + 1 else f"{low}–{high - 1}" for low, high in pairwise(floors)
    ]
    return [*closed, f"{floors[-1]}+"]
