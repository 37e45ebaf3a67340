"""The papers' text preparation: lower case, punctuation and cleaning."""

from collections.abc import Iterable, Iterator

import regex

from mtkit.metrics import normalize

from ..corpus import ParallelText
from .settings import NeuralSettings, TextSettings

_PLAIN = str.maketrans(
    dict.fromkeys("“”„«»", '"') | dict.fromkeys("‘’‚`´", "'") | {"–": "-", "—": " - ", "…": "..."}
)
_NOT_LETTER = regex.compile(r"[^\p{L}\p{M}\p{Join_Control} ]")


def simplify(text: str, settings: TextSettings) -> str:
    """The steps that need no knowledge of the corpus, on normalized text."""
    if settings.plain_punctuation:
        text = " ".join(text.translate(_PLAIN).split())
    if settings.letters_only:
        text = " ".join(_NOT_LETTER.sub("", text).split())
    return text.lower() if settings.case == "lower" else text


def clean_pairs(
    text: ParallelText, rows: Iterable[int], languages: tuple[str, str], settings: NeuralSettings
) -> Iterator[tuple[str, str]]:
    """The given rows, normalized, without those that have an empty side."""
    seen = set()
    for row in rows:
        source = normalize(text.sources[row], languages[0])
        target = normalize(text.targets[row], languages[1])
        if settings.deduplicate:
            if (key := hash((source, target))) in seen:
                continue
            seen.add(key)
        if source and target:
            yield source, target
