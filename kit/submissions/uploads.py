"""A folder of zips and files, as forms and mail deliver them, turned into runs."""

import hashlib
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Any, Literal

from ..base.errors import InputError, escape_controls, some
from ..formats.archive import MAX_UNPACKED_BYTES, is_litter, is_note, members, suffix_of, without_gz
from ..formats.text import read_bytes
from ..store.connection import reading
from ..task import RULES_FILE, Task
from ..task.rules import parse_time
from ..task.teams import ORGANIZER, clean_name, former_names, name_key, team_names, team_runs
from .intake import Receipt, Upload, destination, submit
from .upload_names import (
    leading_keys,
    named_team,
    named_track,
    numbered_run,
    read_path,
    unnumbered_key,
)

_PAPERS = {".md", ".pdf", ".doc", ".docx", ".odt", ".tex", ".bib", ".html", ".eml"}
_CODE_AND_PICTURES = {".py", ".ipynb", ".sh", ".log", ".yaml", ".toml", ".png", ".jpg", ".jpeg"}

Status = Literal["scored", "duplicate", "refused", "skipped"]


@dataclass(frozen=True)
class Outcome:
    """What became of one file. A `skipped` one, such as a README, was never meant as a run."""

    name: str
    status: Status
    team: str | None = None
    track: str | None = None
    receipt: Receipt | None = None
    reason: str = ""  # why it was not taken, or what to know about one that was


@dataclass
class _File:
    """A file that was found, and what is known of it so far."""

    name: str  # for messages
    clue: str  # the part of its path that can name a team or a track
    position: int  # of the argument that it came from
    alone: bool  # named by the user, and not one of several in a folder or an archive
    modified: float = 0
    spooled: Path | None = None  # by content, so that equal files are equal here
    team: str | None = None
    certain: bool = True
    track: str | None = None
    run: int | None = None
    copy: int = 0
    roles: frozenset[str] = frozenset()
    status: Status | None = None
    reason: str = ""

    def __post_init__(self) -> None:
        self.name = escape_controls(self.name)

    def stop(self, reason: object, status: Status = "refused") -> "_File":
        if isinstance(reason, OSError):  # Such as a full disk. The files before it are still in.
            reason = f"{reason.filename or tempfile.gettempdir()}: {reason.strerror}."
        self.status, self.reason = status, str(reason)
        return self

    def outcome(self, receipt: Receipt | None = None) -> Outcome:
        status = self.status or ("duplicate" if receipt and receipt.duplicate else "scored")
        team = receipt.run.team if receipt else self.team
        return Outcome(self.name, status, team, self.track, receipt, self.reason)

    @property
    def order(self) -> tuple[bool, int, int, int]:
        """A team's latest run is its primary one, so this order matters."""
        return "contrastive" not in self.roles, self.run or 0, self.copy, self.position


def import_uploads(
    task: Task | Path | str,
    paths: Iterable[Path | str],
    *,
    team: str | None = None,
    track: str | None = None,
    received_at: datetime | str | None = None,
    progress: Callable[[int, int], None] | None = None,
    **choices: Any,
) -> list[Outcome]:
    """Enter, as the organizer, every run in these files, archives and folders.

    Team, track and run number come from the names, unless given. One bad file stops no other, and
    a file that its team has submitted already adds nothing. `progress` gets (done, total).
    `choices` are the other fields of `Upload`.
    """
    task = Task.open(task)
    renamed = former_names(task)
    registered = [*renamed, *team_names(task)]
    team = None if team is None else clean_name(team)
    track = task.track(track).name if track is not None or not task.tracks else None
    moment = None if received_at is None else parse_time(received_at, task.rules.zone)
    template = Upload("", b"", received_at=moment, **choices)
    # What the organizer has said, a name cannot say otherwise.
    said = {"dev": template.phase, "primary": template.primary}
    overruled = {role for role, choice in said.items() if choice is not None}
    with tempfile.TemporaryDirectory(prefix="mtkit-uploads-") as spool:
        files = list(_gather(task, [Path(path) for path in paths], Path(spool)))
        for file in files:
            if file.status is None:
                _identify(file, task, team, track, registered)
                file.roles -= overruled
                file.team = renamed.get(name_key(file.team or ""), file.team)
        _refuse_lookalikes([file for file in files if file.status is None], registered)
        groups = _in_order([file for file in files if file.status is None], bool(template.primary))
        entered = {id(file) for group in groups for file in group}
        outcomes = []
        for group in groups:
            numbers = _run_numbers(group)
            # Importing a batch again must not bring its runs ahead of those that came since.
            is_single = len(group) == 1 and group[0].alone and bool(team or len(entered) == 1)
            for file in group:
                outcomes.append(_enter(task, file, template, numbers, is_single))
                if progress:
                    progress(len(outcomes), len(entered))
    return outcomes + [file.outcome() for file in files if id(file) not in entered]


