"""New settings in the text of `task.toml`, with the organizer's remarks and layout kept."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ..formats.text import join_lines
from ..formats.toml import load_toml
from .rules import read_rule_lines


def rewritten(path: Path, changes: Mapping[tuple[str, ...], object]) -> str:
    """`changes` are by nested key. `None` takes a key out, and `{}` makes sure of a section."""
    import tomlkit

    document = tomlkit.parse(join_lines(load_toml(read_rule_lines(path))[1]))
    for (*sections, name), value in changes.items():
        table: Any = document
        for section in sections:
            table.setdefault(key := _own_key(table, section), {})
            table = table[key]
        name = _own_key(table, name)
        if value == {}:
            table.setdefault(name, {})
        elif isinstance(value, str) and "\n" in value:
            table[name] = tomlkit.string(value, multiline=True)
        elif value is not None:
            table[name] = value
        elif name in table:
            remark = table[name].trivia.comment
            del table[name]
            if remark and hasattr(table, "add"):
                table.add(tomlkit.comment(remark.lstrip("# ")))
    return tomlkit.dumps(document)


def _own_key(table: Iterable[str], name: str) -> str:
    """A key as the file spells it."""
    return next((key for key in table if key.lower().replace("-", "_") == name), name)
