"""Adding a track to a task: read, clean, split, remove leaks, and only then write."""

import shutil
from collections.abc import Collection, Sequence
from pathlib import Path

from filelock import FileLock

from ..base.errors import InputError, one_of
from ..base.languages import parse_pair
from ..task import RULES_FILE, Task, Track, staging
from . import cleaning
from .card import card_text
from .corpus import ALL_SPLITS, MONO, PUBLIC_SPLITS, SPLITS, Corpus, Side
from .fitting import drop_leaks, fit, require_text
from .leaks import Surroundings
from .ledger import note_given_out
from .reading import laid_out, read_corpus, read_monolingual
from .record import Size, TrackRecord
from .splitting import DEFAULT_SEED, parse_part, part_rows
from .summary import AddedTrack

Data = str | Path


def add_track(
    folder: str | Path,
    pair: str,
    *,
    train: Data | Sequence[Data] = (),
    dev: Data | None = None,
    test: Data | None = None,
    documents: Data | None = None,
    mono: Data | Sequence[Data] = (),
    columns: Sequence[str] = (),
    keep: Collection[str] = (),
    keep_leaks: bool = False,
    skip_unreferenced: bool = False,
    test_part: str | None = None,
    test_size: int | None = None,
    dev_size: int | None = None,
    seed: int = DEFAULT_SEED,
    about: str = "",
    replace: bool = False,
) -> AddedTrack:
    """Add a language pair, creating the task if need be. Bad input changes nothing.

    Without `test`, a test set is cut from `train`, and a dev set too if none is given. `documents`
    gives each test line's domain and document, and `mono` is text in the target language alone.
    `keep` names cleaning rules to leave off. `about` is credit or a description for the card.
    """
    folder = Path(folder)
    languages = parse_pair(pair)
    track = Track(folder, "-".join(languages), *languages)
    trains, monos = ([each] if isinstance(each, Data) else list(each) for each in (train, mono))
    if "" in (*trains, dev, test):  # as from a shell variable that was never set
        raise InputError("`train=`, `dev=` or `test=` is given an empty name. Name the data.")
    data = {"train": trains, "dev": [dev] if dev else [], "test": [test] if test else []}
    data[MONO] = monos
    sizes = {} if test else {"test": test_size} | ({} if dev else {"dev": dev_size})
    keep = [one_of("cleaning rule", n.strip().replace("_", "-"), cleaning.RULES) for n in keep]
    part = parse_part(test_part) if test_part else None
    _check_request(track, data, part is not None)
    if documents is not None and not test:
        raise InputError("`documents=` describes the lines of `test=DATA`. Give both, or neither.")
    for split, size in (("test", test_size), ("dev", dev_size)):
        if size is not None and (size < 1 or split not in sizes):
            raise InputError(f"`{split}_size=` is 1 or more, for a set cut from `train=`.")
    exists = (folder / RULES_FILE).exists()
    if exists:
        _require_room(Task.open(folder), track, replace)

    record = TrackRecord(
        about=about,
        data={split: list(map(str, given)) for split, given in data.items() if given},
        keep_leaks=keep_leaks,
        test_part=part and f"{part[0]}/{part[1]}",
        split_seed=None if test else seed,
    )
    splits = _read(data, languages, columns, keep, documents, skip_unreferenced, record)
    if part:
        splits["test"] = record.drop(
            splits["test"], "test", "other-part", ~part_rows(splits["test"], *part)
        )

    # For a new task, every refusal must come before its folder is made.
    fitted = None if exists else fit(splits, record, sizes, Surroundings())
    with _open_or_create(folder).locked() as task:
        _require_room(task, track, replace)
        surroundings = Surroundings.of(task, track.name, splits.get("test"))
        if fitted is None or task.tracks:
            fitted = fit(splits, record, sizes, surroundings)
        splits, record = fitted
        _stage(task, track, splits, record)
        others = [] if keep_leaks else [each for each in task.tracks if each.name != track.name]
        hidden = splits["test"].text
        gone = [split for split in ALL_SPLITS if track.has(split) and split not in splits]
        del splits, fitted  # Other tracks are read next, and may be as large.
        lost = {other: _stage_without(task, other, hidden) for other in others}
        changed = [other for other in others if lost[other]]
        # What a replaced track had published stays known.
        note_given_out(task, surroundings.public)
        old_files = staging.commit(task, [*changed, track])
    return AddedTrack(
        track, record, {other.name: lost[other] for other in changed}, old_files, gone
    )


