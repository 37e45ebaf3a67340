"""A system's output in any format, read into the order of the test set or written from it."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import compress
from operator import or_
from pathlib import Path

from ..base.atomic import write_text
from ..base.errors import InputError
from .archive import only_member, read_unpacked, suffix_of
from .dataset import Dataset
from .detection import detect, format_by_name
from .documents import WHOLE, Key, Layout, SourceText, Version, describe, may_be, stated_pair
from .jsonl import write_jsonl
from .readers import read_dataset
from .table import write_table
from .testset import is_canary
from .text import (
    MAX_FILE_BYTES,
    decode,
    drop_surplus_blanks,
    one_line,
    paragraph,
    require_few_lines,
    split_lines,
    unlisted,
    write_lines,
)
from .wmt import write_sgml, write_xml

MAX_RUN_BYTES = 64 * 2**20
MAX_RUN_SEGMENTS = 200_000

# A run that is fewer lines short may have lost them anywhere.
_MIN_GAP = 3
_ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".bz2", ".xz", ".7z")
_FIRST_CELL = re.compile(r"([^\t,;|]{1,200}+)(?:[\t,;]|\|(?!\|))")


def read_translations(name: str, data: bytes, source: SourceText) -> list[str]:
    """One translation for each line of the source. Plain text comes back as it is, uncounted.

    Segments that are not scored may be left out, and are then blank.
    """
    name, data = only_member(name, data, MAX_RUN_BYTES)
    format, layout = detect(name, data), source.layout
    if format == "text":
        require_few_lines(name, data, MAX_RUN_SEGMENTS)
        lines = split_lines(decode(data, name))
        # Scoring "17<tab>text" as text would give a wrong score and no complaint.
        if not _has_id_column(lines, source):
            is_listed = unlisted(source.lines) != source.lines  # Then the references are too.
            return _with_gaps(lines if is_listed else unlisted(lines), source)
    limits = (MAX_RUN_SEGMENTS, MAX_RUN_BYTES)
    dataset = read_dataset(name, data, format, source.languages, role="hyp", limits=limits)
    segments = _only_system(dataset, source.languages[1])
    if dataset.positional:
        return _as_they_stand(name, segments, source)
    # A file can hold other pairs, and test suites that the track left out.
    ids = layout.by_id
    pairs = {"", *map(stated_pair, ids)}
    others = {
        id
        for id, document in dataset.documents.items()
        if id not in ids and (document.suite or (len(pairs) > 1 and stated_pair(id) not in pairs))
    }
    return _in_order(dataset, {k: v for k, v in segments.items() if k[0] not in others}, layout)


def _with_gaps(lines: list[str], source: SourceText) -> list[str]:
    """Blank lines for the test suites, if a run without ids has left them all out."""
    present = list(map(or_, source.layout.is_scored, map(is_canary, source.lines)))
    count, fitted = sum(present), drop_surplus_blanks(lines, sum(present))
    if len(fitted) != count or len(present) - len(lines) < _MIN_GAP:
        return lines
    given = iter(fitted)
    return [next(given) if is_present else "" for is_present in present]


def translate_file(
    source: Path,
    output: Path,
    translate: Callable[[list[str]], list[str]],
    system: str,
    target_language: str,
    source_language: str = "",
) -> None:
    """Translate a source in any format, keeping its ids. A track's text has them beside it.

    `translate` is given the segments, which hold line breaks where the source's paragraphs do.
    """
    check_output_name(output)
    name, data = read_unpacked(source, MAX_FILE_BYTES)
    format = detect(name, data)
    if format == "text":
        lines = unlisted(split_lines(decode(data, name)))
        needs_ids = format_by_name(output.name) != "text"
        layout = Layout.beside(source, len(lines), needed=needs_ids)
        if not layout and not needs_ids:
            write_lines(output, translate(lines))
            return
        layout = layout or Layout.numbered("", len(lines))
    else:
        dataset = read_dataset(name, data, format, (source_language, target_language), role="src")
        layout, lines = dataset.source(source_language)
        stated = dataset.having("src", source_language)[0].language
        source_language = source_language if stated in ("", "any") else stated
    stem = "test" if str(source) == "-" else source.stem
    layout = replace(layout, dataset=layout.dataset or stem)
    texts = SourceText((source_language, target_language), lines, layout).texts
    hypothesis = layout.version("hyp", target_language, translate(texts), system)
    _write(output, layout, layout.version("src", source_language, lines), hypothesis)


def check_output_name(path: Path) -> None:
    """Refuse a name that promises an archive. Only plain text is written as `.gz`."""
    is_gzip = path.suffix.lower() == ".gz"
    if suffix_of(path) in _ARCHIVE_SUFFIXES or (is_gzip and format_by_name(path.name) != "text"):
        raise InputError(f"{path}: mtkit cannot write this archive. Name a file such as run.txt.")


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


def _only_system(dataset: Dataset, language: str) -> dict[Key, str]:
    # In JSONL, people call their output "target". A named reference is never a submission.
    versions = dataset.versions.values()
    targets = [
        v for v in versions if v.role == "ref" and not v.name and may_be(v.language, language)
    ]
    has_output = any(version.role == "hyp" for version in versions)
    systems = targets if targets and not has_output else dataset.having("hyp", language)
    if len(systems) > 1:
        listing = ", ".join(f"'{system.name or system.language}'" for system in systems[:9])
        raise InputError(f"{dataset.name} has several systems ({listing}). Submit one at a time.")
    return systems[0].segments


def _as_they_stand(name: str, given: dict[Key, str], source: SourceText) -> list[str]:
    """Rows with no ids, or with only pandas' index from 0, are in the order of the source."""
    ids = [document.id for document in source.layout.documents]
    numbers = [number for number, _ in given]
    if numbers[0] == "0" and numbers != ids and set(numbers) == set(ids):
        raise InputError(
            f"{name}: the unnamed first column could be the source's ids, or could count the rows. "
            "Name it 'id', or remove it."
        )
    lines = _with_gaps(list(map(one_line, given.values())), source)
    if len(lines) != len(source.layout.keys):
        raise InputError(
            f"{name} has no ids, and {len(given):,} translations for {len(source.lines):,} source "
            "segments. An empty row does not count: give each translation its id."
        )
    return lines


