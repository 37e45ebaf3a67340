"""COMET's checkpoints: an XLM-R encoder, a weighted mix of its layers, and a regressor."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pickle import UnpicklingError  # noqa: TID251
from typing import Any

import numpy as np
import torch
import yaml
from torch import Tensor, nn
from transformers import MODEL_MAPPING, AutoConfig

from mtkit.base.errors import InputError

from .encoder import Encoder, best_device
from .hub import NO_KERNELS, Checkpoint, quiet_transformers
from .onednn import use_onednn

Weights = dict[str, Tensor]
_METRICS = {
    "regression_metric": "comet",
    "referenceless_regression_metric": "cometkiwi",
    "unified_metric": "cometkiwi",
}
# The options that are implemented here. The first of each is unbabel-comet's default.
_ENCODERS: dict[str, list[Any]] = {"encoder_model": ["XLM-RoBERTa", "XLM-RoBERTa-XL"]}
_SEPARATE: dict[str, list[Any]] = _ENCODERS | {"layer": ["mix"], "pool": ["avg"]}
_JOINT: dict[str, list[Any]] = _ENCODERS | {
    "sent_layer": ["mix"],
    "input_segments": [["mt", "src", "ref"], ["mt", "src"]],
}


class Estimator(ABC):
    """What the kinds of COMET model share. Subclasses say what the regressor reads."""

    def __init__(self, checkpoint: Checkpoint, options: dict[str, Any], weights: Weights) -> None:
        base = options["pretrained_model"]
        inside = checkpoint.fetch() / base
        encoder = Checkpoint(str(inside) if inside.is_dir() else base)
        config = encoder.load(AutoConfig, output_hidden_states=True)
        kind: Any = MODEL_MAPPING[type(config)]
        with quiet_transformers():
            network, report = kind.from_pretrained(
                None,
                config=config,
                state_dict=_under("encoder.model.", weights),
                dtype=torch.float32,
                add_pooling_layer=False,
                output_loading_info=True,
                **NO_KERNELS,
            )
        if report["missing_keys"]:
            raise ValueError(f"its weights are not those of '{base}'")
        self.encoder = Encoder(network, encoder.tokenizer(), self._read)
        self.positions = config.max_position_embeddings - 2
        self.regressor = _regressor(options, _under("estimator.ff.", weights))
        mix = _under("layerwise_attention.", weights)
        logits = torch.cat(
            [mix[f"scalar_parameters.{n}"] for n in range(config.num_hidden_layers + 1)]
        ).float()
        shares = (
            sparsemax(logits)
            if options["layer_transformation"] == "sparsemax"
            else logits.softmax(0)
        )
        self.shares = (shares * mix["gamma"]).tolist()
        self.normalizes = options["layer_norm"]

    @abstractmethod
    def _read(self, output: Any, ids: Tensor, mask: Tensor) -> Tensor:
        """A vector for each text of a batch."""

    def _mix(self, layers: Sequence[Tensor], mask: Tensor) -> Tensor:
        """From each layer's [texts, tokens, width], one of that shape."""
        mixed = torch.zeros_like(layers[0])
        for share, layer in zip(self.shares, layers, strict=True):
            if share:
                mixed.add_(_standardized(layer, mask) if self.normalizes else layer, alpha=share)
        return mixed

    def _regress(self, features: Tensor) -> np.ndarray:
        return self.regressor(features.to(self.encoder.device)).cpu().numpy()


class Separate(Estimator):
    """Each text is encoded alone, as the mean of its tokens, and the vectors are compared."""

    def __init__(self, *arguments: Any, uses_reference: bool) -> None:
        super().__init__(*arguments)
        self.uses_reference = uses_reference

    @torch.inference_mode()
    def score(
        self, sources: Sequence[str], hypotheses: Sequence[str], references: Sequence[list[str]]
    ) -> tuple[np.ndarray, np.ndarray]:
        """With several references, the mean of the scores against each."""
        count = len(hypotheses)
        references = references if self.uses_reference else []
        texts = [*sources, *hypotheses, *(line for each in references for line in each)]
        ids, cut = self.encoder.tokenize(texts, self.positions - 2)
        vectors = torch.stack(self.encoder(ids))
        source, hypothesis, reference = vectors.tensor_split([count, 2 * count])
        owners = np.repeat(np.arange(len(references)), list(map(len, references)))
        truncated = np.bincount([*range(count), *range(count), *owners], cut) > 0
        if not self.uses_reference:
            return self._regress(
                torch.cat([hypothesis, source, *_compared(hypothesis, source)], 1)
            ), truncated
        source, hypothesis = source[owners], hypothesis[owners]
        compared = *_compared(hypothesis, reference), *_compared(hypothesis, source)
        scores = self._regress(torch.cat([hypothesis, reference, *compared], 1))[:, 0]
        return (np.bincount(owners, scores) / np.bincount(owners))[:, None], truncated

    def _read(self, output: Any, ids: Tensor, mask: Tensor) -> Tensor:
        words = (ids != self.encoder.tokenizer.pad_token_id)[:, :, None]
        total = (self._mix(output.hidden_states, mask) * words).sum(dim=1)
        return (total / mask.sum(dim=1, keepdim=True)).cpu()


