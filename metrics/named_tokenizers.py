"""sacreBLEU's tokenizers by name, and SentencePiece models by their file."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any

from mtkit.base.errors import InputError, unknown

from .tokenizers import CHARACTERS, CHINESE, MTEVAL_13A, Step, Steps, sacrebleu_tokenizer

_OWN = {"none": (), "13a": (MTEVAL_13A,), "char": (CHARACTERS,), "zh": (CHINESE,)}
MODELS = ("flores101", "flores200", "spBLEU-1K")
NAMES = {name.lower(): name for name in (*_OWN, "intl", "ja-mecab", "ko-mecab", *MODELS)}


@cache
def named_tokenizer(name: str) -> Steps:
    """The steps that give sacreBLEU's very tokens."""
    if name.lower() not in NAMES:
        if not Path(name).is_file():
            error = unknown("tokenizer", name, NAMES.values())
            raise InputError(f"{error} Or name the file of a SentencePiece model.")
        return (_pieces("spm", _load(name)),)
    if (name := NAMES[name.lower()]) in _OWN:
        return _OWN[name]
    try:
        tokenizer = sacrebleu_tokenizer(name)
    except (OSError, RuntimeError) as error:
        fix = "If it cannot be downloaded, name the file of its model." if name in MODELS else ""
        problem = " ".join(str(error).split()).rstrip(".")
        raise InputError(f"sacreBLEU could not load '{name}': {problem}. {fix}".strip()) from None
    if name in MODELS:
        return (_pieces(name, tokenizer.sp),)
    return (Step(tokenizer.signature(), lambda segment: tokenizer(segment.rstrip()), False),)


def _load(path: str) -> Any:
    from sentencepiece import SentencePieceProcessor

    try:
        return SentencePieceProcessor(model_file=path)
    except (OSError, RuntimeError):
        raise InputError(f"{path} is not a SentencePiece model. Name its .model file.") from None


def _pieces(name: str, model: Any) -> Step:
    """The step's name holds a checksum of the model, since sacreBLEU downloads it without one."""
    checksum = hashlib.sha256(model.serialized_model_proto()).hexdigest()[:8]

    def split(segment: str) -> str:
        return " ".join(model.encode(segment.rstrip(), out_type=str))

    return Step(f"{name}-{checksum}", split, per_word=False)
