"""The model `smt`: training within a time limit, and loading."""

import logging
import math
import time
from pathlib import Path
from typing import Any

import numpy as np

from mtkit.base.errors import InputError
from mtkit.metrics import Scorer

from ..corpus import ParallelText
from ..job import Job, is_main_process
from ..record import RECORD_NAME, RunRecord, damaged
from ..settings import from_preset
from . import language_model
from .phrases import PhraseModel
from .settings import PRESETS, SharedSettings
from .system import ARRAYS_NAME, System
from .text import prepare
from .tuning import METRICS, tune
from .uddin import UddinModel

logger = logging.getLogger(__name__)

_MODELS: dict[str, Any] = {"default": PhraseModel, "uddin": UddinModel}
_TRIAL_PAIRS = 1000
_WORKING_SHARE = 0.97  # of the minutes, since the load on a machine varies
_LEARNING_SHARE = 0.85  # of the time left; the rest is for saving, and for the estimate's error
_EM_SHARE = 0.6
_TUNING_WARM_UP = 3  # times that of learning, with room to spare
_CLOSING_SECONDS = 1.5


def train(job: Job) -> None:
    """Unfinished training starts over, since training is short."""
    settings = from_preset(PRESETS, job.preset, job.overrides)
    job.begin(settings)
    if not is_main_process():
        return
    deadline = job.started + 60 * _WORKING_SHARE * (job.minutes or math.inf) - _CLOSING_SECONDS
    text, dev = job.train, job.dev if settings.tuning_rounds else None
    if job.minutes is not None:
        if not _warm_up(job, settings, deadline, for_tuning=dev is not None):
            logger.warning("There is no time to tune on dev. Allow more minutes.")
            dev = None
        text = _affordable(job, settings, deadline)
    logger.info("Learning from %s pairs.", f"{len(text):,}")
    now = time.monotonic()
    system = _learn(job, text, settings, now + (deadline - now) * _EM_SHARE, warn=True)
    if system is None:
        raise InputError(
            f"No training pair has 1 to {settings.max_length} tokens on each side. Split the text "
            "into sentences, or raise the setting max_length."
        )
    system.save_model(job.out)
    if dev is not None:
        system.source_language, system.target_language = job.source_language, job.target_language
        tune(system, _sample(dev, settings.tuning_pairs), settings.tuning_rounds, deadline)
    system.save_weights(job.out)


def load(model_dir: Path, record: RunRecord) -> System:
    if ARRAYS_NAME not in record.checksums:  # The kernels would crash on a wrong index.
        raise damaged(model_dir / RECORD_NAME, f"it has no checksum of {ARRAYS_NAME}")
    if record.preset not in PRESETS:
        raise damaged(model_dir / RECORD_NAME, f"there is no preset {record.preset}")
    settings = PRESETS[record.preset].model_validate(record.settings)
    return System.load(model_dir, _MODELS[record.preset], settings)


def _learn(
    job: Job, text: ParallelText, settings: SharedSettings, deadline: float, *, warn: bool = False
) -> System | None:
    """None if no pair is fit to learn from. Past `deadline`, EM takes fewer iterations."""
    languages = (job.source_language, job.target_language)
    codec, source, target, written = prepare(text, languages, settings)
    if not source.size:
        return None
    if warn and source.size < len(text):
        logger.warning(
            "Leaving out %s of %s pairs: a side is blank, or has over %d tokens (max_length).",
            f"{len(text) - source.size:,}",
            f"{len(text):,}",
            settings.max_length,
        )
    model = _MODELS[job.preset].learn(source, target, codec, settings, deadline)
    return System.assemble(codec, model, language_model.estimate(written, settings.order), settings)


def _sample(text: ParallelText, size: int) -> ParallelText:
    if size >= len(text):
        return text
    chosen = np.sort(np.random.default_rng(0).choice(len(text), size, replace=False)).tolist()
    return ParallelText([text.sources[k] for k in chosen], [text.targets[k] for k in chosen])


def _warm_up(job: Job, settings: SharedSettings, deadline: float, *, for_tuning: bool) -> bool:
    """Compile or load the kernels now, since that cannot be cut short later.

    False if those for tuning would not fit, judging by the time that those for learning took.
    """
    began = time.monotonic()
    system = _learn(job, _sample(job.train, 20), settings, deadline)
    if system is None or not for_tuning:
        return True
    now = time.monotonic()
    if now + _TUNING_WARM_UP * (now - began) > deadline:
        return False
    system.decoder.sample(system.read("a")[0][0], 1)
    Scorer(["a"], language=job.target_language, metrics=METRICS).score(["a"])
    return True


def _affordable(job: Job, settings: SharedSettings, deadline: float) -> ParallelText:
    """As many pairs as there is time for, judging by a trial on a few."""
    if len(job.train) <= 2 * _TRIAL_PAIRS:
        return job.train
    began = time.monotonic()
    _learn(job, _sample(job.train, _TRIAL_PAIRS), settings, deadline)
    now = time.monotonic()
    pairs = max(
        int(_TRIAL_PAIRS * _LEARNING_SHARE * (deadline - now) / (now - began)), _TRIAL_PAIRS
    )
    if pairs < len(job.train):
        logger.warning(
            "There is time for %s of the %s training pairs. Allow more minutes to use them all.",
            f"{pairs:,}",
            f"{len(job.train):,}",
        )
    return _sample(job.train, pairs)
