"""A task folder: where its rules, its public text and its hidden references lie."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.resources import files
from itertools import count, takewhile
from pathlib import Path
from typing import Self

from ..base.atomic import write_text
from ..base.errors import InputError, unknown
from ..base.hashing import digest
from ..base.staging import Staging
from ..formats.documents import Layout, SourceText
from ..formats.testset import TestSet
from ..formats.text import fit_lines, read_bytes, read_lines
from .rewriting import rewritten
from .rules import Rules
from .slips import Slip, rules_in_force

RULES_FILE = "task.toml"


@dataclass(frozen=True)
class Track:
    """One language pair of a task. A split is `train`, `dev` or `test`."""

    folder: Path
    name: str
    source_language: str
    target_language: str

    @property
    def languages(self) -> tuple[str, str]:
        return self.source_language, self.target_language

    @property
    def public(self) -> Path:
        return self.folder / "public" / self.name

    @property
    def private(self) -> Path:
        return self.folder / "private" / self.name

    @property
    def card_path(self) -> Path:
        return self.public / "CARD.md"

    def source_path(self, split: str) -> Path:
        return self.public / f"{split}.{self.source_language}"

    def ids_path(self, split: str) -> Path:
        """Document and segment ids, for a split that came with them."""
        return self.public / f"{split}.ids.json"

    def reference_path(self, split: str, number: int = 1) -> Path:
        """`dev.en`, then `dev.en.2` and so on. Test references are private."""
        folder = self.private if split == "test" else self.public
        return folder / f"{split}.{self.target_language}{f'.{number}' if number > 1 else ''}"

    def reference_paths(self, split: str) -> list[Path]:
        return list(takewhile(Path.is_file, (self.reference_path(split, n) for n in count(1))))

    @property
    def mono_path(self) -> Path:
        return self.reference_path("mono")

    def has(self, split: str) -> bool:
        return (self.mono_path if split == "mono" else self.source_path(split)).is_file()

    def monolingual(self) -> list[str]:
        """The track's text in the target language alone, if it has any."""
        return read_lines(self.mono_path) if self.has("mono") else []

    def sources(self, split: str) -> list[str]:
        if not self.has(split):
            fix = (
                f"Add the track again, with all its data, `{split}=` and `replace=True`."
                if (self.folder / "private").is_dir()
                else "Download the task again once the organizers have released it."
            )
            raise InputError(f"{self.folder}: track {self.name} has no {split} set. {fix}")
        return read_lines(self.source_path(split))

    def source_text(self, split: str) -> SourceText:
        """The sources with their ids, which are the lines' numbers if the split came with none."""
        lines = self.sources(split)
        layout = Layout.read(self.ids_path(split), len(lines))
        return SourceText(self.languages, lines, layout or Layout.numbered(self.name, len(lines)))

    def test_set(self, split: str = "test") -> TestSet:
        """The released segments with their references. Its `scored` is the part that is scored."""
        source = self.source_text(split)
        return TestSet(source.languages, source.lines, source.layout, self.references(split))

    def references(self, split: str) -> list[list[str]]:
        """For each reference, a line for each source line. For `train`, the targets."""
        source, count = self.source_path(split), len(self.sources(split))
        paths = self.reference_paths(split) or [self.reference_path(split)]
        fix = "Give each source line one reference line."
        return [fit_lines(path, read_lines(path), source, count, fix) for path in paths]


