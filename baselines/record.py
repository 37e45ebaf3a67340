"""`run.json`: what a trained model's folder holds and how it was made."""

import hashlib
import json
import platform
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from mtkit.base.atomic import write_text
from mtkit.base.errors import InputError
from mtkit.base.staging import Staging
from mtkit.base.versions import read_json

RECORD_NAME = "run.json"
# Format 2 renames the Transformer's weights, and has a checksum of every file.
FORMAT_VERSION = 2
# What people may edit or open and save again: tuned weights, logs and pictures.
_UNCHECKED = ("weights.json", "*.csv", "*.log", "*.png", ".*", RECORD_NAME)


class ModelRecord(BaseModel):
    """Holds no path, so that the folder can move."""

    model_config = ConfigDict(frozen=True)

    format: int = FORMAT_VERSION
    model: str
    source_language: str
    target_language: str
    preset: str
    overrides: dict[str, str]
    minutes: float | None
    settings: dict[str, Any]  # resolved: the preset, the overrides and what the model chose
    data: dict[str, str]  # size and hash of the train and dev text, and of a parent model
    versions: dict[str, str]
    finished: bool = False
    seconds: float | None = None  # of the command that finished it
    files: list[str] = []  # what training wrote; anything else in the folder is the user's
    checksums: dict[str, str] = {}  # the SHA-256 of each of those files
    settings_checksum: str | None = None

    def write(self, model_dir: Path) -> None:
        write_text(model_dir / RECORD_NAME, self.model_dump_json(indent=2) + "\n")

    def sealed(self, model_dir: Path) -> Self:
        """With checksums of all that its translations depend on."""
        checksums = {
            path.relative_to(model_dir).as_posix(): _checksum(path)
            for name in self.files
            for path in (model_dir / name, *sorted((model_dir / name).rglob("*")))
            if path.is_file() and not any(map(path.match, _UNCHECKED))
        }
        return self.model_copy(update={"checksums": checksums, "settings_checksum": self._digest()})

    def verify(self, model_dir: Path) -> None:
        """Compiled kernels trust every index in a file, and a wrong weight shows no sign."""
        if self.settings_checksum not in (None, self._digest()):
            raise damaged(model_dir / RECORD_NAME, "its settings have changed")
        for name, expected in self.checksums.items():
            if not (path := model_dir / name).is_file() or _checksum(path) != expected:
                raise damaged(
                    path, f"it is missing, or does not match its checksum in {RECORD_NAME}"
                )

    def _digest(self) -> str:
        identity = json.dumps([self.preset, self._identity()], sort_keys=True)
        return hashlib.sha256(identity.encode()).hexdigest()

    def differences(self, new: "ModelRecord") -> list[str]:
        """What keeps `new` from continuing this training, each as `key: was old, now new`."""
        now = new._identity()
        was = new.settings | self._identity()  # An earlier mtkit had fewer settings.
        return [
            f"{key}: was {was.get(key, 'none')}, now {now.get(key, 'none')}"
            for key in {**was, **now}
            if was.get(key) != now.get(key) and (key == "model" or self.model == new.model)
        ]

    def _identity(self) -> dict[str, Any]:
        pair = f"{self.source_language}-{self.target_language}"
        return {**self.settings, **self.data, "model": self.model, "languages": pair}


def read_record(model_dir: Path) -> ModelRecord:
    Staging(model_dir).settle()  # A new model may be taking this one's place.
    path = model_dir / RECORD_NAME
    if not path.is_file():
        problem = f"has no {RECORD_NAME}" if model_dir.exists() else "does not exist"
        raise InputError(f"{model_dir} {problem}. Name a folder that `mtkit train` wrote.")
    return read_json(path, ModelRecord, FORMAT_VERSION, "Restore it, or train into another folder.")


def damaged(path: Path, sign: object) -> InputError:
    return InputError(f"{path} is damaged ({sign}). Copy the whole folder again, or retrain.")


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def installed_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in ("mtkit", "numpy", "numba", "sentencepiece", "torch"):
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return versions
