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


def parse_toml(name: str, lines: Sequence[str], newest_format: int) -> dict[str, Any]:
    """The settings, unless their `format` is later than `newest_format`."""
    for number, line in enumerate(lines, 1):
        if _LONG_KEY.search(line):
            raise InputError(
                f"{name}, line {number}: a key has more than the limit of {MAX_KEY_PARTS} parts."
            )
    try:
        table = tomllib.loads("\n".join(lines) + "\n")
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{name} is not valid TOML: {error}. Write each setting as key = value, with text in "
            'straight "quotes", true and false in lower case, and a time with its seconds '
            "(2030-03-15 23:59:59). Start a remark with #."
        ) from None
    version = next((value for key, value in table.items() if key.lower() == "format"), None)
    if isinstance(version, int):
        check_format(name, version, newest_format)
    return table
