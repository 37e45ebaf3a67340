"""A pretrained model, named by its folder or by its name on the Hugging Face Hub."""

import hashlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from importlib.metadata import requires
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import yaml

from mtkit.base.errors import InputError
from mtkit.base.hashing import digest

_MODEL_FILES = {".bin", ".ckpt", ".json", ".model", ".safetensors", ".spm", ".txt", ".yaml"}
# Transformers would download and run kernels from the Hub: its own choice on a GPU, and any that
# the model's config.json names.
BUILT_IN_LAYERS = {"attn_implementation": None, "experts_implementation": None}
NO_KERNELS = BUILT_IN_LAYERS | {"use_kernels": False}


def require_extra(user: str, *packages: str) -> None:
    if missing := [name for name in ("transformers", *packages) if not find_spec(name)]:
        # By their own names, since who installed a wheel or a git URL has no folder to name.
        requirements = (each.partition(";") for each in requires("mtkit") or ())
        extra = " ".join(f'"{name}"' for name, _, marker in requirements if "models" in marker)
        raise InputError(
            f"{user} needs {missing[0]}, which is not installed. "
            f"Add mtkit's extra `models` with: pip install {extra}"
        )


@dataclass(frozen=True)
class Checkpoint:
    """`name` is a folder, `owner/model` or `owner/model@REVISION`. It must hold `marker`.

    A model that is in the Hub's cache stays at the revision that it has there.
    """

    name: str
    marker: str = "config.json"

    @property
    def revision(self) -> str:
        """Its commit, or a hash of its folder. Empty until it is here: this uses no network."""
        if folder := self._folder:
            files = [path for path in sorted(folder.rglob("*")) if path.suffix in _MODEL_FILES]
            return digest(_file_hash(path, path.stat().st_mtime_ns) for path in files)[:12]
        return snapshot.name if (snapshot := self._snapshot) else ""

    @property
    def licence(self) -> str:
        """As its model card states it, or empty. This uses no network."""
        if folder := self._folder or self._snapshot:
            with suppress(OSError, ValueError, LookupError, TypeError, yaml.YAMLError):
                card = next(yaml.safe_load_all((folder / "README.md").read_text("utf-8-sig")))
                licence = card.get("license_name", card["license"]) if "license" in card else ""
                return ", ".join(licence) if isinstance(licence, list) else str(licence)
        return ""

    def fetch(self) -> Path:
        """The model's folder. Of a model on the Hub, this gets only the marker."""
        if folder := self._folder:
            if not (folder / self.marker).is_file():
                raise InputError(f"{folder} has no {self.marker}. Name the model's own folder.")
            return folder
        if not self._snapshot:
            self._download(self.marker, self.name.partition("@")[2] or None)
        if not (snapshot := self._snapshot):
            raise InputError(f"'{self.name}' could not be saved. Make the Hub's cache writable.")
        return snapshot

    def fetch_card(self) -> None:
        """Get what `revision` and `licence` need, and none of the weights."""
        self.fetch()
        with suppress(InputError):  # A model need not have a card.
            self.file("README.md")

    def file(self, name: str) -> Path:
        folder = self.fetch()
        return folder / name if self._folder else self._download(name, folder.name)

    def load(self, kind: Any, **options: Any) -> Any:
        """`kind.from_pretrained`, which runs none of the model's code unless told to."""
        folder = self.fetch()
        options = {"trust_remote_code": False} | options
        with self.explained(), quiet_transformers():
            if self._folder:
                return kind.from_pretrained(folder, **options)
            load = partial(kind.from_pretrained, self._repository, revision=folder.name, **options)
            with suppress(Exception):  # Once its files are here, the Hub is not asked again.
                if not _is_blank_tokenizer(loaded := load(local_files_only=True)):
                    return loaded
            return load()

    def tokenizer(self, **options: Any) -> Any:
        from transformers import AutoTokenizer

        if _is_blank_tokenizer(tokenizer := self.load(AutoTokenizer, **options)):
            raise InputError(f"'{self.name}' has no tokenizer. Save that in the model's folder.")
        return tokenizer

    def network(self, kind: Any, **options: Any) -> Any:
        """Transformers would fill a missing weight with random numbers."""
        network, report = self.load(kind, output_loading_info=True, **NO_KERNELS, **options)
        if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
            raise InputError(f"'{self.name}' lacks weights such as {missing[0]}. Name another.")
        return network

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Whatever a library raises for a model's files becomes one message."""
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            raise InputError(self._explain(error)) from error

    def _explain(self, error: BaseException) -> str:
        from huggingface_hub import errors

        cause: BaseException | None = error
        while cause and not isinstance(cause, errors.HfHubHTTPError | errors.HFValidationError):
            cause = cause.__cause__
        problem = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
        if isinstance(cause, errors.GatedRepoError):
            return (
                f"The model '{self.name}' is gated. Accept its terms at "
                f"https://huggingface.co/{self._repository}, and then run: hf auth login"
            )
        if isinstance(cause, errors.RemoteEntryNotFoundError):
            name = str(cause.response.url).rpartition("/")[2]
            return f"The model '{self.name}' has no {name}. Name a model of the right kind."
        absent = errors.RepositoryNotFoundError, errors.RevisionNotFoundError
        if isinstance(cause, (*absent, errors.HFValidationError)):
            return (
                f"'{self.name}' is neither a folder nor a model on the Hugging Face Hub. "
                "Check the name. For a private model, run: hf auth login"
            )
        if cause or isinstance(error, errors.LocalEntryNotFoundError):
            answer = getattr(getattr(cause, "response", None), "status_code", "no answer")
            return (
                f"The model '{self.name}' could not be downloaded ({answer} from the Hub). Check "
                "the connection and `hf auth whoami`, or copy the model here and name its folder."
            )
        if "trust_remote_code" in str(error):
            return (
                f"The model '{self.name}' needs its own code, which mtkit never runs. Name another."
            )
        return f"The model '{self.name}' did not load: {problem}. Check its files, or name another."

    def _download(self, name: str, revision: str | None) -> Path:
        from huggingface_hub import hf_hub_download

        with self.explained():
            return Path(hf_hub_download(self._repository, name, revision=revision))

    @property
    def _repository(self) -> str:
        return self.name.partition("@")[0]

    @property
    def _folder(self) -> Path | None:
        return folder if (folder := Path(self.name).expanduser()).is_dir() else None

    @property
    def _snapshot(self) -> Path | None:
        """The model's folder in the Hub's cache, which is named for its commit."""
        with suppress(ImportError, ValueError):
            from huggingface_hub import try_to_load_from_cache

            revision = self.name.partition("@")[2] or None
            found = try_to_load_from_cache(self._repository, self.marker, revision=revision)
            return Path(found).parent if isinstance(found, str) else None
        return None


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Without its reports of unused weights, and its progress bars if nobody is watching."""
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    if not sys.stderr.isatty():
        logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


def _is_blank_tokenizer(loaded: Any) -> bool:
    """Without its files, Transformers makes a tokenizer that reads every word as unknown."""
    return hasattr(loaded, "all_special_ids") and len(loaded) <= len(loaded.all_special_ids) + 1


@lru_cache(maxsize=256)
def _file_hash(path: Path, _changed: int) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
