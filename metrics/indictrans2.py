"""The preparation behind IndicTrans2's published scores (Gala et al. 2023)."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from mtkit.base.errors import InputError

from .tokenizers import Step

# The Indic NLP Library code that IndicTrans2 uses for a language, or for a language in a script.
_LIBRARY_CODES = {
    **{code: code for code in ("as", "bn", "gu", "hi", "kn", "ml", "mr", "ne", "or", "pa")},
    **{code: code for code in ("ta", "te", "ur")},
    **dict.fromkeys(("awa", "bho", "brx", "doi", "hne", "mag", "mai", "sa"), "hi"),
    **dict.fromkeys(("ks_Deva", "sd_Deva", "mni_Mtei"), "hi"),
    **dict.fromkeys(("ks_Arab", "sd_Arab"), "ur"),
    **dict.fromkeys(("gom", "kok"), "kK"),
    **dict.fromkeys(("kha", "lus"), "en"),
    "mni_Beng": "bn",
    "sat": "or",
}

# Arabic letters and digits become Urdu's; tatweel and six vowel marks go.
_URDU_FORMS: dict[int, Any] = str.maketrans(
    "\u0643\u0647\u0629\u0649\u064a" + "٠١٢٣٤٥٦٧٨٩",
    "\u06a9\u06c1\u06c3\u06cc\u06cc" + "۰۱۲۳۴۵۶۷۸۹",
    "\u0640\u064b\u064d\u064e\u064f\u0650\u0670",
)
_URDU_FORMS |= {
    code: unicodedata.normalize("NFKC", chr(code)).translate(_URDU_FORMS)
    for code in (*range(0xFB50, 0xFC00), *range(0xFE80, 0xFEFD))
} | str.maketrans("\ufeeb\ufeec\ufef3\ufef4", "\u06be\u06be\u06d2\u06d2")
_MARKS = r"!-/:-@\[\]-`{-~\u060c\u061b\u061f\u066a\u066b\u06d4"
_URDU = (
    r"\u0600-\u0603\u060c-\u0615\u061b\u061f\u0621-\u0624\u0626-\u0628\u062a-\u063a\u0641\u0642"
    r"\u0644-\u0646\u0648\u064b-\u0654\u0656-\u0658\u066a-\u066c\u0670\u0679\u067e\u0686\u0688"
    r"\u0691\u0698\u06a9\u06af\u06ba\u06be\u06c1-\u06c3\u06cc\u06d2-\u06d4\u06f0-\u06f9"
)
# Between Urdu and Latin letters, digits or punctuation; but a year keeps its hamza, as in 1947ء.
_URDU_BOUNDARY = re.compile(
    rf"(?<=[{_URDU}])(?=[0-9A-Za-z{_MARKS}])|(?<=[A-Za-z])(?=[{_URDU}])"
    rf"|(?<=[0-9])(?!\u0621)(?=[{_URDU}])|(?<=[{_MARKS}])(?=[^{_MARKS}0-9 ])"
)


def preparation(language: str | None, script: str | None) -> Step:
    """The normalizer and tokenizer for a target language other than English."""
    if language is None:
        raise InputError(
            "The indictrans2 recipe needs the target language. Name it, as in `language=en-bn`."
        )
    code = _LIBRARY_CODES.get(f"{language}_{script}") or _LIBRARY_CODES.get(language)
    if code is None:
        raise InputError(
            f"The indictrans2 recipe does not cover '{language}'. Use the standard recipe, or one "
            f"of: {', '.join(sorted(['en', *_LIBRARY_CODES]))}."
        )
    name = "moses" if code == "en" else f"indicnlp-{code}"
    return Step(name, partial(_prepare, code), per_word=False)


def _prepare(code: str, segment: str) -> str:
    normalize, tokenize = _tools(code)
    return " ".join(tokenize(normalize(segment.strip())))


@cache
def _tools(code: str) -> tuple[Callable[[str], str], Callable[[str], list[str]]]:
    if code == "en":
        from sacremoses import MosesPunctNormalizer, MosesTokenizer

        return MosesPunctNormalizer().normalize, partial(
            MosesTokenizer("en").tokenize, escape=False
        )

    from indicnlp.normalize.indic_normalize import IndicNormalizerFactory
    from indicnlp.tokenize.indic_tokenize import trivial_tokenize

    normalize = (
        _normalize_urdu if code == "ur" else IndicNormalizerFactory().get_normalizer(code).normalize
    )
    return normalize, partial(trivial_tokenize, lang=code)


def _normalize_urdu(segment: str) -> str:
    """The rules that the library takes from urduhack, which cannot be had without TensorFlow."""
    from indicnlp.normalize.indic_normalize import NormalizerI

    text = " ".join(NormalizerI()._normalize_punctuations(segment).split())
    text = text.translate(_URDU_FORMS)
    for letter in "\u0622\u0623\u06d3":
        text = text.replace(unicodedata.normalize("NFD", letter), letter)
    return _URDU_BOUNDARY.sub(" ", text)
