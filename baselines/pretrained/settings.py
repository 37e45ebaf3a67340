"""The settings of `pretrained`. docs/pretrained.md explains each key."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from ..settings import Settings
from ..translator import MAX_BEAM


class PretrainedSettings(Settings):
    """Those that are None depend on the model and the data, and are filled in before training."""

    source_tag: str | None = None
    target_tag: str | None = None
    examples: int = Field(4, ge=0, le=20)
    max_length: int | None = Field(None, ge=16)
    max_words: PositiveInt | None = None

    lora_rank: NonNegativeInt | None = None
    learning_rate: PositiveFloat | None = None
    batch_tokens: PositiveInt | None = None
    steps: NonNegativeInt | None = None
    epochs: PositiveInt | None = None
    evaluations: PositiveInt = 5
    patience: PositiveInt | None = 3
    seed: int = Field(1, ge=0, lt=2**32)
    device: Literal["auto", "cpu", "cuda"] = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"

    beam: int | None = Field(None, ge=1, le=MAX_BEAM)
    length_penalty: float = Field(1.0, ge=0, le=5)


class Resolved(PretrainedSettings):
    model: str  # as the user named it, but a folder by its whole path
    revision: str
    length_ratio: float  # target tokens for each source token
    max_length: int
    max_words: int
    lora_rank: int
    learning_rate: float
    batch_tokens: int
    beam: int
