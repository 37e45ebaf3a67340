"""The text that a baseline learns from."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from mtkit.base.errors import InputError


@dataclass(frozen=True)
class ParallelText:
    """Aligned segments, as the user gave them: a model normalizes them itself."""

    sources: Sequence[str]
    targets: Sequence[str]

    def __post_init__(self) -> None:
        if len(self.sources) != len(self.targets):
            raise InputError(
                f"There are {len(self.sources):,} source lines and {len(self.targets):,} target "
                "lines. Give one translation for each source line."
            )

    def __len__(self) -> int:
        return len(self.sources)

    def has_text(self) -> bool:
        """Whether any pair has something on both sides."""
        pairs = zip(self.sources, self.targets, strict=True)
        return any(source.strip() and target.strip() for source, target in pairs)

    @cached_property
    def digest(self) -> str:
        """The SHA-256 of the source file followed by the target file, both with LF line ends."""
        return digest(self.sources, self.targets)

    def sample(self, size: int) -> "ParallelText":
        return ParallelText(sample(self.sources, size), sample(self.targets, size))


def sample(lines: Sequence[str], size: int) -> Sequence[str]:
    """A seeded choice of lines, in their order. Texts of one length give the same line numbers."""
    if size >= len(lines):
        return lines
    chosen = np.random.default_rng(0).choice(len(lines), size, replace=False)
    return [lines[k] for k in np.sort(chosen).tolist()]


def digest(*files: Sequence[str]) -> str:
    hasher = hashlib.sha256()
    for file in map(iter, files):
        while lines := list(islice(file, 10_000)):
            hasher.update(("\n".join(lines) + "\n").encode("utf-8"))
    return hasher.hexdigest()
