"""The text that a baseline learns from."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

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
        digest = hashlib.sha256()
        for side in (iter(self.sources), iter(self.targets)):
            while lines := list(islice(side, 10_000)):
                digest.update(("\n".join(lines) + "\n").encode("utf-8"))
        return digest.hexdigest()
