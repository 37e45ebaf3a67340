"""The `copy` floor: the score that a system gets for not translating."""

from pathlib import Path

from mtkit.base.errors import unknown

from .job import Job
from .record import RunRecord
from .settings import Settings, apply_overrides
from .translator import Translator


class Copy(Translator):
    def segments(self, line: str) -> list[str]:
        return [line] if line.strip() else []

    def translate_segments(self, segments: list[str], beam: int | None) -> list[str]:
        return segments


def train(job: Job) -> None:
    if job.preset != "default":
        raise unknown("preset", job.preset, ["default"])
    job.begin(apply_overrides(Settings(), job.overrides))


def load(run: Path, record: RunRecord) -> Translator:
    return Copy()
