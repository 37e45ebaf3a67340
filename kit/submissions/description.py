"""What a team tells everyone about the system behind a run."""

import re
import sqlite3
from collections.abc import Mapping

from ..base.errors import unknown
from ..base.refusals import Refusal
from ..formats.display.table import plain
from ..store.runs import DESCRIPTION_FIELDS

MAX_LENGTH = 500

_SCALES = {"T": 1e12, "B": 1e9, "M": 1e6, "K": 1e3}
_UNITS = _SCALES | {"TRILLION": 1e12, "BILLION": 1e9, "MILLION": 1e6, "THOUSAND": 1e3, "": 1}
_COUNT = re.compile(r"((?:\d{1,3}(?:,\d{2,3})*,\d{3}|\d+)(?:\.\d+)?) ?([A-Z]*)")
_LINK = re.compile(r"https?://[^\s/?#]\S*", re.IGNORECASE | re.ASCII)


def checked(said: Mapping[str, str | None]) -> dict[str, str]:
    """The fields that are not None, as they are stored."""
    fields = {name: plain(text).strip() for name, text in said.items() if text is not None}
    for name, text in fields.items():
        if name not in DESCRIPTION_FIELDS:
            raise Refusal(str(unknown("field", name, DESCRIPTION_FIELDS)))
        if len(text) > MAX_LENGTH:
            raise Refusal(f"Shorten `{name}=` to {MAX_LENGTH} characters.")
    if fields.get("paper") and not _LINK.fullmatch(fields["paper"]):
        raise Refusal("Give `paper=` as a link that begins with https:// and has no spaces.")
    if fields.get("parameters"):
        fields["parameters"] = _size(fields["parameters"])
    return fields


def save(database: sqlite3.Connection, run_id: int, fields: Mapping[str, str]) -> None:
    """`fields` come from `checked`."""
    for name, text in fields.items():
        database.execute(f"UPDATE runs SET {name} = ? WHERE id = ?", (text, run_id))


def _size(text: str) -> str:
    """A count to three digits, as papers print it: "615,073,792" and "0.615 billion" are "615M"."""
    match = _COUNT.fullmatch(text.upper())
    exact = float(match[1].replace(",", "")) * _UNITS.get(match[2], 0) if match else 0
    # A bare 7 or 600 could be billions or millions.
    if not 1000 <= (count := float(f"{exact:.3g}")) < 1e15:
        raise Refusal("Give `parameters=` as one number with its unit, such as 600M or 1.3B.")
    return next(f"{count / scale:g}{unit}" for unit, scale in _SCALES.items() if count >= scale)
