"""IBM Model 3 (Brown et al. 1993): fertility and distortion.

Its E step has no closed form. A pair with few alignments has them all enumerated; any other is
counted over the best alignment that hill climbing finds, and those one move or swap away from it.
"""

import math
from typing import NamedTuple

import numpy as np

from .bitext import FLOOR, Bitext, add_up, normalize_groups
from .ibm import Model2
from .kernels import helper, kernel

MAX_FERTILITY = 9
_IMPOSSIBLE = 1e-60  # the factor for each word past a limit: above zero, so that climbing escapes


class Tables(NamedTuple):
    """The parameters, or their expected counts."""

    translation: np.ndarray  # t(generated | given), by word pair
    distortion: np.ndarray  # d(j | i, l, m), laid out by `Shapes`
    fertility: np.ndarray  # n(φ | given word), [types, MAX_FERTILITY + 1]
    spurious: np.ndarray  # [p0, p1]: whether a word from NULL follows a real one


class _Pair(NamedTuple):
    """Scratch for one sentence pair."""

    cells: np.ndarray  # [j, i]: the word pair
    scores: np.ndarray  # [j, i]: t × d
    gains: np.ndarray  # [i, φ]: the factor by which fertility φ + 1 is likelier than φ
    chosen: np.ndarray  # [j]: the current alignment
    loads: np.ndarray  # [i]: its fertilities
    link_mass: np.ndarray  # [j, i]: the weight of the alignments with that link
    load_mass: np.ndarray  # [i, φ]: and with that fertility


class Model3:
    """Starts from Model 2. Pairs with at most `enumerate_up_to` alignments are counted exactly.

    `smoothing` is a count added to each distortion, and spread over each word's fertilities in
    the proportions of the whole corpus.
    """

    def __init__(
        self, start: Model2, *, smoothing: float = 0.0, enumerate_up_to: int = 256
    ) -> None:
        self.bitext, self.null, self.shapes = start.bitext, start.null, start.shapes
        self.smoothing, self.enumerate_up_to = smoothing, enumerate_up_to
        self._columns = self.shapes.columns()
        self._links = start.links()
        given, linked = self.bitext.given, self._links >= 0
        tokens = (given.starts[self.bitext.generated.owners] + self._links)[linked]
        loads = np.bincount(tokens, minlength=len(given.words)).clip(max=MAX_FERTILITY)
        fertility = np.zeros((given.types, MAX_FERTILITY + 1))
        np.add.at(fertility, (given.words, loads), 1)
        p1 = np.clip((~linked).sum() / max(linked.sum(), 1), 0.01, 0.5) if self.null else 0.0
        self.tables = Tables(
            start.translation,
            self._normalize_distortion(start.positions.copy()),  # Uddin et al., equation 19
            _normalize_fertility(fertility, smoothing=1.0),
            np.array([1 - p1, p1]),
        )

    def step(self) -> float:
        """One iteration of EM. Returns the log-likelihood of the alignments that it counted."""
        likelihood, counts = self.expect()
        bitext, spurious = self.bitext, counts.spurious + FLOOR * np.array([1, self.null])
        self.tables = Tables(
            normalize_groups(counts.translation, bitext.pair_given, bitext.given.types + 1),
            self._normalize_distortion(counts.distortion + self.smoothing),
            _normalize_fertility(counts.fertility, self.smoothing),
            spurious / spurious.sum(),
        )
        return likelihood

    def links(self) -> np.ndarray:
        """For each generated token, its given position in the best alignment; -1 for NULL."""
        self.expect()
        return self._links.copy()

    def expect(self) -> tuple[float, Tables]:
        """The log-likelihood and the expected counts."""
        size = max(self.bitext.longest, MAX_FERTILITY) + 2
        limits = (int(not self.null), math.log(self.enumerate_up_to + 0.5))

        def count(first: int, last: int) -> tuple:
            counts = Tables(*(np.zeros(table.shape) for table in self.tables))
            scores, gains, link_mass, load_mass = np.empty((4, size, size))
            chosen, loads = np.empty((2, size), np.int64)
            cells = np.empty((size, size), np.int32)
            pair = _Pair(cells, scores, gains, chosen, loads, link_mass, load_mass)
            model = (self.tables, self.shapes.starts, self._links)
            return _count(self.bitext, (first, last), model, limits, counts, pair), *counts

        likelihood, *counts = add_up(self.bitext.in_shards(count))
        return likelihood, Tables(*counts)

    def _normalize_distortion(self, counts: np.ndarray) -> np.ndarray:
        return normalize_groups(counts, self._columns, int(self.shapes.widths.sum()))


