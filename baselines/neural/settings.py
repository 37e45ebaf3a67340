"""The settings that all networks share. docs/neural.md explains each key."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from ..settings import Settings
from ..translator import MAX_BEAM

Share = Annotated[float, Field(ge=0, lt=1)]
Layers = Annotated[int, Field(ge=1, le=64)]
Width = Annotated[int, Field(ge=2, le=32768)]


class TextSettings(Settings):
    """How text becomes tokens."""

    units: Literal["word", "character", "bpe", "unigram"] = "bpe"
    vocabulary: int = Field(4000, ge=8, le=1_000_000)
    min_count: PositiveInt = 1
    case: Literal["keep", "lower", "true"] = "keep"
    plain_punctuation: bool = False
    letters_only: bool = False


class Recipe(Settings):
    """How a network is trained and used. Fine-tuning may change these, and no others."""

    deduplicate: bool = False
    max_length: PositiveInt = 200

    dropout: Share = 0.0
    word_dropout: Share = 0.0
    subword_dropout: Share = 0.0
    r_drop: float = Field(0.0, ge=0, le=100)

    optimizer: Literal["muon", "adam"] = "muon"
    learning_rate: PositiveFloat = 0.004
    beta2: Share = 0.98
    weight_decay: NonNegativeFloat = 0.0
    clip_norm: PositiveFloat | None = None
    schedule: Literal["trapezoid", "constant", "noam"] = "trapezoid"
    warmup_steps: NonNegativeInt = 50
    label_smoothing: Share = 0.1
    batch_tokens: PositiveInt = 1500
    batch_sentences: PositiveInt | None = None
    accumulation: PositiveInt = 1

    steps: PositiveInt | None = None
    epochs: PositiveInt | None = None
    evaluations: PositiveInt = 10
    patience: PositiveInt | None = 4
    averaging: Share = 0.05
    seed: int = Field(1, ge=0, lt=2**32)
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"

    beam: int = Field(4, ge=1, le=MAX_BEAM)
    length_penalty: float = Field(1.0, ge=0, le=5)


class NeuralSettings(TextSettings, Recipe):
    layers: Layers = 2
    decoder_layers: Layers | None = None
    width: Width = 256
    tied_embeddings: bool = True

    @property
    def decoder_depth(self) -> int:
        return self.decoder_layers or self.layers
