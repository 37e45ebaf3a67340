"""A checkpoint's network, with rows for new tokens and perhaps with LoRA adapters."""

import warnings
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM

from mtkit.base.errors import InputError
from mtkit.metrics.learned.hub import BUILT_IN_LAYERS, Checkpoint, quiet_transformers

from .settings import Resolved
from .vocabulary import Vocabulary

_TABLES = "shared", "embed_tokens", "lm_head"  # the modules with a row for each token
_TRAINING_BYTES = 16  # for each weight: itself, its gradient and Adam's two averages


def network_class(config: Any) -> Any:
    return AutoModelForSeq2SeqLM if config.is_encoder_decoder else AutoModelForCausalLM


def outline(checkpoint: Checkpoint, config: Any) -> Any:
    """The network without its weights."""
    with checkpoint.explained(), quiet_transformers(), torch.device("meta"):
        return network_class(config).from_config(config, trust_remote_code=False, **BUILT_IN_LAYERS)


def fits_whole(network: Any, device: torch.device) -> bool:
    """Whether training every weight would leave half of the memory for the batches."""
    import psutil

    memory = psutil.virtual_memory().total
    if device.type == "cuda":
        memory = torch.cuda.get_device_properties(device).total_memory
    return _TRAINING_BYTES * network.num_parameters() < memory / 2


def prepare(network: Any, vocabulary: Vocabulary, settings: Resolved) -> Any:
    """The network, or PEFT's wrapper of it. The weights that require a gradient are the run's."""
    tables = (
        _add_rows(network, vocabulary, settings.seed) if len(vocabulary) > vocabulary.size else []
    )
    if not settings.lora_rank:
        return network
    from peft import LoraConfig, get_peft_model

    rank = settings.lora_rank
    network = get_peft_model(
        network, LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear")
    )
    for table in tables:
        rows = _NewRows(table[vocabulary.size :])
        for module in [
            each for each in network.modules() if getattr(each, "weight", None) is table
        ]:
            parametrize.register_parametrization(module, "weight", rows)
    return network


def merged(network: Any) -> Any:
    """With its adapters and new rows written into its own weights."""
    for module in list(filter(parametrize.is_parametrized, network.modules())):
        parametrize.remove_parametrizations(module, "weight")
    with warnings.catch_warnings(action="ignore"):  # PEFT doubts an output layer of its own.
        return network.merge_and_unload()


class _NewRows(nn.Module):
    """Trains the last rows of a frozen table. PEFT's own way misses OPUS-MT's output layer."""

    def __init__(self, rows: Tensor) -> None:
        super().__init__()
        self.rows = nn.Parameter(rows.clone())

    def forward(self, table: Tensor) -> Tensor:
        return torch.cat([table[: -len(self.rows)], self.rows.to(table.dtype)])


def trained_weights(network: Any) -> dict[str, Tensor]:
    return {name: weight for name, weight in network.named_parameters() if weight.requires_grad}


def new_rows(weights: dict[str, Tensor], vocabulary: Vocabulary) -> list[Tensor]:
    """Views of the trained weights that belong to added tokens."""
    count, endings = len(vocabulary) - vocabulary.size, (".rows", *(f"{n}.weight" for n in _TABLES))
    return [weights[name].detach()[-count:] for name in weights if count and name.endswith(endings)]


@torch.no_grad()
def _add_rows(network: Any, vocabulary: Vocabulary, seed: int) -> list[Tensor]:
    """New tokens start as far apart as the old ones are, so the network can tell them apart.

    `resize_token_embeddings` would overwrite the output layer of Flan-T5 with its embeddings.
    """
    if not getattr(network.config, "share_encoder_decoder_embeddings", True):
        raise InputError(
            "This model has separate source and target vocabularies, so mtkit cannot add tags or "
            "characters to it. Give `init=` another model."
        )
    modules = (module for name, module in network.named_modules() if name.endswith(_TABLES))
    tables = list(dict.fromkeys(module.weight for module in modules))
    random, count = torch.Generator().manual_seed(seed), len(vocabulary) - vocabulary.size
    for table in tables:
        deviation, mean = torch.std_mean(table, dim=0)
        rows = mean + deviation * torch.randn(count, table.shape[1], generator=random)
        table.data = torch.cat([table, rows.to(table.dtype)])
    if hasattr(network, "final_logits_bias"):
        network.final_logits_bias = nn.functional.pad(network.final_logits_bias, (0, count))
    network.config.vocab_size = len(vocabulary)
    return tables
