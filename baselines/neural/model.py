"""Train a neural model into a run folder, and load one."""

from pathlib import Path
from typing import Any

import torch

from mtkit.base.errors import InputError

from ..folder import existing_run
from ..job import Job, is_main_process
from ..record import RunRecord, read_record
from . import checkpoint
from .bilstm_attention import BilstmAttention, StackedLstm
from .devices import agreed, pick_device, process_group, translation_device, tune_memory
from .network import Network, Shape
from .presets import resolve
from .settings import MODEL_SETTINGS, NeuralSettings
from .tokenizer import Lexicon
from .transformer import Transformer
from .translator import NeuralTranslator
from .vocabulary import Vocabulary

_NETWORKS: dict[str, Any] = {
    "stacked-lstm": StackedLstm,
    "bilstm-attention": BilstmAttention,
    "transformer-subword": Transformer,
}


def build_network(model: str, settings: NeuralSettings, lexicon: Lexicon) -> Network:
    shape = Shape(len(lexicon.source), len(lexicon.target), lexicon.length_ratio)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(settings.seed)
        return _NETWORKS[model](settings, shape)


def train(job: Job) -> None:
    tune_memory()
    settings = resolve(job)
    if is_main_process() and (earlier := existing_run(job.out)) and job.made(earlier):
        settings = type(settings)(**earlier.settings)  # It may have been sized on another machine.
    device = pick_device(settings.device)
    with process_group(device):
        # Machines that differ would size the network differently.
        _fit(job, agreed(settings), device)


def _fit(job: Job, settings: NeuralSettings, device: torch.device) -> None:
    from .trainer import Trainer  # Translating need not load its plotting and scoring libraries.

    kept, weights = _inheritance(job, settings)
    resuming = agreed(
        is_main_process() and job.begin(settings) and checkpoint.has_checkpoint(job.out)
    )
    if resuming and is_main_process():
        lexicon = Lexicon.load(job.out, settings)
    else:
        lexicon = Lexicon.learn(job, settings, kept)
    lexicon = agreed(lexicon)
    pairs = lexicon.encode_corpus(job, settings)
    network = build_network(job.model, settings, lexicon)
    network.load_state_dict(weights, strict=False)
    trainer = Trainer(job, settings, network.to(device), lexicon, pairs)
    if resuming:
        trainer.resume()
    elif is_main_process():
        lexicon.save(job.out)
    trainer.run()


def _inheritance(
    job: Job, settings: NeuralSettings
) -> tuple[tuple[Vocabulary | None, Vocabulary | None], dict[str, torch.Tensor]]:
    """What `--init` hands down. A side in another language gets new units and embeddings."""
    if job.init is None:
        return (None, None), {}
    parent = read_record(job.init)
    lexicon = Lexicon.load(job.init, settings)
    weights = checkpoint.load_weights(job.init)
    source = lexicon.source if parent.source_language == job.source_language else None
    target = lexicon.target if parent.target_language == job.target_language else None
    if source is None:
        del weights["source_embedding"]
    if target is None:
        del weights["target_embedding"]
        weights.pop("output_embedding", None)
    return (source, target), weights


def load(run: Path, record: RunRecord) -> NeuralTranslator:
    """Translation is in float32, whatever the run was trained in."""
    tune_memory()
    settings = MODEL_SETTINGS[record.model](**record.settings)
    lexicon = Lexicon.load(run, settings)
    network = build_network(record.model, settings, lexicon)
    try:
        network.load_state_dict(checkpoint.load_weights(run))
    except RuntimeError:
        raise InputError(
            f"The weights in {run} do not fit its settings and vocabulary. Copy the run again."
        ) from None
    return NeuralTranslator(network.to(translation_device(settings)), lexicon, settings)
