"""Keeping each hidden reference out of everything that participants get, in every track."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from ..base.errors import InputError
from ..task import Task, Track
from ..task.access import references_published, references_were_published
from .corpus import ALL_SPLITS, Corpus, Side
from .ledger import given_out
from .measures import among, key_set
from .record import TrackRecord


class Secrets:
    """A test set's references. One that its source has too, like `2019`, is no secret."""

    def __init__(self, test: Corpus) -> None:
        self._count = len(test.references)
        self._references = Side.joined(test.references)
        self._is_secret = ~self._references.found_in(test.source)

    @cached_property
    def text(self) -> Side:
        return self._references.select(self._is_secret)

    def revealed_by(self, texts: Iterable[Side], keys: np.ndarray | None = None) -> np.ndarray:
        """The rows with a reference in one of the texts, or in the `key_set`."""
        found = among(self._references.keys, key_set() if keys is None else keys)
        for text in texts:
            found |= self._references.found_in(text)
        return (found & self._is_secret).reshape(self._count, -1).any(axis=0)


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

    @cached_property
    def secrets(self) -> Side:
        return Secrets(self.test).text


class Clash(NamedTuple):
    """Rows that cannot be in a new test set, with the reason and the track concerned."""

    rows: np.ndarray
    reason: str
    other: TrackTest | None = None


@dataclass(frozen=True)
class Surroundings:
    """What a new track must fit in with: the other test sets, and what is public already."""

    others: Sequence[TrackTest] = ()
    public: np.ndarray = field(default_factory=key_set)
    folder: Path = Path()

    @classmethod
    def of(cls, task: Task, name: str, test: Corpus | None = None) -> Self:
        """The surroundings of the track `name`, whose new `test` set may replace an old one."""
        tests = [TrackTest.load(task, track) for track in task.tracks if track.has("test")]
        others = [each for each in tests if each.track.name != name]
        published = {
            each.track.name: each.test
            for each in tests
            if references_were_published(task, each.track)
        }
        # Correcting the references of a published track hides nothing anew.
        if (
            test
            and (old := published.get(name))
            and np.array_equal(old.source.lines, test.source.lines)
        ):
            return cls(others)
        keys = key_set(given_out(task), *(each.text.keys for each in published.values()))
        return cls(others, keys, task.folder)

    @property
    def guarded_text(self) -> Side:
        return Side.joined([other.test.text for other in self.others if other.guarded])

    def public_rows(self, secrets: Secrets) -> np.ndarray:
        """The rows whose reference is, or is inside, a line that was given out or published."""
        return secrets.revealed_by(self._public_texts() if len(self.public) else (), self.public)

    def _public_texts(self) -> Iterator[Side]:
        """Only fingerprints are recorded. The lines are in the tracks' files, old ones included."""
        for track in ("public/*", "private/*", "private/replaced/*/*/*"):
            for path in (p for split in ALL_SPLITS for p in self.folder.glob(f"{track}/{split}.*")):
                with suppress(InputError):  # A stray file need not be text.
                    text = Side.read(path)
                    yield text.select(among(text.keys, self.public))

    def clashes(self, test: Corpus, guarded: bool) -> list[Clash]:
        found = []
        if guarded and (self.others or len(self.public)):
            secrets = Secrets(test)
            reason = "references were published or given out by an earlier release"
            found.append(Clash(self.public_rows(secrets), reason))
        for other in self.others:
            name = other.track.name
            if other.guarded:
                rows = test.source.holds(other.secrets)
                found.append(Clash(rows, f"sources hold hidden references of {name}", other))
            if guarded:
                rows = secrets.revealed_by([other.test.source])
                found.append(Clash(rows, f"references are in test sources of {name}", other))
        return [clash for clash in found if clash.rows.any()]


def clashing_rows(test: Corpus, clashes: list[Clash]) -> np.ndarray:
    return np.any([np.zeros(len(test), bool), *(clash.rows for clash in clashes)], axis=0)


def refusal(test: Corpus, clashes: list[Clash]) -> InputError:
    rows, reason, other = max(clashes, key=lambda clash: clash.rows.sum())
    if 2 * clashing_rows(test, clashes).sum() <= len(test):
        fix = "Pass `test_part=1/1` to leave those segments out of this track."
    elif other is None:
        fix = (
            "A release cannot be taken back, so use other text. To give tracks disjoint "
            "parts of one test set, add each with `test_part=K/N` before releasing."
        )
    elif other.part and other.part != "1/1":
        fix = f"That track has part {other.part} of its test set: give another `test_part=`."
    else:
        names = sorted({clash.other.track.name for clash in clashes if clash.other})
        fix = (
            f"Give the tracks disjoint parts of the test set: add {' and '.join(names)} again "
            "with `replace=True` `test_part=1/2`, and then this track with `test_part=2/2`."
        )
    if other:
        fix += " To replay a finished task on one test set, add both with `keep_leaks=True`."
    return InputError(
        f"{test.name}: {rows.sum():,} of {len(test):,} test {reason}, the first at line "
        f"{test.line_numbers[rows][0]}. {fix}"
    )
