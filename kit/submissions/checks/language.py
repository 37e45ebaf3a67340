"""Whether a translation is in the script and the language of the track's public target text."""

import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from mtkit.metrics import normalize

from ...base.languages import language_name, language_script, script_letters
from ...task import Track
from .part import Part

_SAMPLE_BLOCKS, _BLOCK_BYTES = 32, 6_000
_JUDGED_CHARACTERS = 40_000
_TABLE_BITS = 20
_FOREIGN_SHARE = 0.25
# A run is foreign if its letter 4-grams are this much less familiar than the public text's own.
_FAMILIARITY = 0.55
_MIN_GRAMS = 1_000
# Half or more of 1,000 4-grams are distinct in a real language, and a quarter or fewer in the
# babble of a barely trained model, which is unfamiliar too.
_VARIETY = 0.35


@dataclass(frozen=True)
class PublicText:
    """A sample of a track's train and dev targets."""

    lines: list[str]
    scripts: frozenset[str]
    seen: np.ndarray  # whether each hash of a letter 4-gram occurs
    familiarity: float  # the share of a held-out part's 4-grams that `seen` has


def public_text(track: Track) -> PublicText:
    paths = [path for split in ("train", "dev") if (path := track.reference_path(split)).is_file()]
    versions = tuple((path, path.stat().st_size, path.stat().st_mtime_ns) for path in paths)
    return _public_text(versions, track.target_language)


@lru_cache(maxsize=32)
def _public_text(files: tuple[tuple[Path, int, int], ...], language: str) -> PublicText:
    lines = [line for path, size, _ in files for line in _sample(path, size)]
    codes = _codes(" ".join(lines), language)
    letters = _letters_by_script(codes)
    scripts = frozenset(name for name, count in letters.items() if count >= letters.total() / 4)
    grams = _grams(codes, scripts)
    held_out = np.arange(len(grams)) // 200 % 10 == 0
    seen = np.zeros(2**_TABLE_BITS, bool)
    seen[grams[~held_out]] = True
    enough = len(grams) >= 10 * _MIN_GRAMS
    return PublicText(lines, scripts, seen, seen[grams[held_out]].mean() if enough else 0.0)


def _sample(path: Path, size: int) -> list[str]:
    """Whole lines from all over a file, in a time that does not grow with it."""
    with path.open("rb") as file:
        if size <= _SAMPLE_BLOCKS * _BLOCK_BYTES:
            lines = file.read().splitlines()
        else:
            lines = []
            for block in range(_SAMPLE_BLOCKS):
                file.seek(block * size // _SAMPLE_BLOCKS)
                lines += file.read(_BLOCK_BYTES).splitlines()[1:-1]
    return [line.decode("utf-8", "replace") for line in lines]


def _fix(language: str) -> str:
    return f"Submit {language_name(language)}, and check that the file is for this track."


def script_doubt(run: Part, public: PublicText, language: str) -> str | None:
    lines = run.lines
    codes = _code_points("\n".join(lines) + "\n")
    characters = np.flatnonzero(np.bincount(codes))
    expected = _expected_letters(characters, public, language)
    if expected is None:
        return None

    starts = np.concatenate(([0], np.cumsum([len(line) + 1 for line in lines[:-1]], dtype=int)))
    # Output that has lost its characters to question marks is in no script at all.
    worded = [code for code in characters if _script(code) or code == ord("?")]
    has_words = np.add.reduceat(np.isin(codes, worded), starts, dtype=int) >= 3
    foreign = has_words & ~np.logical_or.reduceat(np.isin(codes, expected), starts)
    if foreign.sum() > max(1, _FOREIGN_SHARE * has_words.sum()):
        found = _letters_by_script(_code_points("".join(lines[i] for i in np.flatnonzero(foreign))))
        script = f"in {found.most_common(1)[0][0]} script" if found else "only question marks"
        return (
            f", line {run.numbers[foreign.argmax()]}: {script}, as are {foreign.sum():,} of "
            f"{len(lines):,} lines. {_fix(language)}"
        )
    return None


def language_doubt(run: Part, public: PublicText, language: str) -> str | None:
    # With little public text, or a script as large as Chinese, most 4-grams are new anyway.
    if public.familiarity < 0.6:
        return None
    sample = " ".join(
        run.lines[:: 1 + (sum(map(len, run.lines)) + len(run.lines)) // _JUDGED_CHARACTERS]
    )
    grams = _grams(_codes(sample, language), public.scripts)
    if len(grams) < _MIN_GRAMS or public.seen[grams].mean() >= _FAMILIARITY * public.familiarity:
        return None
    blocks = grams[: len(grams) // _MIN_GRAMS * _MIN_GRAMS].reshape(-1, _MIN_GRAMS)
    if np.mean([len(np.unique(block)) for block in blocks]) < _VARIETY * _MIN_GRAMS:
        return None
    name = language_name(language)
    return (
        f", line 1 on: this does not look like {name}. Only {public.seen[grams].mean():.0%} of its "
        f"letter sequences are in the track's {name} text, where {public.familiarity:.0%} is "
        f"usual. {_fix(language)}"
    )


def _expected_letters(
    characters: np.ndarray, public: PublicText, language: str
) -> list[int] | None:
    """Those in the public text's script, which may be a romanization, or else the usual one."""
    if public.scripts:
        return [code for code in characters if _script(code) in public.scripts]
    if (pattern := script_letters(language_script(language))) is None:
        return None
    return [code for code in characters if _script(code) and pattern.match(chr(code))]


@cache
def _script(code: int) -> str:
    """A letter's or mark's script, as its Unicode name gives it; empty for anything else."""
    if unicodedata.category(chr(code))[0] not in "LM":
        return ""
    word = unicodedata.name(chr(code), "unknown").split()[0]
    return word if word == "CJK" else word.title()


def _code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)


def _codes(text: str, language: str) -> np.ndarray:
    return _code_points(f" {normalize(text, language).lower()} ")


def _letters_by_script(codes: np.ndarray) -> Counter[str]:
    counts = np.bincount(codes)
    letters: Counter[str] = Counter()
    for code in np.flatnonzero(counts):
        if script := _script(code):
            letters[script] += int(counts[code])
    return letters


def _grams(codes: np.ndarray, scripts: frozenset[str]) -> np.ndarray:
    """Hashes of the 4-grams inside words of these scripts, a word's edges included."""
    letters = [code for code in np.flatnonzero(np.bincount(codes)) if _script(code) in scripts]
    codes = np.where(np.isin(codes, letters), codes, 0).astype(np.uint32)
    hashes = np.zeros(max(0, len(codes) - 3), np.uint32)
    for offset in range(4):
        hashes = (hashes + codes[offset : offset + len(hashes)]) * np.uint32(2654435761)
    inside = (codes[1 : 1 + len(hashes)] > 0) & (codes[2 : 2 + len(hashes)] > 0)
    return hashes[inside] >> (32 - _TABLE_BITS)
