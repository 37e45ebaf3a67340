"""BERTScore: each token is matched with the most similar token of the other text."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from transformers import AutoConfig, AutoModel

from mtkit.base.errors import InputError

from ..base import f_score
from .encoder import Encoder, Ids
from .hub import Checkpoint


class TokenMatcher:
    def __init__(self, checkpoint: Checkpoint, layer: int) -> None:
        config = checkpoint.load(AutoConfig)
        spaced = {"add_prefix_space": True} if config.model_type == "roberta" else {}
        tokenizer = checkpoint.tokenizer(**spaced)
        self.markers = {tokenizer.cls_token_id, tokenizer.sep_token_id}
        if config.is_encoder_decoder or None in self.markers:
            raise InputError(
                f"BERTScore needs an encoder like BERT, which '{checkpoint.name}' is not."
            )
        if not 0 < layer <= config.num_hidden_layers:
            raise InputError(
                f"'{checkpoint.name}' has no layer {layer}. "
                f"Choose one from 1 to {config.num_hidden_layers}."
            )
        config.num_hidden_layers = layer
        network = checkpoint.network(AutoModel, config=config, dtype=torch.float32)
        # RoBERTa's positions start after its padding id.
        first = getattr(network.embeddings, "padding_idx", -1) + 1
        self.limit = min(tokenizer.model_max_length, config.max_position_embeddings - first)
        self.encoder = Encoder(network, tokenizer, _unit_vectors)

    @torch.inference_mode()
    def score(
        self, sources: Sequence[str], hypotheses: Sequence[str], references: Sequence[list[str]]
    ) -> tuple[np.ndarray, list[bool]]:
        """F1, precision and recall. Each is the best that any reference gives."""
        texts = [*hypotheses, *(line for each in references for line in each)]
        ids, cut = self.encoder.tokenize(texts, self.limit)
        vectors = self.encoder(ids)
        scores, truncated, start = [], [], len(hypotheses)
        for index, lines in enumerate(references):
            others = range(start, start := start + len(lines))
            pairs = [self._match(ids[index], ids[i], vectors[index] @ vectors[i].T) for i in others]
            scores.append(np.max([(f_score(*pair), *pair) for pair in pairs], axis=0))
            truncated.append(any(cut[i] for i in (index, *others)))
        return np.array(scores), truncated

    def _match(self, hypothesis: Ids, reference: Ids, similarity: Tensor) -> tuple[Any, Any]:
        """Precision and recall. The opening and closing tokens can be matched, and do not count."""
        counted = [[token not in self.markers for token in ids] for ids in (hypothesis, reference)]
        if not all(map(any, counted)):
            return 0.0, 0.0
        grid = similarity.numpy()
        return grid.max(axis=1)[counted[0]].mean(), grid.max(axis=0)[counted[1]].mean()


def _unit_vectors(output: Any, ids: Tensor, mask: Tensor) -> Sequence[Tensor]:
    vectors = F.normalize(output.last_hidden_state[mask], dim=1)
    return vectors.cpu().split(mask.sum(dim=1).tolist())
