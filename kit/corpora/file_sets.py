"""Which files a DATA argument means: a prefix, a list, a folder, a zip or one file."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import NoReturn

from ..base.errors import InputError
from ..base.languages import names_language
from ..formats.archive import is_litter, is_note, only_member, suffix_of, zip_files
from ..formats.detection import format_by_name
from ..formats.text import MAX_FILE_BYTES, read_bytes

# What follows the prefix: `.bn`, `_bangla.txt`, `.bn-en.en.2`, `-ref.de.sgm`, `.ref.refA.hi.gz`.
_ENDING = re.compile(
    r"[._-](?:(?P<pair>[a-z]{2,3}(?:_[a-z]{4})?-[a-z]{2,3}(?:_[a-z]{4})?)[._])?"
    r"(?:(?:src|ref)(?P<name>\.?(?:ref)?\w)?\.)?"
    r"(?P<language>[a-z]{2,20}(?:_[a-z]{2,4})?)(?:[._-]?(?:ref)?(?P<number>\d{1,3}))?"
    r"(?:\.txt|\.sgml?)?(?:\.gz)?",
    re.IGNORECASE,
)
# FLORES puts the language first: `eng_Latn.devtest`, or `devtest/eng_Latn.parquet`.
_LANGUAGE_FIRST = re.compile(r"(?P<folder>.*/)?(?P<language>\w+)\.(?P<rest>\w+)(?:\.gz)?")
_SPLIT_NAMES = {"train": "train", "dev": "dev(?!test)|valid", "test": "test"}


@dataclass(frozen=True)
class File:
    name: str
    read: Callable[[], bytes]


def find_files(data: str | Path, languages: tuple[str, str], split: str) -> list[File]:
    """The source's file and then each reference's, or the one file that holds them all."""
    path = Path(data).expanduser()
    zips = (p for p in (path, *path.parents) if p.suffix.lower() == ".zip" and p.is_file())
    listed = [Path(part.strip()).expanduser() for part in str(data).split(",")]
    if len(listed) > 1 and not path.exists() and any(map(Path.is_file, listed)):
        return [_on_disk(each) for each in listed]
    if archive := next(zips, None):
        files, inner = _in_zip(archive), path.relative_to(archive).as_posix()
        if inner == ".":
            return _only_set(files, languages, split, str(path))
        if inner in files:
            return [files[inner]]
        return _with_prefix(files, inner, languages, str(path)) or _missing(path, files, languages)
    if path.is_dir():
        beside = _with_prefix(_in_folder(path.parent), path.name, languages, str(path))
        return beside or _only_set(_in_folder(path), languages, split, str(path))
    files = _in_folder(path.parent)
    if not path.exists():
        found = _with_prefix(files, path.name, languages, str(path))
        return found or _missing(path, files, languages)
    if format_by_name(path.name) == "text":
        # One file of a pair stands for its prefix, as the shell completes it.
        for found in _sets(files, [path.name], languages, str(path)):
            if any(file is files.get(path.name) for file in found):
                return found
    return [_on_disk(path)]


def _on_disk(path: Path) -> File:
    return File(str(path), partial(read_bytes, path))


def _in_folder(folder: Path) -> dict[str, File]:
    paths = sorted(folder.iterdir()) if folder.is_dir() else []
    return {p.name: _on_disk(p) for p in paths if not is_litter(p.name) and not p.is_dir()}


def _in_zip(path: Path) -> dict[str, File]:
    def unpack(name: str, read: Callable[[], bytes]) -> bytes:
        return only_member(name, read(), MAX_FILE_BYTES)[1]

    readers = zip_files(str(path), read_bytes(path), 2 * MAX_FILE_BYTES)
    return {
        name: File(f"{path}/{name}", partial(unpack, f"{path}/{name}", read))
        for name, read in readers.items()
    }


def _with_prefix(
    files: dict[str, File], prefix: str, languages: tuple[str, str], place: str
) -> list[File]:
    """The source and its references, or nothing if either is missing."""
    prefix = prefix.rstrip("._-")
    # A name like `train.en-bn.bn` serves either direction, unless this one has files of its own.
    for directions in ([languages], [languages, languages[::-1]]):
        found: list[list[tuple[tuple[int, str], str]]] = [[], []]
        for name in files:
            match = name.lower().startswith(prefix.lower()) and _ENDING.fullmatch(name, len(prefix))
            pair = match["pair"].split("-") if match and match["pair"] else []
            if not match or not any(all(map(names_language, pair, each)) for each in directions):
                continue
            for side, language in zip(found, languages, strict=True):
                if names_language(match["language"], language):
                    side.append(((int(match["number"] or -1), match["name"] or ""), name))
        if all(found):
            break
    sources, references = map(sorted, found)
    if not sources or not references:
        return []
    if len(sources) > 1 or len({order for order, _ in references}) < len(references):
        names = ", ".join(name for _, name in sources + references)
        raise InputError(
            f"{place} could mean several files: {names}. Name the source and then each "
            f"reference, joined by commas: SOURCE_FILE,REFERENCE_FILE."
        )
    return [files[name] for _, name in sources + references]


def _sets(
    files: dict[str, File], names: Iterable[str], languages: tuple[str, str], place: str
) -> list[list[File]]:
    """Each whole set of files that one of `names` may belong to."""
    prefixes = {
        name[: separator.start()]
        for name in names
        for separator in re.finditer(r"[._-]", name)
        if (ending := _ENDING.fullmatch(name, separator.start()))
        and any(names_language(ending["language"], language) for language in languages)
    }
    sets = (_with_prefix(files, prefix, languages, place) for prefix in sorted(prefixes))
    return list({found[0].name: found for found in sets if found}.values())


def _only_set(
    files: dict[str, File], languages: tuple[str, str], split: str, place: str
) -> list[File]:
    """The one corpus in a folder or a zip, or else the one that is named for the split."""
    sets = _sets(files, files, languages, place) or _language_first(files, languages)
    sets = sets or [[file] for name, file in files.items() if _may_be_corpus(name)]
    named = [
        found
        for found in sets
        if re.search(_SPLIT_NAMES[split], found[0].name.removeprefix(place).lower())
    ]
    for choice in (sets, named):
        if len(choice) == 1:
            return choice[0]
    raise InputError(
        f"{place} holds {'several corpora' if sets else 'no corpus'} for {'-'.join(languages)}. "
        f"Name one, as in {place}/PREFIX. It has: {', '.join(list(files)[:12]) or 'no files'}."
    )


def _language_first(files: dict[str, File], languages: tuple[str, str]) -> list[list[File]]:
    """Each pair of files that are named for the two languages, and are otherwise named alike."""
    sides: dict[tuple[str, str], list[list[File]]] = {}
    for name, file in files.items():
        if match := _LANGUAGE_FIRST.fullmatch(name):
            found = sides.setdefault((match["folder"], match["rest"]), [[], []])
            for side, language in zip(found, languages, strict=True):
                side += [file] if names_language(match["language"], language) else []
    return [list(pair) for found in sides.values() for pair in product(*found)]


def _may_be_corpus(name: str) -> bool:
    return not is_note(name) and (suffix_of(name) == ".txt" or format_by_name(name) != "text")


def _missing(path: Path, files: dict[str, File], languages: tuple[str, str]) -> NoReturn:
    similar = [name for name in files if path.name.lower() in name.lower()][:8]
    raise InputError(
        f"{path}: no such file, and no pair {path.name}.{languages[0]} and "
        f"{path.name}.{languages[1]}. "
        + (f"There is only: {', '.join(similar)}. " if similar else "")
        + "Check the path, or name both files as SOURCE_FILE,REFERENCE_FILE."
    )
