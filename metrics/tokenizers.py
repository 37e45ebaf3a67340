"""The steps that turn a segment into whitespace-separated tokens."""

import re
import secrets
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any


@dataclass(frozen=True, eq=False)
class Step:
    """A rewrite of text.

    A `per_word` step treats a word alike wherever it stands and keeps line breaks, so a scorer
    runs it once on a list of the distinct words. Any other step is given whole segments.
    A word is spared the step if it has no character for which `changes` is true.
    """

    name: str
    apply: Callable[[str], str]
    per_word: bool = True
    changes: Callable[[str], bool] | None = None


Steps = tuple[Step, ...]


def apply_steps(steps: Steps, segment: str) -> str:
    """One segment's tokens, joined by single spaces."""
    for step in steps:
        segment = step.apply(segment)
    return " ".join(segment.split())


@cache
def sacrebleu_tokenizer(name: str) -> Any:
    from sacrebleu.metrics import BLEU

    return BLEU(tokenize=name).tokenizer


def _sacrebleu(name: str, segment: str) -> str:
    """Run one of sacreBLEU's tokenizers on the padded text."""
    from sacrebleu.tokenizers.tokenizer_re import TokenizerRegexp

    tokenizer = sacrebleu_tokenizer(name)
    tokens: str = tokenizer(f" {segment} ")
    tokenizer.__call__.cache_clear()  # These caches would hold on to 65,536 whole word lists.
    TokenizerRegexp.__call__.cache_clear()
    return tokens


def _line_by_line(name: str, text: str) -> str:
    # The tokenizers drop line breaks, so a private-use character stands in for them.
    marker = "\U000f0000"
    if marker in text:
        marker += secrets.token_hex(8)
    return _sacrebleu(name, text.replace("\n", f"\t{marker}\t")).replace(marker, "\n")


def _is_sign(character: str) -> bool:
    """Whether it is anything but a letter, a mark or a digit."""
    return unicodedata.category(character)[0] not in "LMN"


def _letter_runs(text: str) -> str:
    import regex

    return regex.sub(r"[^\p{L}\p{M}\p{N}\n]+", " ", text)


_PUNCTUATION = r"!-/:-@\[-`{-~"
# chrF++ splits one ASCII mark off a word: its last character, or else its first.
_CHRF_BOUNDARY = re.compile(
    rf"(?<=\S)(?=[{_PUNCTUATION}](?!\S))"
    rf"|(?<=(?<!\S)[{_PUNCTUATION}])(?=\S*[^{_PUNCTUATION}\s](?!\S))"
)

LOWERCASE = Step("lowercase", str.lower, changes=lambda character: character != character.lower())
CHARACTERS = Step("char", " ".join)
LETTER_RUNS = Step("runs", _letter_runs, changes=_is_sign)
CHRF_WORDS = Step("chrf", partial(_CHRF_BOUNDARY.sub, " "), changes=_is_sign)
INTERNATIONAL = Step("intl", partial(_line_by_line, "intl"), changes=_is_sign)
MTEVAL_13A = Step("13a", partial(_line_by_line, "13a"), changes=_is_sign)
# This one strips the padding, so a number at either end of a line is treated differently.
CHINESE = Step("zh", partial(_sacrebleu, "zh"), per_word=False)
