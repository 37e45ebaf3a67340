"""The model `smt`: training within a time limit, and loading."""

import logging
import math
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from mtkit.base.errors import InputError
from mtkit.metrics import Scorer

from ..corpus import sample
from ..job import Job, is_main_process
from ..record import RECORD_NAME, ModelRecord, damaged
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
_LINES_PER_PAIR = 3  # monolingual lines that take as long to learn from as one pair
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
    dev = job.dev if settings.tuning_rounds else None
    if job.minutes is not None:
        if not _warm_up(job, settings, deadline, for_tuning=dev is not None):
            logger.warning("There is no time to tune on dev. Allow more minutes.")
            dev = None
        job = _affordable(job, settings, deadline)
    logger.info("Learning from %s pairs.", f"{len(job.train):,}")
    now = time.monotonic()
    system = _learn(job, settings, now + (deadline - now) * _EM_SHARE, warn=True)
    if system is None:
        raise InputError(
            f"No training pair has 1 to {settings.max_length} tokens on each side. Split the text "
            "into sentences, or raise the setting max_length."
        )
    system.save_model(job.out)
    if dev is not None:
        system.source_language, system.target_language = job.source_language, job.target_language
        tune(system, dev.sample(settings.tuning_pairs), settings.tuning_rounds, deadline)
    system.save_weights(job.out)


def load(model_dir: Path, record: ModelRecord) -> System:
    if ARRAYS_NAME not in record.checksums:  # The kernels would crash on a wrong index.
        raise damaged(model_dir / RECORD_NAME, f"it has no checksum of {ARRAYS_NAME}")
    if record.preset not in PRESETS:
        raise damaged(model_dir / RECORD_NAME, f"there is no preset {record.preset}")
    settings = PRESETS[record.preset].model_validate(record.settings)
    return System.load(model_dir, _MODELS[record.preset], settings)


def _learn(
    job: Job, settings: SharedSettings, deadline: float, *, warn: bool = False
) -> System | None:
    """None if no pair is fit to learn from. Past `deadline`, EM takes fewer iterations."""
    text, languages = job.train, (job.source_language, job.target_language)
    codec, source, target, written = prepare(text, job.mono, languages, settings)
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


def _reduced(job: Job, pairs: int, lines: int = 0) -> Job:
    return replace(job, train=job.train.sample(pairs), mono=sample(job.mono, lines))


def _warm_up(job: Job, settings: SharedSettings, deadline: float, *, for_tuning: bool) -> bool:
    """Compile or load the kernels now, since that cannot be cut short later.

    False if those for tuning would not fit, judging by the time that those for learning took.
    """
    began = time.monotonic()
    system = _learn(_reduced(job, 20), settings, deadline)
    if system is None or not for_tuning:
        return True
    now = time.monotonic()
    if now + _TUNING_WARM_UP * (now - began) > deadline:
        return False
    system.decoder.sample(system.read("a")[0][0], 1)
    Scorer(["a"], language=job.target_language, metrics=METRICS).score(["a"])
    return True


def _affordable(job: Job, settings: SharedSettings, deadline: float) -> Job:
    """As many pairs as there is time for, judging by a trial on a few; then monolingual lines."""
    if len(job.train) + len(job.mono) / _LINES_PER_PAIR <= 2 * _TRIAL_PAIRS:
        return job
    began = time.monotonic()
    _learn(trial := _reduced(job, _TRIAL_PAIRS), settings, deadline)
    now = time.monotonic()
    pairs = int(len(trial.train) * _LEARNING_SHARE * (deadline - now) / (now - began))
    cut = _reduced(job, max(pairs, _TRIAL_PAIRS), _LINES_PER_PAIR * max(pairs - len(job.train), 0))
    for kept, whole, name in (
        (cut.train, job.train, "training pairs"),
        (cut.mono, job.mono, "monolingual lines"),
    ):
        if len(kept) < len(whole):
            message = f"There is time for only {len(kept):,} of the {len(whole):,} {name}."
            logger.warning("%s Allow more minutes to use them all.", message)
    return cut
