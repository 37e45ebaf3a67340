"""Language codes, names and scripts, from Unicode's CLDR (in Babel) and the ISO 639-3 table."""

import re
import unicodedata
from collections.abc import Sequence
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
_LONGEST_NAME = 100
# A language, then perhaps a script and a region: bn, ben_Beng, hi_IN, zh-Hant-TW.
_TAG = re.compile(r"([a-z]{2,3})(?:[_-]([a-z]{4}))?(?:(?:_|-(?=\d))([a-z]{2}|\d{3}))?")
_FINAL_TAG = re.compile(r"([A-Za-z]+)((?:[_-](?:[A-Z][a-z]{3}|latn))?(?:[_-][A-Z]{2})?)\Z")
_PAIR_SEPARATOR = re.compile(r"(?i)\s*(?:-to-|\sto\s|->|→|[-–—/:])\s*|(?<=[a-z])2(?=[a-z])")


@cache
def _names() -> dict[str, str]:
    from babel import Locale

    return {code: name for code, name in Locale("en").languages.items() if "_" not in code}


def _cldr(table: Any) -> Any:
    from babel.core import get_global

    return get_global(table)


def _folded(name: str) -> str:
    """Without case, accents, spaces and any remark in brackets: `Kok Borok` is `kokborok`."""
    start = name[:_LONGEST_NAME]  # Any cell of a table comes here, and these steps are not linear.
    return re.sub(r"\(.*\)|[\W_]", "", unicodedata.normalize("NFKD", start.lower()))


@cache
def _codes_by_name() -> dict[str, str]:
    return {_folded(name): code for code, name in _names().items()} | _OTHER_NAMES


@cache
def _iso_names() -> dict[str, str]:
    """All of ISO 639-3. It takes a while to load, so it is asked only for what CLDR lacks."""
    from iso639 import ALL_LANGUAGES

    return {each.part3: each.name for each in ALL_LANGUAGES if each.status == "A"}


def _shortest(code: str) -> str:
    """The two-letter code for a three-letter one, where there is one."""
    return code if len(code) == 2 else _cldr("language_aliases").get(code, code).split("_")[0]


def is_code_or_name(text: str) -> bool:
    """Whether the text has the form of a tag, or is the name of a widely known language."""
    return bool(_parse_tag(text)) or _folded(text) in _codes_by_name()


def is_widely_known(text: str) -> bool:
    """Whether it means a language that CLDR has. Nearly any three letters are some ISO code."""
    return is_code_or_name(text) and language_code(text) in _names()


@cache
def language_code(language: str) -> str:
    """The short code for a name or tag: `Bangla`, `ben`, `ben_Beng` and `bn` all give `bn`.

    Any code of two or three letters is accepted, since tasks make up codes for unlisted varieties.
    """
    if tag := _parse_tag(language):
        return _shortest(tag[1])
    if (name := _folded(language)) in _codes_by_name():
        return _codes_by_name()[name]
    codes = sorted(code for code, each in _iso_names().items() if _folded(each) == name)
    if len(codes) == 1:
        return _shortest(codes[0])
    if codes:
        choices = ", ".join(f"{code} for {_iso_names()[code]}" for code in codes)
        raise InputError(f"Several languages are called '{language}'. Give a code: {choices}.")
    fix = "Give an ISO 639 code such as 'bn', or an English name."
    raise unknown("language", language, _codes_by_name(), fix)


def _variety_code(language: str) -> str:
    """`language_code`, but Dari stays `prs`, which CLDR counts as one region's Persian."""
    code = tag[1] if (tag := _parse_tag(language)) else language_code(language)
    is_regional = re.search(r"_[A-Z]{2}$", _cldr("language_aliases").get(code, ""))
    return code if is_regional else language_code(language)