def _check_request(track: Track, data: dict[str, list[Data]], has_part: bool) -> None:
    if track.source_language == track.target_language:
        raise InputError(f"'{track.name}' names one language twice. Name two, as in 'bn-en'.")
    if not data["train"] and not data["test"]:
        raise InputError("Give `train=DATA` to split, `test=DATA` to score on, or both.")
    if has_part and not data["test"]:
        raise InputError("`test_part=` takes a part of `test=DATA`. Give both, or neither.")
    if track.folder.exists() and not track.folder.is_dir():
        raise InputError(f"{track.folder} is a file. Name a folder for the task.")


def _require_room(task: Task, track: Track, replace: bool) -> None:
    if task.private and track.name in task.rules.tracks and track.public.exists() and not replace:
        raise InputError(
            f"{task.folder} has a track {track.name} already. To build it again from this data, "
            "pass `replace=True`; its old files are kept under private/replaced/. For another "
            "variety of the language, name its script or region, as in en-pt_BR."
        )


def _open_or_create(folder: Path) -> Task:
    if not (folder / RULES_FILE).exists():
        (folder / "private").mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(folder / "private" / "files.lock"):
            if not (folder / RULES_FILE).exists():
                Task.create(folder)
    return Task.open(folder)


def _read(
    data: dict[str, list[Data]],
    languages: tuple[str, str],
    columns: Sequence[str],
    keep: Collection[str],
    documents: Data | None,
    skip_unreferenced: bool,
    record: TrackRecord,
) -> dict[str, Corpus]:
    """Each given split, cleaned. The small ones come first, so that their faults show at once."""
    splits = {}
    for split in filter(data.get, reversed(SPLITS)):
        corpora = [read_corpus(each, languages, split, columns) for each in data[split]]
        if "wrong-script" not in keep:
            for corpus in corpora:
                cleaning.require_scripts(corpus, languages)
        corpus = corpora[0]
        if split == "train":
            corpus = cleaning.clean(Corpus.pairs(corpora), split, keep, record)
        else:
            corpus = laid_out(corpus, languages, documents if split == "test" else None)
            if (split == "dev" or skip_unreferenced) and (
                rows := cleaning.unreferenced(corpus)
            ).any():
                corpus = record.drop(corpus, split, "no-reference", rows)
        splits[split] = corpus
    if data[MONO]:
        corpus = read_monolingual(data[MONO], languages[1])
        splits[MONO] = cleaning.clean(corpus, MONO, keep, record)
    return splits


def _stage(task: Task, track: Track, splits: dict[str, Corpus], record: TrackRecord) -> None:
    staged = staging.staged(task, track)
    for split, corpus in splits.items():
        corpus.save(staged, split)
        record.sizes[split] = Size.of(corpus)
    TrackRecord.path(staged).write_bytes(record.model_dump_json(indent=2).encode())
    staged.card_path.write_bytes(card_text(track, record).encode())


def _stage_without(task: Task, track: Track, hidden: Side) -> dict[str, int]:
    """Stage an earlier track without the pairs that hold these sentences, if it has any."""
    record = TrackRecord.load(track)
    splits = {split: Corpus.load(track, split) for split in PUBLIC_SPLITS if track.has(split)}
    lost = drop_leaks(splits, record, hidden, "other-track-leak")
    if lost:
        require_text(splits, record)
        _stage(task, track, {split: splits[split] for split in lost}, record)
        staged = staging.staged(task, track)
        for old, new in ((track.public, staged.public), (track.private, staged.private)):
            for path in old.iterdir() if old.is_dir() else ():
                if not (new / path.name).exists():
                    (shutil.copytree if path.is_dir() else shutil.copy2)(path, new / path.name)
    return lost
