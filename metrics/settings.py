"""How to score: the options that every way of scoring takes, as one value."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    """`mtkit.score` and its relatives take each field as a keyword, or all as `settings=`.

    language: The target language, or a pair such as "bn-en". Without it, the standard
        recipe takes the rules of the references' script.
    metrics: Names, as in "bleu,chrf" or ["bleu", "chrf"]. "comet:FOLDER" chooses a model.
        The default is the nine, and any quick plug-ins.
    recipe: How text is prepared: "standard", "raw" to reproduce WMT's tables, or "indictrans2".
    lowercase: Ignore letter case in every metric.
    meteor_synonyms: Let METEOR match English synonyms. It needs WordNet.
    tokenize: One of sacreBLEU's tokenizers, or the file of a SentencePiece model, in place of the
        recipe's. chrF, ROUGE-L and spBLEU keep their own.
    """

    language: str | None = None
    metrics: Iterable[str] | None = None
    recipe: str = "standard"
    lowercase: bool = False
    meteor_synonyms: bool = False
    tokenize: str | None = None

    def __post_init__(self) -> None:
        given = self.metrics
        given = () if given is None else [given] if isinstance(given, str) else given
        names = tuple(name for each in given for name in str(each).split(","))
        object.__setattr__(self, "metrics", names)  # A tuple, so that settings can key a cache.
        object.__setattr__(self, "recipe", self.recipe.strip().lower())


DEFAULTS = Settings()
