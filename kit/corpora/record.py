"""How a track was made: kept under `private/`, since its examples quote the references."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel

from ..base.versions import read_json
from ..formats.documents import Layout
from ..formats.testset import why_unscored
from ..task import Track
from .corpus import Corpus

FORMAT = 1
EXAMPLES = 5

REASONS = {
    "empty": "no letter or digit on one side",
    "untranslated": "the target is the source",
    "wrong-script": "under a third of a side's letters are in its script",
    "length-ratio": "one side is over 3 times its expected length",
    "duplicate": "repeats an earlier pair or line",
    "no-reference": "has no reference",
    "leak": "holds a sentence of this track's test set",
    "other-track-leak": "holds a sentence of another track's test set",
    "in-dev": "holds a sentence of the dev set",
    "other-part": "in another part of the test set",
    "exposed": "reveals a hidden reference, or its own is public",
}


class Dropped(BaseModel):
    count: int = 0
    examples: list[tuple[str, str]] = []


class Size(BaseModel):
    segments: int
    references: int
    source_words: int
    target_words: int
    unscored: dict[str, tuple[int, int]] = {}  # For each reason: how many, and the first line.
    domains: dict[str, int] = {}  # Scored segments in each.

    @classmethod
    def of(cls, corpus: Corpus) -> Self:
        source, target = (int(s.measures["words"].sum()) for s in (corpus.source, corpus.target))
        domains: Counter[str] = Counter()
        unscored = defaultdict(list)
        layout = corpus.layout or Layout("", [])
        for row, document in enumerate(layout.line_documents):
            if not layout.is_scored[row]:
                unscored[why_unscored(document, corpus.source.lines[row]) or "no reference"].append(
                    row + 1
                )
            elif document.domain:
                domains[document.domain] += 1
        return cls(
            segments=len(corpus),
            references=len(corpus.references),
            source_words=source if corpus.references else 0,
            target_words=target,
            unscored={reason: (len(lines), lines[0]) for reason, lines in unscored.items()},
            domains=domains,
        )


class TrackRecord(BaseModel):
    format: int = FORMAT
    about: str = ""
    data: dict[str, list[str]] = {}
    keep_leaks: bool = False
    kept_leaks: dict[str, int] = {}
    test_part: str | None = None
    split_seed: int | None = None
    sizes: dict[str, Size] = {}
    dropped: dict[str, dict[str, Dropped]] = {}  # By split, then by reason.

    @staticmethod
    def path(track: Track) -> Path:
        return track.private / "track.json"

    @classmethod
    def load(cls, track: Track) -> Self:
        """The record, or an empty one for a track that was put together by hand."""
        path = cls.path(track)
        fix = "Restore it from a backup."
        return read_json(path, cls, FORMAT, fix) if path.is_file() else cls()

    def drop(self, corpus: Corpus, split: str, reason: str, rows: np.ndarray) -> Corpus:
        """The corpus without these rows, which are counted under `reason`."""
        dropped = self.dropped.setdefault(split, {}).setdefault(reason, Dropped())
        dropped.count += int(rows.sum())
        for row in np.flatnonzero(rows)[: EXAMPLES - len(dropped.examples)]:
            source, target = (side.lines[row][:500] for side in (corpus.source, corpus.target))
            dropped.examples.append((source, target))
        return corpus.select(~rows)

    def count(self, split: str, reason: str) -> int:
        return self.dropped.get(split, {}).get(reason, Dropped()).count
