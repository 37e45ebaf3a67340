"""The life of a trained model's folder: claimed, trained in, finished, and perhaps replaced."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from mtkit.base.atomic import PARTIAL, remove, remove_partials
from mtkit.base.errors import InputError
from mtkit.base.outputs import check_place
from mtkit.base.staging import STAGING_NAME, Busy, Staging

from .job import Job, is_main_process
from .record import RECORD_NAME, ModelRecord, read_record

NETWORK_WEIGHTS = "weights.safetensors"  # Training saves them before it is finished.


def _names(folder: Path) -> list[str]:
    """What a folder holds, without our scratch files and those of file managers."""
    litter = (STAGING_NAME, PARTIAL, ".lock", ".DS_Store", "Thumbs.db")
    return sorted(entry.name for entry in folder.glob("*") if not entry.name.startswith(litter))


def existing_model(out: Path) -> ModelRecord | None:
    """The model in `out`, or None if the place is free. Anything else there is refused."""
    Staging(out).settle()
    if not out.exists() or (out.is_dir() and not _names(out)):
        return None
    if not (out / RECORD_NAME).is_file():
        raise InputError(
            f"{out} exists and is not a run, so mtkit will not write to it or overwrite it. "
            "Give `out=` a new or empty folder."
        )
    return read_record(out)


@contextmanager
def training_in(job: Job) -> Iterator[Job]:
    """Yield the job to hand to a model, and mark it finished if the block succeeds.

    A model that overwrites another grows in a folder within it, and takes its place only when
    finished: whatever stops the new job, the old one is still there.
    """
    check_place(job.out)
    out, old = job.out, existing_model(job.out)
    if old is not None and old.finished and not job.overwrite:
        changes = ", ".join(job.changes(old)).replace("_", " ").replace("overrides", "settings")
        raise InputError(
            f"{out} holds a finished {old.model} run{changes and f', which differs in {changes}'}. "
            "Choose another `out=`, or add `overwrite=True`."
        )
    staging = Staging(out)
    if old is not None and job.overwrite:
        job = replace(job, out=staging.new)
    if not is_main_process():
        yield job
        return
    with _undone_if_refused(job.out), staging.locked(0, resume=True):
        yield job
        arriving = _finish(job).files
        if old is not None and job.overwrite:
            owned = old.files if old.finished else [path.name for path in out.glob("*.safetensors")]
            # The record leaves first and arrives last, so a mixture of two never loads.
            # Files that the user added stay.
            others = [name for name in _names(out) if name in {*owned, *arriving} - {RECORD_NAME}]
            staging.commit([RECORD_NAME, *others], sorted(arriving, key=RECORD_NAME.__eq__))


@contextmanager
def _undone_if_refused(model_dir: Path) -> Iterator[None]:
    """Remove a new model that is refused before it, or a part of it, has any weights."""
    made = [folder for folder in (model_dir, *model_dir.parents) if not folder.exists()]
    was_free = not _names(model_dir)
    try:
        yield
    except InputError as error:
        weights = [*model_dir.glob(NETWORK_WEIGHTS), *model_dir.glob("[!.]*/*.safetensors")]
        if was_free and not isinstance(error, Busy) and not weights:
            for name in _names(model_dir):
                remove(model_dir / name)
            for folder in made:
                with suppress(OSError):  # Something else may have been put there meanwhile.
                    folder.rmdir()
        raise


def _finish(job: Job) -> ModelRecord:
    remove_partials(job.out)
    seconds = round(time.monotonic() - job.started, 1)
    outcome = {"finished": True, "seconds": seconds, "files": _names(job.out)}
    record = read_record(job.out).model_copy(update=outcome).sealed(job.out)
    record.write(job.out)
    return record
