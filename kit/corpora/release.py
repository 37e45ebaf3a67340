"""The participants' copy of a task: a zip of listed files only, with checksums and a guide."""

import hashlib
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import time
from importlib.metadata import version
from itertools import product
from pathlib import Path

import numpy as np
import tomlkit

from ..base.atomic import replacing
from ..base.errors import InputError
from ..base.hashing import digest
from ..base.outputs import check_output
from ..formats.jsonl import write_jsonl
from ..task import RULES_FILE, Task, Track
from ..task.access import may_read_sources
from ..task.teams import PUBLIC
from .corpus import Side
from .guide import guide_text
from .leaks import TrackTest
from .ledger import note_given_out
from .measures import key_set

CHECKSUMS = "SHA256SUMS"
_COMPRESSION_LEVEL = 3


def release(task: str | Path | Task, out: str | Path) -> list[str]:
    """Pack what participants may have now, and return the files' names.

    Test sources are included once the test phase opens, and references once they are published.
    The same files give the same bytes, and a repeat copies the last zip. Threads may call it.
    """
    task, out = Task.open(task), Path(out)
    check_output(out, ".zip")
    with task.locked() as task:
        if not task.tracks:
            raise InputError(f"{task.folder} has no tracks. Add one with `mtkit task add`.")
        tests = [TrackTest.load(task, track) for track in task.tracks if track.has("test")]
        opened = may_read_sources(task, PUBLIC)
        guarded = [each for each in tests if each.guarded]
        hidden = Side.joined([each.secrets for each in guarded])
        texts, extras = _allowed(task, tests, hidden, opened)
        documents = _whole_documents(task, texts)
        generated = {
            RULES_FILE: _public_rules(task),
            "README.md": guide_text(task, [*texts, *documents]).encode(),
            **documents,
        }
        state = [version("mtkit").encode(), *generated.values()]
        state += (_stamp(name, path) for name, path in (texts | extras).items())
        state.append(hidden.keys.tobytes())
        packed = task.private / "cache" / f"release-{digest(state)[:32]}.zip"
        # Opened first, so that a path that cannot be written marks nothing as given out.
        with replacing(out) as scratch, scratch.open("wb") as copy:
            if not packed.exists():
                for stale in packed.parent.glob("*.zip"):
                    stale.unlink()
                with replacing(packed) as fresh, ThreadPoolExecutor(1) as pool:
                    packing = pool.submit(_pack, fresh, generated, texts | extras)
                    keys = key_set(*(_checked_keys(p, hidden, guarded) for p in texts.values()))
                    packing.result()
                    note_given_out(task, keys)
            with packed.open("rb") as source:
                shutil.copyfileobj(source, copy)
    return [*generated, *sorted(texts | extras), CHECKSUMS]


def _allowed(
    task: Task, tests: list[TrackTest], hidden: Side, opened: bool
) -> tuple[dict[str, Path], dict[str, Path]]:
    """The files of segments, and the cards and ids, by their names in the zip."""
    published = {
        each.track
        for each in tests
        # A track that was added later can still be hiding the same references.
        if each.published and not each.test.holds(hidden).any()
    }
    texts: dict[str, Path] = {}
    extras: dict[str, Path] = {}
    for track in task.tracks:
        splits = ["train", "dev", *(["test"] if opened or track in published else [])]
        extras |= _named(track, [track.card_path])
        texts |= _named(track, [track.mono_path])
        for split in filter(track.has, splits):
            texts |= _named(track, [track.source_path(split)])
            extras |= _named(track, [track.ids_path(split)])
            if split != "test" or track in published:
                texts |= _named(track, track.reference_paths(split))
    return texts, extras


def _whole_documents(task: Task, texts: dict[str, Path]) -> dict[str, bytes]:
    """As JSONL too, the released sources that came so: their text file has no line breaks."""
    files = {}
    for track, split in product(task.tracks, ("dev", "test")):
        if track.source_path(split) in texts.values() and track.ids_path(split).is_file():
            source = track.source_text(split)
            if source.layout.has_whole_documents:
                version = source.layout.version("src", track.source_language, source.texts)
                content = write_jsonl(source.layout, version, track.target_language)
                files[f"public/{track.name}/source.{split}.jsonl"] = content.encode()
    return files


def _named(track: Track, paths: list[Path]) -> dict[str, Path]:
    return {f"public/{track.name}/{path.name}": path for path in paths if path.is_file()}


def _public_rules(task: Task) -> bytes:
    """The settings without the organizer's remarks, which may say where the test set is from.

    Defaults are left out, so a participant's mtkit need know only the settings that are used.
    """
    settings = task.rules.model_dump(exclude_none=True, exclude_unset=True)
    for phase in settings.get("phases", {}).values():
        closes = phase.get("closes")
        if closes and closes.time() == time.max and closes.tzinfo == task.rules.zone:
            phase["closes"] = closes.date()  # A bare date means the day's end.
    return tomlkit.dumps(settings).encode()


def _stamp(name: str, path: Path) -> bytes:
    status = path.stat()
    return f"{name} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}".encode()


def _checked_keys(path: Path, hidden: Side, guarded: list[TrackTest]) -> np.ndarray:
    """A file's fingerprints. It may have been edited since `task add` removed its leaks."""
    text = Side.read(path)
    # One search for all tracks, and one for each only to say whose reference was found.
    for each in guarded if text.holds(hidden).any() else ():
        if (rows := text.holds(each.secrets)).any():
            raise InputError(
                f"{path}, line {rows.argmax() + 1}: this holds a hidden reference of "
                f"{each.track.name} ({rows.sum():,} in all). Remove those pairs from both sides' "
                "files, or add their track again with `mtkit task add`, which drops them."
            )
    return text.keys


def _pack(path: Path, generated: dict[str, bytes], files: dict[str, Path]) -> None:
    sums = []
    with zipfile.ZipFile(path, "w") as archive:

        def add(name: str, content: bytes) -> None:
            # No time, owner or platform is stored, so the bytes depend on the content alone.
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED, _COMPRESSION_LEVEL)
            sums.append(f"{hashlib.sha256(content).hexdigest()}  {name}\n")

        for name, content in generated.items():
            add(name, content)
        for name in sorted(files):
            add(name, files[name].read_bytes())
        add(CHECKSUMS, "".join(sums).encode())
