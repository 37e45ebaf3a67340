"""A trained statistical system: how it translates, and how it is saved."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save

from mtkit.base.atomic import write_bytes

from ..translator import Scored, Translator, best_sequences
from ..weights import read_weights, write_weights
from .decoder import FEATURES, Decoder, Sentence
from .guide import make_guide
from .kernels import in_threads
from .language_model import Automaton
from .phrases import PhraseModel
from .subwords import Subwords
from .text import Codec
from .uddin import UddinModel

ARRAYS_NAME = "model.safetensors"
_WORD_LISTS = ("source_tokens", "target_tokens", "capital_contexts", "capitals")
_SUBWORDS = ("subwords", "target_subwords")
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

        def translate(segment: str) -> list[Scored]:
            parts = [(decoder.nbest(part, n), surfaces) for part, surfaces in self.read(segment)]
            return self._written(segment, parts, n)

        return in_threads(translate, segments)

    def guided_nbest(
        self, segment: str, hints: Sequence[Scored], strengths: Sequence[float], n: int
    ) -> list[list[Scored]]:
        """An n-best list without a guide, then one for each strength with which `hints` guide.

        A hint is another translation of the segment, with a weight; 1 is full trust.
        """
        numbered = [(self.codec.read_target(text), weight) for text, weight in hints]
        parts = []
        for sentence, surfaces in self.read(segment):
            lists = [self.decoder.nbest(sentence, n)]
            guide = make_guide(numbered, lists[0][0][0])
            for strength in strengths:
                decoder, guided = self.decoder.guided(sentence, guide, strength)
                lists.append(decoder.nbest(guided, n))
            parts.append([(found, surfaces) for found in lists])
        return [self._written(segment, each, n) for each in zip(*parts, strict=True)]

    def _written(
        self, segment: str, parts: Sequence[tuple[list, list[str]]], n: int
    ) -> list[Scored]:
        """One list of texts, from each part's n-best list and its words to pass through."""
        texts = (
            [(self.codec.write(words, surfaces), score) for words, score in found]
            for found, surfaces in parts
        )
        return [(text or segment, score) for text, score in best_sequences(texts, n)]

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
        for name in _SUBWORDS:
            arrays[name] = np.frombuffer(getattr(self.codec, name).model, np.uint8)
        write_bytes(model_dir / ARRAYS_NAME, save(arrays))

    def save_weights(self, model_dir: Path) -> None:
        write_weights(model_dir, self.feature_names, self.decoder.weights)

    @classmethod
    def load(cls, model_dir: Path, kind: Any, settings: Any) -> "System":
        """`kind` is the class of the translation model."""
        arrays = load_file(model_dir / ARRAYS_NAME)
        parts = {part.name: _gather(arrays, part.name, part.type) for part in fields(kind)[1:]}
        # Only guides need the last list and the last subwords, which older models lack.
        lists = dict(zip(_WORD_LISTS, json.loads(arrays["words"].tobytes()), strict=False))
        subwords: dict[str, Any] = {key: Subwords(bytes(arrays.get(key, b""))) for key in _SUBWORDS}
        codec = Codec(**lists, **subwords)
        language_model = _gather(arrays, "language_model", Automaton)
        system = cls.assemble(codec, kind(settings=settings, **parts), language_model, settings)
        weights = read_weights(model_dir, system.feature_names)
        system.decoder = replace(system.decoder, weights=weights)
        return system


def _gather(arrays: Mapping[str, np.ndarray], name: str, kind: Any) -> Any:
    return kind(*(arrays[f"{name}.{field}"] for field in kind._fields))