def _normalize_fertility(counts: np.ndarray, smoothing: float) -> np.ndarray:
    overall = counts.sum(axis=0) + 1
    counts = counts + smoothing * overall / overall.sum() + FLOOR
    return counts / counts.sum(axis=1, keepdims=True)


@kernel
def _count(
    bitext: Bitext, shard: tuple[int, int], model: tuple, limits: tuple, counts: Tables, pair: _Pair
) -> float:
    tables, shape_starts, all_links = model
    lowest, log_enumerable = limits
    likelihood = 0.0
    for k in range(shard[0], shard[1]):
        words = bitext.given.words[bitext.given.starts[k] : bitext.given.starts[k + 1]]
        links = all_links[bitext.generated.starts[k] : bitext.generated.starts[k + 1]]
        rows, block = bitext.rows[bitext.generated.starts[k] :], shape_starts[k]
        m, width = len(links), len(words) + 1
        for j in range(m):
            for i in range(width):
                pair.cells[j, i] = bitext.cells[rows[j] + i]
        likelihood += _prepare(pair, tables, words, block, m)
        likelihood += _place(pair, links, width)
        likelihood += _climb(pair, m, lowest, width)
        for j in range(m):
            links[j] = pair.chosen[j] - 1
        if m * math.log(width - lowest) <= log_enumerable:
            total = _weigh_all(pair, m, lowest, width)
        else:
            total = _weigh_neighbours(pair, m, lowest, width)
        likelihood += math.log(total)
        _collect(pair, counts, words, block, m, 1 / total)
    return likelihood


@helper
def _prepare(pair: _Pair, tables: Tables, words: np.ndarray, block: int, m: int) -> float:
    """Fill the scratch. Returns the log-probability of the empty alignment, before any gain."""
    width, p0, p1 = len(words) + 1, tables.spurious[0], tables.spurious[1]
    empty = m * math.log(p0)
    for j in range(m):
        for i in range(width):
            distortion = tables.distortion[block + j * width + i] if i else 1.0
            pair.scores[j, i] = tables.translation[pair.cells[j, i]] * distortion
            pair.link_mass[j, i] = 0
    for load in range(m + 1):
        # The ratio of C(m - φ, φ) p0^(m - 2φ) p1^φ at φ + 1 and at φ.
        ways = (m - 2 * load) * (m - 2 * load - 1) / ((m - load) * (load + 1))
        pair.gains[0, load] = ways * p1 / (p0 * p0) if 2 * load + 2 <= m else _IMPOSSIBLE
        pair.load_mass[0, load] = 0
    for i in range(1, width):
        fertility = tables.fertility[words[i - 1]]
        empty += math.log(fertility[0])
        for load in range(m + 1):
            pair.gains[i, load], pair.load_mass[i, load] = _IMPOSSIBLE, 0
        for load in range(MAX_FERTILITY):
            pair.gains[i, load] = (load + 1) * fertility[load + 1] / fertility[load]
    return empty


@helper
def _place(pair: _Pair, links: np.ndarray, width: int) -> float:
    """Start from `links`. Returns the log of their probability over the empty alignment's."""
    gain = 0.0
    for i in range(width):
        pair.loads[i] = 0
    for j in range(len(links)):
        i = links[j] + 1
        gain += math.log(pair.scores[j, i] * pair.gains[i, pair.loads[i]])
        pair.chosen[j] = i
        pair.loads[i] += 1
    return gain


@helper
def _move_ratio(pair: _Pair, j: int, i: int) -> float:
    """How much likelier the alignment is with word j moved to another position i."""
    old = pair.chosen[j]
    lost = pair.scores[j, old] * pair.gains[old, pair.loads[old] - 1]
    return pair.scores[j, i] * pair.gains[i, pair.loads[i]] / lost


