"""Beam search that finds what Transformers' `generate` finds, with less work.

A finished sentence leaves the batch, and the encoder's keys are not copied at every step.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers.modeling_outputs import BaseModelOutput

from .prefill import can_prefill, prefill


class Ending(NamedTuple):
    """Masks of tokens. `closes` end a hypothesis, and so do `breaks` unless after `opens`."""

    closes: Tensor
    breaks: Tensor
    opens: Tensor


class Hypothesis(NamedTuple):
    ids: list[int]
    score: float  # log probability over length ** length_penalty
    is_cut: bool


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


class _Decoding:
    """A network's state, with a row for each hypothesis."""

    def __init__(self, network: Any, rows: Sequence[Sequence[int]], prefix: list[int]) -> None:
        self.network = network
        self.cache: Any = None
        inputs = network_inputs(rows, network)
        self.mask, self.memory = inputs["attention_mask"], None
        if network.config.is_encoder_decoder:
            self.memory = network.get_encoder()(**inputs).last_hidden_state
            self.ids = self.mask.new_tensor([prefix] * len(rows))
        else:
            self.ids, self.positions = inputs["input_ids"], inputs["position_ids"]
            if can_prefill(network):
                self.cache = prefill(network, [list(row[:-1]) for row in rows])
                self.ids, self.positions = self.ids[:, -1:], self.positions[:, -1:]

    def logits(self) -> Tensor:
        inputs = {"attention_mask": self.mask, "cache": self.cache, "use_cache": True}
        if self.memory is None:
            inputs |= {"input_ids": self.ids, "position_ids": self.positions, "logits_to_keep": 1}
        else:
            memory = BaseModelOutput(last_hidden_state=self.memory)
            inputs |= {"decoder_input_ids": self.ids, "encoder_outputs": memory}
        output = self.network(**inputs)
        self.cache = output.cache
        return output.logits[:, -1].float()

    def follow(self, parents: Tensor, ids: Tensor, regrouped: bool) -> None:
        """Row i goes on from `parents[i]`, which is of the same sentence unless `regrouped`."""
        cache, self.ids = self.cache, ids[:, None]
        if regrouped:
            cache.reorder_cache(parents)
            self.mask = self.mask[parents]
            self.memory = None if self.memory is None else self.memory[parents]
        elif not parents.equal(torch.arange(len(parents), device=parents.device)):
            getattr(cache, "self_attention_cache", cache).reorder_cache(parents)
        if self.memory is None:
            self.positions = self.mask.sum(dim=1, keepdim=True)
            self.mask = F.pad(self.mask, (0, 1), value=1)


@torch.inference_mode()
def beam_search(
    network: Any,
    rows: Sequence[Sequence[int]],
    prefix: list[int],
    ending: Ending,
    limits: Sequence[int],
    beam: int,
    length_penalty: float,
) -> list[list[Hypothesis]]:
    """Each input's hypotheses, the best first, of at most `limits[row]` tokens.

    A row is done once `beam` hypotheses have ended and no open one is ahead of the worst of them.
    """
    state = _Decoding(network, rows, prefix)
    options = network.generation_config
    banned = [ids[0] for ids in options.bad_words_ids or [] if len(ids) == 1]
    closes = ending.closes.index_fill(
        0, torch.tensor(options.eos_token_id or [], dtype=torch.long), True
    )
    finished: list[list[Hypothesis]] = [[] for _ in rows]
    sentences, limit = torch.arange(len(rows)), torch.tensor(limits)
    paths = torch.zeros(len(rows), 1, 0, dtype=torch.long)  # [sentences, hypotheses, length]
    scores, is_open = torch.zeros(len(rows), 1), torch.ones(len(rows), 1, dtype=torch.bool)
    worst = torch.full((len(rows),), -torch.inf)

    for length in range(1, max(limits) + 1):
        table = state.logits().log_softmax(dim=1)
        table[:, banned] = -torch.inf
        count, width = scores.shape
        best, ids = (part.cpu() for part in table.topk(min(2 * beam, table.shape[1])))
        totals = (best + scores.view(-1, 1)).view(count, -1)
        totals, places = totals.topk(min(2 * beam, totals.shape[1]))
        ids, parents = ids.view(count, -1).gather(1, places), places // best.shape[1]
        ends = closes[ids] | ending.breaks[ids] & ~is_open.gather(1, parents)
        stops = ends | (limit[sentences] <= length)[:, None]

        penalty = (length + len(prefix[1:])) ** length_penalty  # A forced tag counts.
        for row, rank in (stops & totals.isfinite())[:, :beam].nonzero().tolist():
            path = [*paths[row, parents[row, rank]].tolist(), int(ids[row, rank])]
            found = finished[sentences[row]]
            found.append(Hypothesis(path, float(totals[row, rank]) / penalty, not ends[row, rank]))
            found[:] = sorted(found, key=lambda hypothesis: -hypothesis.score)[:beam]
            if len(found) == beam:
                worst[sentences[row]] = found[-1].score

        scores, ranks = totals.masked_fill(stops, -torch.inf).topk(min(beam, totals.shape[1]))
        done = scores[:, 0] / penalty <= worst[sentences]
        if done.all():
            break
        scores[done] = -torch.inf
        # Dropping sentences copies the whole state, so it waits for a few.
        kept = (~done).nonzero()[:, 0] if 8 * done.sum() >= count else torch.arange(count)
        parents, ids = parents.gather(1, ranks)[kept], ids.gather(1, ranks)[kept]
        paths = torch.cat([paths[kept[:, None], parents], ids[:, :, None]], dim=2)
        sentences, scores, is_open = sentences[kept], scores[kept], ending.opens[ids]
        origins = (kept[:, None] * width + parents).flatten().to(network.device)
        state.follow(origins, ids.flatten().to(network.device), scores.shape != (count, width))
    return finished
