"""The two presets and their settings."""

from pydantic import Field

from ..settings import Settings
from ..translator import MAX_BEAM


class SharedSettings(Settings):
    max_length: int = Field(200, ge=1, le=1000)  # tokens; longer pairs only teach the target model
    model1_iterations: int = Field(4, ge=1, le=100)
    order: int = Field(5, ge=1, le=9)  # of the language model
    translations: int = Field(20, ge=1, le=1000)  # kept for each source phrase
    beam: int = Field(40, ge=1, le=MAX_BEAM)
    jump_limit: int = Field(8, ge=0, le=40)
    tuning_rounds: int = Field(7, ge=0, le=100)
    tuning_pairs: int = Field(1000, ge=1)  # of dev


class PhraseSettings(SharedSettings):
    hmm_iterations: int = Field(4, ge=0, le=100)
    phrase_length: int = Field(7, ge=1, le=20)
    # Words rarer than about this are split into subwords; 0 splits none.
    source_min_count: int = Field(3, ge=0)
    target_min_count: int | None = Field(None, ge=0)  # none: only a language of long words is split


class UddinSettings(SharedSettings):
    model2_iterations: int = Field(3, ge=0, le=100)
    model3_iterations: int = Field(3, ge=0, le=100)
    order: int = Field(3, ge=1, le=9)
    null_word: bool = False  # the paper leaves position 0 out
    absent_words: str = "am is are was were there"
    conjunction: str = "and"

    translation: bool = True
    reverse_translation: bool = True
    fertility: bool = True
    reverse_fertility: bool = True
    distortion: bool = True
    dual_translation: bool = True
    subject_bigram: bool = True
    bi_occurred: bool = True
    bi_distribution: bool = True
    absent_distribution: bool = True
    subject_check: bool = True


PRESETS: dict[str, type[SharedSettings]] = {"default": PhraseSettings, "uddin": UddinSettings}
