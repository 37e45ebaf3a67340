"""Train any model into a folder, and load it from there."""

import logging
import math
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from pydantic import ValidationError
from safetensors import SafetensorError

from mtkit.base.errors import InputError

from .corpus import ParallelText
from .folder import NETWORK_WEIGHTS, existing_model, training_in
from .job import Job
from .record import RECORD_NAME, damaged, read_record
from .registry import is_neural, model_module, model_name
from .settings import setting_key
from .translator import Translator

logger = logging.getLogger(__name__)


def train(
    model: str,
    train: ParallelText,
    dev: ParallelText | None,
    out: Path | str,
    *,
    source_language: str,
    target_language: str,
    mono: Iterable[str] = (),
    preset: str = "default",
    overrides: Mapping[str, object] | None = None,
    minutes: float | None = None,
    init: Path | str | None = None,
    overwrite: bool = False,
    reuse: bool = False,
    started: float | None = None,
) -> None:
    """Train `model` into the folder `out`, resuming unfinished training for the same job.

    `mono` is further text in the target language, a sentence a line.
    `minutes` counts from `started`, a reading of `time.monotonic()`, or else from this call. A
    finished model in `out` is refused, unless `overwrite` replaces it or `reuse` finds that it
    answers this very request.
    """
    job = Job(
        model=model_name(model),
        train=train,
        dev=dev if dev is not None and dev.has_text() else None,
        source_language=source_language,
        target_language=target_language,
        out=Path(out),
        mono=_new_lines(mono, train, dev),
        preset=preset.strip().lower(),
        overrides={setting_key(key): str(value) for key, value in (overrides or {}).items()},
        minutes=minutes,
        started=time.monotonic() if started is None else started,
        init=None if init is None else Path(init),
        overwrite=overwrite,
    )
    _check(job)
    old = existing_model(job.out)
    if reuse and not overwrite and old is not None and old.finished and job.made(old):
        return
    _train(job)


def complete(job: Job) -> None:
    """Train a model that is part of another, unless an earlier attempt finished it."""
    if not ((old := existing_model(job.out)) and old.finished):
        _train(job)


def _train(job: Job) -> None:
    with training_in(job) as claimed, _reporting_damage(job.init or job.out):
        model_module(job.model).train(claimed)


def _new_lines(mono: Iterable[str], *texts: ParallelText | None) -> list[str]:
    """Distinct lines that are not targets already. One from dev would mislead tuning."""
    if isinstance(mono, str):
        raise TypeError("mono takes a list of lines: read the file first")
    if not (lines := dict.fromkeys(filter(None, map(str.strip, mono)))):
        return []
    for text in filter(None, texts):
        for target in text.targets:
            lines.pop(target.strip(), None)
    return list(lines)


def _check(job: Job) -> None:
    if job.minutes is not None and not 0 < job.minutes < math.inf:
        raise InputError(f"`minutes={job.minutes:g}`: give a number above 0, such as 5 or 0.5.")
    if job.model == "pretrained":  # It may need no pairs, and its `init` is not a run.
        return
    if job.model != "copy" and not job.train.has_text():
        raise InputError(f"There are no training pairs, and {job.model} cannot learn without them.")
    if job.init is not None:
        if not is_neural(job.model):
            raise InputError(f"`init=` is only for neural models. Train {job.model} without it.")
        if (parent := read_record(job.init)).model != job.model:
            raise InputError(
                f"`init={job.init}` is a {parent.model} run. Train that model, or start from a "
                f"{job.model} run."
            )
        parent.verify(job.init)


def load(run: Path | str) -> Translator:
    """The translator in a model's folder. An unfinished neural model gives its last weights."""
    model_dir = Path(run)
    record = read_record(model_dir)
    if not record.finished:
        if not (model_dir / NETWORK_WEIGHTS).exists():
            raise InputError(f"{run} is unfinished. Repeat its `mtkit train` command to resume it.")
        logger.warning("%s is unfinished; using its last saved weights.", run)
    record.verify(model_dir)
    with _reporting_damage(model_dir):
        translator: Translator = model_module(record.model).load(model_dir, record)
    translator.source_language = record.source_language
    translator.target_language = record.target_language
    return translator


@contextmanager
def _reporting_damage(model_dir: Path) -> Iterator[None]:
    """For what no checksum covers, as in an unfinished model."""
    try:
        yield
    except ValidationError as error:
        fault = error.errors()[0]
        sign = ": ".join([*map(str, fault["loc"]), fault["msg"]])
        raise damaged(model_dir / RECORD_NAME, sign) from None
    except (FileNotFoundError, SafetensorError) as error:
        raise damaged(model_dir, error) from None
