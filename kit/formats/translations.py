"""A system's output in any format, read into the order of the test set or written from it."""

import re
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from ..base.atomic import write_text
from ..base.errors import InputError
from ..base.languages import language_name
from .archive import is_note, members, suffix_of
from .detection import detect, format_by_name
from .documents import (
    WHOLE,
    Dataset,
    Key,
    Layout,
    Role,
    SourceText,
    Version,
    describe,
    one_line,
    segments_of,
)
from .jsonl import write_jsonl
from .readers import read_dataset
from .streaming import require_few_lines
from .table import write_table
from .text import MAX_FILE_BYTES, decode, read_bytes, split_lines, write_lines
from .wmt import write_sgml, write_xml

MAX_RUN_BYTES = 64 * 2**20
MAX_RUN_SEGMENTS = 200_000

_ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".bz2", ".xz", ".7z")
_FIRST_CELL = re.compile(r"([^\t,;|]{1,200}+)(?:[\t,;]|\|(?!\|))")


def read_translations(name: str, data: bytes, source: SourceText) -> list[str]:
    """One translation for each line of the source. Plain text comes back as it is, uncounted."""
    name, data = only_member(name, data, MAX_RUN_BYTES)
    format, layout = detect(name, data), source.layout
    if format == "text":
        require_few_lines(name, data, MAX_RUN_SEGMENTS)
        lines = split_lines(decode(data, name))
        # Scoring "17<tab>text" as text would give a wrong score and no complaint.
        if not _has_id_column(lines, source):
            return lines
    dataset = read_dataset(
        name,
        data,
        format,
        source.languages,
        role="hyp",
        limit=MAX_RUN_SEGMENTS,
        max_bytes=MAX_RUN_BYTES,
    )
    segments = _only_system(name, dataset, source.languages[1])
    if dataset.positional:
        return _as_they_stand(name, segments, layout)
    # A test suite has no references, so a track may have left it out.
    known = {document.id for document in layout.documents}
    suites = {d.id for d in dataset.layout.documents if "testsuite" in d.attributes} - known
    segments = {key: text for key, text in segments.items() if key[0] not in suites}
    return _in_order(name, segments, layout)


def translate_file(
    source: Path,
    output: Path,
    translate: Callable[[list[str]], list[str]],
    system: str,
    target_language: str,
    source_language: str = "",
) -> None:
    """Translate a source in any format, keeping its ids. A track's text has them beside it."""
    check_output_name(output)
    name = "standard input" if str(source) == "-" else str(source)
    name, data = only_member(name, read_bytes(source), MAX_FILE_BYTES)
    format = detect(name, data)
    if format == "text":
        lines = split_lines(decode(data, name))
        layout = Layout.read(source.with_suffix(".ids.json"), len(lines))
        layout = layout or Layout.numbered("", len(lines))
    else:
        dataset = read_dataset(name, data, format, (source_language, target_language), role="src")
        layout, lines = source_lines(name, dataset, source_language)
        stated = dataset.having("src", source_language or None)[0].language
        source_language = source_language if stated in ("", "any") else stated
    layout.dataset = layout.dataset or ("test" if str(source) == "-" else source.stem)
    hypothesis = layout.version("hyp", target_language, translate(lines), system)
    _write(output, layout, layout.version("src", source_language, lines), hypothesis)


def check_output_name(path: Path) -> None:
    """Refuse a name that promises an archive. Only plain text is written as `.gz`."""
    is_gzip = path.suffix.lower() == ".gz"
    if suffix_of(path) in _ARCHIVE_SUFFIXES or (is_gzip and format_by_name(path.name) != "text"):
        raise InputError(f"{path}: such archives are not written. Name a file such as run.txt.")


def only_member(name: str, data: bytes, limit: int) -> tuple[str, bytes]:
    """The file itself, or the one file that it packs beside any README."""
    found = members(name, data, limit)
    files = list(islice((file for file in found if file[0] == name or not is_note(file[0])), 6))
    if len(files) != 1:
        listing = ", ".join(inner.removeprefix(f"{name}/") for inner, _ in files)
        held = f"several files ({listing})" if files else "no files"
        raise InputError(f"{name} holds {held}. Pack one file, or give each on its own.")
    return files[0]


def source_lines(name: str, dataset: Dataset, language: str) -> tuple[Layout, list[str]]:
    """The documents that have a source in this language, and their segments."""
    segments: dict[Key, str] = {}
    for version in dataset.having("src", language or None):
        segments |= segments_of(version, dataset.layout, name)
    if not segments:
        wanted = f" in {language_name(language)}" if language else ""
        found = ", ".join(sorted({version.language for version in dataset.having("src")}))
        raise InputError(
            f"{name} holds no source text{wanted}{f', only in {found}' if found else ''}. "
            "Check the file and the direction."
        )
    sourced = {key[0] for version in dataset.having("src") for key in version.segments}
    for document in dataset.layout.documents:
        if document.id not in sourced:
            raise InputError(f"{name}: document '{document.id}' has no source. Add it.")
    # A segment is listed again for a source in another language, or a line of its own in JSONL.
    keys = dataset.layout.keys
    firsts = {key: place for place, key in reversed(list(enumerate(keys))) if key in segments}
    layout = dataset.layout.select(firsts.get(key) == place for place, key in enumerate(keys))
    return layout, [segments[key] for key in layout.keys]


