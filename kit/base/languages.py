"""Language codes, names and scripts, from the Unicode CLDR data that Babel ships."""

import re
from functools import cache
from typing import Any

from .errors import InputError, unknown

# Names in common use that CLDR's English list does not have.
_OTHER_NAMES = {
    "bengali": "bn",
    "farsi": "fa",
    "mandarin": "zh",
    "meitei": "mni",
    "oriya": "or",
    "panjabi": "pa",
    "sinhalese": "si",
    "tagalog": "tl",
}
# The scripts that put no spaces between words, to stand inside a character class of `regex`.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_UNSPACED_SCRIPTS = frozenset(
    {"Hans", "Hant", "Hani", "Jpan", "Thai", "Laoo", "Khmr", "Mymr", "Tibt", "Lana", "Yiii"}
)
_RIGHT_TO_LEFT = frozenset({"Adlm", "Arab", "Aran", "Hebr", "Nkoo", "Rohg", "Syrc", "Thaa"})
# FLORES and others name these scripts in place of CLDR's.
_SAME_SCRIPTS = {"Aran": "Arab", "Hang": "Kore"}
_SCRIPT_PARTS = {"Hans": "Hani", "Hant": "Hani", "Jpan": "Hani Hira Kana", "Kore": "Hang Hani"}
# A language, then perhaps a script and a region: bn, ben_Beng, hi_IN, zh-Hant-TW.
_TAG = re.compile(r"([a-z]{2,3})(?:[_-]([a-z]{4}))?(?:_([a-z]{2})|[_-]\d{3})?")
_PAIR_SEPARATOR = re.compile(r"(?i)\s*(?:-to-|\sto\s|->|→|[-–—/:])\s*|(?<=[a-z])2(?=[a-z])")


@cache
def _names() -> dict[str, str]:
    from babel import Locale

    return {code: name for code, name in Locale("en").languages.items() if "_" not in code}


@cache
def _codes_by_name() -> dict[str, str]:
    return {name.lower(): code for code, name in _names().items()} | _OTHER_NAMES


def _shortest(code: str) -> str:
    """The two-letter code for a three-letter one, where there is one."""
    from babel.core import get_global

    return code if len(code) == 2 else get_global("language_aliases").get(code, code).split("_")[0]


@cache
def language_code(language: str) -> str:
    """The short code for a name or tag: `Bangla`, `ben`, `ben_Beng` and `bn` all give `bn`.

    Any code of two or three letters is accepted, because CLDR lacks many small languages.
    """
    text = language.strip().lower()
    if tag := _parse_tag(language):
        return _shortest(tag[1])
    if text in _codes_by_name():
        return _codes_by_name()[text]
    hint = str(unknown("language", language, _codes_by_name())).partition(" Choose from")[0]
    raise InputError(f"{hint} Give an ISO 639 code such as 'bn', or an English name.")


def language_tag(language: str) -> str:
    """The short code, with any script that is not the language's usual one: `bn`, `ur_latn`."""
    code, script = language_code(language), language_script(language)
    return f"{code}_{script.lower()}" if script and script != language_script(code) else code


def names_language(text: str, language: str) -> bool:
    """Whether `text` is a name or tag of that language, in its script or with none stated."""
    try:
        stated = _stated_script(text)
        same_script = not stated or language_script(language) in (stated, None)
        return same_script and language_code(text) == language_code(language)
    except InputError:
        return False


def language_name(language: str) -> str:
    """The English name, such as `Urdu` or `Urdu (Latin)`, or the code where CLDR has none."""
    code, _, script = language_tag(language).partition("_")
    if script and code in _names():
        from babel import Locale

        return f"{_names()[code]} ({Locale('en').scripts.get(script.title(), script.title())})"
    return _names().get(code, language)


@cache
def language_script(code: str) -> str | None:
    """The ISO 15924 script that the tag names (`mni_Mtei`), or else the language's usual one."""
    from babel.core import get_global

    likely = get_global("likely_subtags").get(language_code(code))
    return _stated_script(code) or (likely.split("_")[1] if likely else None)


def script_letters(script: str | None) -> Any:
    """A pattern for one character of a script, or None: ISO 15924 has codes that Unicode lacks."""
    import regex

    parts = _SCRIPT_PARTS.get(script or "", str(script)).split()
    try:
        return regex.compile("|".join(rf"\p{{Script={part}}}" for part in parts))
    except regex.error:
        return None


def _stated_script(language: str) -> str | None:
    script = tag[2].title() if (tag := _parse_tag(language)) and tag[2] else None
    return script and _SAME_SCRIPTS.get(script, script)


def is_right_to_left(code: str) -> bool:
    return language_script(code) in _RIGHT_TO_LEFT


def is_unspaced(code: str) -> bool:
    """Whether the language is written without spaces between words."""
    return language_script(code) in _UNSPACED_SCRIPTS


def parse_pair(pair: str) -> tuple[str, str]:
    """Source and target tags from `bn-en`, `english-tamil` or `ben_Beng-urd_Latn`."""
    source, target = _split_pair(pair)
    return language_tag(source), language_tag(target)


def language_tags(language: str) -> list[str]:
    """A single language, or a pair's two, with any script that they name."""
    return [language] if len(_parts(language)) == 1 else _split_pair(language)


def target_tag(language: str) -> str:
    return language_tags(language)[-1]


def _split_pair(pair: str) -> list[str]:
    parts = _parts(pair)
    if len(parts) != 2 or not all(parts):
        raise InputError(f"'{pair}' is not a language pair. Write source-target, as in 'bn-en'.")
    return parts


def _parts(text: str) -> list[str]:
    """The languages in `bn`, `bn-en`, `bn_en` or `en-ur-Latn`."""
    if _parse_tag(text):
        return [text]
    parts = _PAIR_SEPARATOR.split(text.strip())
    if len(parts) == 1:
        return parts[0].split("_")
    for index in reversed(range(len(parts) - 1)):
        if len(parts) > 2 and _parse_tag(tag := "-".join(parts[index : index + 2])):
            parts[index : index + 2] = [tag]
    return parts


def _is_region(language: str, region: str) -> bool:
    """Whether the language is spoken there.

    English is spoken nearly everywhere, so `en-TA` means Tamil and not Tristan da Cunha.
    """
    from babel.core import get_global

    spoken = get_global("territory_languages").get(region.upper(), ())
    is_pair = language == "en" and region.lower() in _names()
    return not is_pair and any(name.partition("_")[0] == language for name in spoken)


def _parse_tag(text: str) -> re.Match[str] | None:
    """None for a name or a pair, even where its target could pass for a script or a region."""
    text = text.strip()
    hyphenated = re.fullmatch(r"(([a-z]{2,3})(?:-[A-Z][a-z]{3})?)-([A-Z]{2})", text)
    if hyphenated and _is_region(hyphenated[2], hyphenated[3]):
        text = hyphenated[1]
    if not (tag := _TAG.fullmatch(text.lower())):
        return None
    language, script, region = tag.groups()
    if script and _codes_by_name().get(script) not in (None, _shortest(language)):
        return None  # en-urdu, but not tha_Thai
    if region and not script and (text.islower() or text.isupper()):  # zh_en, but not pt_br
        is_pair = region != language and region in _names() and not _is_region(language, region)
        return None if is_pair else tag
    return tag
