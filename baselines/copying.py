"""The `copy` floor: the score that a system gets for not translating."""

from pathlib import Path

from .job import Job
from .record import ModelRecord
from .settings import Settings, from_preset
from .translator import Translator


class Copy(Translator):
    def segments(self, line: str) -> list[str]:
        return [line] if line.strip() else []

    def translate_segments(self, segments: list[str], beam: int | None) -> list[str]:
        return segments


def train(job: Job) -> None:
    job.begin(from_preset({"default": Settings}, job.preset, job.overrides))


def load(model_dir: Path, record: ModelRecord) -> Translator:
    return Copy()
