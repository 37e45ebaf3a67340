"""A pretrained model as a translator."""

import logging
from typing import Any

import numpy as np

from mtkit.base.errors import InputError

from ..neural.cpu import in_batches
from ..neural.cuda import without_cudnn_attention
from ..neural.search import Hypothesis, beam_search
from ..translator import Scored, Translator, split_long
from .decoding import PretrainedDecoding
from .formats import Format
from .prefill import can_prefill
from .settings import Resolved

logger = logging.getLogger(__name__)

_BATCH_TOKENS = {"cpu": 8_000, "cuda": 32_000}  # of input, times the beam


class PretrainedTranslator(Translator):
    def __init__(self, network: Any, format: Format, settings: Resolved) -> None:
        self.network, self.format, self.settings = network, format, settings
        self.max_words = settings.max_words

    def segments(self, line: str) -> list[str]:
        """Short enough in tokens too, and so is the translation that each should get."""
        return [part for segment in super().segments(line) for part in self._fitted(segment)]

    def nbest_segments(self, segments: list[str], n: int, beam: int | None) -> list[list[Scored]]:
        found = self.search(segments, max(n, beam or self.settings.beam))
        if lacking := self.format.vocabulary.lacking(segments, "source"):
            count = sum(not set(lacking).isdisjoint(segment) for segment in segments)
            logger.warning(
                "The model cannot read %s, in %d of %d segments. To add these characters, "
                "fine-tune it on text that has them.",
                " ".join(lacking[:10]) + " and others" * (len(lacking) > 10),
                count,
                len(segments),
            )
        if count := sum(best[0].is_cut for best in found):
            logger.warning(
                "%d of %d translations were cut off at about twice their expected length. "
                "The model was probably repeating itself.",
                count,
                len(segments),
            )
        return [
            [(self.format.translation(each.ids, segment), each.score) for each in best]
            for segment, best in zip(segments, found, strict=True)
        ]

    def search(
        self, segments: list[str], beam: int, parallel: bool = True
    ) -> list[list[Hypothesis]]:
        device, format = self.network.device, self.format
        (inputs, limits), ending = self.inputs(segments), format.ending

        def search(rows: np.ndarray) -> list[list[Hypothesis]]:
            batch = [inputs[row] for row in rows]
            decoding = PretrainedDecoding(self.network, batch, format.prefix, ending)
            return beam_search(decoding, np.take(limits, rows), beam, self.settings.length_penalty)

        lengths, tokens = np.maximum([*map(len, inputs)], 32), _BATCH_TOKENS[device.type] // beam
        tokens *= 2 if can_prefill(self.network) else 1  # Only its cache grows with the batch.
        with without_cudnn_attention():
            return in_batches(search, lengths, tokens, parallel and device.type == "cpu")

    def inputs(self, segments: list[str]) -> tuple[list[list[int]], list[int]]:
        """What the network reads for each, and the most tokens that it may write."""
        settings = self.settings
        limits = [self._output_limit(segment) for segment in segments]
        inputs = [
            self.format.input(segment, settings.max_length - limit)
            for segment, limit in zip(segments, limits, strict=True)
        ]
        if not self.network.config.is_encoder_decoder:  # Its output follows its input.
            limits = [
                min(n, settings.max_length - len(ids))
                for n, ids in zip(limits, inputs, strict=True)
            ]
        return inputs, limits

    def _likely_length(self, segment: str) -> float:
        return self.settings.length_ratio * len(
            self.format.vocabulary.encode([segment], "source")[0]
        )

    def _output_limit(self, segment: str) -> int:
        room = self.settings.max_length - len(self.format.prefix)
        return min(room, int(2 * self._likely_length(segment)) + 20)

    def _fitted(self, segment: str) -> list[str]:
        sizes = len(self.format.input(segment, 0)), 1.3 * self._likely_length(segment)
        if self.format.room_for(*sizes) <= self.settings.max_length:
            return [segment]
        if len(segment) == 1:
            raise InputError(
                f"The setting max_length={self.settings.max_length} is too low for any text. "
                "Train again with a higher value."
            )
        parts = split_long(segment, max(1, (segment.count(" ") + 1) * 2 // 3))
        if len(parts) == 1:
            parts = [segment[: len(segment) // 2], segment[len(segment) // 2 :]]
        return [piece for part in parts for piece in self._fitted(part)]
