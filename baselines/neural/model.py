"""Train a neural model into a folder, and load one."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import torch

from .. import back_translation
from ..folder import existing_model
from ..job import Job, is_main_process
from ..record import ModelRecord, damaged, read_record
from . import checkpoint
from .cores import yielding_when_busy
from .cpu import keep_freed_memory
from .devices import pick_device, place, translation_device
from .network import Network, Shape, network_class
from .presets import resolve
from .processes import agreed, process_group
from .settings import NeuralSettings
from .tokenizer import Tokenizer
from .translator import NeuralTranslator
from .vocabulary import Vocabulary


def build_network(model: str, settings: NeuralSettings, tokenizer: Tokenizer) -> Network:
    shape = Shape(len(tokenizer.source), len(tokenizer.target), tokenizer.length_ratio)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(settings.seed)
        return network_class(model)(settings, shape)


def train(job: Job) -> None:
    settings = resolve(job)
    if is_main_process() and (earlier := existing_model(job.out)) and job.made(earlier):
        settings = type(settings)(**earlier.settings)  # It may have been sized on another machine.
    device = pick_device(settings.device)
    if device.type == "cpu":
        keep_freed_memory()
    gpus = [device] if device.type == "cuda" else []
    with process_group(device), torch.random.fork_rng(gpus), yielding_when_busy():
        # Machines that differ would size the network differently.
        _fit(job, agreed(settings))


def _fit(job: Job, settings: NeuralSettings) -> None:
    from .trainer import Trainer  # Translating need not load its plotting and scoring libraries.

    kept, weights = _inheritance(job, settings)
    resuming = agreed(
        is_main_process() and job.begin(settings) and checkpoint.has_checkpoint(job.out)
    )
    given = job
    if job.mono:
        text = agreed(back_translation.add_pairs(job) if is_main_process() else job.train)
        job = replace(job, train=text)
    if resuming and is_main_process():
        tokenizer = Tokenizer.load(job.out, settings)
    else:
        tokenizer = Tokenizer.learn(job, settings, kept)
    tokenizer = agreed(tokenizer)
    pairs = tokenizer.encode_corpus(job, settings)
    is_mostly_synthetic = len(job.train) > 2 * len(given.train)
    real_pairs = tokenizer.encode_corpus(given, settings) if is_mostly_synthetic else None
    network = build_network(job.model, settings, tokenizer)
    weights = agreed(dict(network.named_parameters()) | weights)
    with _reporting_misfit(job.init or job.out):
        network.load_weights(weights)
    trainer = Trainer(job, settings, network, tokenizer, pairs, real_pairs)
    if resuming:
        with _reporting_misfit(job.out):
            trainer.resume()
    elif is_main_process():
        tokenizer.save(job.out)
    trainer.run()
    if is_main_process():
        back_translation.discard(job)


def _inheritance(
    job: Job, settings: NeuralSettings
) -> tuple[tuple[Vocabulary | None, Vocabulary | None], dict[str, torch.Tensor]]:
    """What `job.init` hands down. A side in another language gets new units and embeddings."""
    if job.init is None:
        return (None, None), {}
    parent = read_record(job.init)
    tokenizer = Tokenizer.load(job.init, settings)
    weights = checkpoint.load_weights(job.init)
    source = tokenizer.source if parent.source_language == job.source_language else None
    target = tokenizer.target if parent.target_language == job.target_language else None
    if source is None:
        del weights["source_embedding"]
    if target is None:
        del weights["target_embedding"]
        weights.pop("output_embedding", None)
    return (source, target), weights


def load(model_dir: Path, record: ModelRecord) -> NeuralTranslator:
    """Translation is in float32, whatever the model was trained in."""
    settings = network_class(record.model).Settings(**record.settings)
    tokenizer = Tokenizer.load(model_dir, settings)
    network = build_network(record.model, settings, tokenizer)
    with _reporting_misfit(model_dir):
        network.load_weights(checkpoint.load_weights(model_dir))
    return NeuralTranslator(
        place(network, translation_device(settings.device)), tokenizer, settings
    )


@contextmanager
def _reporting_misfit(model_dir: Path) -> Iterator[None]:
    try:
        yield
    except RuntimeError:
        raise damaged(model_dir, "its weights do not fit its settings and vocabulary") from None
