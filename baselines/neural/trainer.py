"""Training a network from its first step."""

import copy

import numpy as np
from torch import Tensor

from ..job import Job
from .batches import Pairs, split_subwords
from .devices import (
    backpropagation_for,
    pick_device,
    pick_precision,
    place,
    seed,
    translation_device,
)
from .evaluation import DevSet
from .loop import Loop
from .network import Network
from .optimizer import Optimizer, learning_rate
from .processes import process_count, rank
from .settings import NeuralSettings
from .tokenizer import Tokenizer
from .translator import NeuralTranslator
from .vocabulary import PAD

_FINISH = 0.75  # the progress from which every other step reads `real_pairs`


class Trainer(Loop):
    settings: NeuralSettings
    memory_advice = "accumulation=4, or a lower width, layers or max_length"

    def __init__(
        self,
        job: Job,
        settings: NeuralSettings,
        network: Network,
        tokenizer: Tokenizer,
        pairs: Pairs,
        real_pairs: Pairs | None,
    ) -> None:
        """`real_pairs` are those that are not back-translated, if they are a minority."""
        device = pick_device(settings.device)
        super().__init__(job, settings, device)
        self.network, self.pairs, self.real_pairs = network, pairs, real_pairs
        # The copy stays in float32. Moving it lays its LSTM weights out again for cuDNN.
        judged = place(copy.deepcopy(network), translation_device(settings.device))
        self.translator = NeuralTranslator(judged, tokenizer, settings)
        self.dev = DevSet(job, self.translator)
        dtype = pick_precision(settings, device)
        self.optimizer = Optimizer(place(network, device), settings, dtype)
        self.backpropagate = backpropagation_for(device)(
            network, self.optimizer.parameters, settings
        )
        self._real_batches = self._batches_of(real_pairs, 0) if real_pairs else []
        self.console.print(
            f"Training {sum(parameter.numel() for parameter in network.parameters()):,} parameters "
            f"on {len(pairs):,} of {len(job.train):,} pairs, "
            f"in {str(dtype).removeprefix('torch.')} on {network.device.type}."
        )

    def _shuffled(self, epoch: int) -> list[np.ndarray]:
        return self._batches_of(self.pairs, epoch)

    def _batches_of(self, pairs: Pairs, epoch: int) -> list[np.ndarray]:
        settings = self.settings
        return pairs.batches(
            settings.batch_tokens,
            settings.batch_sentences,
            (settings.seed, epoch),
            square=self.network.device.type == "cuda",
        )

    def _learn(self, rows: np.ndarray) -> tuple[Tensor, int]:
        position, settings, pairs = self.position, self.settings, self.pairs
        if self.real_pairs and position.progress >= _FINISH and position.step % 2:
            pairs = self.real_pairs
            rows = self._real_batches[position.step // 2 % len(self._real_batches)]
        rows = np.resize(rows, max(len(rows), process_count()))
        tokens = int(pairs.targets.lengths[rows].sum())
        draw = settings.seed, position.step, rank()
        seed(self.network.device, *draw)
        sources, targets = pairs.padded(rows[rank() :: process_count()])
        if settings.subword_dropout:
            tokenizer, random = self.translator.tokenizer, np.random.default_rng(draw)
            # Pairs differ in their rate, and many are hardly split, like the text to translate.
            rates = 3 * settings.subword_dropout * random.random((len(sources), 1)) ** 2
            sources = split_subwords(sources, tokenizer.source.halves, rates, random)
            targets = split_subwords(targets, tokenizer.target.halves, rates, random)

        loss, *gradients = self.backpropagate(sources, targets)
        rate = learning_rate(settings, position.step + 1, position.progress)
        self.optimizer.step(gradients, rate, tokens)
        position.tokens += tokens
        return loss, int((targets.numpy() != PAD).sum())

    def _weights(self) -> dict[str, Tensor]:
        return self.optimizer.averaged_weights()

    def _measure(self, weights: dict[str, Tensor]) -> dict[str, float]:
        self.translator.network.load_weights(weights)
        return self.dev.measure()

    def _state(self) -> dict[str, Tensor]:
        return self.optimizer.state()

    def _restore(self, state: dict[str, Tensor]) -> None:
        self.optimizer.restore(state, self.position.step)
