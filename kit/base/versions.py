"""Everything that mtkit stores has a format number, and an older mtkit refuses a newer one."""

import json
from pathlib import Path
from typing import TypeVar

from .errors import InputError

Shape = TypeVar("Shape")


def check_format(name: object, found: int, newest: int) -> None:
    if found > newest:
        raise InputError(f"{name} has format {found}, from a newer mtkit. Upgrade mtkit.")


def read_json(path: Path, shape: type[Shape], newest: int, fix: str) -> Shape:
    """A dataclass or pydantic model from a file with a `format` key. `fix` is said on damage."""
    from pydantic import TypeAdapter

    try:
        content = json.loads(path.read_bytes())
        check_format(path, content["format"], newest)
        return TypeAdapter(shape).validate_python(content)
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(f"{path} is damaged, or mtkit did not write it. {fix}") from None
