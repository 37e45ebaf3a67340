"""One request to train, as a model receives it."""

import hashlib
import os
import shutil
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mtkit.base.errors import InputError

from .corpus import ParallelText, digest
from .record import RECORD_NAME, ModelRecord, installed_versions, read_record
from .settings import Settings


def is_main_process() -> bool:
    """Under torchrun, only the process of rank 0 writes."""
    return "WORLD_SIZE" not in os.environ or os.environ.get("RANK", "0") == "0"


@dataclass(frozen=True)
class Job:
    model: str
    train: ParallelText
    dev: ParallelText | None
    source_language: str
    target_language: str
    out: Path
    mono: Sequence[str] = ()  # further text in the target language
    preset: str = "default"
    overrides: Mapping[str, str] = field(default_factory=dict)
    minutes: float | None = None
    # time.monotonic() when the command began: `minutes` bounds start-up and saving too.
    started: float = field(default_factory=time.monotonic)
    init: Path | None = None
    overwrite: bool = False  # whether another job's unfinished work in `out` may go

    def begin(self, settings: Settings) -> bool:
        """Claim `out`. Call it once the settings are resolved, before writing anything.

        True means that the folder holds unfinished training for this job, which may or may not have
        reached a checkpoint. Under torchrun every rank may call this, and rank 0's answer counts.
        """
        record = self.record(settings)
        if (self.out / RECORD_NAME).exists():
            differences = read_record(self.out).differences(record)
            if not differences:
                return True
            if not self.overwrite:
                listing = "".join(f"\n  {difference}" for difference in differences)
                raise InputError(
                    f"{self.out} holds an unfinished run with other settings or data:{listing}\n"
                    "Repeat the earlier command to resume it, choose another `out=`, "
                    "or add `overwrite=True`."
                )
            if is_main_process():
                shutil.rmtree(self.out)
        if is_main_process():
            record.write(self.out)
        return False

    def record(self, settings: Settings) -> ModelRecord:
        data = {
            name: f"{len(text)} pairs, sha256 {text.digest}"
            for name, text in (("train", self.train), ("dev", self.dev))
            if text is not None
        }
        if self.mono:
            data["mono"] = f"{len(self.mono)} lines, sha256 {digest(self.mono)}"
        if self.model == "pretrained" and self.init is not None:
            data["init"] = self.init.as_posix()
        elif self.init is not None:
            parent = hashlib.sha256((self.init / RECORD_NAME).read_bytes()).hexdigest()
            data["init"] = f"{RECORD_NAME} sha256 {parent}"
        return ModelRecord(
            model=self.model,
            source_language=self.source_language,
            target_language=self.target_language,
            preset=self.preset,
            overrides=dict(self.overrides),
            minutes=self.minutes,
            settings=settings.model_dump(mode="json"),
            data=data,
            versions=installed_versions(),
        )

    def made(self, record: ModelRecord) -> bool:
        """Whether `record` is of a model that was asked for in the same words, on the same text."""
        return not self.changes(record)

    def changes(self, record: ModelRecord) -> list[str]:
        """The parts of the request in which `record` differs."""
        request = ["model", "source_language", "target_language", "data"]
        request += ["preset", "overrides", "minutes"]
        asked = self.record(Settings())
        return [name for name in request if getattr(asked, name) != getattr(record, name)]
