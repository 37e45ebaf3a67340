"""The standard recipe's text: one spelling for characters that look the same."""

import re
import unicodedata
from functools import cache
from itertools import groupby

from mtkit.base.languages import language_code

# Soft hyphen, direction marks and embeddings, zero-width space, word joiner, byte order mark, and
# tatweel, which only stretches a word. ZWJ and ZWNJ change what a reader sees, so they stay.
_DROPPED = "\u00ad\u061c\u0640\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff"
# U+FDFA and U+FDFB are left out: each is one sign, and would unfold into a whole phrase.
_PRESENTATION_FORMS = "\ufb50-\ufdf9\ufdfc\ufe70-\ufefc"
_FOLDED = re.compile(f"[{_DROPPED}{_PRESENTATION_FORMS}]")
_IS_DROPPED = re.compile(f"[{_DROPPED} ]")
_KEPT = re.compile(rf"[^{_DROPPED}\s]")
_LONG_WORD = 500

_ZWJ = "\u200d"
# Khanda ta and the chillus were spelled consonant + virama + ZWJ before they had code points.
_ATOMIC_LETTERS = {
    "\u09a4\u09cd\u200d": "\u09ce",
    "\u0d23\u0d4d\u200d": "\u0d7a",
    "\u0d28\u0d4d\u200d": "\u0d7b",
    "\u0d30\u0d4d\u200d": "\u0d7c",
    "\u0d32\u0d4d\u200d": "\u0d7d",
    "\u0d33\u0d4d\u200d": "\u0d7e",
    "\u0d15\u0d4d\u200d": "\u0d7f",
}

PERSO_ARABIC = frozenset({"fa", "ur"})
_ARABIC_YEH, _FARSI_YEH, _DOTLESS_YEH = "\u064a", "\u06cc", "\u0649"
_ARABIC_KAF, _KEHEH = "\u0643", "\u06a9"


@cache
def _fold(character: str) -> str:
    # The isolated form of a vowel mark unfolds to a space or a tatweel that carries the mark.
    return _IS_DROPPED.sub("", unicodedata.normalize("NFKC", character))


def _in_canonical_order(run: re.Match[str]) -> str:
    """What NFC does first, but with a sort that stays quick on thousands of marks in a row."""
    parts = "".join(unicodedata.normalize("NFD", character) for character in run[0])
    groups = groupby(parts, lambda character: unicodedata.combining(character) > 0)
    return "".join("".join(sorted(group, key=unicodedata.combining)) for _, group in groups)


def unify(text: str, language: str | None = None) -> str:
    """`normalize`, but leaving whitespace as it is."""
    if not text.isascii():
        text = _FOLDED.sub(lambda match: _fold(match[0]), text)
        if len(text) >= _LONG_WORD and max(map(len, text.split()), default=0) >= _LONG_WORD:
            text = re.sub(rf"\S{{{_LONG_WORD},}}", _in_canonical_order, text)
        if language and language_code(language) in PERSO_ARABIC:
            # Only the Arabic yeh composes with a hamza, so every yeh passes through that form.
            text = text.replace(_FARSI_YEH, _ARABIC_YEH).replace(_DOTLESS_YEH, _ARABIC_YEH)
            text = unicodedata.normalize("NFC", text)
            text = text.replace(_ARABIC_YEH, _FARSI_YEH).replace(_ARABIC_KAF, _KEHEH)
        else:
            text = unicodedata.normalize("NFC", text)
        if _ZWJ in text:
            for sequence, letter in _ATOMIC_LETTERS.items():
                text = text.replace(sequence, letter)
    return text


def normalize(text: str, language: str | None = None) -> str:
    """NFC without invisible marks, old spellings or surplus whitespace, on one line.

    Yeh and kaf are unified only for Urdu and Persian: in Arabic their forms are different letters.
    """
    return " ".join(unify(text, language).split())


def is_blank(text: str) -> bool:
    """Whether the text is nothing but whitespace and the marks that `normalize` drops."""
    return not _KEPT.search(text)
