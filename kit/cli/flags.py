"""The library's messages, in the command line's terms."""

from ..base.errors import reword


def with_flags(message: str) -> str:
    return reword(message, _flag)


def _flag(name: str, value: str) -> str:
    flag = name.replace("_", "-")
    return {"": f"--{flag}", "True": f"--{flag}", "False": f"--no-{flag}"}.get(
        value, f"--{flag} {value}"
    )
