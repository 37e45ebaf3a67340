"""Batched beam search, for any network.

The network's device scores the candidates. NumPy keeps the books, at a fraction of torch's cost
for each small operation.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from .batches import GRAIN
from .network import Network, shrink
from .tokens import ROUNDING, Tokens
from .vocabulary import END, START, Vocabulary

_COLUMNS = ROUNDING  # divides the size of every network's output


class Hypothesis(NamedTuple):
    ids: list[int]  # without START and END
    score: float  # log probability over length ** length_penalty


def _best(log_probabilities: Tensor, scores: Tensor, count: int) -> tuple[np.ndarray, ...]:
    """Each sentence's best `count` continuations, the best first: totals, parents and ids.

    With each hypothesis's ids laid out in rows of 32, they lie in the `count` columns with the
    greatest maxima, so most need no sorting.
    """
    table = log_probabilities.unflatten(2, (-1, _COLUMNS))
    sentences, hypotheses, depth, _ = table.shape
    maxima = (table.amax(dim=2) + scores[..., None]).flatten(1)
    chosen = maxima.topk(min(count, hypotheses * _COLUMNS), sorted=False).indices
    rows, parents = torch.arange(sentences, device=chosen.device)[:, None], chosen // _COLUMNS
    entries = (table[rows, parents, :, chosen % _COLUMNS] + scores[rows, parents, None]).flatten(1)
    totals, places = (part.cpu().numpy() for part in entries.topk(min(count, entries.shape[1])))
    picks, lines = np.divmod(places, depth)
    hypothesis, column = np.divmod(np.take_along_axis(chosen.cpu().numpy(), picks, 1), _COLUMNS)
    return totals, hypothesis, lines * _COLUMNS + column


@torch.inference_mode()
def beam_search(
    network: Network,
    source: Tokens,
    vocabulary: Vocabulary,
    limits: np.ndarray,
    beam: int,
    length_penalty: float,
) -> list[list[Hypothesis]]:
    """Each sentence's hypotheses, the best first, of at most `limits[sentence]` tokens.

    A sentence is done once `beam` hypotheses have ended and no open one is ahead of the best.
    """
    on_device = partial(torch.as_tensor, device=network.device)
    count = len(limits)
    finished: list[list[Hypothesis]] = [[] for _ in range(count)]
    sentences = np.arange(count)
    state = network.encode(source)
    prefixes = np.full((count, 1, 1), START, np.int64)  # [sentences, hypotheses, length]
    scores = np.zeros((count, 1), np.float32)
    ended, record = np.zeros(count, int), np.full(count, -np.inf)

    for length in range(1, int(limits.max()) + 2):
        last = prefixes[:, :, -1]
        hidden, state = network.step(on_device(last), state)
        logits = network.logits(hidden)
        log_probabilities = torch.log_softmax(logits, 2, out=logits)
        log_probabilities[:, :, :END] = -torch.inf
        log_probabilities[:, :, len(vocabulary) :] = -torch.inf
        at_limit = limits[sentences] == length - 1
        if at_limit.any():
            log_probabilities[on_device(at_limit), :, END + 1 :] = -torch.inf
        # A translation is never blank.
        too_soon = ((last == START) | (last == vocabulary.space)) & ~at_limit[:, None]
        log_probabilities[:, :, END].masked_fill_(on_device(too_soon), -torch.inf)

        totals, parents, ids = _best(log_probabilities, on_device(scores), 2 * beam)
        penalty = length**length_penalty
        for row, rank in np.argwhere(((ids == END) & (totals > -np.inf))[:, :beam]).tolist():
            path, score = prefixes[row, parents[row, rank], 1:], float(totals[row, rank]) / penalty
            sentence = sentences[row]
            finished[sentence].append(Hypothesis(path.tolist(), score))
            ended[sentence] += 1
            record[sentence] = max(record[sentence], score)

        totals[ids == END] = -np.inf
        rows, ranks = np.arange(count)[:, None], np.argsort(-totals, kind="stable")[:, :beam]
        scores, parents, ids = totals[rows, ranks], parents[rows, ranks], ids[rows, ranks]
        scores[(ended[sentences] >= beam) & (scores[:, 0] / penalty <= record[sentences])] = -np.inf
        prefixes = np.concatenate([prefixes[rows, parents], ids[..., None]], axis=2)
        state = state.follow(on_device(parents))

        done = ~(scores[:, 0] > -np.inf)
        # A few finished sentences may stay, so that the products keep to a few shapes.
        count = min(count, -(-int((~done).sum()) // GRAIN) * GRAIN)
        if not count:
            break
        if count < len(done):
            movers = count + np.flatnonzero(~done[count:])
            holes = np.flatnonzero(done)[: len(movers)]
            state = state.shrink(on_device(holes), on_device(movers), count)
            sentences, prefixes, scores = (
                shrink(array, holes, movers, count) for array in (sentences, prefixes, scores)
            )
    return [sorted(found, key=lambda hypothesis: -hypothesis.score) for found in finished]
