"""TOML files that people edit: a task's rules and data cards."""

import re
import tomllib
from collections.abc import Sequence
from typing import Any

from ..base.errors import InputError
from ..base.versions import check_format

MAX_KEY_PARTS = 32

# `tomllib` takes time and memory by the square of a dotted key's parts.
_KEY_PART = r"""(?:[\w-]++|"(?:[^"\\]|\\.)*+"|'[^']*+')"""
_LONG_KEY = re.compile(rf"(?:^[\s\[]*+|[{{,]\s*+)(?:{_KEY_PART}\s*+\.\s*+){{{MAX_KEY_PARTS}}}")
_TIME = re.compile(r"(=\s*+)(\d{4}-\d\d-\d\d[ T]\d\d:\d\d[\w:./+-]*+(?: [A-Za-z][\w/+-]*+)?)")
_MAX_MENDED_LINES = 8


def load_toml(lines: Sequence[str]) -> tuple[dict[str, Any], list[str]]:
    """The table and its lines, with quotes around times that TOML lacks: `2030-03-15 23:59 AoE`."""
    lines, mended = list(lines), 0
    while True:
        try:
            return tomllib.loads("\n".join(lines) + "\n"), lines
        except tomllib.TOMLDecodeError as error:
            place = re.search(r"\(at line (\d+)", str(error))
            index = int(place[1]) - 1 if place else len(lines)
            if index >= len(lines) or mended == _MAX_MENDED_LINES or not _TIME.search(lines[index]):
                raise
            lines[index], mended = _TIME.sub(r'\1"\2"', lines[index]), mended + 1


def parse_toml(name: str, lines: Sequence[str], newest_format: int) -> dict[str, Any]:
    """The settings, unless their `format` is later than `newest_format`."""
    for number, line in enumerate(lines, 1):
        if _LONG_KEY.search(line):
            raise InputError(
                f"{name}, line {number}: a key has more than the limit of {MAX_KEY_PARTS} parts."
            )
    try:
        table, _ = load_toml(lines)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{name} is not valid TOML: {error}. Write each setting as key = value, with text in "
            'straight "quotes", true and false in lower case, and a time like '
            "2030-03-15 23:59. Start a comment with #."
        ) from None
    version = next((value for key, value in table.items() if key.lower() == "format"), None)
    if isinstance(version, int):
        check_format(name, version, newest_format)
    return table
