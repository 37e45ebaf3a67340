"""What Bangla words can become in the `uddin` preset, scored by the paper's lexical parameters.

As in the paper, b is a source word and e a target word. The channel model generates b from e, and
the reverse model e from b.
"""

from typing import NamedTuple

import numpy as np

from .fertility import Model3
from .sentences import Sentences
from .settings import UddinSettings
from .symmetrization import across
from .table import ORIENTATIONS, PhraseTable, best_of_each, group, make_table, span_keys

# Each feature, with the weight that it has before tuning.
FEATURES = {
    "translation": 1.2,
    "reverse_translation": 1.0,
    "fertility": 0.5,
    "reverse_fertility": 0.5,
    "dual_translation": 1.0,
    "bi_occurred": 1.0,
    "unknown": -5.0,
}
_LONGEST_CEPT = 3
_DOUBT = 1e-3  # added to t and rev_t: EM drives them to zero even where the other one links


class Evidence(NamedTuple):
    """Model 3's best alignments. Links are token numbers across, or -1."""

    source: Sentences
    target: Sentences
    channel: Model3
    reverse: Model3
    source_links: np.ndarray  # the e that generated each b
    target_links: np.ndarray  # the b that generated each e

    @classmethod
    def of(cls, channel: Model3, reverse: Model3) -> "Evidence":
        source, target = reverse.bitext.given, reverse.bitext.generated
        links = across(channel.links(), source, target), across(reverse.links(), target, source)
        return cls(source, target, channel, reverse, *links)

    def log_t(self, b: np.ndarray, e: np.ndarray) -> np.ndarray:
        return _log_translation(self.channel, b, e)

    def log_rev_t(self, e: np.ndarray, b: np.ndarray) -> np.ndarray:
        return _log_translation(self.reverse, e, b)

    def log_n(self, fertility: np.ndarray | int, e: np.ndarray) -> np.ndarray:
        return np.log(self.channel.tables.fertility[self.target.words[e], fertility])

    def log_rev_n(self, fertility: np.ndarray | int, b: np.ndarray) -> np.ndarray:
        return np.log(self.reverse.tables.fertility[self.source.words[b], fertility])

    def neighbours(self) -> np.ndarray:
        """Each b that is linked, as is the next one in its sentence."""
        linked = self.source_links >= 0
        return np.flatnonzero(linked[:-1] & linked[1:] & (self.source.positions[1:] > 0))

    def doubles(self, wordlike: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first b of each doubled word, and the e that fits it best."""
        words, b = self.source.words, self.neighbours()
        b = b[(words[b] == words[b + 1]) & wordlike[words[b]]]
        first, second = self.source_links[b], self.source_links[b + 1]
        fits = [self.log_t(b, e) + self.log_rev_t(e, b) for e in (first, second)]
        return b, np.where(fits[0] >= fits[1], first, second)


def _log_translation(model: Model3, generated: np.ndarray, given: np.ndarray) -> np.ndarray:
    """For tokens of the same sentence pairs."""
    bitext = model.bitext
    i = given - bitext.given.starts[bitext.generated.owners[generated]] + 1
    return np.log(model.tables.translation[bitext.cells[bitext.rows[generated] + i]] + _DOUBT)


class _Entries(NamedTuple):
    keys: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray
    features: np.ndarray


def build_cept_table(
    evidence: Evidence, absent: np.ndarray, wordlike: np.ndarray, settings: UddinSettings
) -> PhraseTable:
    """`absent` marks the target tokens that Absent-distribution accounts for."""
    parts = [_cepts(evidence, absent), _deletions(evidence)]
    if settings.dual_translation:
        parts.append(_duals(evidence))
    if settings.bi_occurred:
        parts.append(_doubles(evidence, wordlike))
    keys, starts, lengths, features = map(np.concatenate, zip(*parts, strict=True))
    features *= [getattr(settings, name, True) for name in FEATURES]
    sources, _ = group(keys)
    targets, _ = group(span_keys(evidence.target.words, starts, lengths))
    pairs, examples = group(sources, targets)
    ranks = np.log(np.bincount(pairs)) + 0.1 * features[examples].sum(axis=1)
    kept = examples[best_of_each(sources[examples], ranks, settings.translations)]
    phrases = starts[kept], lengths[kept], evidence.target.words
    return make_table(
        keys[kept], phrases, features[kept], np.zeros((len(kept), 2 * len(ORIENTATIONS)))
    )


def _entries(
    keys: np.ndarray, starts: np.ndarray, lengths: np.ndarray | int, **columns: np.ndarray
) -> _Entries:
    features = np.zeros((len(keys), len(FEATURES)))
    for name, column in columns.items():
        features[:, list(FEATURES).index(name)] = column
    return _Entries(keys, starts, np.broadcast_to(lengths, len(keys)), features)


def _keys(words: np.ndarray, starts: np.ndarray, length: int) -> np.ndarray:
    return span_keys(words, starts, np.full(len(starts), length))


def _cepts(evidence: Evidence, absent: np.ndarray) -> _Entries:
    """b becomes a run of words that it generated, or the one word that generated it."""
    links = np.where(absent, -1, evidence.target_links)
    starts = np.flatnonzero(np.diff(links, prepend=-2))
    lengths = np.diff(starts, append=len(links))
    runs = (links[starts] >= 0) & (lengths <= _LONGEST_CEPT)
    singles = np.flatnonzero((evidence.source_links >= 0) & ~absent[evidence.source_links])
    b = np.concatenate((links[starts[runs]], singles))
    starts = np.concatenate((starts[runs], evidence.source_links[singles]))
    lengths = np.concatenate((lengths[runs], np.ones_like(singles)))

    # In the channel, the likeliest word of the run generates b, and the others generate nothing.
    places = np.arange(_LONGEST_CEPT)[:, None]
    inside = places < lengths
    e = starts + places * inside
    log_t = np.stack([evidence.log_t(b, row) for row in e])
    heads = places == log_t.argmax(axis=0)
    return _entries(
        _keys(evidence.source.words, b, 1),
        starts,
        lengths,
        translation=log_t.max(axis=0),
        reverse_translation=(np.stack([evidence.log_rev_t(row, b) for row in e]) * inside).sum(0),
        fertility=(evidence.log_n(heads.astype(int), e) * inside).sum(axis=0),
        reverse_fertility=evidence.log_rev_n(lengths, b),
    )


def _deletions(evidence: Evidence) -> _Entries:
    """b becomes nothing. With no e to generate it, its channel score is how often that happens."""
    words, links = evidence.source.words, evidence.target_links
    b = np.flatnonzero(np.bincount(links[links >= 0], minlength=len(words)) == 0)
    return _entries(
        _keys(words, b, 1),
        np.zeros_like(b),
        0,
        translation=np.log(np.bincount(words[b])[words[b]] / len(words)),
        reverse_fertility=evidence.log_rev_n(0, b),
    )


def _duals(evidence: Evidence) -> _Entries:
    """dual_t(b1, b2 | e), equation 13, for two different words side by side."""
    words, links, b = evidence.source.words, evidence.source_links, evidence.neighbours()
    b = b[(links[b] == links[b + 1]) & (words[b] != words[b + 1])]
    e, keys, targets = links[b], _keys(words, b, 2), evidence.target.words
    triples, _ = group(group(keys)[0], targets[e])
    return _entries(
        keys,
        e,
        1,
        dual_translation=np.log(np.bincount(triples)[triples] / np.bincount(targets)[targets[e]]),
        reverse_translation=np.maximum(evidence.log_rev_t(e, b), evidence.log_rev_t(e, b + 1)),
    )


def _doubles(evidence: Evidence, wordlike: np.ndarray) -> _Entries:
    """Bi-occ(e | b b), equation 15. One count is spread by rev_t, for words never seen doubled."""
    words, targets, links = evidence.source.words, evidence.target.words, evidence.source_links
    seen_b, seen_e = evidence.doubles(wordlike)
    single = np.flatnonzero((links >= 0) & wordlike[words])
    b, e = np.concatenate((seen_b, single)), np.concatenate((seen_e, links[single]))
    pairs, examples = group(words[b], targets[e])
    counts = np.bincount(pairs[: len(seen_b)], minlength=len(examples))
    b, e = b[examples], e[examples]
    totals = np.bincount(words[seen_b], minlength=evidence.source.types)[words[b]]
    # An entry for each time that the double was seen, and one more, so that pruning keeps those.
    scores = np.log((counts + np.exp(evidence.log_rev_t(e, b))) / (totals + 1)).repeat(counts + 1)
    b, e = b.repeat(counts + 1), e.repeat(counts + 1)
    return _entries(_keys(words[b].repeat(2), 2 * np.arange(len(b)), 2), e, 1, bi_occurred=scores)