def _gather(task: Task, paths: list[Path], spool: Path) -> Iterator[_File]:
    for path in paths:
        if str(path) != "-" and not path.exists():
            raise InputError(f"{path}: no such file or folder. Check the path.")
    own = [(task.folder / name).resolve() for name in ("public", "private", RULES_FILE)]
    for position, path in enumerate(paths):
        if not path.is_dir():
            yield from _unpack(path, _File(str(path), path.name, position, True), spool)
            continue
        inside = [
            entry
            for entry in sorted(path.rglob("*"))
            if (entry.is_symlink() or not entry.is_dir())
            and not is_litter(entry.relative_to(path).as_posix())
            and (entry.is_symlink() or not any(map(entry.resolve().is_relative_to, own)))
        ]
        if not inside:
            raise InputError(f"{path} holds no files to submit. Check the path.")
        for entry in inside:
            file = _File(str(entry), entry.relative_to(path).as_posix(), position, False)
            if entry.is_symlink() or not entry.is_file():
                yield file.stop("A link or a device is not followed. Copy the file itself here.")
            else:
                yield from _unpack(entry, file, spool)


def _unpack(path: Path, outer: _File, spool: Path) -> list[_File]:
    """The files in `path`. An archive that cannot be read to its end is refused whole."""
    name, clue = without_gz(outer.name), without_gz(outer.clue)
    files = []
    try:
        modified = path.stat().st_mtime if path.is_file() else 0
        for inner, content in members(name, read_bytes(path, MAX_UNPACKED_BYTES)):
            spooled = spool / hashlib.sha256(content).hexdigest()
            spooled.write_bytes(content)
            inner_clue = clue + inner[len(name) :]
            files.append(
                replace(outer, name=inner, clue=inner_clue, modified=modified, spooled=spooled)
            )
    except (InputError, OSError) as error:
        return [outer.stop(error)]
    runs = [file for file in files if not _is_aside(file.clue)]
    for file in files:
        file.alone = outer.alone and (len(files) == 1 or runs == [file])
    return files or [outer.stop("The archive holds no files. Ask for it again.")]


def _is_aside(clue: str) -> bool:
    return is_note(clue) or suffix_of(clue) in _PAPERS | _CODE_AND_PICTURES


def _identify(
    file: _File, task: Task, team: str | None, track: str | None, registered: list[str]
) -> None:
    settled = file.alone and track is not None
    try:
        parts = read_path(file.clue, [task.track(track)] if settled else task.tracks)
        # A document that is named like a run was meant as one, and its sender must hear of it.
        is_meant = file.alone or (suffix_of(file.clue) in _PAPERS and parts[-1].pair)
        if _is_aside(file.clue) and not is_meant:
            file.stop("Not a translation.", "skipped")
            return
        file.run = next((part.run for part in reversed(parts) if part.run is not None), None)
        file.copy = max(part.copy for part in parts)
        file.roles = frozenset().union(*(part.roles for part in parts))
        has_pair = any(part.pair for part in parts)
        candidates = task.tracks if track is None or has_pair else [task.track(track)]
        named = None if settled else named_track(parts, candidates)
        file.track = named.name if named else track or _only_track(task)
        if track is not None and file.track != track:
            file.stop(f"It is for {file.track}, not {track}.", "skipped")
            return
        file.team, file.certain = (team, True) if team else named_team(parts, registered)
    except InputError as error:
        file.stop(error)


