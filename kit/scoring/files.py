"""The files that `mtkit score` takes, read into lists of segments that line up."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING

from mtkit.metrics.segments import check_references, check_segments

from ..base.errors import InputError
from ..base.languages import language_tags
from ..formats.text import (
    decode,
    drop_surplus_blanks,
    file_name,
    read_bytes,
    require_few_lines,
    split_lines,
)

if TYPE_CHECKING:
    from ..formats.detection import Format
    from ..formats.documents import Key, Role

File = str | os.PathLike[str]
Files = Iterable[File] | File

MAX_BYTES, MAX_LINES = 2**29, 10**6
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")


@dataclass(frozen=True)
class Text:
    """A system or a reference. `label` places it in messages; `keys` are a WMT file's ids."""

    name: str
    label: str
    lines: list[str]
    keys: "list[Key] | None" = None


def read_files(
    hypotheses: Files, references: Files | None, source: File | None, language: str | None
) -> tuple[list[Text], list[Text], list[str] | None]:
    """The systems, the references and the source. A WMT file gives all that it holds of each."""
    system_paths, reference_paths, source_paths = map(_paths, (hypotheses, references, source))
    if not system_paths or not (reference_paths or source_paths):
        raise InputError(f"Name at least one {'reference' if system_paths else 'hypothesis'} file.")
    if [*system_paths, *reference_paths, *source_paths].count(Path("-")) > 1:
        raise InputError("Standard input can be read only once. Name a file for the others.")
    *first, target = language_tags(language) if language else [""]
    wanted = [text for path in reference_paths for text in _read(path, "", "ref", target)]
    sources = [_read(path, "", "src", "".join(first))[0] for path in source_paths]
    # A system is named by its file, or by its whole path where two files share a name.
    namesakes = Counter(path.name for path in set(system_paths))
    names = ((path, path.name if namesakes[path.name] == 1 else str(path)) for path in system_paths)
    systems = _numbered(text for path, name in names for text in _read(path, name, "hyp", target))
    # A test suite's segments have no reference, and are left out.
    if keys := _all_keys(wanted or sources) or _all_keys(systems):
        wanted = [_in_order(text, keys, complete=False) for text in wanted]
        sources = [_in_order(text, keys, complete=True) for text in sources]
        systems = [_in_order(text, keys, complete=True) for text in systems]
    fit = _fitting(wanted or sources, systems)
    wanted = [fit(text, "Leave a line blank where this file has no reference.") for text in wanted]
    if wanted:
        check_references([text.lines for text in wanted], [text.label for text in wanted])
    systems = [fit(t, "Give one line for each, blank if it has no translation.") for t in systems]
    lines = fit(sources[0], "Name the source that was translated.").lines if sources else None
    return systems, wanted, lines


def _numbered(texts: Iterable[Text]) -> list[Text]:
    """With a number after any name that came before."""
    named: dict[str, Text] = {}
    for text in texts:
        name = "stdin" if text.name == "-" else text.name
        choices = chain([name], (f"{name} ({number})" for number in count(2)))
        name = next(each for each in choices if each not in named)
        named[name] = replace(text, name=name)
    return list(named.values())


def _paths(files: Files | None) -> list[Path]:
    if isinstance(files, str | os.PathLike):
        return [Path(files)]
    return [] if files is None else list(map(Path, files))


def _read(path: Path, name: str, role: "Role", language: str) -> list[Text]:
    label, data = file_name(path), read_bytes(path, MAX_BYTES)
    format: Format = "text"
    # Markup can have the right number of lines, and would then get a meaningless score.
    if path.suffix.lower() in _TABLE_SUFFIXES or re.match(rb"(?:\xef\xbb\xbf)?\s*[<{]", data):
        from ..formats.detection import detect
        from ..formats.readers import read_dataset

        format = detect(label, data)
    if format == "text":
        require_few_lines(label, data, MAX_LINES)
        return [Text(name, label, check_segments(split_lines(decode(data, label)), label))]
    if format not in ("xml", "sgml"):
        raise InputError(
            f"{label} is {'a table' if format == 'table' else format.upper()}, and this command "
            "reads WMT's XML and SGML, or plain text, one segment a line. Save it so, as .txt; or "
            "use 'mtkit task add' and 'mtkit submit', which read tables and JSONL."
        )
    dataset = read_dataset(label, data, format)
    versions, layout = dataset.having(role, language), dataset.layout
    if len(languages := sorted({version.language for version in versions})) > 1 and not language:
        raise InputError(f"{label} holds {' and '.join(languages)}. Choose with `language=`.")
    # The source sets the order, which plain text beside this file is taken to follow.
    places = {id: place for place, id in enumerate(dataset.documents)}
    given = dict.fromkeys(key for version in versions for key in version.segments)
    keys = list(dict.fromkeys([*(key for key in layout.keys if key in given), *given]))
    keys.sort(key=lambda key: places[key[0]])
    texts = []
    for version in versions:
        segments = dataset.segments(version.segments, layout)
        own = keys if role == "ref" else [key for key in keys if key in segments]
        place = f"{label} ({version.name})" if version.name else label
        lines = check_segments([segments.get(key, "") for key in own], place)
        texts.append(Text(version.name or name, place, lines, own))
    return texts


def _all_keys(texts: Sequence[Text]) -> "list[Key]":
    return list(dict.fromkeys(key for text in texts for key in text.keys or ()))


def _in_order(text: Text, keys: "list[Key]", complete: bool) -> Text:
    if text.keys is None:
        return text
    from ..formats.documents import describe

    segments = dict(zip(text.keys, text.lines, strict=True))
    if complete and (missing := [key for key in keys if key not in segments]):
        raise InputError(
            f"{text.label} lacks {len(missing):,} of {len(keys):,} segments, such as "
            f"{describe(missing[0])}. Give one for each, blank if there is none."
        )
    return replace(text, lines=[segments.get(key, "") for key in keys])


def _fitting(references: list[Text], systems: list[Text]) -> Callable[[Text, str], Text]:
    """A function that brings a text to the references' length, or refuses it with that fix."""
    # Blank lines at the end are surplus only where no file has text.
    last_text = max(len(drop_surplus_blanks(text.lines, 0)) for text in references + systems)
    length = max(len(drop_surplus_blanks(text.lines, last_text)) for text in references)
    longest = next(text for text in references if len(text.lines) >= length)

    def fit(text: Text, fix: str) -> Text:
        lines = drop_surplus_blanks(text.lines, length)
        if len(lines) != length:
            raise InputError(
                f"{text.label} has {len(lines):,} line{'s' * (len(lines) != 1)}, but "
                f"{longest.label} has {length:,}. {fix}"
            )
        return replace(text, lines=lines)

    return fit
