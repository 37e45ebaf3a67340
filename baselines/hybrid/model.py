"""The model `hybrid`: its parts are whole models, each in a folder within its own."""

import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field, TypeAdapter

from .. import trained
from ..folder import existing_model
from ..job import Job, is_main_process
from ..neural.devices import pick_device
from ..neural.presets import resolve
from ..record import ModelRecord
from ..settings import Settings, from_preset
from ..smt.settings import PhraseSettings
from ..translator import MAX_BEAM
from ..weights import read_weights, write_weights
from .reranker import FEATURES, Reranker
from .tuning import tune

_SMT, _TRANSFORMER, _NEAREST = "smt", "transformer-subword", "nearest"
_SMT_SHARE = 0.6  # of the minutes at most: on a short budget it is the better part
_TUNING_SHARE, _TUNING_SECONDS = 0.06, (4, 120)
_INDEXED_PAIRS = 2000  # for each second of the budget, since `nearest` watches no clock
_CLOSING_SECONDS = 2.5  # for fitting the weights, checksums and unloading torch
_SPARE_CORES = 4


class HybridSettings(Settings):
    candidates: int = Field(8, ge=1, le=MAX_BEAM)  # in each of the five lists
    neighbours: int = Field(4, ge=0, le=20)  # similar training pairs
    tuning_pairs: int = Field(1000, ge=0)  # of dev
    bleu_weight: float = Field(0.5, ge=0, le=100)  # beside chrF, in tuning


class _Recorded(HybridSettings):
    """With all that must be the same to resume. The parts record what they resolve it to."""

    minutes: float | None
    parts: dict[str, str]


def train(job: Job) -> None:
    own = {key: value for key, value in job.overrides.items() if key in HybridSettings.model_fields}
    others = {key: value for key, value in job.overrides.items() if key not in own}
    settings = from_preset({"default": HybridSettings}, job.preset, own)
    smt, transformer = _part(job, _SMT, others), _part(job, _TRANSFORMER, others)
    # A mistake in either part's settings should not wait for the other's training.
    from_preset({"default": PhraseSettings}, job.preset, smt.overrides)
    device = pick_device(resolve(transformer).device).type
    job.begin(_Recorded(**settings.model_dump(), minutes=job.minutes, parts=others))

    budget = 60 * (job.minutes or math.inf)
    deadline = job.started + budget - _CLOSING_SECONDS
    dev = job.dev and job.dev.sample(settings.tuning_pairs)
    tuning_seconds = float(np.clip(_TUNING_SHARE * budget, *_TUNING_SECONDS)) if dev else 0
    smt = replace(smt, minutes=job.minutes and _SMT_SHARE * job.minutes)
    if not is_main_process():
        _train_transformer(transformer, deadline - tuning_seconds)
        return
    if settings.neighbours:
        pairs = math.ceil(min(len(job.train), _INDEXED_PAIRS * budget))
        trained.complete(replace(_part(job, _NEAREST, {}), train=job.train.sample(pairs), mono=()))
    with _meanwhile(smt) if _has_spare_cores(device) else _before(smt):
        _train_transformer(transformer, deadline - tuning_seconds)
    for name in ("log.csv", "curves.png"):
        shutil.copyfile(transformer.out / name, job.out / name)
    weights = np.array([*FEATURES.values()])
    if dev:
        reranker = _assemble(job.out, settings, weights)
        tune(reranker, dev, settings.bleu_weight, deadline)
        weights = reranker.weights
    write_weights(job.out, FEATURES, weights)


def load(model_dir: Path, record: ModelRecord) -> Reranker:
    settings, names = _Recorded(**record.settings), list(FEATURES)
    if "neighbours" not in record.settings:  # A run of 0.2.0 has only the first eight features.
        settings, names = settings.model_copy(update={"neighbours": 0}), names[:8]
    weights = np.pad(read_weights(model_dir, names), (0, len(FEATURES) - len(names)))
    return _assemble(model_dir, settings, weights)


def _assemble(model_dir: Path, settings: HybridSettings, weights: np.ndarray) -> Reranker:
    def part(name: str) -> Any:
        return trained.load(model_dir / name)

    nearest = part(_NEAREST) if settings.neighbours else None
    sizes = settings.candidates, settings.neighbours
    return Reranker(part(_SMT), part(_TRANSFORMER), nearest, *sizes, weights)


def _part(job: Job, model: str, overrides: dict[str, str]) -> Job:
    """Keys such as `smt.order` are smt's, and any other is the Transformer's."""
    own = {
        key.removeprefix("smt."): value
        for key, value in overrides.items()
        if key.startswith("smt.") == (model == _SMT)
    }
    return replace(job, model=model, out=job.out / model, overrides=own, overwrite=False)


def _train_transformer(job: Job, deadline: float) -> None:
    """In the time that is left. When resumed, it keeps the budget that it was sized for."""
    now = time.monotonic()
    minutes = job.minutes and max(deadline - now, 1) / 60
    if earlier := existing_model(job.out):
        minutes = earlier.minutes
    trained.complete(replace(job, minutes=minutes, started=now))


def _has_spare_cores(device: str) -> bool:
    return device != "cpu" and (os.cpu_count() or 1) >= _SPARE_CORES


@contextmanager
def _before(job: Job) -> Iterator[None]:
    trained.complete(job)
    yield


@contextmanager
def _meanwhile(job: Job) -> Iterator[None]:
    """Train in another process, since a thread would keep the GPU waiting for Python's lock."""
    with tempfile.TemporaryFile() as request:
        request.write(TypeAdapter(Job).dump_json(job))
        request.seek(0)
        command = [sys.executable, "-P", "-m", __name__]
        worker = subprocess.Popen(command, stdin=request, stderr=subprocess.PIPE, encoding="utf-8")
    with worker:
        try:
            yield
            notes = worker.communicate()[1]
        finally:
            worker.kill()
    if worker.returncode:
        trained.complete(job)  # If it fails again, the error is raised here.
    else:
        sys.stderr.write(notes)


if __name__ == "__main__":
    trained.complete(TypeAdapter(Job).validate_json(sys.stdin.buffer.read()))