@helper
def _swap_ratio(pair: _Pair, j: int, other: int) -> float:
    mine, theirs, scores = pair.chosen[j], pair.chosen[other], pair.scores
    return scores[j, theirs] * scores[other, mine] / (scores[j, mine] * scores[other, theirs])


@helper
def _move(pair: _Pair, j: int, i: int) -> None:
    pair.loads[pair.chosen[j]] -= 1
    pair.loads[i] += 1
    pair.chosen[j] = i


@helper
def _climb(pair: _Pair, m: int, lowest: int, width: int) -> float:
    """Move and swap until nothing helps. Returns the gain in log-probability."""
    gain, improved = 0.0, True
    while improved:
        improved = False
        for j in range(m):
            best, position, partner = 1 + 1e-9, -1, -1
            for i in range(lowest, width):
                ratio = _move_ratio(pair, j, i)
                if ratio > best and i != pair.chosen[j]:
                    best, position = ratio, i
            for other in range(j):
                ratio = _swap_ratio(pair, j, other)
                if ratio > best:
                    best, position, partner = ratio, pair.chosen[other], other
            if position >= 0:
                if partner >= 0:
                    _move(pair, partner, pair.chosen[j])
                _move(pair, j, position)
                gain, improved = gain + math.log(best), True
    return gain


@helper
def _weigh_current(pair: _Pair, m: int, width: int, weight: float) -> None:
    for j in range(m):
        pair.link_mass[j, pair.chosen[j]] += weight
    for i in range(width):
        pair.load_mass[i, pair.loads[i]] += weight


@helper
def _weigh_neighbours(pair: _Pair, m: int, lowest: int, width: int) -> float:
    """Each neighbour adds only how it differs; then all the weight goes to the centre."""
    total, chosen, loads = 1.0, pair.chosen, pair.loads
    for j in range(m):
        old, moved, swapped = chosen[j], 0.0, 0.0
        for i in range(lowest, width):
            if i != old:
                weight = _move_ratio(pair, j, i)
                moved += weight
                pair.link_mass[j, i] += weight
                pair.load_mass[i, loads[i] + 1] += weight
                pair.load_mass[i, loads[i]] -= weight
        for other in range(j):
            if chosen[other] != old:
                weight = _swap_ratio(pair, j, other)
                swapped += weight
                pair.link_mass[j, chosen[other]] += weight
                pair.link_mass[other, old] += weight
                pair.link_mass[other, chosen[other]] -= weight
        pair.link_mass[j, old] -= moved + swapped
        pair.load_mass[old, loads[old] - 1] += moved
        pair.load_mass[old, loads[old]] -= moved
        total += moved + swapped
    _weigh_current(pair, m, width, total)
    return total


@helper
def _weigh_all(pair: _Pair, m: int, lowest: int, width: int) -> float:
    """Turn the alignment like an odometer through every value, and back to where it began."""
    choices, log_weight, total = width - lowest, 0.0, 0.0
    alignments = 1
    for _ in range(m):
        alignments *= choices
    for turn in range(1, alignments + 1):
        weight = math.exp(log_weight)
        _weigh_current(pair, m, width, weight)
        total += weight
        period = 1
        for j in range(m if choices > 1 else 0):
            if turn % period == 0:
                i = pair.chosen[j] + 1 if pair.chosen[j] + 1 < width else lowest
                log_weight += math.log(_move_ratio(pair, j, i))
                _move(pair, j, i)
            period *= choices
    return total


@helper
def _collect(
    pair: _Pair, counts: Tables, words: np.ndarray, block: int, m: int, share: float
) -> None:
    width = len(words) + 1
    for j in range(m):
        for i in range(width):
            counts.translation[pair.cells[j, i]] += pair.link_mass[j, i] * share
            counts.distortion[block + j * width + i] += pair.link_mass[j, i] * share
    for load in range(m + 1):
        counts.spurious[0] += max(m - 2 * load, 0) * pair.load_mass[0, load] * share
        counts.spurious[1] += load * pair.load_mass[0, load] * share
        for i in range(1, width):
            mass = pair.load_mass[i, load] * share
            counts.fertility[words[i - 1], min(load, MAX_FERTILITY)] += mass
