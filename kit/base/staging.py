"""Changing several files and folders as one step that survives a crash.

The new ones are written apart. Writing `plan.json` commits the change. What remains is renames,
each safe to repeat, which the next reader or writer finishes if need be.
"""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from .atomic import flush, remove, rename, write_text
from .errors import InputError
from .versions import read_json

FORMAT = 1
STAGING_NAME = ".mtkit-staging"


class Busy(InputError):
    """Another process holds the lock."""


@dataclass(frozen=True)
class _Plan:
    moves: list[tuple[str, str]]  # from and to, relative to the root


class Staging:
    """Changes to what `root` holds. `root` itself stays, since it may be a mount or be in use.

    A `lock` file that is given stays too. `links` names folders in `root` that may be symbolic
    links to somewhere else; otherwise no plan, even one in a stranger's folder, reaches outside.
    """

    def __init__(
        self,
        root: Path,
        name: str = STAGING_NAME,
        lock: Path | None = None,
        links: Sequence[str] = (),
    ) -> None:
        self.root, self.folder, self._lock, self._links = root, root / name, lock, links
        self.new, self._plan = self.folder / "new", self.folder / "plan.json"

    @contextmanager
    def locked(self, seconds: float = -1, *, resume: bool = False) -> Iterator[Path]:
        """Be the only writer, and yield the folder for new files, laid out like `root`.

        Files that were never committed are removed, unless `resume` keeps them for another try.
        """
        from filelock import FileLock, Timeout

        path = self._lock or self.root / f"{STAGING_NAME}.lock"
        try:
            held = FileLock(path).acquire(seconds)
        except Timeout:
            raise Busy(
                f"Another process is writing in {self.root}. Wait for it, or choose another folder."
            ) from None
        try:
            with held:
                self._finish(resume)
                try:
                    yield self.new
                finally:
                    if not resume and not self._plan.exists():
                        remove(self.folder)
        finally:
            with suppress(OSError):
                if self._lock is None:
                    path.unlink()

    def settle(self) -> None:
        """For readers: wait for a change that is under way, or finish one that was cut off."""
        while os.path.lexists(self._plan):
            with suppress(Busy), self.locked(0.1, resume=True):
                pass

    def commit(
        self, leaving: Sequence[str], arriving: Sequence[str], attic: Path | None = None
    ) -> None:
        """Take some names out of `root`, then bring some in from `new`, each in the given order.

        What leaves is deleted, unless it goes to an `attic`. A file that arrives replaces the one
        of its name at once; a folder must leave first.
        """
        remove(trash := self.folder / "old")
        moves = [(self.root / name, (attic or trash) / name) for name in leaving]
        moves = [move for move in moves if os.path.lexists(move[0])]
        moves += [(self.new / name, self.root / name) for name in arriving]
        for path in (path for move in moves for path in move):
            self._require_inside(path)
            home = next(filter(Path.exists, path.parents))
            if not home.is_dir() or home.stat().st_dev != self.folder.stat().st_dev:
                raise InputError(f"{home} must be a folder on the same disk as {self.folder}.")
        for name in set(arriving) - set(leaving):
            if (self.root / name).is_dir():
                raise InputError(
                    f"{self.root / name} is a folder, but a file must go there. Move it."
                )
        for path in filter(Path.is_file, self.new.rglob("*")):
            flush(path)
        names = [[path.relative_to(self.root).as_posix() for path in move] for move in moves]
        write_text(self._plan, json.dumps({"format": FORMAT, "moves": names}))
        self._finish(resume=False)

    def _finish(self, resume: bool) -> None:
        if is_planned := os.path.lexists(self._plan):
            plan = read_json(self._plan, _Plan, FORMAT, "Restore the folder from a copy.")
            moves = [(self.root / source, self.root / target) for source, target in plan.moves]
            for source, target in moves:
                self._require_inside(source, target, self._plan)
                arrives = source.is_relative_to(self.folder)
                if os.path.lexists(source) and (arrives or not os.path.lexists(target)):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    rename(source, target)
            self._plan.unlink()
        if is_planned or not resume:
            remove(self.folder)

    def _require_inside(self, *paths: Path) -> None:
        homes = [(self.root / name).resolve() for name in ("", *self._links)]
        for path in paths:
            if path.name == ".." or not any(map(path.parent.resolve().is_relative_to, homes)):
                raise InputError(f"{path} leads out of {self.root}, so mtkit will not change it.")
