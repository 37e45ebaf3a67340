"""Keeping each hidden reference out of everything that participants get, in every track."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from ..base.errors import InputError
from ..task import Task, Track
from ..task.access import references_published
from .corpus import Corpus
from .ledger import given_out
from .measures import NO_TEXT, among, key_set
from .record import TrackRecord


def secrets_of(test: Corpus) -> list[np.ndarray]:
    """Each reference's fingerprints. A line that the source has too, like `2019`, is no secret."""
    sources = key_set(test.source.keys)
    return [
        np.where(among(side.keys, sources), np.uint64(NO_TEXT), side.keys)
        for side in test.references
    ]


def revealed_rows(test: Corpus, known: np.ndarray) -> np.ndarray:
    """The rows with a reference in this `key_set`."""
    return np.any([among(keys, known) for keys in secrets_of(test)], axis=0)


@dataclass(frozen=True)
class TrackTest:
    """A track's test set. It is `guarded` unless it is published or keeps its leaks."""

    track: Track
    test: Corpus
    guarded: bool
    published: bool
    part: str | None

    @classmethod
    def load(cls, task: Task, track: Track) -> Self:
        record, published = TrackRecord.load(track), references_published(task, track)
        guarded = not record.keep_leaks and not published
        return cls(track, Corpus.load(track, "test"), guarded, published, record.test_part)


@dataclass(frozen=True)
class Surroundings:
    """What a new track must fit in with: the other test sets, and what is public already."""

    others: Sequence[TrackTest] = ()
    public: np.ndarray = field(default_factory=key_set)

    @classmethod
    def of(cls, task: Task, name: str, test: Corpus | None = None) -> Self:
        """The surroundings of the track `name`, whose new `test` set may replace an old one."""
        tests = [TrackTest.load(task, track) for track in task.tracks if track.has("test")]
        others = [each for each in tests if each.track.name != name]
        published = [each for each in tests if each.published]
        for old in published:
            # Correcting the references of a published track hides nothing anew.
            if (
                old.track.name == name
                and test
                and np.array_equal(old.test.source.lines, test.source.lines)
            ):
                return cls(others)
        return cls(others, key_set(given_out(task), *(each.test.keys for each in published)))

    @property
    def guarded_keys(self) -> np.ndarray:
        return key_set(*(other.test.keys for other in self.others if other.guarded))

    def clashes(
        self, test: Corpus, guarded: bool
    ) -> list[tuple[np.ndarray, str, TrackTest | None]]:
        """The rows that cannot be in a new test set, with the reason and the track concerned."""
        found: list[tuple[np.ndarray, str, TrackTest | None]] = []
        if guarded:
            reason = "references were published or given out by an earlier release"
            found.append((revealed_rows(test, self.public), reason, None))
        for other in self.others:
            name = other.track.name
            if other.guarded:
                rows = among(test.source.keys, key_set(*secrets_of(other.test)))
                found.append((rows, f"sources are hidden references of {name}", other))
            if guarded:
                rows = revealed_rows(test, key_set(other.test.source.keys))
                found.append((rows, f"references are test sources of {name}", other))
        return [clash for clash in found if clash[0].any()]

    def clashing_rows(self, test: Corpus, guarded: bool) -> np.ndarray:
        masks = [rows for rows, *_ in self.clashes(test, guarded)]
        return np.any([np.zeros(len(test), bool), *masks], axis=0)

    def refusal(self, test: Corpus, guarded: bool) -> InputError:
        clashes = sorted(self.clashes(test, guarded), key=lambda clash: -clash[0].sum())
        rows, reason, other = clashes[0]
        if 2 * self.clashing_rows(test, guarded).sum() <= len(test):
            fix = "Pass `test_part=1/1` to leave those segments out of this track."
        elif other is None:
            fix = (
                "A release cannot be taken back, so use other text. To give tracks disjoint "
                "parts of one test set, add each with `test_part=K/N` before releasing."
            )
        elif other.part and other.part != "1/1":
            fix = f"That track has part {other.part} of its test set: give another `test_part=`."
        else:
            names = sorted({each.track.name for mask, _, each in clashes if each})
            fix = (
                f"Give the tracks disjoint parts of the test set: add {' and '.join(names)} again "
                "with `replace=True` `test_part=1/2`, and then this track with `test_part=2/2`."
            )
        return InputError(
            f"{test.name}: {rows.sum():,} of {len(test):,} test {reason}, the first at line "
            f"{test.line_numbers[rows][0]}. {fix}"
        )