class Joint(Estimator):
    """The hypothesis and the source are encoded as one text, which its first token stands for."""

    @torch.inference_mode()
    def score(
        self, sources: Sequence[str], hypotheses: Sequence[str], references: Sequence[list[str]]
    ) -> tuple[np.ndarray, np.ndarray]:
        pad = self.encoder.tokenizer.pad_token_id
        first, second = (
            self.encoder.tokenize(t, self.positions - 2) for t in (hypotheses, sources)
        )
        pairs = [  # <s> hypothesis </s></s> source </s>
            tuple(token for token in (*hypothesis, hypothesis[-1], *source[1:]) if token != pad)
            for hypothesis, source in zip(first[0], second[0], strict=True)
        ]
        long = [len(pair) > self.positions for pair in pairs]
        vectors = self.encoder([pair[: self.positions] for pair in pairs])
        return self._regress(torch.stack(vectors)), np.any([first[1], second[1], long], axis=0)

    def _read(self, output: Any, ids: Tensor, mask: Tensor) -> Tensor:
        return self._mix(output.hidden_states, mask)[:, 0].cpu()


def load_comet(checkpoint: Checkpoint, uses_reference: bool) -> Separate | Joint:
    """As in unbabel-comet, hparams.yaml names the class, and the checkpoint has the rest."""
    with checkpoint.explained():
        stated = yaml.safe_load(checkpoint.file("hparams.yaml").read_text("utf-8"))
        kind = stated["class_identifier"]
        if kind not in _METRICS:
            raise _unsupported(checkpoint, f"is of the class {kind}")
        if uses_reference != (_METRICS[kind] == "comet"):
            raise InputError(
                f"'{checkpoint.name}' is a model for the other COMET metric. "
                f"Name it as {_METRICS[kind]}:{checkpoint.name}."
            )
        path = checkpoint.file("checkpoints/model.ckpt")
        try:
            saved = torch.load(path, "cpu", weights_only=True, mmap=True)
        except UnpicklingError:
            raise _unsupported(
                checkpoint, "contains Python objects, which could run code"
            ) from None
        joint = kind == "unified_metric"
        defaults = {"layer_norm": True, "layer_transformation": "sparsemax" if joint else "softmax"}
        options = defaults | saved["hyper_parameters"]
        if stated.get("layer_transformation") == "sparsemax_patch":
            options["layer_transformation"] = "softmax"  # It was trained so, through an oversight.
        for name, supported in (_JOINT if joint else _SEPARATE).items():
            if options.get(name, supported[0]) not in supported:
                raise _unsupported(checkpoint, f"has {name}: {options[name]}")
        parts = checkpoint, options, saved["state_dict"]
        return Joint(*parts) if joint else Separate(*parts, uses_reference=uses_reference)


def sparsemax(logits: Tensor) -> Tensor:
    """The nearest point whose values are at least 0 and sum to 1 (Martins and Astudillo 2016)."""
    ranks = torch.arange(1, len(logits) + 1)
    threshold = ((logits.sort(descending=True).values.cumsum(0) - 1) / ranks).max()
    return (logits - threshold).clamp(min=0)


def _standardized(layer: Tensor, mask: Tensor) -> Tensor:
    """To mean 0 and variance 1 over all the numbers of each text."""
    weights = (mask / (mask.sum(dim=1, keepdim=True) * layer.shape[2]))[:, :, None]
    centred = layer - (layer * weights).sum(dim=(1, 2), keepdim=True)
    return centred * ((centred**2 * weights).sum(dim=(1, 2), keepdim=True) + 1e-12).rsqrt()


def _compared(one: Tensor, other: Tensor) -> tuple[Tensor, Tensor]:
    return one * other, (one - other).abs()


def _regressor(options: dict[str, Any], weights: Weights) -> nn.Module:
    """Its weights are numbered as if a dropout layer followed each activation."""
    depth, layers = len(weights) // 2, []
    for number in range(depth):
        outputs, inputs = weights[f"{3 * number}.weight"].shape
        linear = nn.Linear(inputs, outputs, device="meta")
        linear.load_state_dict(_under(f"{3 * number}.", weights), assign=True)
        name = (
            options.get("activations", "Tanh")
            if number + 1 < depth
            else options.get("final_activation")
        )
        layers += [linear, getattr(nn, (name or "identity").title())()]
    regressor = nn.Sequential(*layers).to(best_device(), torch.float32)
    use_onednn(regressor)
    return regressor


def _under(prefix: str, weights: Weights) -> Weights:
    return {key.removeprefix(prefix): weights[key] for key in weights if key.startswith(prefix)}


def _unsupported(checkpoint: Checkpoint, reason: str) -> InputError:
    return InputError(
        f"mtkit cannot run '{checkpoint.name}', as it {reason}. Score with unbabel-comet instead. "
        "A task can import those scores."
    )
