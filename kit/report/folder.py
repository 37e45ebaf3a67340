"""Writing a folder of results again and again without touching what else is in it."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from ..base.atomic import replacing
from ..base.errors import InputError
from ..task import Task

FORMAT = 1
MANIFEST = ".mtkit-files.json"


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
    contents = {
        name: content.encode() if isinstance(content, str) else content
        for name, content in files.items()
    }
    hashes = {name: _hash(content) for name, content in contents.items()}
    earlier = _read_manifest(folder / MANIFEST, kind)
    present = [name for name in earlier | hashes if (folder / name).is_file()]
    for name in [] if overwrite else present:
        if _hash((folder / name).read_bytes()) not in (earlier.get(name), hashes.get(name)):
            raise InputError(
                f"{folder / name} was {'edited' if name in earlier else 'not written by mtkit'}, "
                "and would be lost. Move it, choose another folder, or give --overwrite."
            )
    manifest = json.dumps({"format": FORMAT, "kind": kind, "files": hashes}, indent=1) + "\n"
    folder.mkdir(0o700 if private else 0o777, parents=True, exist_ok=True)
    # Nothing takes its place until all is written, and the manifest does so last.
    with ExitStack() as stack:
        for name, content in {MANIFEST: manifest.encode(), **contents}.items():
            stack.enter_context(replacing(folder / name)).write_bytes(content)
    for name in set(present) - hashes.keys():
        (folder / name).unlink()


def require_outside_public(task: Task, output: Path) -> None:
    if output.resolve().is_relative_to((task.folder / "public").resolve()):
        raise InputError(f"{output} is among the task's public files. Write this elsewhere.")


def _hash(content: bytes) -> str:
    # Git may have changed the line ends of a checked-out site.
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def _read_manifest(path: Path, kind: str) -> dict[str, str]:
    if not path.is_file():
        return {}
    try:
        manifest = json.loads(path.read_bytes())
        newer, files = manifest["format"] > FORMAT, dict(manifest["files"])
        inside = {
            name: digest
            for name, digest in files.items()
            if (path.parent / name).resolve().is_relative_to(path.parent.resolve())
        }
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(f"{path} is damaged. Delete it, and give --overwrite.") from None
    if newer:
        raise InputError(f"{path} is from a newer mtkit. Upgrade mtkit.")
    if (held := manifest.get("kind")) != kind:
        raise InputError(f"{path.parent} holds a {held}. Choose another folder for the {kind}.")
    return inside
