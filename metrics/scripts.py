"""The language whose rules fit a text, told from its letters, for when none is named."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from .settings import Settings

_SAMPLED_LINES, _SAMPLED_CHARACTERS = 200, 100
# By the first word of a letter's Unicode name.
_LANGUAGES = {
    "CJK": "zh",
    "HIRAGANA": "ja",
    "KATAKANA": "ja",
    "THAI": "th",
    "LAO": "lo",
    "KHMER": "km",
    "MYANMAR": "my",
    "TIBETAN": "bo",
    "BENGALI": "bn",
    "ETHIOPIC": "am",
    "ARABIC": "ar",
}
_ARABIC = "ءآأؤإئابتثجحخدذرزسشصضطظعغـفقكلمنهوىي"
_PERSIAN = "پچژکگیۀ"
_URDU = "ٹڈڑںھہۂۃےۓ"


def with_language(settings: Settings, references: Sequence[Sequence[str]]) -> Settings:
    """Only the standard recipe assumes a language: the others reproduce other people's figures."""
    if settings.language or settings.recipe != "standard":
        return settings
    return replace(settings, language=_likely_language(references))


def _likely_language(references: Sequence[Sequence[str]]) -> str | None:
    """None unless a quarter of the letters are in a script that has rules of its own.

    A quarter is enough because Latin names are long beside words of one or two characters.
    """
    lines = [line for file in references for line in file if line]
    sample = "".join(
        line[:_SAMPLED_CHARACTERS] for line in lines[:: len(lines) // _SAMPLED_LINES + 1]
    )
    letters = Counter(filter(str.isalpha, unicodedata.normalize("NFKC", sample)))
    counts: Counter[str | None] = Counter()
    for letter, count in letters.items():
        counts[_LANGUAGES.get(unicodedata.name(letter, "").partition(" ")[0])] += count
    if 10 * counts["ja"] > counts["zh"]:  # Japanese has Chinese characters too.
        counts["ja"] += counts.pop("zh", 0)
    language = max(filter(None, counts), key=counts.__getitem__, default=None)
    if language is None or 4 * counts[language] <= letters.total():
        return None
    if language != "ar":
        return language
    arabic, persian, urdu = (
        sum(map(letters.__getitem__, own)) for own in (_ARABIC, _PERSIAN, _URDU)
    )
    # Arabic has teh marbuta, and Pashto, Sindhi and Uyghur have further letters. In all of them the
    # forms of yeh are different letters.
    if persian + urdu <= 5 * (counts["ar"] - arabic - persian - urdu):
        return None
    return "ur" if 10 * urdu > persian else "fa"
