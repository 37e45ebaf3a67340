"""The files that `mtkit score` takes, read into lists of segments that line up."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress, count
from pathlib import Path

from mtkit.metrics.segments import MAX_HYPOTHESIS_CHARACTERS, check_references, check_segments

from ..base.errors import InputError
from ..base.languages import language_tags
from ..formats.archive import is_archive
from ..formats.detection import Format, detect
from ..formats.documents import Key, Layout, Role, SourceText, describe
from ..formats.testset import NO_REFERENCE, blank_missing, is_canary, mark_unscored, read_documents
from ..formats.text import (
    decode,
    drop_surplus_blanks,
    file_name,
    fit_lines,
    read_bytes,
    require_few_lines,
    split_lines,
    unlisted,
)

File = str | os.PathLike[str]
Files = Iterable[File] | File

MAX_BYTES, MAX_LINES = 2**29, 10**6
# A second line that may start with an id. Other text is spared loading the readers of tables.
_ID_COLUMN = re.compile(rb'[^\r\n]*+\s++(?:"?[\w.-]*\d"?[,;|]|[^\t\r\n]{1,200}\t)')


@dataclass(frozen=True)
class Text:
    """A system, a reference or the source. `keys` are its lines' ids in the file's `layout`."""

    name: str
    label: str  # places it in messages
    lines: list[str]
    keys: list[Key] | None = None
    layout: Layout | None = None


@dataclass(frozen=True)
class Aligned:
    """Texts with the same segments: those that are scored, of the files' `line_count` lines."""

    systems: list[Text]
    references: list[Text]
    source: list[str] | None
    line_numbers: list[int]
    line_count: int
    documents: list[str]  # Each segment's, if the files name them.


def read_files(
    hypotheses: Files,
    references: Files | None,
    source: File | None,
    language: str | None,
    documents: File | None = None,
) -> Aligned:
    """A WMT file gives all the systems or references that it holds."""
    system_paths, reference_paths, source_paths = map(_paths, (hypotheses, references, source))
    if not system_paths or not (reference_paths or source_paths):
        raise InputError(f"Name at least one {'reference' if system_paths else 'hypothesis'} file.")
    if [*system_paths, *reference_paths, *source_paths].count(Path("-")) > 1:
        raise InputError("Standard input can be read only once. Name a file for the others.")
    source_language, target = ["", *language_tags(language)][-2:] if language else ("", "")
    languages = source_language, target
    wanted = [text for path in reference_paths for text in _read(path, "ref", languages)]
    sources = [_read(path, "src", languages)[0] for path in source_paths]
    test_set = max(wanted or sources, key=lambda text: len(drop_surplus_blanks(text.lines, 0)))
    layout = test_set.layout or _task_layout([test_set, *sources])
    systems = _read_systems(system_paths, languages, replace(test_set, layout=layout))
    if keys := _all_keys(wanted or sources) or _all_keys(systems):
        released = test_set.layout.keys if test_set.layout else []
        wanted = [_in_order(text, keys, released, complete=False) for text in wanted]
        sources = [_in_order(text, keys, released, complete=True) for text in sources]
        systems = [_in_order(text, keys, released, complete=True) for text in systems]
    fit = _fitting(wanted or sources, systems)
    wanted = [fit(text, "Leave a line blank where this file has no reference.") for text in wanted]
    systems = [fit(t, "Give one line for each, blank if it has no translation.") for t in systems]
    sources = [fit(text, "Name the source that was translated.") for text in sources]

    first, layout = (wanted or sources)[0], _task_layout(wanted + sources)
    is_scored = _scored_lines(first, wanted, layout)
    if documents:
        layout = Layout("", read_documents(Path(documents), [""] * len(is_scored), first.label))
    ids = [document for document, _ in (layout.keys if layout else keys)]
    return _only_scored(systems, wanted, sources, is_scored, ids)


def _task_layout(texts: list[Text]) -> Layout | None:
    """The ids of a task's plain text. Those of `private/bn-en/test.en.2` are in `public/bn-en`."""
    for text in (text for text in texts if not text.keys):
        path = Path(re.sub(r"(\.\w+)\.\d+$", r"\1", text.label)).absolute()
        places = [path]
        if path.parent.parent.name == "private":
            places.append(path.parents[2] / "public" / path.parent.name / path.name)
        for place in places:
            if layout := Layout.beside(place, len(text.lines)):
                return layout
    return None


def _scored_lines(first: Text, references: list[Text], layout: Layout | None) -> list[bool]:
    """As in a task, if the files mark any line as not scored. Else all, as sacreBLEU has it."""
    is_scored = list(layout.is_scored) if layout else [True] * len(first.lines)
    for number, texts in enumerate(zip(*(text.lines for text in references), strict=True)):
        if set(map(str.strip, texts)) - {""} == {NO_REFERENCE}:
            is_scored[number] = False
    if all(is_scored):
        return is_scored
    if not any(is_scored):
        raise InputError(f"{first.label}: no segment has a reference. Check the file.")
    return [flag and not is_canary(line) for flag, line in zip(is_scored, first.lines, strict=True)]


