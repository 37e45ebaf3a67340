"""One consensus output from several: minimum Bayes risk selection by chrF."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mtkit.metrics.pairs import MAX_CANDIDATES, pairwise
from mtkit.metrics.segments import MAX_SEGMENT_CHARACTERS

from ..base.errors import InputError, over_limit
from ..base.outputs import check_output
from ..formats.archive import read_unpacked
from ..formats.detection import detect, format_by_name
from ..formats.text import decode, drop_surplus_blanks, require_few_lines, split_lines, write_lines

MAX_BYTES, MAX_LINES = 2**30, 5_000_000

_NBEST_LINE = re.compile(r"\s*([0-9]{1,9}) *\|\|\|(.*?)(?:\|\|\|.*)?")


def consensus(systems: Sequence[Sequence[str]], language: str | None = None) -> str:
    """Of one segment's candidates, a list from each system, the one most like all the others.

    Each system has one vote, which its candidates share. The earliest wins a tie.
    """
    votes: dict[str, float] = defaultdict(float)
    for system in systems:
        for text in system:
            votes[text] += 1 / len(system)
    starts = [text[:MAX_SEGMENT_CHARACTERS] for text in votes]  # One system may have looped.
    scores = pairwise(starts, "chrf", language=language) @ np.array(list(votes.values()))
    return list(votes)[scores.round(9).argmax()]


def combine(
    files: Sequence[Path], output: Path | None = None, *, language: str | None = None
) -> list[str]:
    """The consensus of plain outputs or n-best lists, line by line. It also goes to `output`."""
    if output is not None:
        check_output(output, inputs=files)
        if format_by_name(output.name) != "text":
            raise InputError(f"{output}: the consensus is plain text. Name a file such as run.txt.")
    texts = [_read(file) for file in files]
    lists = [_nbest(lines, file) for lines, file in zip(texts, files, strict=True)]
    if len(files) < 3 and not any(lists):
        raise InputError("A consensus needs three or more outputs, or n-best lists.")
    count = min(len(nbest or lines) for nbest, lines in zip(lists, texts, strict=True))
    systems = [
        nbest or [[line] for line in drop_surplus_blanks(lines, count)]
        for nbest, lines in zip(lists, texts, strict=True)
    ]
    if any(len(system) != count for system in systems):
        sizes = (f"{file} has {len(each):,}" for file, each in zip(files, systems, strict=True))
        raise InputError(
            f"The numbers of segments differ: {', '.join(sizes)}. Give translations of one text."
        )
    segments = list(zip(*systems, strict=True))
    for number, segment in enumerate(segments):
        if len(set().union(*segment)) > MAX_CANDIDATES:
            place = f"{', '.join(map(str, files))}, segment {number} (from 0)"
            raise over_limit(place, f"{MAX_CANDIDATES:,} candidates", "Give shorter n-best lists.")
    lines = [consensus(segment, language) for segment in segments]
    if output is not None:
        write_lines(output, lines)
    return lines


def _read(file: Path) -> list[str]:
    name, data = read_unpacked(file, MAX_BYTES)
    if detect(name, data) != "text":
        raise InputError(f"{file} is not plain text. Give one translation on each line.")
    require_few_lines(name, data, MAX_LINES)
    return split_lines(decode(data, name))


def _nbest(lines: list[str], file: Path) -> list[list[str]]:
    """Each segment's candidates, or nothing if the file does not begin as an n-best list."""
    lists: list[list[str]] = []
    for number, line in enumerate(lines, 1):
        match = _NBEST_LINE.fullmatch(line)
        if match and int(match[1]) == len(lists):
            lists.append([match[2].strip()])
        elif match and int(match[1]) == len(lists) - 1:
            lists[-1].append(match[2].strip())
        elif match or (lists and line.strip()):
            raise InputError(
                f"{file}, line {number}: an n-best list has lines such as '0 ||| text ||| score', "
                "with every segment in order, numbered from 0."
            )
        elif line.strip():
            break
    return lists
