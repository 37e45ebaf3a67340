"""Checks that lists of segments are what a scorer needs, so that a mistake never gets a score."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from os import PathLike
from typing import Any

from mtkit.base.errors import InputError

from .normalization import is_blank

MAX_SEGMENT_CHARACTERS = 20_000
# A decoder that loops writes far more, and scoring takes time only in proportion to that.
MAX_HYPOTHESIS_CHARACTERS = 100_000

References = Iterable[str] | Iterable[Iterable[str | None]]

_SHAPE = (
    "Pass one list of segments, or one such list for each reference file (not for each segment)."
)


def _as_list(items: Any, name: str) -> list[Any]:
    # A data frame iterates over its column names, and a set has no order.
    if isinstance(items, Mapping) or hasattr(items, "columns"):
        fix = (
            "Pass its columns in a list, one for each reference file."
            if name == "references"
            else "For several systems, use mtkit.score_systems."
        )
    elif isinstance(items, str | bytes | PathLike):
        fix = "For a file, use mtkit.score_files. For a single segment, pass [text]."
    elif isinstance(items, set | frozenset) or not isinstance(items, Iterable):
        fix = "Pass the segments in their order."
    else:
        return list(items)
    raise InputError(f"{name}: expected a list of segments, not a {type(items).__name__}. {fix}")


def is_missing(value: Any) -> bool:
    """None, or what pandas makes of it: NaN or NA."""
    return not isinstance(value, str) and (value is None or str(value) in ("nan", "<NA>"))


def check_segments(
    segments: Iterable[str], name: str, limit: int | None = MAX_SEGMENT_CHARACTERS
) -> list[str]:
    """The segments as a list, with any line break inside one turned into a space."""
    lines = _as_list(segments, name)
    try:
        lines = list(map(str.replace, lines, repeat("\n"), repeat(" ")))
    except TypeError:
        number, line = next(item for item in enumerate(lines, 1) if not isinstance(item[1], str))
        found, fix = f"a {type(line).__name__}", "Pass each segment as one untokenized string."
        if is_missing(line):
            found, fix = str(line), "Pass '' where there is no translation, as .fillna('') does."
        elif isinstance(line, PathLike):
            fix = "For files, use mtkit.score_files."
        raise InputError(f"{name}, line {number}: expected text, not {found}. {fix}") from None
    if limit and max(map(len, lines), default=0) > limit:
        number = next(n for n, line in enumerate(lines, 1) if len(line) > limit)
        raise InputError(
            f"{name}, line {number}: {len(lines[number - 1]):,} characters, and a segment may have "
            f"{limit:,}. Look for missing line breaks or repeated output."
        )
    return lines


def check_references(references: References, names: Sequence[str] | None = None) -> list[list[str]]:
    """One list for each reference file, with '' where that file has no reference."""
    files = _as_list(references, "references")
    if not files or isinstance(files[0], str) or not isinstance(files[0], Iterable):
        files = [files]
    names = names or [
        f"reference {n + 1}" if files[1:] else "references" for n in range(len(files))
    ]
    checked: list[list[str]] = []
    for name, file in zip(names, files, strict=True):
        given = _as_list(file, name)
        given = ["" if is_missing(line) else line for line in given]
        lines = check_segments(given, name)
        if checked and len(lines) != len(checked[0]):
            raise InputError(
                f"{name} has {len(lines):,} segments, but {names[0]} has {len(checked[0]):,}. "
                f"{_SHAPE} Leave a segment blank where a file has no reference."
            )
        checked.append(["" if is_blank(line) else line for line in lines])
    if not checked[0]:
        raise InputError(f"{names[0]}: there are no segments to score against.")
    covered = list(map(any, zip(*checked, strict=True)))
    if not all(covered):
        raise InputError(
            f"{' and '.join(names)}, line {covered.index(False) + 1}: this segment has no "
            "reference. Fill it in, or remove that line from the references and the hypotheses."
        )
    return checked


def check_length(
    lines: list[str], name: str, references: Sequence[Sequence[str]], source: Sequence[str] = ()
) -> list[str]:
    """The lines, if they are as many as the references, or else as the source."""
    against, others = (
        ("the references have", references[0]) if references else ("the source has", source)
    )
    if others and len(lines) != len(others):
        transposed = len(lines) == len(references) > 1
        raise InputError(
            f"{name} has {len(lines):,} segments, but {against} {len(others):,}. "
            + (
                f"The references look transposed. {_SHAPE}"
                if transposed
                else "Give one for each, blank if there is none."
            )
        )
    if not lines:
        raise InputError(f"{name}: there are no segments to score.")
    return lines
