"""A trained network as a translator."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from mtkit.base.errors import InputError

from ..translator import Translator, check_beam
from .batches import Pairs, Sequences, in_equal_shares
from .devices import across_cores, worker_count
from .loss import teacher_forcing
from .network import Network
from .search import Hypothesis, beam_search
from .settings import NeuralSettings, StackedSettings
from .tokenizer import Lexicon
from .tokens import Tokens
from .vocabulary import END

Scored = tuple[str, float]


class NeuralTranslator(Translator):
    def __init__(self, network: Network, lexicon: Lexicon, settings: NeuralSettings) -> None:
        self.network = network.eval()
        self.lexicon = lexicon
        self.settings = settings
        self.max_words = lexicon.max_words

    def translate_segments(self, segments: list[str], beam: int | None) -> list[str]:
        found = self._search(self._encode(segments), beam or self.settings.beam)
        return [self.lexicon.target.decode(hypotheses[0].ids) for hypotheses in found]

    def nbest(self, lines: list[str], n: int, beam: int | None = None) -> list[list[Scored]]:
        """Distinct texts. A line that had to be split scores the mean of its parts."""
        check_beam(beam)
        check_beam(n)
        parts = [self.segments(line) for line in lines]
        sources = self._encode([segment for line in parts for segment in line])
        found = iter(self._search(sources, max(n, beam or self.settings.beam)))
        lists = []
        for line in parts:
            best: list[Scored] = [("", 0.0)]
            for _ in line:
                endings = [(self.lexicon.target.decode(ids), score) for ids, score in next(found)]
                joined = (
                    (f"{text} {ending}".strip(), score + more / len(line))
                    for text, score in best
                    for ending, more in endings
                )
                distinct = dict(sorted(joined, key=lambda scored: scored[1]))
                best = sorted(distinct.items(), key=lambda scored: -scored[1])[:n]
            lists.append(best)
        return lists

    @torch.no_grad()
    def attention(self, segment: str) -> tuple[list[str], list[str], np.ndarray]:
        """Source units, output units, and the last layer's weights [output, source]."""
        if isinstance(self.settings, StackedSettings):
            raise InputError("stacked-lstm has no attention to draw. Leave out --attention.")
        sources = self._encode([segment])
        output = [*self._search(sources, self.settings.beam)[0][0].ids, END]
        pairs = Pairs(sources, Sequences.of([output]))
        source, target, _ = teacher_forcing(pairs, np.arange(1), self.network.device)
        maps: list[torch.Tensor] = []
        self.network(source, target, maps)
        return (
            [self.lexicon.source.pieces[id_] for id_ in source.ids[: source.count].tolist()],
            [self.lexicon.target.pieces[id_] for id_ in output],
            maps[-1][0, : target.count, : source.count].cpu().numpy(),
        )

    def draw_attention(self, line: str, path: Path) -> None:
        from .pictures import draw_attention

        draw_attention([self.attention(segment) for segment in self.segments(line) or [""]], path)

    def _encode(self, segments: Sequence[str]) -> Sequences:
        return Sequences.of(self.lexicon.source.encode(segments))

    def _search(self, sources: Sequences, beam: int) -> list[list[Hypothesis]]:
        device = self.network.device

        def search(rows: np.ndarray) -> list[list[Hypothesis]]:
            limits = 1.6 * self.lexicon.length_ratio * sources.lengths[rows] + 12
            return beam_search(
                self.network,
                Tokens(sources.padded(rows), device),
                self.lexicon.target,
                limits.astype(int),
                beam,
                self.settings.length_penalty,
            )

        tokens = (20_000 if device.type == "cpu" else 128_000) // max(2, beam)
        batches = in_equal_shares(np.maximum(sources.lengths, 16), tokens, worker_count(device))
        found: list[list[Hypothesis]] = [[] for _ in sources.lengths]
        for rows, results in zip(batches, across_cores(search, batches, device), strict=True):
            for row, hypotheses in zip(rows, results, strict=True):
                found[row] = hypotheses
        return found