def _only_track(task: Task) -> str:
    if len(task.tracks) > 1:
        listing = ", ".join(track.name for track in task.tracks)
        raise InputError(f"No track is named. Put one in the name, or give `track=`: {listing}.")
    return task.tracks[0].name


def _refuse_lookalikes(files: list[_File], registered: list[str]) -> None:
    """Keep one team's second system from being ranked as a new team."""
    teams = {name_key(team): team for team in (*(file.team for file in files), *registered) if team}
    numbered = defaultdict(set)
    for key, team in teams.items():
        numbered[unnumbered_key(team)].add(key)
    for file in files:
        if file.certain or file.team is None:
            continue
        alike = (teams.keys() & leading_keys(file.team)) | numbered[unnumbered_key(file.team)]
        if others := alike - {name_key(file.team)}:
            file.stop(
                f"'{file.team}' could be a new team, or the same as '{teams[min(others)]}'. Name "
                "the file TEAM_TRACK_run2.txt, or add the new team with `mtkit team add`."
            )


def _in_order(files: list[_File], primary: bool) -> list[list[_File]]:
    """Each team's files for each track, in the order to enter them."""
    groups = defaultdict(list)
    for file in files:
        groups[name_key(file.team or ""), file.track, "dev" in file.roles].append(file)
    queue = []
    for group in groups.values():
        group.sort(key=lambda file: (file.order, file.modified, file.name))
        chosen = [file for file in group if primary or "primary" in file.roles]
        _refuse_rivals(chosen, "the primary run")
        numbered = (file for file in group if file.run is not None)
        for order, rivals in groupby(numbered, lambda file: file.order):
            _refuse_rivals(list(rivals), f"run {order[1]}")
        group = [file for file in group if file.status is None]
        latest = [file for file in group if file.order == group[-1].order]
        if not chosen and len({file.spooled for file in latest}) > 1:
            latest[-1].reason = (
                f"No run number orders the team's {len(latest)} files. This is the last by date, "
                "then name, so it counts as the latest until the team chooses."
            )
        # The team's own choice goes first and its contrastive runs last, so that a quota costs it
        # neither its choice nor its main run. Equal files are one run, in the last one's place.
        last = {file.spooled: file for file in group}
        group.sort(
            key=lambda file: (
                file not in chosen,
                last[file.spooled] is not file,
                "contrastive" in file.roles,
            )
        )
        queue.append(group)
    return queue


def _run_numbers(group: list[_File]) -> dict[str, int]:
    main = [file for file in reversed(group) if "contrastive" not in file.roles]
    return {file.spooled.name: file.run for file in main if file.spooled and file.run}


def _refuse_rivals(files: list[_File], claim: str) -> None:
    if len({file.spooled for file in files}) > 1:
        names = some(file.name for file in files)
        for file in files:
            file.stop(f"Different files claim to be {claim} ({names}). Keep or rename one.")


def _enter(
    task: Task, file: _File, template: Upload, numbers: dict[str, int], is_single: bool
) -> Outcome:
    """`numbers` holds the run numbers of the team's files in this import, by their hashes."""
    assert file.spooled is not None
    phase = template.phase or ("dev" if "dev" in file.roles else None)
    try:
        track, phase = destination(task, file.name, file.track, phase)
        with reading(task) as database:
            runs = team_runs(database, file.team or "", track.name, phase)
        content = file.spooled.read_bytes()
        upload = replace(
            template, name=file.name, content=content, team=file.team, track=track.name, phase=phase
        )
        is_outnumbered = file.run is not None and any(
            (numbers.get(run.sha256) or numbered_run(run.file_name, track) or 0) > file.run
            for run in runs
            if run.counts and not run.late
        )
        roles = file.roles | {"contrastive"} if is_outnumbered else file.roles
        is_renumbered = file.run is not None and any(
            (numbered_run(run.file_name, track) or file.run) < file.run
            for run in runs
            if run.sha256 == file.spooled.name
        )
        renew = is_single or is_renumbered
        return file.outcome(submit(task, ORGANIZER, upload, roles=roles, renew=renew))
    except (InputError, OSError) as error:
        return file.stop(error).outcome()
