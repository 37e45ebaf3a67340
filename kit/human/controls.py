"""Control items: translations spoiled on purpose, which an attentive rater scores lower.

This is WMT's "bad reference" check, made from systems' output alone.
"""

import random
from collections.abc import Sequence
from itertools import chain, islice

import regex

from ..base.languages import UNSPACED

SPOILED_SHARE = 0.4
_TRIES = 20


def degrade(text: str, donors: Sequence[str], generator: random.Random) -> str | None:
    """`text` with a stretch replaced by as many words from translations of other sentences.

    Length and ending stay, so a rater has to read to notice. `None` if no donor differs enough.
    """
    spaced = len(regex.findall(f"[{UNSPACED}]", text)) <= len(text) / 2

    def split(line: str) -> list[str]:
        return line.split() if spaced else regex.findall(r"\X", line)

    words = split(text)
    if not words or not donors:
        return None
    length = max(round(len(words) * SPOILED_SHARE), min(2, len(words) - 1), 1)
    start = generator.randrange(max(len(words) - length, 1))
    for _ in range(_TRIES):
        # A donor's last word is left out, as its full stop would give the splice away.
        others = [split(donor) for donor in generator.choices(donors, k=4)]
        supply = [other[:-1] or other for other in others]
        skipped = generator.randrange(max(len(supply[0]) - length, 0) + 1)
        phrase = list(islice(chain.from_iterable(supply), skipped, skipped + length))
        if len(phrase) == length and sum(word in words for word in phrase) < length / 2:
            return (" " if spaced else "").join([*words[:start], *phrase, *words[start + length :]])
    return None
