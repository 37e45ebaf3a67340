"""A trained statistical system: how it translates, and how it is saved."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save

from mtkit.base.atomic import write_bytes, write_text
from mtkit.base.errors import InputError

from ..translator import Scored, Translator, best_sequences
from .decoder import FEATURES, Decoder, Sentence
from .kernels import in_threads
from .language_model import Automaton
from .phrases import PhraseModel
from .subwords import Subwords
from .text import Codec
from .uddin import UddinModel

ARRAYS_NAME = "model.safetensors"
_WEIGHTS_NAME = "weights.json"
_WORD_LISTS = ("source_tokens", "target_tokens", "capital_contexts")
_MAX_TOKENS = 300  # searched at once; only runs of punctuation or unspaced text reach it


# What the presets differ in. Each is a dataclass of `settings`, then named tuples of arrays.
TranslationModel = PhraseModel | UddinModel


@dataclass(eq=False)
class System(Translator):
    codec: Codec
    model: TranslationModel
    decoder: Decoder

    @classmethod
    def assemble(
        cls, codec: Codec, model: TranslationModel, language_model: Automaton, settings: Any
    ) -> "System":
        """With the weights from before tuning."""
        weights = np.array([*FEATURES.values(), *model.FEATURES.values()])
        end_word = len(codec.target_tokens)
        decoder = Decoder(language_model, end_word, weights, settings.beam, settings.jump_limit)
        return cls(codec, model, decoder)

    @property
    def feature_names(self) -> list[str]:
        return [*FEATURES, *self.model.FEATURES]

    def read(self, segment: str) -> list[tuple[Sentence, list[str]]]:
        """The segment, ready for the search, with the text of any word that passes through."""
        words, surfaces = self.codec.read(segment)
        parts = (slice(start, start + _MAX_TOKENS) for start in range(0, len(words), _MAX_TOKENS))
        return [(self.model.prepare(words[part]), surfaces[part]) for part in parts]

    def translate_segments(self, segments: list[str], beam: int | None) -> list[str]:
        decoder = replace(self.decoder, beam=beam or self.decoder.beam)

        def translate(segment: str) -> str:
            parts = self.read(segment)
            text = " ".join(self.codec.write(decoder.best(part), text) for part, text in parts)
            return text.strip() or segment  # the model may drop words, but never a whole line

        return in_threads(translate, segments)

    def nbest_segments(self, segments: list[str], n: int, beam: int | None) -> list[list[Scored]]:
        """The best of many paths through the search graph, under the model's score."""
        decoder = replace(self.decoder, beam=beam or self.decoder.beam)

        def search(sentence: Sentence, surfaces: list[str]) -> list[Scored]:
            found = decoder.nbest(sentence, n)
            return [(self.codec.write(words, surfaces), score) for words, score in found]

        def translate(segment: str) -> list[Scored]:
            found = best_sequences((search(*part) for part in self.read(segment)), n)
            return [(text or segment, score) for text, score in found]

        return in_threads(translate, segments)

    def save_model(self, model_dir: Path) -> None:
        parts = vars(self.model) | {"language_model": self.decoder.language_model}
        arrays = {
            f"{name}.{field}": np.ascontiguousarray(array)
            for name, part in parts.items()
            if name != "settings"
            for field, array in part._asdict().items()
        }
        lists = json.dumps([getattr(self.codec, name) for name in _WORD_LISTS], ensure_ascii=False)
        arrays["words"] = np.frombuffer(lists.encode("utf-8"), np.uint8)
        arrays["subwords"] = np.frombuffer(self.codec.subwords.model, np.uint8)
        write_bytes(model_dir / ARRAYS_NAME, save(arrays))

    def save_weights(self, model_dir: Path) -> None:
        weights = dict(zip(self.feature_names, self.decoder.weights.tolist(), strict=True))
        write_text(model_dir / _WEIGHTS_NAME, json.dumps(weights, indent=2) + "\n")

    @classmethod
    def load(cls, model_dir: Path, kind: Any, settings: Any) -> "System":
        """`kind` is the class of the translation model."""
        arrays = load_file(model_dir / ARRAYS_NAME)
        parts = {part.name: _gather(arrays, part.name, part.type) for part in fields(kind)[1:]}
        lists = dict(zip(_WORD_LISTS, json.loads(arrays["words"].tobytes()), strict=True))
        codec = Codec(**lists, subwords=Subwords(arrays["subwords"].tobytes()))
        language_model = _gather(arrays, "language_model", Automaton)
        system = cls.assemble(codec, kind(settings=settings, **parts), language_model, settings)
        weights = _read_weights(model_dir / _WEIGHTS_NAME, system.feature_names)
        system.decoder = replace(system.decoder, weights=weights)
        return system


def _gather(arrays: Mapping[str, np.ndarray], name: str, kind: Any) -> Any:
    return kind(*(arrays[f"{name}.{field}"] for field in kind._fields))


def _read_weights(path: Path, names: list[str]) -> np.ndarray:
    """People edit this file, so it is checked."""
    try:
        content = json.loads(path.read_bytes())
        weights = np.array([float(content[name]) for name in names])
    except (ValueError, KeyError, TypeError):
        weights = np.array([np.nan])
    if not (np.abs(weights) < 1e6).all():
        raise InputError(
            f"{path} must be a JSON object with a number for each of: {', '.join(names)}. "
            "Correct it, or train again."
        )
    return weights