@dataclass(frozen=True)
class Task:
    """A task as it stood when opened. Opening is cheap, so a server does it for each request."""

    folder: Path
    rules: Rules
    slip: Slip | None = None  # On a server: a mistake in the file, whose last good rules these are.

    @classmethod
    def open(cls, folder: "str | Path | Task") -> Self:
        folder = folder.folder if isinstance(folder, Task) else Path(folder)
        if not (folder / RULES_FILE).is_file():
            raise InputError(f"{folder} is not a task: {_why_no_task(folder)}")
        staging_of(folder).settle()
        return cls(folder, *rules_in_force(folder / RULES_FILE))

    @classmethod
    def create(cls, folder: Path, name: str | None = None) -> Self:
        """A task with one open test phase and no tracks."""
        import tomlkit

        if (folder / RULES_FILE).exists():
            raise InputError(f"{folder} is a task already. Choose another folder.")
        rules = tomlkit.parse(files(__name__).joinpath("template.toml").read_text("utf-8"))
        rules["name"] = name or folder.resolve().name
        (folder / "public").mkdir(parents=True, exist_ok=True)
        (folder / "private").mkdir(mode=0o700, exist_ok=True)
        if not (folder / "private" / "seed").exists():
            write_text(folder / "private" / "seed", secrets.token_hex(16) + "\n")
        write_text(folder / RULES_FILE, tomlkit.dumps(rules))
        return cls.open(folder)

    def register(self, track: Track) -> Self:
        if track.name in self.rules.tracks:
            return self
        languages = {"source": track.source_language, "target": track.target_language}
        return self.with_rule(("tracks", track.name), languages)

    def with_rule(self, keys: Sequence[str], value: object) -> Self:
        """Write one setting into the rules, keeping the organizer's remarks and layout."""
        path = self.folder / RULES_FILE
        write_text(path, rewritten(path, {tuple(keys): value}))
        return self.open(self.folder)

    @property
    def is_organizer(self) -> bool:
        return (self.folder / "private").is_dir()

    @property
    def private(self) -> Path:
        if not self.is_organizer:
            raise InputError(
                f"{self.folder} is a participant's copy: it has no private/ folder. "
                "This needs the organizer's copy, or the address of their server."
            )
        return self.folder / "private"

    @contextmanager
    def locked(self) -> Iterator[Self]:
        """Hold the task's files still, and yield the task as it then is."""
        with staging_of(self.private.parent).locked():
            yield self.open(self)

    def seed(self, *purpose: str) -> int:
        """A secret seed, the same each time for the same purpose."""
        secret = read_bytes(self.private / "seed").strip()
        return int(digest([secret, *(part.encode() for part in purpose)])[:16], 16)

    @property
    def tracks(self) -> list[Track]:
        return [
            Track(self.folder, name, languages.source, languages.target)
            for name, languages in self.rules.tracks.items()
        ]

    def track(self, name: str | None = None) -> Track:
        """A track by its codes or its languages' names. The only track needs no name."""
        tracks = {track.name: track for track in self.tracks}
        if name is None:
            if len(tracks) == 1:
                return self.tracks[0]
            if not tracks:
                raise InputError("The task has no tracks. Add one with `mtkit task add`.")
            raise InputError(f"Name a track with `track=`. Choose from: {', '.join(tracks)}.")
        if name.lower() in tracks:
            return tracks[name.lower()]
        from ..base.languages import language_script, names_language, parse_pair

        with suppress(InputError):
            pair = parse_pair(name)
            if "-".join(pair) in tracks:
                return tracks["-".join(pair)]
            fitting = [  # `en-bn_BD` finds `en-bn`, and `en-pt` the only Portuguese track.
                track
                for track in self.tracks
                if all(map(names_language, pair, track.languages))
                and language_script(pair[1]) == language_script(track.target_language)
            ]
            if len(fitting) == 1:
                return fitting[0]
        raise unknown("track", name, tracks)

    def chosen_tracks(self, name: str | None) -> list[Track]:
        """The named track, or all of them."""
        return self.tracks if name is None else [self.track(name)]


def staging_of(folder: Path) -> Staging:
    """Its lock is held while a track's files change or are copied."""
    lock = folder / "private" / "files.lock"
    return Staging(folder, "private/staging", lock, links=("public", "private"))


def _why_no_task(path: Path) -> str:
    if path.is_file():
        unzip = "Unzip it, and name" if path.suffix.lower() == ".zip" else "Name"
        return f"it is a file. {unzip} the folder that holds {RULES_FILE}."
    if not path.exists():
        return (
            "there is no such folder. Check the path, or make a task with `mtkit task add`. "
            "Where a command takes a server's address, begin it with https:// or http://."
        )
    return f"it has no {RULES_FILE}. Name a task's folder, or make one with `mtkit task add`."
