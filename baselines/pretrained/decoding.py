"""A pretrained network in a search, which then finds what Transformers' `generate` finds.

A finished sentence leaves the batch, and the encoder's keys are not copied at every step.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers.modeling_outputs import BaseModelOutput

from ..neural.search import Decoding
from .prefill import can_prefill, prefill


class Ending(NamedTuple):
    """Masks of tokens. `closes` end a hypothesis, and so do `breaks` unless after `opens`."""

    closes: np.ndarray
    breaks: np.ndarray
    opens: np.ndarray


def padded(rows: Sequence[Sequence[int]], network: Any, fill: int = 0) -> Tensor:
    """A language model's rows are padded on the left, so that they end together."""
    side = "right" if network.config.is_encoder_decoder else "left"
    tensors = [torch.tensor(row, dtype=torch.long) for row in rows]
    return pad_sequence(tensors, True, fill, side).to(network.device)


def network_inputs(rows: Sequence[Sequence[int]], network: Any) -> dict[str, Tensor]:
    mask = padded([[1] * len(row) for row in rows], network)
    inputs = {"input_ids": padded(rows, network), "attention_mask": mask}
    if not network.config.is_encoder_decoder:
        inputs["position_ids"] = (mask.cumsum(dim=1) - 1).clamp(min=0)
    return inputs


class PretrainedDecoding(Decoding):
    """Its tensors have a row for each hypothesis."""

    fills_beam = True

    @torch.inference_mode()
    def __init__(
        self, network: Any, rows: Sequence[list[int]], prefix: list[int], ending: Ending
    ) -> None:
        self.network, self.ending, self.forced = network, ending, len(prefix[1:])
        options = network.generation_config
        self.banned = [ids[0] for ids in options.bad_words_ids or [] if len(ids) == 1]
        self.end_ids = options.eos_token_id or []
        self.is_open = np.ones((len(rows), 1), bool)  # [sentences, hypotheses]
        self.cache: Any = None
        inputs = network_inputs(rows, network)
        self.mask, self.memory = inputs["attention_mask"], None
        if network.config.is_encoder_decoder:
            self.memory = network.get_encoder()(**inputs).last_hidden_state
            self.ids = self.mask.new_tensor([prefix] * len(rows))
        else:
            self.ids, self.positions = inputs["input_ids"], inputs["position_ids"]
            if can_prefill(network):
                self.cache = prefill(network, [row[:-1] for row in rows])
                self.ids, self.positions = self.ids[:, -1:], self.positions[:, -1:]

    def log_probabilities(self, at_limit: np.ndarray) -> Tensor:
        inputs = {"attention_mask": self.mask, "cache": self.cache, "use_cache": True}
        if self.memory is None:
            inputs |= {"input_ids": self.ids, "position_ids": self.positions, "logits_to_keep": 1}
        else:
            memory = BaseModelOutput(last_hidden_state=self.memory)
            inputs |= {"decoder_input_ids": self.ids, "encoder_outputs": memory}
        output = self.network(**inputs)
        self.cache = output.cache
        table = output.logits[:, -1].float().log_softmax(dim=1)
        table[:, self.banned] = -torch.inf
        return table.unflatten(0, self.is_open.shape)

    def ends(self, parents: np.ndarray, ids: np.ndarray) -> np.ndarray:
        breaks = self.ending.breaks[ids] & ~np.take_along_axis(self.is_open, parents, 1)
        return breaks | self.ending.closes[ids] | np.isin(ids, self.end_ids)

    def follow(self, parents: np.ndarray, ids: np.ndarray, done: np.ndarray) -> np.ndarray:
        # Dropping sentences copies the whole state, so it waits for a few.
        kept = np.flatnonzero(~done) if 8 * done.sum() >= len(done) else np.arange(len(done))
        shape, self.is_open = self.is_open.shape, self.ending.opens[ids[kept]]
        origins = (kept[:, None] * shape[1] + parents[kept]).ravel()
        rows, self.ids = self.mask.new_tensor(origins), self.mask.new_tensor(ids[kept]).view(-1, 1)
        if self.is_open.shape != shape:
            self.cache.reorder_cache(rows)
            self.mask = self.mask[rows]
            self.memory = None if self.memory is None else self.memory[rows]
        elif (origins != np.arange(len(origins))).any():  # Each row keeps its sentence.
            getattr(self.cache, "self_attention_cache", self.cache).reorder_cache(rows)
        if self.memory is None:
            self.positions = self.mask.sum(dim=1, keepdim=True)
            self.mask = F.pad(self.mask, (0, 1), value=1)
        return kept