def _has_id_column(lines: list[str], source: SourceText) -> bool:
    """Whether most lines start with an id of their own and a separator, unlike the source's."""

    def leads(texts: list[str]) -> list[str]:
        return [match[1].strip('" ') for match in map(_FIRST_CELL.match, texts) if match]

    found = leads(lines)
    if 2 * len(found) <= len(lines):
        return False
    ids = {part for key in source.layout.keys for part in key}
    counts = [
        sum(lead in ids or lead.isdecimal() for lead in each)
        for each in (found, leads(source.lines))
    ]
    return 2 * (counts[0] - counts[1]) > len(lines)


def _only_system(name: str, dataset: Dataset, language: str) -> dict[Key, str]:
    role: Role = "hyp" if dataset.having("hyp") else "ref"
    # In JSONL, people call their output "target". A named reference is never a submission.
    systems = [v for v in dataset.having(role, language) if role == "hyp" or not v.name]
    if not systems:
        stated = ", ".join(sorted({version.language for version in dataset.having("hyp")}))
        raise InputError(
            f"{name} holds translations into '{stated}', not '{language}'. Check the track."
            if stated
            else f"{name} holds no translations. Add a <hyp> to each <doc> of XML, use <tstset> "
            'in SGML, or give a "hypothesis" on each line of JSONL.'
        )
    if len(systems) > 1:
        listing = ", ".join(f"'{system.name or system.language}'" for system in systems[:9])
        raise InputError(f"{name} holds several systems ({listing}). Submit each on its own.")
    return systems[0].segments


def _as_they_stand(name: str, given: dict[Key, str], layout: Layout) -> list[str]:
    """Rows with no ids, or with only pandas' index from 0, are in the order of the source."""
    ids = [document.id for document in layout.documents]
    numbers = [number for number, _ in given]
    if numbers[0] == "0" and numbers != ids and set(numbers) == set(ids):
        raise InputError(
            f"{name}: the unnamed first column could be the source's ids, or could count the rows. "
            "Head it 'id', or remove it."
        )
    if len(given) != len(layout.keys):
        raise InputError(
            f"{name} has no ids, and {len(given):,} translations for {len(layout.keys):,} source "
            "segments. An empty row does not count: give each translation its id."
        )
    return list(map(one_line, given.values()))


def _in_order(name: str, given: dict[Key, str], layout: Layout) -> list[str]:
    keys = layout.keys
    numbered = keys == Layout.numbered("", len(keys)).keys
    documents = {document for document, _ in given}
    if given.keys() != set(keys):
        # XML numbers its segments, and has a document for each line of a text without ids.
        for written in [layout] if layout.is_flat else [layout, Layout.numbered("", len(keys))]:
            in_xml = [key for document in written.documents for key in document.numbered.keys]
            if given.keys() == set(in_xml):
                return [one_line(given[key]) for key in in_xml]
    if len(given) > 1 and len(documents) == 1 and layout.is_flat:
        given = {(segment, WHOLE): text for (_, segment), text in given.items()}
    whole = all(segment == WHOLE for _, segment in given)
    ids = {document for document, _ in given}
    if whole and ids != {document.id for document in layout.documents}:
        # One column of ids: the segments' own if they are unique, or else line numbers.
        readings = [[segment for _, segment in keys]]
        if numbered or not layout.is_flat:
            readings += ([str(first + n) for n in range(len(keys))] for first in (1, 0))
        for reading in readings:
            if len(ids) == len(reading) and ids == set(reading):
                return [one_line(given[id, WHOLE]) for id in reading]
    segments = segments_of(Version("hyp", "", "", given), layout, name)
    missing = [key for key in keys if key not in segments]
    surplus = sorted(segments.keys() - set(keys))
    if missing or surplus:
        problems = [
            f"{len(found):,} {kind}, such as "
            + describe((found[0][0], WHOLE) if layout.is_flat and found[0][1] == "1" else found[0])
            for found, kind in ((missing, "missing"), (surplus, "not in the source"))
            if found
        ]
        raise InputError(
            f"{name}: the ids differ from the source's: {'; '.join(problems)}. Give one "
            f"translation for each id{', which is its line number from 1' if numbered else ''}."
        )
    return [segments[key] for key in keys]


def _write(path: Path, layout: Layout, source: Version, hypothesis: Version) -> None:
    hypothesis.segments = {key: one_line(text) for key, text in hypothesis.segments.items()}
    match format_by_name(path.name):
        case "xml":
            write_text(path, write_xml(layout, [source, hypothesis]))
        case "sgml":
            write_text(path, write_sgml(layout, hypothesis, source.language))
        case "jsonl":
            write_text(path, write_jsonl(layout, hypothesis))
        case "table":
            width, header = (1, ["id"]) if layout.is_flat else (2, ["doc_id", "id"])
            rows = ([*key[:width], text] for key, text in hypothesis.segments.items())
            write_table(path, [[*header, "translation"], *rows])
        case "text":
            write_lines(path, hypothesis.segments.values())
