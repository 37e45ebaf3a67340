"""Whether each line stands opposite its source.

A line and its translation tend to share their rank in length, their numbers and some punctuation.
That gives each pairing of a line with a source a log-likelihood ratio, "translation" against
"unrelated", in nats. The ratio averages 1 over unrelated pairings, so by Ville's inequality a
stretch of them gathers E nats with probability at most exp(-E). A poor system therefore gives no
evidence for another order; it only gives little for its own.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from statistics import NormalDist

import numpy as np

from .part import Part

_BINS = 24
# Correlations of length rank, from a poor system's to a good one's, and the weight of each.
_CORRELATIONS = {0.0: 0.05, 0.6: 0.15, 0.88: 0.4, 0.97: 0.4}
_KEPT = 0.7  # how often a translation is taken to keep a line's number or mark
_MARKS = ("?؟？", "!！", '"“”«»„「', "(（")
_NUMBER = re.compile(r"\d{1,6}")
_NEAR_OFFSETS = (-5, -4, -3, -2, -1, 1, 2, 3, 4, 5)
_PROBE_LINES = 40
# A rare number, mark and length often come together, so one line's evidence is capped.
_LINE_EVIDENCE = 2.5
# The more ways there are to choose a stretch and its offset, the more evidence it needs.
_SLIP_TO_END_EVIDENCE, _SLIP_EVIDENCE, _MOVE_EVIDENCE = 9.0, 14.0, 20.0
_DISORDER_EVIDENCE = 25.0
_GOOD = 0.3  # evidence for each line, from a system that follows its source
_OTHER_SOURCE_GAIN = 0.4  # evidence for each line; `nearest` gains about 0.5 on its own source
_OTHER_SOURCE_NOISE = 10.0  # about four standard deviations of one line's gain
_MAX_LINES = 200_000


@dataclass(frozen=True)
class _Shift:
    """Lines `start` to `end` (from 0, the end left out) translate the sources `offset` further."""

    start: int
    end: int
    offset: int

    def described(self, numbers: list[int]) -> str:
        rows = np.array([self.start, self.end - 1])
        first, last, start, end = np.take(numbers, [*rows, *rows + self.offset], mode="clip")
        if self.offset in _NEAR_OFFSETS:
            cause = "missing or merged" if self.offset > 0 else "added or split"
            fix = f"Look for a line that was {cause} near line {first}."
        else:
            fix = "Put the parts of the file back in the source's order."
        return (
            f", line {first}: the lines are shifted. Lines {first} to {last} or so match source "
            f"lines {start} to {end}. {fix}"
        )


class _Pairings:
    def __init__(self, lines: list[str], sources: list[str], unrelated: float = 0) -> None:
        """`unrelated` is the share of lines that the system is taken to get wholly wrong."""
        line_kinds, self.lines, counts = _kinds(lines)
        source_kinds, self.sources, _ = _source_kinds(tuple(sources))
        shares = counts / counts.sum()
        # [kinds of line, kinds of source]
        ratios = _length_ratios()[line_kinds[:, 0]][:, source_kinds[:, 0]]
        for ours, theirs in zip(line_kinds.T[1:], source_kinds.T[1:], strict=True):
            gain = (_KEPT / np.bincount(ours, shares)[ours]).astype(np.float32)
            ratios *= (ours[:, None] == theirs) * gain[:, None] + np.float32(1 - _KEPT)
        ratios *= (1 - unrelated) / (shares.astype(np.float32) @ ratios)
        self.table = np.minimum(np.log(ratios + unrelated), _LINE_EVIDENCE)
        self.written = np.array([bool(line.strip()) for line in lines])
        # [offsets, lines]. Neighbours are alike, so this is what chance gives at each place.
        self.nearby = np.array([self.evidence(offset) for offset in _NEAR_OFFSETS])

    def evidence(self, offset: int) -> np.ndarray:
        """For each line, that it translates the source `offset` further on."""
        places = np.arange(len(self.lines)) + offset
        ratios = self.table[self.lines, self.sources.take(places, mode="clip")]
        ratios[(places < 0) | (places >= len(self.sources))] = -1
        return ratios * self.written.astype(np.float64)

    def best_offset(self, start: int, end: int) -> int:
        """Where in the whole source these lines fit best."""
        rows = self.table[self.lines[start:end]]
        places = len(self.sources) - len(rows) + 1
        if places < 1:
            return 0
        totals = sum(row[self.sources[i : i + places]] for i, row in enumerate(rows))
        return int(np.argmax(totals)) - start

    def first_shift(self, *, near_only: bool = False, misfit_only: bool = False) -> _Shift | None:
        in_place = self.evidence(0)
        start, end = _best_stretch(-in_place)
        probes = np.linspace(start, max(start, end - _PROBE_LINES), 5).astype(int).tolist()
        far = {self.best_offset(at, min(end, at + _PROBE_LINES)) for at in set(probes)}
        far.add(len(self.sources) - len(self.lines))
        shifts = []
        for offset in _NEAR_OFFSETS if near_only else sorted({*_NEAR_OFFSETS, *far} - {0}):
            moved = self.evidence(offset)
            for start, end in (_best_stretch(moved - in_place), _best_stretch(moved)):
                if misfit_only and in_place[start:end].sum() >= 0:
                    continue
                chance = np.median(self.nearby[:, start:end].sum(axis=1))
                evidence = moved[start:end].sum() - max(0, chance, in_place[start:end].sum())
                to_end = end >= len(moved) - 3 and in_place[:start].sum() >= _GOOD * start
                needed = _SLIP_TO_END_EVIDENCE if to_end else _SLIP_EVIDENCE
                if evidence > (needed if abs(offset) <= 2 else _MOVE_EVIDENCE):
                    shifts.append((evidence, _Shift(start, end, offset)))
                    break
        if not shifts:
            return None
        # In a source sorted by length, wrong offsets also fit the lines that the right one does.
        first = max(shifts, key=lambda each: each[0])[1]
        for _, shift in sorted(shifts, key=lambda each: -each[0]):
            if shift.start + shift.end < 2 * first.start:
                first = shift
        return first


def order_doubt(run: Part, is_retrieved: Callable[[list[str], list[str]], bool]) -> str | None:
    """For a file of the right length. `is_retrieved` can excuse lines that look shuffled."""
    lines, sources = run.lines, run.sources
    pairings = _Pairings(lines, sources)
    in_place = pairings.evidence(0)
    shift = pairings.first_shift()
    if shift is None and in_place.mean() < _GOOD:
        shift = _Pairings(lines, sources, unrelated=0.4).first_shift(near_only=True)
    if shift:
        return shift.described(run.numbers)

    start, end = _best_stretch(-in_place)
    if -in_place[start:end].sum() < _DISORDER_EVIDENCE:
        return None
    chance = pairings.nearby[:, start:end]
    if in_place[start:end].mean() > chance.mean() + 3 * chance.std() / (end - start) ** 0.5:
        return None
    # A poor system has bad stretches. One stands out only where the rest follows its source well.
    rest = np.delete(in_place, slice(start, end))
    if len(rest) > len(lines) / 5 and rest.mean() < _GOOD:
        return None
    stretch = lines[start:end], sources[start:end]
    if not _is_varied(*stretch) or is_retrieved(*stretch):
        return None
    return (
        f", line {run.numbers[start]}: the lines are out of order. From here to about line "
        f"{run.numbers[end - 1]}, their lengths and numbers are unrelated to the source's. "
        "Restore the source's order; some decoders sort their input by length."
    )


def plain_shift(suite: Part) -> str | None:
    """A shift in a test suite, whose sentences are so alike that many can fit the wrong source."""
    shift = _Pairings(suite.lines, suite.sources).first_shift(near_only=True, misfit_only=True)
    return shift.described(suite.numbers) if shift else None


def follows_instead(lines: list[str], others: list[str], sources: list[str]) -> bool:
    """Whether the lines fit `sources` badly, and `others` far better than chance allows."""
    if others == sources:
        return False
    own = _Pairings(lines, sources).evidence(0).sum()
    if own >= 0:
        return False
    gain = _Pairings(lines, others).evidence(0).sum() - own
    return bool(
        gain > max(_OTHER_SOURCE_GAIN * len(lines), _OTHER_SOURCE_NOISE * len(lines) ** 0.5)
    )


def where_count_slips(lines: list[str], sources: list[str]) -> str:
    """A sentence on where a file of the wrong length leaves its source, if that shows."""
    if len(lines) > max(_MAX_LINES, 2 * len(sources)):
        return ""
    pairings = _Pairings(lines, sources)
    if shift := pairings.first_shift():
        cause = "missing or merged" if shift.offset > 0 else "added or split"
        return f"A line seems to be {cause} near line {shift.start + 1}. "
    if pairings.evidence(0).sum() > _SLIP_EVIDENCE:
        return f"It follows the source up to about line {min(len(lines), len(sources))}. "
    return ""


def _is_varied(lines: list[str], sources: list[str]) -> bool:
    """A system too weak to follow its source repeats itself; shuffled translations do not."""

    def variety(side: list[str]) -> np.ndarray:
        words = {word for line in side for word in line.split()}
        spread = np.log1p([len(line) for line in side]).std()
        return np.array([len(set(side)), len(words), spread])

    return bool((variety(lines) >= [0.8, 0.25, 0.5] * variety(sources)).all())


def _kinds(lines: Sequence[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct rows of features (length, number, marks), each line's row, and their counts."""
    lengths = np.array([len(line.strip()) for line in lines])
    ordered = np.sort(lengths)
    ranks = (ordered.searchsorted(lengths) + ordered.searchsorted(lengths, "right")) / 2
    numbers = [_NUMBER.findall(line) for line in lines]
    features = [
        (ranks * _BINS / len(lines)).astype(int),
        # `int` reads the digits of any script.
        np.array([1 + max(map(int, found)) % 7 if found else 0 for found in numbers]),
    ]
    for marks in _MARKS:
        features.append(np.any([[mark in line for line in lines] for mark in marks], axis=0))
    shape = (_BINS, 8, *[2] * len(_MARKS))
    kinds, rows, counts = np.unique(
        np.ravel_multi_index(features, shape), return_inverse=True, return_counts=True
    )
    return np.stack(np.unravel_index(kinds, shape), axis=1), rows, counts


_source_kinds = lru_cache(maxsize=8)(_kinds)


@cache
def _length_ratios() -> np.ndarray:
    """A mixture of Gaussian copulas, over the bins of length rank."""
    x = np.array([NormalDist().inv_cdf((i + 0.5) / _BINS) for i in range(_BINS)])
    y = x[:, None]
    densities = [
        weight * np.exp(y**2 / 2 - (y - r * x) ** 2 / (2 * (1 - r**2))) / (1 - r**2) ** 0.5
        for r, weight in _CORRELATIONS.items()
    ]
    return np.sum(densities, axis=0).astype(np.float32)


def _best_stretch(values: np.ndarray) -> tuple[int, int]:
    """The start and end of the slice with the highest sum."""
    totals = np.concatenate(([0], values.cumsum()))
    end = int(np.argmax(totals - np.minimum.accumulate(totals)))
    return int(np.argmin(totals[: end + 1])), end