def _only_scored(
    systems: list[Text],
    references: list[Text],
    sources: list[Text],
    is_scored: list[bool],
    documents: list[str],
) -> Aligned:
    """Check the lines that are scored, and drop the others."""

    def scored(texts: list[Text]) -> list[Text]:
        return [replace(text, lines=list(compress(text.lines, is_scored))) for text in texts]

    def filled(text: Text) -> list[str]:
        """So that a message has the line's own number."""
        return [line if flag else "-" for line, flag in zip(text.lines, is_scored, strict=True)]

    references = [replace(text, lines=blank_missing(text.lines)) for text in references]
    if references:
        check_references(list(map(filled, references)), [text.label for text in references])
    for text in systems + sources:
        check_segments(filled(text), text.label, MAX_HYPOTHESIS_CHARACTERS)
    return Aligned(
        scored(systems),
        scored(references),
        scored(sources)[0].lines if sources else None,
        list(compress(count(1), is_scored)),
        len(is_scored),
        list(compress(documents, is_scored)) if len(documents) == len(is_scored) else [],
    )


def _read_systems(paths: list[Path], languages: tuple[str, str], test_set: Text) -> list[Text]:
    """Each is named by its file, or by its path if files share a name, and numbered if need be."""
    namesakes = Counter(path.name for path in set(paths))
    named: dict[str, Text] = {}
    for path in paths:
        for text in _read(path, "hyp", languages, test_set):
            name = text.name or (path.name if namesakes[path.name] == 1 else str(path))
            name = "stdin" if name == "-" else name
            choices = chain([name], (f"{name} ({number})" for number in count(2)))
            name = next(each for each in choices if each not in named)
            named[name] = replace(text, name=name)
    return list(named.values())


def _paths(files: Files | None) -> list[Path]:
    if isinstance(files, str | os.PathLike):
        return [Path(files)]
    return [] if files is None else list(map(Path, files))


def _read(
    path: Path, role: Role, languages: tuple[str, str], test_set: Text | None = None
) -> list[Text]:
    label, data = file_name(path), read_bytes(path, MAX_BYTES)
    if test_set and is_archive(data):
        return [_read_submission(label, data, languages, test_set)]
    format = detect(label, data)
    if test_set and (format in ("table", "jsonl") or (format == "text" and _ID_COLUMN.match(data))):
        return [_read_submission(label, data, languages, test_set)]
    if format != "text":
        return _read_versions(label, data, format, role, languages)
    require_few_lines(label, data, MAX_LINES)
    return [Text("", label, unlisted(split_lines(decode(data, label))))]


def _read_submission(label: str, data: bytes, languages: tuple[str, str], test_set: Text) -> Text:
    """One system, matched to the test set's ids as `mtkit submit` would match it."""
    from ..formats.translations import read_translations

    layout = test_set.layout or Layout.numbered("", len(drop_surplus_blanks(test_set.lines, 0)))
    lines = [*test_set.lines, *[""] * len(layout.keys)][: len(layout.keys)]
    found = read_translations(label, data, SourceText(languages, lines, layout))
    has_ids = test_set.keys and len(layout.keys) == len(found)
    return Text("", label, found, layout.keys if has_ids else None)


def _read_versions(
    label: str, data: bytes, format: Format, role: Role, languages: tuple[str, str]
) -> list[Text]:
    from ..formats.readers import read_dataset

    # A table of references is a test set, with its sources.
    dataset = read_dataset(label, data, format, languages, role=None if role == "ref" else role)
    language = languages[role != "src"]
    versions, layout = dataset.having(role, language), dataset.layout
    if len(stated := sorted({version.language for version in versions})) > 1 and not language:
        raise InputError(f"{label} has text in {' and '.join(stated)}. Choose with `language=`.")
    if role != "hyp":
        dataset.require_one_pair()
    # The source sets the order, which plain text beside this file is taken to follow.
    places = {id: place for place, id in enumerate(dataset.documents)}
    found = [dataset.segments(version.segments, layout) for version in versions]
    given = dict.fromkeys(chain.from_iterable(found))
    keys = list(dict.fromkeys([*(key for key in layout.keys if key in given), *given]))
    keys.sort(key=lambda key: places[key[0]])
    if role == "ref":
        lacking = [key not in given for key in layout.keys]
        layout = mark_unscored(layout, [found[0].get(key, "") for key in layout.keys], lacking)
        aside = set(layout.keys) - set(compress(layout.keys, layout.is_scored))
        keys = [key for key in keys if key not in aside]
    texts = []
    for version, segments in zip(versions, found, strict=True):
        own = keys if role == "ref" else [key for key in keys if key in segments]
        place = f"{label} ({version.name})" if version.name else label
        ids = (None, None) if dataset.positional else (own, layout)
        texts.append(Text(version.name, place, [segments.get(key, "") for key in own], *ids))
    return texts


def _all_keys(texts: Sequence[Text]) -> list[Key]:
    return list(dict.fromkeys(key for text in texts for key in text.keys or ()))


def _in_order(text: Text, keys: list[Key], released: list[Key], complete: bool) -> Text:
    """The lines with these keys. Plain text has just those, or else all that were `released`."""
    lines = drop_surplus_blanks(text.lines, len(text.keys or released))
    if text.keys is None and not len(keys) < len(released) == len(lines):
        return text
    segments = dict(zip(text.keys or released, lines, strict=True))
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
        return replace(text, lines=fit_lines(text.label, text.lines, longest.label, length, fix))

    return fit
