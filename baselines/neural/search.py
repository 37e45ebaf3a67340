"""Batched beam search, for any network, pretrained or our own.

The network's device scores the candidates. NumPy keeps the books, at a fraction of torch's cost
for each small operation.
"""

from abc import ABC, abstractmethod
from bisect import insort
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from .tokens import ROUNDING

_COLUMNS = ROUNDING  # divides the size of our own networks' output


class Hypothesis(NamedTuple):
    ids: list[int]  # with the token that ended it
    score: float  # log probability over length ** length_penalty
    is_cut: bool  # whether it reached its limit without such a token


class Decoding(ABC):
    """A network's state in a search. At first, each sentence has one hypothesis."""

    forced = 0  # tokens before the search that count towards the length
    fills_beam = False  # whether to improve all of the best `beam` hypotheses, or only the first

    @abstractmethod
    def log_probabilities(self, at_limit: np.ndarray) -> Tensor:
        """[sentences, hypotheses, vocabulary]. A sentence `at_limit` gets its last token now."""

    @abstractmethod
    def ends(self, parents: np.ndarray, ids: np.ndarray) -> np.ndarray:
        """Whether each of these tokens [sentences, candidates] ends its parent hypothesis."""

    @abstractmethod
    def follow(self, parents: np.ndarray, ids: np.ndarray, done: np.ndarray) -> np.ndarray:
        """Go on with these hypotheses. Gives the sentences that stay, in their new order.

        Only those that are `done` may leave.
        """


def best_continuations(
    log_probabilities: Tensor, scores: np.ndarray, count: int
) -> tuple[np.ndarray, ...]:
    """Each sentence's best `count` continuations, the best first: totals, parents and ids.

    With each hypothesis's ids laid out in rows of 32, they lie in the `count` columns with the
    greatest maxima, so most need no sorting.
    """
    size, device = log_probabilities.shape[2], log_probabilities.device
    if size % _COLUMNS:
        log_probabilities = F.pad(log_probabilities, (0, -size % _COLUMNS), value=-torch.inf)
    table, past = log_probabilities.unflatten(2, (-1, _COLUMNS)), torch.as_tensor(scores).to(device)
    sentences, hypotheses, depth, _ = table.shape
    maxima = (table.amax(dim=2) + past[..., None]).flatten(1)
    chosen = maxima.topk(min(count, hypotheses * _COLUMNS), sorted=False).indices
    rows, parents = torch.arange(sentences, device=device)[:, None], chosen // _COLUMNS
    entries = (table[rows, parents, :, chosen % _COLUMNS] + past[rows, parents, None]).flatten(1)
    totals, places = (part.cpu().numpy() for part in entries.topk(min(count, entries.shape[1])))
    picks, lines = np.divmod(places, depth)
    hypothesis, column = np.divmod(np.take_along_axis(chosen.cpu().numpy(), picks, 1), _COLUMNS)
    return totals, hypothesis, np.minimum(lines * _COLUMNS + column, size - 1)


@torch.inference_mode()
def beam_search(
    decoding: Decoding, limits: np.ndarray, beam: int, length_penalty: float
) -> list[list[Hypothesis]]:
    """Each sentence's hypotheses, the best first, of at most `limits[sentence]` tokens.

    A sentence is done once `beam` hypotheses have ended and no open one is ahead of the best of
    them, or with `fills_beam`, of the worst.
    """
    finished: list[list[Hypothesis]] = [[] for _ in limits]
    sentences, bars = np.arange(len(limits)), np.full(len(limits), -np.inf)
    paths = np.zeros((len(limits), 1, 0), np.int64)  # [sentences, hypotheses, length]
    scores = np.zeros((len(limits), 1), np.float32)

    for length in range(1, int(limits.max()) + 1):
        at_limit = limits[sentences] <= length
        totals, parents, ids = best_continuations(
            decoding.log_probabilities(at_limit), scores, 2 * beam
        )
        ends = decoding.ends(parents, ids)
        stops = ends | at_limit[:, None]
        penalty = (length + decoding.forced) ** length_penalty
        for row, rank in np.argwhere((stops & (totals > -np.inf))[:, :beam]).tolist():
            path = [*paths[row, parents[row, rank]].tolist(), int(ids[row, rank])]
            hypothesis = Hypothesis(path, float(totals[row, rank]) / penalty, not ends[row, rank])
            insort(found := finished[sentences[row]], hypothesis, key=lambda each: -each.score)
            if len(found) >= beam:
                bars[sentences[row]] = found[beam - 1 if decoding.fills_beam else 0].score

        totals[stops] = -np.inf
        rows, ranks = np.arange(len(totals))[:, None], np.argsort(-totals, kind="stable")[:, :beam]
        scores, parents, ids = totals[rows, ranks], parents[rows, ranks], ids[rows, ranks]
        done = ~(scores[:, 0] / penalty > bars[sentences])
        if done.all():
            break
        scores[done] = -np.inf
        paths = np.concatenate([paths[rows, parents], ids[..., None]], axis=2)
        kept = decoding.follow(parents, ids, done)
        sentences, paths, scores = sentences[kept], paths[kept], scores[kept]
    return finished
