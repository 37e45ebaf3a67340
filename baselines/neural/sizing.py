"""The default preset: a network and a recipe that suit the corpus, the budget and the device.

Speeds are nominal, never measured, so that the same command always makes the same choices. A
faster or slower machine only takes more or fewer steps, since the schedule follows the clock.
"""

import math
from typing import Any

import torch

from ..job import Job
from ..settings import apply_overrides
from . import cuda
from .devices import pick_device, pick_precision
from .network import Size, network_class
from .processes import process_count
from .settings import NeuralSettings

_TOKENS_PER_WORD = 1.35
_START_UP_SECONDS = 6
_R_DROP_EPOCHS = 120  # R-Drop halves them, so it waits until there are many.
_LONG_RUN = 8e6  # tokens
_REGULARIZED_PENALTY = 1.5  # on length: a network that loses words in training stops too soon


def fit_to_job(asked: NeuralSettings, job: Job) -> NeuralSettings:
    """Choose those settings that neither the user nor a parent model has."""
    corpus = _corpus_tokens(job, asked)
    device = pick_device(asked.device)
    on_gpu = device.type == "cuda"
    # Small corpora are learned in few tokens, however many times they are read.
    most_epochs = round(_within(3, 6e3 / corpus**0.35, 150)) * (4 if on_gpu and job.minutes else 1)
    epochs = asked.epochs or (most_epochs if job.minutes else most_epochs // 2 + 1)
    seconds = max(1, 60 * job.minutes - _START_UP_SECONDS) if job.minutes else math.inf
    stepped = asked.steps * asked.batch_tokens if asked.steps else math.inf

    def tokens_read(size: Size) -> float:
        return min(seconds * _speed(size, asked), stepped, epochs * corpus)

    sizes = network_class(job.model).sizes
    size = [size for size in sizes if tokens_read(size) >= size.worthwhile][-1]
    tokens = tokens_read(size)
    r_drop = on_gpu and tokens > _R_DROP_EPOCHS * corpus and "r_drop" not in asked.model_fields_set
    if r_drop or asked.r_drop:  # It reads each batch twice.
        tokens = min(tokens, seconds * _speed(size, asked) / 2)
    regularity = _within(0, math.log2(tokens / corpus / 5) / 10, 0.3)
    values: dict[str, Any] = {
        "width": size.width,
        "layers": size.layers,
        "vocabulary": int(_within(500, round(4 * min(corpus, tokens) ** 0.5, -2), 16_000)),
        "batch_tokens": int(_within(200, round(0.7 * tokens**0.5, -2), 4000)),
        "learning_rate": round(0.006 * (192 / size.width) ** 0.5, 4),
        "weight_decay": 0.1,
        "dropout": round(regularity, 2),
    }
    # How much more often the corpus is read than dropout alone can bear.
    surplus = _within(0, math.log2(tokens / corpus / 20) / 3, 1)
    if on_gpu:
        values["batch_tokens"] = int(_within(200, round(tokens**0.5, -2), 8000 * process_count()))
    if len(job.mono) > len(job.train):  # Back-translations are noisy, and teach it to stop early.
        values |= {"weight_decay": 0.25, "word_dropout": 0.05}
        values |= {"averaging": 0.1, "length_penalty": 2, "beam": 8}
    elif not on_gpu and regularity and tokens > _LONG_RUN and job.model == "transformer-subword":
        # Dropout slows learning, and a CPU has no time to spare, so others take part of its work.
        values["dropout"] = round(0.6 * regularity, 2)
        values["word_dropout"] = round(min(0.4 * regularity, 0.1), 2)
        values["subword_dropout"] = round(0.2 * surplus, 2)
        values["weight_decay"] = round(min(0.1 + 1.5 * regularity, 0.3), 2)
        values["length_penalty"] = _REGULARIZED_PENALTY
    if on_gpu and surplus:
        values["dropout"] = round(0.2 + 0.1 * surplus, 2)
        values["word_dropout"] = round(0.1 * surplus, 2)
        values["subword_dropout"] = round(0.2 * surplus, 2)
        values["r_drop"] = 2 * r_drop
        values["length_penalty"] = _REGULARIZED_PENALTY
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


def _speed(size: Size, settings: NeuralSettings) -> float:
    """Target tokens a second."""
    device = pick_device(settings.device)
    speed = size.speed * (1 if pick_precision(settings, device) == torch.bfloat16 else 0.5)
    if device.type == "cpu":
        speed *= (torch.get_num_threads() / 2) ** 0.7
    elif device.type == "cuda":  # A larger network makes better use of the card.
        speed *= 190 * (7000 / size.speed) ** 0.42 * cuda.relative_speed(device)
    else:
        speed *= 4
    return speed * process_count()
