"""`run.json`: what a run folder holds and how it was made."""

import hashlib
import json
import platform
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from mtkit.base.atomic import write_text
from mtkit.base.errors import InputError

RECORD_NAME = "run.json"
FORMAT_VERSION = 1


class RunRecord(BaseModel):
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
    data: dict[str, str]  # size and hash of the train and dev text, and of the --init run
    versions: dict[str, str]
    finished: bool = False
    staged: bool = False  # unfinished, and meant to overwrite the run beside it
    seconds: float | None = None  # of the command that finished the run
    files: list[str] = []  # what training wrote; anything else in the folder is the user's
    checksums: dict[str, str] = {}  # the SHA-256 of each safetensors file among them

    def write(self, run: Path, name: str = RECORD_NAME) -> None:
        write_text(run / name, self.model_dump_json(indent=2) + "\n")

    def differences(self, new: "RunRecord") -> list[str]:
        """What keeps `new` from continuing this run, each as `key: was old, now new`."""
        was, now = self._identity(), new._identity()
        return [
            f"{key}: was {was.get(key, 'none')}, now {now.get(key, 'none')}"
            for key in {**was, **now}
            if was.get(key) != now.get(key) and (key == "model" or self.model == new.model)
        ]

    def _identity(self) -> dict[str, Any]:
        pair = f"{self.source_language}-{self.target_language}"
        return {**self.settings, **self.data, "model": self.model, "languages": pair}


def read_record(run: Path, name: str = RECORD_NAME) -> RunRecord:
    path = run / name
    if not path.is_file():
        problem = f"has no {RECORD_NAME}" if run.exists() else "does not exist"
        raise InputError(f"{run} {problem}. Name a folder that `mtkit train --out` wrote.")
    try:
        content = json.loads(path.read_bytes())
        if content["format"] <= FORMAT_VERSION:
            return RunRecord.model_validate(content)
    except (ValueError, KeyError, TypeError):
        raise InputError(
            f"{path} is damaged, or is not mtkit's. Restore it, or train into another folder."
        ) from None
    raise InputError(
        f"{path} has format {content['format']}, and this mtkit reads {FORMAT_VERSION}. "
        "Upgrade mtkit."
    )


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def installed_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in ("mtkit", "numpy", "numba", "sentencepiece", "torch"):
        try:
            versions[package] = version(package)
        except PackageNotFoundError:
            continue
    return versions
