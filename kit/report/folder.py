"""Writing a folder of results again and again without touching what else is in it."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..base.errors import InputError
from ..base.outputs import check_place
from ..base.staging import Staging
from ..base.versions import read_json

FORMAT = 1
MANIFEST = ".mtkit-files.json"


@dataclass(frozen=True)
class _Manifest:
    kind: str
    files: dict[str, str]  # each one's hash


def write_folder(
    folder: Path,
    kind: str,
    files: Mapping[str, str | bytes],
    overwrite: bool = False,
    private: bool = False,
) -> None:
    """Write `files`, and remove those of the last time that are no longer among them.

    A manifest tells these from the user's own, such as `.git`, `CNAME` or an edited table. A
    folder holds one `kind` of result, so that references never land in a published site. Only
    its owner can enter a new `private` folder.
    """
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder.")
    check_place(folder / MANIFEST)
    contents = {
        name: content.encode() if isinstance(content, str) else content
        for name, content in files.items()
    }
    hashes = {name: _hash(content) for name, content in contents.items()}
    folder.mkdir(0o700 if private else 0o777, parents=True, exist_ok=True)
    staging = Staging(folder)
    with staging.locked() as new:
        earlier = _earlier_files(folder / MANIFEST, kind)
        present = [name for name in earlier | hashes if (folder / name).is_file()]
        for name in [] if overwrite else present:
            if _hash((folder / name).read_bytes()) not in (earlier.get(name), hashes.get(name)):
                state = "edited" if name in earlier else "not written by mtkit"
                raise InputError(
                    f"{folder / name} was {state}, and would be lost. "
                    "Move it, choose another folder, or give `overwrite=True`."
                )
        manifest = json.dumps({"format": FORMAT, "kind": kind, "files": hashes}, indent=1)
        contents[MANIFEST] = f"{manifest}\n".encode()
        for name, content in contents.items():
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            (new / name).write_bytes(content)
        staging.commit([name for name in present if name not in hashes], list(contents))


def _hash(content: bytes) -> str:
    # Git may have changed the line ends of a checked-out site.
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def _earlier_files(path: Path, kind: str) -> dict[str, str]:
    if not path.is_file():
        return {}
    held = read_json(path, _Manifest, FORMAT, "Delete it, and give `overwrite=True`.")
    if held.kind != kind:
        raise InputError(f"{path.parent} holds a {held.kind}. Put the {kind} in another folder.")
    return held.files
