"""Characters that the writers of some languages use for each other."""

import re
from collections.abc import Callable
from functools import partial

from mtkit.base.languages import language_code, language_script

# Those with a two-letter code that write a glottal stop, or an ejective, with an apostrophe. Among
# the thousands with only a longer code it is common, and no table says where.
_GLOTTAL = frozenset({"ay", "ch", "ff", "gn", "ha", "nv", "om", "qu", "sm", "so", "to", "ty", "uz"})
# Grave and acute, modifier letters and the okina, single quotation marks, prime, both saltillos.
_APOSTROPHES = "[`\u00b4\u02b9\u02bb\u02bc\u2018\u2019\u2032\ua78b\ua78c]"
# The subscript ro is drawn first, wherever it is typed. Unicode puts it last.
_EARLY_RO = "(\u17d2\u179a)((?:\u17d2[\u1780-\u1799\u179b-\u17b3])+)"


def _ethiopic_spaces(text: str) -> str:
    """Two word spaces look like the full stop."""
    return text.replace("\u1361\u1361", "\u1362").replace("\u1361", " ")


RULES: dict[str, Callable[[str], str]] = {
    "apostrophe": partial(re.compile(_APOSTROPHES).sub, "'"),
    "danda": lambda text: text.replace("\u09f7", "\u0964"),
    "subscripts": partial(re.compile(_EARLY_RO).sub, r"\2\1"),
    "wordspace": _ethiopic_spaces,
}
_BY_SCRIPT = {"Beng": "danda", "Ethi": "wordspace", "Khmr": "subscripts"}


def rule_for(language: str) -> str | None:
    """The one of `RULES` that the language needs, if any."""
    code, script = language_code(language), language_script(language) or "Latn"
    if script == "Latn" and (len(code) > 2 or code in _GLOTTAL):
        return "apostrophe"
    return _BY_SCRIPT.get(script)