def language_tag(language: str) -> str:
    """The code, with a script or region that tells two forms apart: `bn`, `ur_latn`, `pt_br`.

    It leaves out the usual script, and the one country where the language is official.
    """
    code, script, region = _variety_code(language), language_script(language), _region(language)
    if region and _official_in(code) == [region]:
        region = None
    plain = "_".join(filter(None, (code, region))).lower()
    if _parse_tag(plain) and script == language_script(plain):
        return plain
    return "_".join(filter(None, (code, script, region))).lower()


def _official_in(code: str) -> list[str]:
    return [
        region
        for region, spoken in _cldr("territory_languages").items()
        if spoken.get(code, {}).get("official_status")
    ]


def names_language(text: str, language: str) -> bool:
    """Whether `text` is a name or tag of that language, and states no other script or region."""
    if not is_code_or_name(text):
        code = language_code(language)
        return code not in _names() and _folded(text) == _folded(_iso_names().get(code, code))
    script, regions = _stated_script(text), {_region(text), _region(language)} - {None}
    return (
        (not script or language_script(language) in (script, None))
        and len(regions) < 2
        and _variety_code(text) == _variety_code(language)
    )


def final_tag(text: str, languages: Sequence[str]) -> tuple[str, str]:
    """The code, and the script or region, that end a text like `sentence_ben_Beng` or `pt-BR`.

    Both are empty unless the code is of one of the languages. A pair, like `bn_EN`, is no such tag.
    """

    def is_language(name: str) -> bool:
        return any(each and names_language(name, each) for each in languages)

    code, variety = tag.groups() if (tag := _FINAL_TAG.search(text)) else ("", "")
    if not variety or not is_language(code):
        return "", ""
    ending = variety[1:].lower()
    return ("", "") if ending != code and is_language(ending) else (code, variety)


def language_name(language: str) -> str:
    """The English name, such as `Urdu`, `Urdu (Latin)` or `Portuguese (Brazil)`, or the code."""
    from babel import Locale

    code, *rest = language_tag(language).split("_")
    english = Locale("en")
    name = _names().get(code) or _iso_names().get(code)
    details = ", ".join(
        english.scripts.get(part.title()) or english.territories.get(part.upper(), part)
        for part in rest
    )
    return f"{name} ({details})" if name and details else name or language


@cache
def language_script(code: str) -> str | None:
    """The ISO 15924 script that the tag names (`mni_Mtei`), or else the usual one in its region."""
    short, likely = language_code(code), _cldr("likely_subtags")
    local = _cldr("language_aliases").get(_variety_code(code), f"{short}_{_region(code)}")
    usual = likely.get(local) or likely.get(short)
    return _stated_script(code) or (usual.split("_")[1] if usual else None)


def _region(language: str) -> str | None:
    """None for one that does not exist, as in mBART's `en_XX`."""
    region = tag[3].upper() if (tag := _parse_tag(language)) and tag[3] else ""
    exists = region and (region.isdecimal() or region in _cldr("territory_languages"))
    return region if exists else None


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
    spoken = _cldr("territory_languages").get(region.upper(), ())
    is_pair = language == "en" and region.lower() in _names()
    return not is_pair and any(name.partition("_")[0] == language for name in spoken)


def _parse_tag(text: str) -> re.Match[str] | None:
    """None for a name or a pair, even where its target could pass for a script or a region."""
    text = text.strip()
    hyphenated = re.fullmatch(r"(([a-z]{2,3})(?:-[A-Z][a-z]{3})?)-([A-Z]{2})", text)
    if hyphenated and _is_region(hyphenated[2], hyphenated[3]):
        text = f"{hyphenated[1]}_{hyphenated[3]}"
    if not (tag := _TAG.fullmatch(text.lower())):
        return None
    language, script, region = tag.groups()
    if script and _codes_by_name().get(script) not in (None, _shortest(language)):
        return None  # en-urdu, but not tha_Thai
    if region and not script and (text.islower() or text.isupper()):  # zh_en, but not pt_br
        is_pair = region != language and region in _names() and not _is_region(language, region)
        return None if is_pair else tag
    return tag
