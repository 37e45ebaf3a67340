"""A trained network as a translator."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch

from mtkit.metrics import normalize
from mtkit.metrics.learned.batches import by_length

from ..translator import Scored, Translator
from .batches import Pairs, Sequences
from .cpu import Value, in_batches
from .decoding import NetworkDecoding
from .network import Network
from .sampling import sample
from .search import Hypothesis, beam_search
from .settings import NeuralSettings
from .tokenizer import Tokenizer
from .tokens import Tokens, teacher_forcing
from .vocabulary import PAD


class NeuralTranslator(Translator):
    def __init__(self, network: Network, tokenizer: Tokenizer, settings: NeuralSettings) -> None:
        self.network = network.eval()
        self.tokenizer = tokenizer
        self.settings = settings
        self.max_words = tokenizer.max_words

    def translate_segments(self, segments: list[str], beam: int | None) -> list[str]:
        found = self._search(self._encode(segments), beam or self.settings.beam)
        return [self.tokenizer.target.decode(hypotheses[0].ids) for hypotheses in found]

    def nbest_segments(self, segments: list[str], n: int, beam: int | None) -> list[list[Scored]]:
        """Scored by log probability over length ** `length_penalty`."""
        found = self._search(self._encode(segments), max(n, beam or self.settings.beam))
        decode = self.tokenizer.target.decode
        return [[(decode(ids), score) for ids, score, _ in hypotheses] for hypotheses in found]

    def samples(self, segments: list[str], n: int) -> list[list[str]]:
        """`n` translations of each segment, drawn at random but the same on every call."""
        found = self._decode(sample, self._encode(segments), n)
        return [[*map(self.tokenizer.target.decode, draws)] for draws in found]

    def log_probabilities(self, segments: list[str], translations: list[str]) -> list[float]:
        """The natural log of the probability of each translation, its end included.

        A pair is read whole, so take the sources from `segments`.
        """
        lines = [normalize(line, self.target_language) for line in translations]
        targets = Sequences.of(self.tokenizer.target.encode(lines))
        return self.force(Pairs(self._encode(segments), targets))[0].tolist()

    @torch.inference_mode()
    def force(self, pairs: Pairs) -> tuple[np.ndarray, int]:
        """Each pair's log probability, and the number of tokens that were the first choice."""
        totals, right, device = np.zeros(len(pairs)), 0, self.network.device
        lengths = np.maximum(pairs.sources.lengths, pairs.targets.lengths)
        for rows in by_length(lengths, 2000 if device.type == "cpu" else 8000):
            source, target, labels = teacher_forcing(*pairs.padded(rows), device)
            table = self.network.logits(self.network(source, target)).log_softmax(dim=1)
            chosen, real = table.gather(1, labels[:, None])[:, 0], labels != PAD
            totals[rows] = target.unpack(chosen * real).sum(dim=1).tolist()
            right += int((chosen == table.amax(dim=1))[real].sum())
        return totals, right

    @torch.no_grad()
    def attention(self, segment: str) -> tuple[list[str], list[str], np.ndarray]:
        """Source units, output units, and the last layer's weights [output, source]."""
        (ids,) = self.tokenizer.source.encode([segment])
        output = self._search(Sequences.of([ids]), self.settings.beam)[0][0].ids
        grids = torch.tensor([ids]), torch.tensor([output])
        source, target, _ = teacher_forcing(*grids, self.network.device)
        return (
            [self.tokenizer.source.pieces[id_] for id_ in ids],
            [self.tokenizer.target.pieces[id_] for id_ in output],
            self.network.alignment(source, target)[0].cpu().numpy(),
        )

    def draw_attention(self, line: str, path: Path) -> None:
        from .pictures import draw_attention

        draw_attention([self.attention(segment) for segment in self.segments(line) or [""]], path)

    def _encode(self, segments: Sequence[str]) -> Sequences:
        return Sequences.of(self.tokenizer.source.encode(segments))

    def _search(self, sources: Sequences, beam: int) -> list[list[Hypothesis]]:
        penalty = self.settings.length_penalty
        return self._decode(partial(beam_search, length_penalty=penalty), sources, beam)

    def _decode(
        self, search: Callable[..., list[Value]], sources: Sequences, beam: int
    ) -> list[Value]:
        device = self.network.device

        def decode(rows: np.ndarray) -> list[Value]:
            limits = 1.6 * self.tokenizer.length_ratio * sources.lengths[rows] + 12
            source = Tokens(sources.padded(rows), device)
            decoding = NetworkDecoding(self.network, source, self.tokenizer.target)
            return search(decoding, limits.astype(int) + 1, beam)  # One more token is for END.

        tokens = (20_000 if device.type == "cpu" else 128_000) // max(2, beam)
        return in_batches(decode, np.maximum(sources.lengths, 16), tokens, device.type == "cpu")
