"""Epsilon sampling (Hewitt et al. 2022): translations that show how unsure a network is."""

import math

import numpy as np
import torch

from .decoding import NetworkDecoding
from .search import best_continuations
from .vocabulary import END

_EPSILON = 0.02  # A less probable token is drawn only if it is the first choice.
_CHOICES = 8


@torch.inference_mode()
def sample(decoding: NetworkDecoding, limits: np.ndarray, count: int) -> list[list[list[int]]]:
    """`count` draws for each sentence, of at most `limits[sentence]` tokens.

    All sentences share their noise, so a sentence's draws do not depend on its batch.
    """
    random = np.random.default_rng(0)
    paths = np.full((len(limits), count, limits.max()), END)
    sentences, ended = np.arange(len(limits)), np.zeros((len(limits), count), bool)
    for place in range(limits.max()):
        table = decoding.log_probabilities(limits[sentences] <= place + 1)
        alone = table.flatten(0, 1)[:, None]
        found = best_continuations(alone, np.zeros((len(alone), 1), np.float32), _CHOICES)
        scores, _, ids = (part.reshape(*table.shape[:2], -1) for part in found)
        scores[scores < np.minimum(scores[..., :1], math.log(_EPSILON))] = -np.inf
        picks = (scores + random.gumbel(size=(count, _CHOICES))).argmax(axis=2, keepdims=True)
        drawn = np.where(ended, END, np.take_along_axis(ids, picks, 2)[..., 0])
        paths[sentences, :, place], ended = drawn, drawn == END
        if ended.all():
            break
        parents = np.tile(np.arange(count) % table.shape[1], (len(sentences), 1))
        kept = decoding.follow(parents, drawn, ended.all(axis=1))
        sentences, ended = sentences[kept], ended[kept]
    return [[path[: path.index(END) + 1] for path in draws] for draws in paths.tolist()]
