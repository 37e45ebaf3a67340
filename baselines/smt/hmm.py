"""Two HMM aligners, one in each direction, trained to agree.

The models are those of Vogel et al. (1996). Both count a link by the product of their two
posteriors (Liang et al. 2006), which stops rare words from collecting links.
"""

from typing import NamedTuple

import numpy as np

from .bitext import Bitext, add_up, normalize_groups
from .kernels import helper, kernel

NULL_RATE = 0.2


class _Direction(NamedTuple):
    """One model's parameters, or their counts."""

    translation: np.ndarray  # by word pair
    spurious: np.ndarray  # t(word | NULL)
    jumps: np.ndarray  # by the distance from one link to the next; zero is in the middle


class _Trellis(NamedTuple):
    """Scratch, each [j, i]. State i means that the latest real link was to i; 0 is the start."""

    weights: np.ndarray  # emission probabilities on the way in, posteriors on the way out
    real: np.ndarray  # forward probability of linking word j to i
    state: np.ndarray  # forward probability of state i before word j
    vectors: np.ndarray  # three spare rows


class AgreeingHmms:
    """`bitext` has the source as its given side. Both models begin as Model 1."""

    def __init__(self, bitext: Bitext) -> None:
        self.bitext = bitext
        self.use_jumps = False
        pairs, jumps = len(bitext.pair_given), 2 * bitext.longest + 1
        self.directions = tuple(
            _Direction(
                np.full(pairs, 1 / side.types), np.full(side.types, 1 / side.types), np.ones(jumps)
            )
            for side in (bitext.generated, bitext.given)
        )

    def step(self) -> None:
        """One iteration of EM."""
        pair_counts, *counts = self._expect()[0]
        bitext = self.bitext
        tables = (
            normalize_groups(pair_counts.copy(), bitext.pair_given, bitext.given.types + 1),
            normalize_groups(pair_counts, bitext.pair_generated, bitext.generated.types),
        )
        self.directions = tuple(
            _Direction(table, _smooth(spurious), _smooth(jumps * old.jumps))
            for table, spurious, jumps, old in zip(
                tables, counts[:2], counts[2:], self.directions, strict=True
            )
        )

    def links(self) -> tuple[np.ndarray, np.ndarray]:
        """The likeliest position across for each target token, and each source one; -1 is NULL."""
        return self._expect()[1]

    def _expect(self) -> tuple[list, tuple[np.ndarray, np.ndarray]]:
        bitext, size = self.bitext, max(self.bitext.longest + 1, 3)
        links = tuple(np.empty_like(side.words) for side in (bitext.generated, bitext.given))

        def count(first: int, last: int) -> tuple:
            pairs = np.zeros(len(bitext.pair_given))
            forward, reverse = counts = tuple(
                _Direction(pairs, np.zeros_like(model.spurious), np.zeros_like(model.jumps))
                for model in self.directions
            )
            trellises = tuple(_Trellis(*np.empty((4, size, size))) for _ in counts)
            _count(bitext, (first, last), self.directions, self.use_jumps, counts, links, trellises)
            return pairs, forward.spurious, reverse.spurious, forward.jumps, reverse.jumps

        return add_up(bitext.in_shards(count)), (links[0], links[1])


def _smooth(counts: np.ndarray) -> np.ndarray:
    return (counts + 0.1) / (counts + 0.1).sum()


@kernel
def _count(
    bitext: Bitext,
    shard: tuple[int, int],
    models: tuple,
    use_jumps: bool,
    counts: tuple,
    links: tuple,
    trellises: tuple,
) -> None:
    sides = (bitext.generated, bitext.given)
    forward, reverse = trellises[0].weights, trellises[1].weights
    for k in range(shard[0], shard[1]):
        lengths = (
            sides[0].starts[k + 1] - sides[0].starts[k],
            sides[1].starts[k + 1] - sides[1].starts[k],
        )
        rows, width = bitext.rows[sides[0].starts[k] :], lengths[1] + 1
        for j in range(lengths[0]):
            cells = bitext.cells[rows[j] :]
            for i in range(1, width):
                forward[j, i] = models[0].translation[cells[i]]
                reverse[i - 1, j + 1] = models[1].translation[cells[i]]
        for side in range(2):
            start, m, states = sides[side].starts[k], lengths[side], lengths[1 - side] + 1
            words, weights = sides[side].words[start:], trellises[side].weights
            for j in range(m):
                weights[j, 0] = models[side].spurious[words[j]]
            if use_jumps:
                _forward(trellises[side], models[side].jumps, m, states)
                _backward(trellises[side], models[side].jumps, counts[side].jumps, m, states)
            for j in range(m):
                links[side][start + j] = _normalize_row(weights[j], states) - 1
                counts[side].spurious[words[j]] += weights[j, 0]
        for j in range(lengths[0]):
            cells = bitext.cells[rows[j] :]
            for i in range(1, width):
                counts[0].translation[cells[i]] += forward[j, i] * reverse[i - 1, j + 1]


@helper
def _normalize_row(row: np.ndarray, states: int) -> int:
    """Make the row sum to one, and return where it is highest."""
    total, highest, best = 0.0, 0.0, 0
    for i in range(states):
        total += row[i]
        if row[i] > highest:
            highest, best = row[i], i
    for i in range(states):
        row[i] *= 1 / total
    return best


@helper
def _forward(trellis: _Trellis, jumps: np.ndarray, m: int, states: int) -> None:
    """Fill `real` and `state`, and rescale each word's weights so that `state` sums to one."""
    leave, middle = trellis.vectors[0], len(jumps) // 2
    for k in range(states):
        total = 0.0
        for i in range(1, states):
            total += jumps[middle + i - k]
        leave[k] = (1 - NULL_RATE) / total
        trellis.state[0, k] = k == 0
    for j in range(m):
        weights, real, before = trellis.weights[j], trellis.real[j], trellis.state[j]
        for i in range(states):
            real[i] = 0
        for k in range(states):
            mass, onward = before[k] * leave[k], jumps[middle - k :]
            for i in range(states):
                real[i] += mass * onward[i]
        real[0], total = 0, NULL_RATE * weights[0]
        for i in range(states):
            total += real[i] * weights[i]
        for i in range(states):
            weights[i] *= 1 / total
            real[i] *= weights[i]
            trellis.state[j + 1, i] = real[i] + NULL_RATE * weights[0] * before[i]


@helper
def _backward(
    trellis: _Trellis, jumps: np.ndarray, jump_counts: np.ndarray, m: int, states: int
) -> None:
    """Replace the weights by posteriors. The counts still lack their factor of `jumps`."""
    leave, after, arrive = trellis.vectors[0], trellis.vectors[1], trellis.vectors[2]
    middle = len(jumps) // 2
    for i in range(states):
        after[i] = 1
    for j in range(m - 1, -1, -1):
        weights, before = trellis.weights[j], trellis.state[j]
        stay, spurious = NULL_RATE * weights[0], 0.0
        for i in range(states):
            arrive[i] = weights[i] * after[i]
            weights[i] = trellis.real[j, i] * after[i]
            spurious += stay * before[i] * after[i]
        arrive[0], weights[0] = 0, spurious
        for k in range(states):
            mass, total = before[k] * leave[k], 0.0
            onward, counted = jumps[middle - k :], jump_counts[middle - k :]
            for i in range(states):
                total += onward[i] * arrive[i]
                counted[i] += mass * arrive[i]
            after[k] = total * leave[k] + stay * after[k]
