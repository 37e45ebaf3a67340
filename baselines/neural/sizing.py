"""The default preset: a network and a recipe that suit the corpus, the budget and the device.

Speeds are nominal, never measured, so that the same command always makes the same choices. A
faster or slower machine only takes more or fewer steps, since the schedule follows the clock.
"""

import math
from typing import Any

import torch

from ..job import Job
from ..settings import apply_overrides
from .devices import pick_device, pick_precision
from .network import Size, network_class
from .processes import process_count
from .settings import NeuralSettings

_TOKENS_PER_WORD = 1.35
_START_UP_SECONDS = 6


def fit_to_job(asked: NeuralSettings, job: Job) -> NeuralSettings:
    """Choose those settings that neither the user nor a parent model has."""
    corpus = _corpus_tokens(job, asked)
    # Small corpora are learned in few tokens, however many times they are read.
    most_epochs = round(_within(3, 6e3 / corpus**0.35, 150))
    epochs = asked.epochs or (most_epochs if job.minutes else most_epochs // 2 + 1)
    seconds = max(1, 60 * job.minutes - _START_UP_SECONDS) if job.minutes else math.inf
    stepped = asked.steps * asked.batch_tokens if asked.steps else math.inf

    def tokens_read(size: Size) -> float:
        return min(seconds * size.speed * _relative_speed(asked), stepped, epochs * corpus)

    sizes = network_class(job.model).sizes
    size = [size for size in sizes if tokens_read(size) >= size.worthwhile][-1]
    tokens = tokens_read(size)
    regularity = _within(0, math.log2(tokens / corpus / 5) / 10, 0.3)
    on_cpu = pick_device(asked.device).type == "cpu"
    values: dict[str, Any] = {
        "width": size.width,
        "layers": size.layers,
        "vocabulary": int(_within(500, round(4 * min(corpus, tokens) ** 0.5, -2), 16_000)),
        "batch_tokens": int(_within(200, round(0.7 * tokens**0.5, -2), 4000 if on_cpu else 16_000)),
        "learning_rate": round(0.006 * (192 / size.width) ** 0.5, 4),
        "weight_decay": 0.1,
        "dropout": round(regularity, 2),
    }
    given = asked.model_fields_set
    if "layers" not in given:
        values["decoder_layers"] = size.decoder_layers
    if asked.steps:
        del values["batch_tokens"]  # A step means the same whatever the number of them.
    else:
        values["epochs"] = epochs
    if asked.units == "word":
        values["vocabulary"] *= 4
    if asked.units == "character":
        values["max_length"] = 2 * asked.max_length
    if asked.optimizer == "adam" or job.init is not None:
        values["learning_rate"] = round(values["learning_rate"] / 3, 4)
    if asked.schedule == "noam":
        values |= {"learning_rate": 1, "warmup_steps": 1000}
    chosen = {
        key: value
        for key, value in values.items()
        if key not in given or (key == "epochs" and asked.epochs is None and not job.minutes)
    }
    return apply_overrides(asked, chosen)


def _within(low: float, value: float, high: float) -> float:
    return max(low, min(value, high))


def _corpus_tokens(job: Job, settings: NeuralSettings) -> float:
    """A rough count of target tokens, from every so many lines."""
    lines = [*job.train.targets, *job.mono]
    sample = lines[:: max(1, len(lines) // 2000)]
    characters = sum(map(len, sample))
    # The floor on characters covers languages that are written without spaces.
    subwords = max(_TOKENS_PER_WORD * sum(len(line.split()) for line in sample), characters / 6)
    tokens = characters if settings.units == "character" else subwords
    return (tokens / len(sample) + 1) * len(lines)


def _relative_speed(settings: NeuralSettings) -> float:
    device = pick_device(settings.device)
    if device.type == "cpu":
        reduced = pick_precision(settings, device) == torch.bfloat16
        speed = (torch.get_num_threads() / 2) ** 0.7 * (1 if reduced else 0.5)
    else:
        speed = 12 if device.type == "cuda" else 2
    return speed * process_count()
