"""One pass over a text gives each line's fingerprint, length and script.

Two lines have the same fingerprint if they are equal but for case, spacing, punctuation,
Unicode form and escapes such as `&apos;`. A fingerprint is the polynomial sum of
value[c] * BASE**position modulo 2**64, where each character's value already stands for its folded
spelling, so the work is table look-ups. Combining marks do not advance the position, which
makes their order irrelevant, as it is under canonical equivalence.
"""

import hashlib
import html
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
import regex

from mtkit.metrics import normalize

from ..base.jit import kernel
from ..base.languages import script_letters

# `native` and `foreign` count letters and marks inside and outside the language's script.
MEASURES = np.dtype(
    [("key", "u8"), ("length", "i4"), ("words", "i4"), ("native", "i4"), ("foreign", "i4")]
)
NO_TEXT = 0  # The fingerprint of a line with no letter or digit.

BASE = 0x9E3779B97F4A7C15
_MODULUS = 2**64
_BLOCK_LINES = 256
MAX_LETTERS = 4
# What a character adds to each measure. `shift` is BASE**length, and 0 until it is first met.
# Sentences are searched for by their `letters`, which leave out combining marks.
_LETTERS = [("letters", "u4", MAX_LETTERS), ("letter_count", "u1"), ("is_break", "?")]
_CHARACTER = np.dtype([*MEASURES.descr, *_LETTERS, ("shift", "u8")], align=True)
# A Chinese character says about as much as three letters, and a kana as two.
_WEIGHTS = ((3, regex.compile(r"\p{Han}")), (2, regex.compile(r"\p{Hiragana}|\p{Katakana}")))
_BREAK = regex.compile(r'[\p{Sentence_Terminal}\u09f7\u0f0d\u061b…:;|\t"“”„«»「」]')
# U+09F7 is a numeral by category, but is mostly typed in place of the danda.
_NOT_CONTENT = regex.compile(r"[^\p{L}\p{M}\p{N}]|[\p{Default_Ignorable_Code_Point}\u09f7]")
_ANY_SCRIPT = regex.compile(r"[\p{Script=Common}\p{Script=Inherited}]|[^\p{L}\p{M}]")
# As Moses or a web page writes them, perhaps escaped or tokenized a second time: `&amp; apos ;`.
_ESCAPE = regex.compile(
    r"(?i)&(?: ?amp ?;)* ?(amp|apos|quot|lt|gt|nbsp|# ?[0-9]{1,7}|# ?x[0-9a-f]{1,6}) ?;"
)
# Khanda ta and the chillus as consonant + virama, and one form each of yeh and kaf.
_ONE_SPELLING = str.maketrans(
    {"ৎ": "ত্", "ൺ": "ണ്", "ൻ": "ന്", "ർ": "ര്", "ൽ": "ല്", "ൾ": "ള്", "ൿ": "ക്"}
    | {"\u06cc": "\u064a", "\u0649": "\u064a", "\u06a9": "\u0643"}
)


def _folded(character: str) -> str:
    folded = _NOT_CONTENT.sub("", normalize(character))
    folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", folded).casefold())
    return _NOT_CONTENT.sub("", folded).translate(_ONE_SPELLING)


@cache
def characters(script: str | None) -> np.ndarray:
    """A `_CHARACTER` for each code point, filled in as they are met."""
    return np.zeros(0x110000, _CHARACTER)


def _learn(code: int, script: str | None) -> None:
    character = chr(code)
    key = length = 0
    letters = []
    for part in _folded(character):
        digest = hashlib.blake2b(part.encode(), digest_size=8).digest()
        key += (int.from_bytes(digest) | 1) * BASE**length
        if not unicodedata.combining(part):
            length += 1
            weight = next((n for n, pattern in _WEIGHTS if pattern.match(part)), 1)
            letters += [ord(part)] * weight
    is_letter = not _ANY_SCRIPT.match(character)
    # With no known script, no letter is foreign.
    foreign = is_letter and (native := script_letters(script)) and not native.match(character)
    counts = (length, not character.isspace(), is_letter and not foreign, bool(foreign))
    spelling = ((letters + [0] * MAX_LETTERS)[:MAX_LETTERS], min(len(letters), MAX_LETTERS))
    is_break, shift = bool(_BREAK.match(character)), pow(BASE, length, _MODULUS)
    # `shift` is stored last, so that another thread never uses a half-learnt character.
    characters(script)[code] = (key % _MODULUS, *counts, *spelling, is_break, shift)


def measure(lines: Sequence[str] | np.ndarray, script: str | None = None) -> np.ndarray:
    """A `MEASURES` record for each line."""
    measures = np.zeros(len(lines), MEASURES)
    for rows, codes, ends in blocks(lines, script):
        _measure(codes, ends, characters(script), measures[rows])
    return measures


def blocks(
    lines: Sequence[str] | np.ndarray, script: str | None = None
) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
    """Some lines at a time: their rows, their code points, all learnt, and where each line ends."""
    for first in range(0, len(lines), _BLOCK_LINES):
        rows = slice(first, first + _BLOCK_LINES)
        block = [_ESCAPE.sub(_unescape, line) if "&" in line else line for line in lines[rows]]
        codes = np.frombuffer("".join(block).encode("utf-32-le"), np.uint32)
        place = 0
        while (place := _first_unknown(codes, place, characters(script))) < len(codes):
            _learn(int(codes[place]), script)
        yield rows, codes, np.fromiter(map(len, block), np.int64, len(block)).cumsum()


def _unescape(match: regex.Match[str]) -> str:
    """The character, as many words long as its escape was."""
    character = html.unescape(f"&{match[1].lower().replace(' ', '')};").strip() or "&"
    return character + " &" * match[0].count(" ")


@kernel
def _first_unknown(codes: np.ndarray, place: int, characters: np.ndarray) -> int:
    while place < len(codes) and characters[codes[place]].shift:
        place += 1
    return place


@kernel
def _measure(codes: np.ndarray, ends: np.ndarray, characters: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(ends)):
        key, power = np.uint64(0), np.uint64(1)
        length = words = native = foreign = in_word = 0
        for code in codes[ends[row - 1] if row else 0 : ends[row]]:
            character = characters[code]
            key += character.key * power
            power *= character.shift
            length += character.length
            words += character.words > in_word
            in_word = character.words
            native += character.native
            foreign += character.foreign
        line = out[row]
        line.key, line.length, line.words = key, length, words
        line.native, line.foreign = native, foreign


def key_set(*keys: np.ndarray) -> np.ndarray:
    """The distinct fingerprints, sorted. Lines with no text never match anything."""
    ordered = np.sort(np.concatenate([np.array([NO_TEXT], np.uint64), *keys]))
    return ordered[1:][ordered[1:] != ordered[:-1]]


def among(keys: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Which fingerprints are in a `key_set`."""
    if not len(known):
        return np.zeros(len(keys), bool)
    return known.take(known.searchsorted(keys), mode="clip") == keys
