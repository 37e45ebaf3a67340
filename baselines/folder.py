"""The life of a run folder: claimed, trained in, finished, and perhaps replaced."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from mtkit.base.errors import InputError

from .job import Job, is_main_process
from .record import RECORD_NAME, RunRecord, read_record

_LOCK_NAME = ".lock"
# The records of the new run and of the old one, while the first takes the place of the second.
_INCOMING, _OUTGOING = ".incoming.json", ".outgoing.json"


def _entries(folder: Path) -> list[Path]:
    """What a folder holds, without our scratch files and those of file managers."""
    litter = (_LOCK_NAME, ".partial-", ".DS_Store", "Thumbs.db")
    return sorted(entry for entry in folder.iterdir() if not entry.name.startswith(litter))


def existing_run(out: Path) -> RunRecord | None:
    """The run in `out`, or None if the place is free. Anything else there is refused."""
    complete_overwrite(out)
    if not out.exists() or (out.is_dir() and not _entries(out)):
        return None
    if not (out / RECORD_NAME).is_file():
        raise InputError(
            f"{out} exists and is not a run, so it is never written to or overwritten. "
            "Give --out a new or empty folder."
        )
    return read_record(out)


def has_weights(run: Path) -> bool:
    return any(run.rglob("*.safetensors"))


@contextmanager
def training_in(job: Job) -> Iterator[Job]:
    """Yield the job to hand to a model, and mark its run finished if the block succeeds.

    A run that overwrites another grows beside it, in `OUT.new`, and takes its place only when
    finished: whatever stops the new job, the old run is still there.
    """
    old = existing_run(job.out)
    if old is not None and old.finished and not job.overwrite:
        raise InputError(
            f"{job.out} holds a finished {old.model} run. Choose another --out, or add --overwrite."
        )
    out = job.out.resolve()
    if replaces := old is not None and job.overwrite:
        job = replace(job, out=_staging_folder(out), staged=True)
        if (there := existing_run(job.out)) is not None and not there.staged:
            raise InputError(f"{job.out} is needed to overwrite {out}. Move that run elsewhere.")
    if not is_main_process():
        yield job
        return
    with _undone_if_refused(job.out), _locked(out):
        yield job
        if replaces:
            _finish(job).write(out, _INCOMING)
            _take_place(out)
        else:
            _finish(job).write(out)


def complete_overwrite(run: Path) -> None:
    """Finish putting a new run in this one's place, if that was cut off or is under way."""
    while (run / _INCOMING).exists():
        with suppress(_Busy), _locked(run, seconds=0.1):
            if (run / _INCOMING).exists():
                _take_place(run)


def _staging_folder(run: Path) -> Path:
    run = run.resolve()
    return run.with_name(f"{run.name}.new")


class _Busy(InputError):
    """Another process holds the run's lock."""


@contextmanager
def _locked(run: Path, seconds: float = 0) -> Iterator[None]:
    run.mkdir(parents=True, exist_ok=True)
    lock = FileLock(run / _LOCK_NAME)
    try:
        lock.acquire(timeout=seconds)
    except Timeout:
        raise _Busy(
            f"Another process is training in {run}. Wait for it, or choose another --out."
        ) from None
    try:
        yield
    finally:
        lock.release()
        with suppress(OSError):
            (run / _LOCK_NAME).unlink()


@contextmanager
def _undone_if_refused(run: Path) -> Iterator[None]:
    """Remove a new run that is refused before it has any weights worth keeping."""
    made = [folder for folder in (run, *run.parents) if not folder.exists()]
    was_free = bool(made) or not _entries(run)
    try:
        yield
    except _Busy:
        raise  # What is there is the other process's.
    except InputError:
        if was_free and run.exists() and not has_weights(run) and not (run / _LOCK_NAME).exists():
            for entry in run.iterdir():
                _remove(entry)
            for folder in made:
                with suppress(OSError):  # Something else may have been put there meanwhile.
                    folder.rmdir()
        raise


def _finish(job: Job) -> RunRecord:
    """Tidy the folder, and return the record that marks its run finished."""
    for scratch in job.out.glob(".partial-*"):  # left by an earlier attempt that was killed
        scratch.unlink()
    outcome = {
        "finished": True,
        "staged": False,
        "seconds": round(time.monotonic() - job.started, 1),
        "files": [entry.name for entry in _entries(job.out)],
    }
    return read_record(job.out).model_copy(update=outcome).sealed(job.out)


def _take_place(out: Path) -> None:
    """Move the staged run into `out`, where files that the user added stay.

    The folder itself stays too, since it may be a mount or someone's working directory. Its
    record leaves first and the new one comes last, so a mixture of two runs never loads. Every
    step is safe to repeat after a kill.
    """
    new = _staging_folder(out)
    arriving = set(read_record(out, _INCOMING).files) - {RECORD_NAME}
    if (out / RECORD_NAME).exists():
        if not all((new / name).exists() for name in arriving):
            (out / _INCOMING).unlink()  # The new run was removed, and the old one is still whole.
            return
        (out / RECORD_NAME).replace(out / _OUTGOING)
    if (out / _OUTGOING).exists():
        old = read_record(out, _OUTGOING)
        owned = old.files if old.finished else [path.name for path in out.glob("*.safetensors")]
        for entry in _entries(out):
            if entry.name in arriving or entry.name in owned:
                _remove(entry)
        (out / _OUTGOING).unlink()
    if new.exists():
        for entry in _entries(new):
            if entry.name in arriving:
                _move(entry, out / entry.name)
        shutil.rmtree(new)
    (out / _INCOMING).replace(out / RECORD_NAME)


def _move(source: Path, destination: Path) -> None:
    """File by file, so that a move between disks can be repeated from wherever it stopped."""
    if source.is_dir():
        shutil.copytree(source, destination, copy_function=shutil.move, dirs_exist_ok=True)
    else:
        shutil.move(source, destination)


def _remove(entry: Path) -> None:
    if entry.is_dir() and not entry.is_symlink():
        shutil.rmtree(entry)
    else:
        entry.unlink()
