"""The library's messages, in the command line's terms."""

from typing import Any, TextIO

from ..base.errors import reword

# The options whose flag is not their name.
_FLAGS = {
    "constrained_only": "constrained",
    "everything": "all",
    "overrides": "set",
    "primary_only": "primary",
    "sheet": "from",
    "training": "train",
}


def with_flags(message: str) -> str:
    return reword(message, _flag)


def _flag(name: str, value: str) -> str:
    flag = "--" + _FLAGS.get(name, name).replace("_", "-")
    if value == "False":
        return "--unconstrained" if name == "constrained" else f"no {flag}"
    return flag if value in ("", "True") else f"{flag} {value}"


class FlagStream:
    """Standard error, on which every error, warning and remark names flags, whoever writes it."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        return self._stream.write(with_flags(text))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
