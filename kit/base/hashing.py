"""Hashes that name a text or a set of settings."""

import hashlib
from collections.abc import Iterable


def digest(parts: Iterable[bytes]) -> str:
    """SHA-256 of a sequence, in which moving a boundary changes the result."""
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()
