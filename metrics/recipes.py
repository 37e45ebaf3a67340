"""Recipes: how text is prepared before any metric counts it."""

from dataclasses import dataclass, replace
from functools import partial

from mtkit.base.errors import unknown
from mtkit.base.languages import is_unspaced, language_code, language_script, target_tag

from .named_tokenizers import named_tokenizer
from .normalization import PERSO_ARABIC, unify
from .settings import Settings
from .tokenizers import (
    CHARACTERS,
    CHINESE,
    INTERNATIONAL,
    LETTER_RUNS,
    LOWERCASE,
    MTEVAL_13A,
    Step,
    Steps,
)

RECIPES = ("standard", "raw", "indictrans2")
# In every signature. Raise it whenever a change to a recipe or a tokenizer could change a score.
RULES_VERSION = 1

_UNIFIED = Step("unified", unify, changes=lambda character: not character.isascii())
_UNIFIED_PERSO_ARABIC = replace(
    _UNIFIED, name="unified+yeh-kaf", apply=partial(unify, language="fa")
)


@dataclass(frozen=True)
class Recipe:
    """The steps that make the text, and the tokenizers that metrics then apply to it."""

    name: str
    text: Steps
    word_tokenizer: Steps
    sacrebleu_tokenizer: Steps
    rouge_tokenizer: Steps
    meteor_synonyms: bool

    @property
    def words(self) -> Steps:
        return self.text + self.word_tokenizer

    @property
    def settings(self) -> dict[str, str]:
        return {
            "recipe": self.name,
            "text": step_names(self.text),
            "case": "lc" if LOWERCASE in self.text else "mixed",
        }


def step_names(steps: Steps) -> str:
    return "+".join(step.name for step in steps if step is not LOWERCASE) or "none"


def make_recipe(settings: Settings) -> Recipe:
    key = settings.recipe
    if key not in RECIPES:
        raise unknown("recipe", settings.recipe, RECIPES)
    tag = target_tag(settings.language) if settings.language else None
    code, script = (language_code(tag), language_script(tag)) if tag else (None, None)
    splitter: Steps = ()
    if tag and is_unspaced(tag):
        splitter = (CHINESE if script in ("Hans", "Hant", "Hani") else CHARACTERS,)
    text: Steps = ()
    words: Steps = ()
    sacrebleu = splitter or (MTEVAL_13A,)
    if key == "standard":
        text = (_UNIFIED_PERSO_ARABIC if code in PERSO_ARABIC else _UNIFIED,)
        words = splitter or (INTERNATIONAL,)
    elif key == "indictrans2" and code != "en":
        from .indictrans2 import preparation

        text, sacrebleu = (preparation(code, script),), ()
    if settings.tokenize:
        sacrebleu = named_tokenizer(str(settings.tokenize))
        # For these metrics, `intl` is always the padded one.
        words = (INTERNATIONAL,) if step_names(sacrebleu) == INTERNATIONAL.name else sacrebleu
    if settings.lowercase:
        text += (LOWERCASE,)
    rouge = (*splitter, LOWERCASE, LETTER_RUNS)
    return Recipe(key, text, words, sacrebleu, rouge, settings.meteor_synonyms)
