"""Recipes: how text is prepared before any metric counts it."""

from dataclasses import dataclass
from functools import cache

from mtkit.base.errors import unknown
from mtkit.base.languages import is_unspaced, language_code, language_script, target_tag

from .look_alikes import RULES, rule_for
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
# In every signature. Raise it, for the languages concerned, whenever a change to a recipe or a
# tokenizer could change a score. The rest keep theirs, so that their stored scores stay valid.
FIRST_VERSION, LOOK_ALIKES_VERSION = 1, 2


@dataclass(frozen=True)
class Recipe:
    """The steps that make the text, and the tokenizers that metrics then apply to it."""

    name: str
    text: Steps
    word_tokenizer: Steps
    sacrebleu_tokenizer: Steps
    rouge_tokenizer: Steps
    meteor_synonyms: bool
    look_alikes: str | None

    @property
    def version(self) -> int:
        return LOOK_ALIKES_VERSION if self.look_alikes else FIRST_VERSION

    @property
    def words(self) -> Steps:
        return self.text + self.word_tokenizer

    @property
    def settings(self) -> dict[str, str]:
        return {
            "recipe": self.name,
            "text": step_names(self.text),
            "case": "lc" if LOWERCASE in self.text else "mixed",
        } | ({"alike": self.look_alikes} if self.look_alikes else {})


def step_names(steps: Steps) -> str:
    return "+".join(step.name for step in steps if step is not LOWERCASE) or "none"


@cache
def _unified(perso_arabic: bool, look_alikes: str | None) -> Step:
    def apply(text: str) -> str:
        text = unify(text, "fa" if perso_arabic else None)
        return RULES[look_alikes](text) if look_alikes else text

    name = "unified+yeh-kaf" if perso_arabic else "unified"
    return Step(name, apply, changes=lambda character: character == "`" or not character.isascii())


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
    look_alikes = rule_for(tag) if tag and key == "standard" else None
    if key == "standard":
        text = (_unified(code in PERSO_ARABIC, look_alikes),)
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
    return Recipe(key, text, words, sacrebleu, rouge, settings.meteor_synonyms, look_alikes)
