"""The papers' systems, and how a job's preset, parent model and overrides become settings."""

from typing import Any

from mtkit.base.errors import InputError, unknown

from ..job import Job
from ..record import read_record
from ..settings import apply_overrides
from .network import network_class
from .settings import NeuralSettings, Recipe
from .sizing import fit_to_job

_PLAIN_ADAM = {
    "optimizer": "adam",
    "schedule": "constant",
    "warmup_steps": 0,
    "beta2": 0.999,
    "label_smoothing": 0,
    "tied_embeddings": False,
    "averaging": 0,
    "evaluations": 20,
    "patience": None,
}
_BASE_TRANSFORMER = _PLAIN_ADAM | {
    "layers": 6,
    "width": 512,
    "feed_forward": 2048,
    "position_hints": False,
    "shortcuts": False,
    "biases": True,
    "dropout": 0.1,
    "label_smoothing": 0.1,
    "beta2": 0.998,
    "batch_tokens": 4096,
    "vocabulary": 8000,
}
_URDU = _BASE_TRANSFORMER | {
    "heads": 8,
    "schedule": "noam",
    "learning_rate": 2,
    "warmup_steps": 8000,
    "steps": 40_000,
}
_URDU_WORD = _URDU | {"units": "word", "vocabulary": 50_000}

PRESETS: dict[str, dict[str, dict[str, Any]]] = {
    "stacked-lstm": {
        "hegde2021": _PLAIN_ADAM
        | {
            "units": "word",
            "vocabulary": 30_000,
            "deduplicate": True,
            "layers": 3,
            "width": 512,
            "reverse_source": False,
            "residual": False,
            "learning_rate": 0.001,
            "dropout": 0.03,
            "batch_sentences": 128,
            "epochs": 100,
        },
    },
    "bilstm-attention": {
        "prottasha2021": _PLAIN_ADAM
        | {
            "units": "character",
            "min_count": 5,
            "case": "lower",
            "plain_punctuation": True,
            "letters_only": True,
            "max_length": 400,
            "layers": 1,
            "width": 256,
            "attention_width": 256,
            "position_hints": False,
            "input_feeding": True,
            "activation": "relu",
            "residual": False,
            "learning_rate": 0.01,
            "clip_norm": 1,
            "batch_sentences": 64,
            "epochs": 30,
        },
    },
    "transformer-subword": {
        "dhar2021": _BASE_TRANSFORMER
        | {
            "heads": 2,
            "case": "true",
            "plain_punctuation": True,
            "max_length": 40,
            "learning_rate": 0.00031,
            "steps": 100_000,
        },
        "urdu-subword": _URDU,
        "urdu-word": _URDU_WORD,
        "urdu-adl": _URDU_WORD | {"attention_based_dropout": True},
    },
}

_NOT_INHERITED = {*Recipe.model_fields, "attention_based_dropout"}


def resolve(job: Job) -> NeuralSettings:
    presets = PRESETS.get(job.model, {})
    if job.preset != "default" and job.preset not in presets:
        for model, others in PRESETS.items():
            if job.preset in others:
                raise InputError(f"The preset {job.preset} belongs to {model}. Train that model.")
        raise unknown("preset", job.preset, ["default", *presets])
    inherited = {}
    if job.init is not None:
        parent = read_record(job.init).settings
        inherited = {key: value for key, value in parent.items() if key not in _NOT_INHERITED}
    values = presets.get(job.preset, {}) | inherited
    if "batch_tokens" in job.overrides:
        values.pop("batch_sentences", None)
    if {"steps", "epochs"} & job.overrides.keys():
        values |= {"steps": None, "epochs": None}
    settings = apply_overrides(network_class(job.model).Settings(**values), job.overrides)
    for key, value in inherited.items():
        if getattr(settings, key) != value:
            raise InputError(
                f"Setting {key}={job.overrides[key]}: `init={job.init}` was trained with {value}. "
                "Leave out one of the two."
            )
    if job.preset == "default":
        settings = fit_to_job(settings, job)
    if not (job.minutes or settings.steps or settings.epochs):
        raise InputError("Training needs a limit. Give `minutes=`, or set steps or epochs.")
    if 10 * (settings.layers + settings.decoder_depth) * settings.width**2 > 2e9:
        raise InputError(
            f"layers={settings.layers} with width={settings.width} makes over two billion "
            "parameters, which is too many for a baseline. Lower one of them."
        )
    return settings