def _in_order(dataset: Dataset, given: dict[Key, str], layout: Layout) -> list[str]:
    keys, counted = layout.keys, Layout.numbered("", len(layout.keys)).keys
    if len(given) > 1 and len({document for document, _ in given}) == 1 and layout.is_flat:
        given = {(segment, WHOLE): text for (_, segment), text in given.items()}
    # Each way to name the lines, in their order. XML needs numbers for its segments.
    namings = [keys, [key for document in layout.documents for key in document.numbered.keys]]
    whole = {(document.id, WHOLE) for document in layout.documents}
    if not whole >= given.keys() >= {(keys[line][0], WHOLE) for line in layout.scored_lines}:
        # One column of ids: the segments' own if they are unique, or else line numbers.
        namings.append([(segment, WHOLE) for _, segment in keys])
        if keys == counted or not layout.is_flat:
            first = int(("0", WHOLE) not in given)
            namings += [counted, [(str(first + n), WHOLE) for n in range(len(keys))]]
    for naming in namings:
        names, needed = set(naming), compress(naming, layout.is_scored)
        if len(names) == len(keys) and given.keys() <= names and all(k in given for k in needed):
            return [one_line(given.get(key, "")) for key in naming]
    segments = dataset.segments(given, layout)
    missing = [key for key in compress(keys, layout.is_scored) if key not in segments]
    aside = {each.id for each in layout.documents if len(each.unscored) >= len(each.keys)}
    surplus = sorted(key for key in segments.keys() - set(keys) if key[0] not in aside)
    if missing or surplus:
        problems = [
            f"{len(found):,} {kind}, such as "
            + describe((found[0][0], WHOLE) if layout.is_flat and found[0][1] == "1" else found[0])
            for found, kind in ((missing, "missing"), (surplus, "not in the source"))
            if found
        ]
        raise InputError(
            f"{dataset.name}: the ids differ from the source's: {'; '.join(problems)}. Give one "
            f"translation for each id{', its line number from 1' * (keys == counted)}."
        )
    return [segments.get(key, "") for key in keys]


def _write(path: Path, layout: Layout, source: Version, hypothesis: Version) -> None:
    format = format_by_name(path.name)
    tidy = paragraph if format == "jsonl" else one_line
    hypothesis.segments = {key: tidy(text) for key, text in hypothesis.segments.items()}
    match format:
        case "xml":
            write_text(path, write_xml(layout, [source, hypothesis]))
        case "sgml":
            write_text(path, write_sgml(layout, hypothesis, source.language))
        case "jsonl":
            write_text(path, write_jsonl(layout, hypothesis, hypothesis.language))
        case "table":
            width, header = (1, ["id"]) if layout.is_flat else (2, ["doc_id", "id"])
            rows = ([*key[:width], text] for key, text in hypothesis.segments.items())
            write_table(path, [[*header, "translation"], *rows])
        case "text":
            write_lines(path, hypothesis.segments.values())
