"""Fine-tuning with AdamW, in the loop that the neural baselines use."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from sacrebleu.metrics import CHRF
from torch import Tensor, nn
from torch.nn.utils import parametrize

from mtkit.base.errors import InputError
from mtkit.metrics.learned.batches import by_length

from ..corpus import ParallelText
from ..job import Job
from ..neural import cpu
from ..neural.cores import yielding_when_busy
from ..neural.cuda import without_cudnn_attention
from ..neural.devices import has_bfloat16, pick_device, seed
from ..neural.loop import Loop, dev_figures
from .decoding import network_inputs, padded
from .network import new_rows, trained_weights
from .settings import Resolved
from .translator import PretrainedTranslator

logger = logging.getLogger(__name__)

_IGNORED = -100
_MOST_DEV_PAIRS = 200
_WARMUP_STEPS = 100
_NEW_RATE = 0.05  # for new tokens, in standard deviations of their weights
Example = tuple[list[int], list[int]]


def fine_tune(
    job: Job,
    settings: Resolved,
    start: Callable[[Path, Resolved, torch.dtype], PretrainedTranslator],
    resuming: bool,
) -> None:
    device = pick_device(settings.device)
    is_auto = settings.precision == "auto"
    is_halved = has_bfloat16(device) if is_auto else settings.precision == "bfloat16"
    with torch.random.fork_rng([device] if device.type == "cuda" else []), yielding_when_busy():
        seed(torch.device("cpu"), settings.seed)
        # Weights that are trained stay in float32, and LoRA's frozen ones need not.
        dtype = torch.bfloat16 if is_halved and settings.lora_rank else torch.float32
        tuner = FineTuner(job, start(job.out, settings, dtype), device, is_halved)
        if resuming:
            tuner.resume()
        with without_cudnn_attention():
            tuner.run()


class FineTuner(Loop):
    settings: Resolved
    memory_advice = "a lower batch_tokens or max_length, or with lora_rank=16"

    def __init__(
        self, job: Job, translator: PretrainedTranslator, device: torch.device, is_halved: bool
    ) -> None:
        super().__init__(job, translator.settings, device)
        self.translator, self.network = translator, translator.network
        self._autocast = torch.autocast(device.type, torch.bfloat16, is_halved)
        self.weights = trained_weights(self.network)
        for weight in self.weights.values():
            weight.data = weight.data.float()
        self.network.to(device)
        if device.type == "cpu":
            cpu.keep_freed_memory()
            for module in self.network.modules():
                if type(module) is nn.Dropout:
                    module.__class__ = cpu.PooledDropout
        elif translator.settings.lora_rank:
            self.network.config.use_cache = False  # or Transformers warns of it
            self.network.activation_checkpointing_enable({"use_reentrant": False})
        self.adam = torch.optim.AdamW(self.weights.values(), weight_decay=0, fused=True)
        # At the rate that suits trained weights, new tokens would stay as random as they began.
        self._new_rows = [
            (rows, max(1, _NEW_RATE * float(rows.std()) / self.settings.learning_rate))
            for rows in new_rows(self.weights, translator.format.vocabulary)
        ]

        self.text, self.dev = self._short(job.train), self._dev_sample(job)
        if not len(self.text):
            raise InputError(
                f"Every training pair is longer than max_length={self.settings.max_length} tokens. "
                "Give one sentence on each line."
            )
        if count := len(job.train) - len(self.text):
            logger.warning(
                "%d of %d training pairs are left out, because they are longer than max_length=%d.",
                count,
                len(job.train),
                translator.settings.max_length,
            )
        self._lengths = self._likely_lengths()
        self.console.print(
            f"Training {sum(weight.numel() for weight in self.weights.values()):,} of "
            f"{self.network.num_parameters():,} parameters on {len(self.text):,} pairs, "
            f"in {'bfloat16' if is_halved else 'float32'} on {device.type}."
        )

    def _short(self, text: ParallelText) -> ParallelText:
        """The pairs that fit. Only the long ones need be encoded, as a token has a byte or more."""
        format, limit = self.translator.format, self.settings.max_length
        frame = len(format.input("", 0)) + len(format.prefix) + 4

        def fits(source: str, target: str) -> bool:
            if frame + len((source + target).encode()) <= limit:
                return True
            sizes = len(format.input(source, 0)), len(format.prefix + format.output(target))
            return format.room_for(*sizes) <= limit

        kept = [pair for pair in zip(text.sources, text.targets, strict=True) if fits(*pair)]
        return ParallelText([source for source, _ in kept], [target for _, target in kept])

    def _dev_sample(self, job: Job) -> ParallelText:
        size = min(_MOST_DEV_PAIRS, 20 + int(20 * (job.minutes or _MOST_DEV_PAIRS)))
        return self._short(job.dev.sample(size)) if job.dev else ParallelText([], [])

    def _likely_lengths(self) -> np.ndarray:
        """In tokens, judged by characters, so that a large corpus is encoded only as it is used."""
        sides = self.text.sources, self.text.targets
        characters = np.array([len(a) + len(b) + 10 for a, b in zip(*sides, strict=True)])
        rows = np.linspace(0, len(characters) - 1, 100).astype(int)
        tokens = sum(len(a) + len(b) for a, b in self._examples(self.text, rows))
        return characters * tokens / characters[rows].sum()

    def _examples(self, text: ParallelText, rows: Any) -> list[Example]:
        format, limit = self.translator.format, self.settings.max_length
        examples = []
        for row in rows:
            output, hidden = format.output(text.targets[row]), text.targets[row]
            examples.append((format.input(text.sources[row], limit - len(output), hidden), output))
        return examples

    def _force(self, examples: list[Example]) -> tuple[Tensor, Tensor]:
        """The logits of each target token, and that token."""
        prefix, network = self.translator.format.prefix, self.network
        labels = padded([[_IGNORED] * len(prefix[1:]) + b for _, b in examples], network, _IGNORED)
        inputs: dict[str, Any] = {}
        if network.config.is_encoder_decoder:
            inputs |= network_inputs([source for source, _ in examples], network)
            inputs["decoder_input_ids"] = padded([prefix + b[:-1] for _, b in examples], network)
        else:
            inputs |= network_inputs([prompt + b[:-1] for prompt, b in examples], network)
            inputs["logits_to_keep"] = labels.shape[1]
        with self._autocast:
            logits = network(**inputs, use_cache=False).logits
        return logits[labels != _IGNORED].float(), labels[labels != _IGNORED]

    def _shuffled(self, epoch: int) -> list[np.ndarray]:
        settings = self.settings
        random = np.random.default_rng((settings.seed, epoch))
        lengths = np.ceil(self._lengths * (1 + random.random(len(self._lengths)) / 5))
        batches = list(by_length(lengths, settings.batch_tokens))
        return [batches[index] for index in random.permutation(len(batches))]

    def _learn(self, rows: np.ndarray) -> tuple[Tensor, int]:
        settings, position = self.settings, self.position
        seed(self.network.device, settings.seed, position.step)
        self.network.train()
        logits, labels = self._force(self._examples(self.text, rows))
        loss = F.cross_entropy(logits, labels)
        loss.backward()
        nn.utils.clip_grad_norm_(self.weights.values(), 1.0)
        warmup = max((position.step + 1) / _WARMUP_STEPS, position.progress / 0.05)
        self.adam.param_groups[0]["lr"] = settings.learning_rate * min(
            warmup, 1 - position.progress
        )
        before = [vectors.clone() for vectors, _ in self._new_rows]
        self.adam.step()
        for (vectors, haste), old in zip(self._new_rows, before, strict=True):
            vectors.add_(vectors - old, alpha=haste - 1)
        self.adam.zero_grad()
        position.tokens += len(labels)
        return loss.detach() * len(labels), len(labels)

    def _weights(self) -> dict[str, Tensor]:
        return {name: weight.detach() for name, weight in self.weights.items()}

    @torch.no_grad()
    def _measure(self, weights: dict[str, Tensor]) -> dict[str, float]:
        if not len(dev := self.dev):
            return {}
        self.network.eval()
        examples, loss, right = self._examples(dev, range(len(dev))), 0.0, 0
        lengths = np.array([len(a) + len(b) for a, b in examples])
        for rows in by_length(lengths, self.settings.batch_tokens):
            logits, labels = self._force([examples[row] for row in rows])
            loss += F.cross_entropy(logits, labels, reduction="sum").item()
            right += int((logits.argmax(dim=1) == labels).sum())
        with self._autocast, parametrize.cached():  # Autocast holds for this thread only.
            found = self.translator.search(list(dev.sources), 1, parallel=False)
        translate = self.translator.format.translation
        hypotheses = [translate(best[0].ids, s) for best, s in zip(found, dev.sources, strict=True)]
        chrf = CHRF().corpus_score(hypotheses, [list(dev.targets)]).score
        return dev_figures(loss, right, sum(len(output) for _, output in examples), chrf)

    def _state(self) -> dict[str, Tensor]:
        return self._weights() | {
            f"{name}:{key}": tensor
            for name, weight in self.weights.items()
            for key, tensor in self.adam.state[weight].items()
        }

    @torch.no_grad()
    def _restore(self, state: dict[str, Tensor]) -> None:
        for key, tensor in state.items():
            name, _, part = key.partition(":")
            if part:
                self.adam.state[self.weights[name]][part] = tensor.to(
                    self.network.device, copy=True
                )
            else:
                self.weights[name].copy_(tensor)
