"""Fonts for drawing any team's name, in whatever script it is."""

import unicodedata
from functools import cache
from typing import Any, Literal

from fontTools.unicodedata import script, script_name  # type: ignore[import-untyped]
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font

Style = Literal["Sans", "Serif"]

_REGULAR = ("normal", 400)


def drawable(text: str, style: Style = "Sans") -> tuple[str, dict[str, Any]]:
    """The text, and Matplotlib's arguments for drawing it.

    What no installed font has is written as its code point, not left as an empty box.
    """
    families = _families(text, style)
    lacking = set(undrawable(text))
    shown = "".join(f"[U+{ord(each):04X}]" if each in lacking else each for each in text)
    return shown, {"family": families, "parse_math": False}


def undrawable(text: str) -> list[str]:
    return [each for each in dict.fromkeys(text) if _visible(each) and not _family(each, "Sans")]


def _visible(character: str) -> bool:
    return unicodedata.category(character) != "Cf" and not "\ufe00" <= character <= "\ufe0f"


def _families(text: str, style: Style) -> list[str]:
    """One font for all letters of a script, since joining and conjuncts stop where it changes."""
    groups: dict[str, str] = {}
    for character in filter(_visible, dict.fromkeys(text)):
        groups[script(character)] = groups.get(script(character), "") + character
    # Fonts for Latin come last: they have a few Arabic letters, and would take those.
    order = sorted(groups, key=lambda code: code in ("Latn", "Zyyy", "Zinh"))
    found = [_family(groups[code], style) for code in order]
    found += [
        _family(character, style) for characters in groups.values() for character in characters
    ]
    return list(dict.fromkeys([*filter(None, found), f"DejaVu {style}"]))


@cache
def _family(characters: str, style: Style) -> str | None:
    """An installed family that has all these characters, preferably one made for their script."""
    name = script_name(script(characters[0]))
    installed = sorted(
        {font.name for font in fontManager.ttflist if (font.style, font.weight) == _REGULAR}
    )
    preferred = [f"Noto {style} {name}", f"Noto Naskh {name}", f"Noto Sans {name}"]
    if name != "Arabic":
        preferred += ["STIXGeneral", "DejaVu Serif"] if style == "Serif" else ["DejaVu Sans"]
    # Matplotlib's own "Last Resort" has a box for everything, and its TeX fonts are not Unicode.
    usable = [each for each in installed if not each.startswith(("Last Resort", "cm", "STIXNon"))]
    for family in [each for each in preferred if each in installed] + usable:
        if set(map(ord, characters)) <= _code_points(family):
            return family
    return None


@cache
def _code_points(family: str) -> frozenset[int]:
    try:
        font = get_font(findfont(FontProperties(family=[family]), fallback_to_default=False))
    except (OSError, RuntimeError, ValueError):  # A font that is gone, or one of colour bitmaps.
        return frozenset()
    return frozenset(font.get_charmap()) if font.scalable else frozenset()
