"""WMT's JSONL (2025 onward): each line is a whole document, or one sentence with its id."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from ..base.errors import InputError, over_limit
from .dataset import Dataset, Label, require_few_references
from .delimited import MAX_COLUMNS, Rows
from .documents import WHOLE, Document, Layout, Role, Version, may_be, plain_id, stated_pair
from .headings import meaning
from .table import heading
from .text import decode, one_line, require_few_lines, split_document, stream_lines

MAX_ARRAY_BYTES = 16 * 2**20

_DECODER = json.JSONDecoder(strict=False)
_FIX = "Write one whole {…} object on each line."
_IDS = ("doc_id", "sent_id", "id")
_LABELS = (*_IDS, "seg_id", "src_lang", "tgt_lang", "dataset_id", "collection_id", "domain", "refs")
_REFERENCES = ("target", "reference", "ref", "tgt_text", "tgt", "trg")

# A line's fields that are not null, by role or by one of `_LABELS`.
_Entry = dict[str, Any]


def read_jsonl(name: str, data: bytes, languages: tuple[str, str], limit: int) -> Dataset:
    """One file can hold many language pairs: lines for the others are passed over."""
    require_few_lines(name, data, limit)
    dataset = Dataset(name, positional=True)
    segments = 0
    whole: dict[str, bool] = {}
    others = set()
    for count, (line, entry) in enumerate(_entries(name, data, languages), 1):
        source, target = _languages(entry)
        if not all(map(may_be, (source, target), languages)):
            others.add(f"{source}-{target}".strip("-"))
            continue
        texts = _texts(entry, source, languages[1], name, line)
        dataset.id = str(entry.get("dataset_id") or dataset.id)
        id = plain_id(next((entry[key] for key in _IDS if key in entry), count))
        dataset.positional &= entry.keys().isdisjoint((*_IDS, "seg_id"))
        segment = plain_id(
            entry.get("seg_id", entry.get("sent_id", WHOLE) if "doc_id" in entry else WHOLE)
        )
        for label, text in texts:
            dataset.add(label, (id, segment), text, line)
        document = dataset.documents.setdefault(id, _new_document(id, entry))
        if whole.setdefault(id, segment == WHOLE) != (segment == WHOLE):
            problem = f"document '{id}' is given both whole and by \"seg_id\". Keep one form."
            raise dataset.error(line, problem)
        if segment != WHOLE:
            document.paragraphs[-1].append(segment)
        elif "doc_id" not in entry:
            document.paragraphs = [["1"]]
        else:
            parts = _paragraph_count(texts)
            segments += parts
            document.paragraphs = [[str(number)] for number in range(1, parts + 1)]
            document.separator = "\n\n"
            document.attributes |= {"tgt_lang": target} if target else {}
        if max(count, segments) > limit:
            raise over_limit(name, f"{limit:,} segments", "Split it.")
    if not dataset.documents:
        found = f" They are for {', '.join(sorted(others)[:9])}." if others else ""
        raise InputError(f"{name} has no lines to read.{found} Check that it is the right file.")
    return dataset


def _new_document(id: str, entry: _Entry) -> Document:
    collection = str(entry.get("collection_id") or "")
    domain = str(entry.get("domain") or (id.split("_#_")[1] if stated_pair(id) else ""))
    attributes = {"domain": domain} if domain else {}
    if collection.lower().startswith("testsuite"):
        attributes["testsuite"] = domain or "suite"
    return Document(id, [[]], attributes, collection)


def _paragraph_count(texts: list[tuple[Label, str]]) -> int:
    """That of the first text. If a reference has another number, it can only be scored whole."""
    count = len(split_document(texts[0][1]))
    references = (text for (role, _, _), text in texts if role == "ref")
    return count if all(len(split_document(text, count)) == count for text in references) else 1


def read_pairs(name: str, data: bytes, languages: tuple[str, str]) -> Rows:
    """Each training pair with its line."""
    for line, entry in _entries(name, data, languages):
        if not all(map(may_be, _languages(entry), languages)):
            continue
        source, targets = "", []
        for (role, language, _), text in _texts(entry, "", "", name, line):
            if role == "src":
                source = text
            elif role == "ref" and may_be(language, languages[1]):
                targets.append(text)
        if len(targets) > 1:
            require_few_references(f"{name}, line {line}", len(targets))
        parts = split_document(source) if "\n" in source else [source]
        for target in targets or [""]:
            if len(parts) > 1 and len(found := split_document(target, len(parts))) == len(parts):
                yield from (
                    (line, list(map(one_line, pair))) for pair in zip(parts, found, strict=True)
                )
            else:
                yield line, [one_line(source), one_line(target)]


def _languages(entry: _Entry) -> tuple[str, str]:
    """WMT25's published outputs name them only in the id."""
    source, _, target = stated_pair(str(entry.get("doc_id", ""))).partition("-")
    return str(entry.get("src_lang", source)), str(entry.get("tgt_lang", target))


def _texts(
    entry: _Entry, source: str, target: str, name: str, line: int
) -> list[tuple[Label, str]]:
    """Each version's text on a line."""
    roles: tuple[tuple[Role, str], ...] = (("src", source), ("ref", target), ("hyp", target))
    texts = [((role, language, ""), entry[role]) for role, language in roles if role in entry]
    references = entry.get("refs")
    if isinstance(references, list):
        references = {str(number): item for number, item in enumerate(references, 1)}
    for translator, item in references.items() if isinstance(references, dict) else ():
        fields = item if isinstance(item, dict) else {"ref": item}
        text = next((fields[key] for key in (*_REFERENCES, "text") if key in fields), None)
        texts.append((("ref", str(fields.get("tgt_lang") or target), translator), text))
    if {type(text) for _, text in texts} != {str}:
        raise InputError(
            f'{name}, line {line}: no text. Give a string as "hypothesis" for a translation, '
            'or as "source" and "target" for a corpus.'
        )
    return texts


@lru_cache(maxsize=MAX_COLUMNS)
def _label(key: str) -> str | None:
    return next((label for label in _LABELS if heading(label) == heading(key)), None)


@lru_cache(maxsize=16)
def _fields(keys: tuple[str, ...], languages: tuple[str, str]) -> list[tuple[str, str]]:
    """Each known key with its field. Of several for one field, the one that counts is last."""
    found = {key: label for key in keys if (label := _label(key))}
    texts = [(each, key) for key in keys if key not in found and (each := meaning(key, languages))]
    ranked = sorted((each.rank, key, each.role) for each, key in texts if not each.is_numbered)
    return [*found.items(), *((key, role) for _, key, role in reversed(ranked))]


def _entries(name: str, data: bytes, languages: tuple[str, str]) -> Iterator[tuple[int, _Entry]]:
    keys: set[str] = set()
    for place, entry in objects(name, data):
        if isinstance(entry.get("translation"), dict):  # Hugging Face's, by language.
            entry |= entry.pop("translation")
        keys.update(entry)
        if len(keys) > MAX_COLUMNS:
            fix = "Use the same keys on each line."
            raise over_limit(f"{name}, line {place}", f"{MAX_COLUMNS:,} different keys", fix)
        known = _fields(tuple(entry), languages)
        fields = {field: entry[key] for key, field in known if entry[key] is not None}
        if "doc_id" in fields and "ref" not in fields and any(field == "hyp" for _, field in known):
            fields.setdefault("hyp", "")  # A document that failed to translate is blank.
        yield place, fields


def objects(name: str, data: bytes) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its line; or with its place, in a file that is one JSON array."""
    is_array = data[:1024].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"[")
    if is_array and len(data) > MAX_ARRAY_BYTES:
        raise over_limit(name, f"{MAX_ARRAY_BYTES // 2**20} MiB for a JSON array", _FIX)
    for line, content in enumerate(
        [decode(data, name)] if is_array else stream_lines(name, data), 1
    ):
        if not (content := content.rstrip()):
            continue
        value = _parse(content, name, line)
        for place, entry in enumerate(value, 1) if is_array else [(line, value)]:
            if not isinstance(entry, dict):
                raise InputError(f"{name}, line {place}: this is not an object. {_FIX}")
            yield place, entry


def _parse(text: str, name: str, line: int) -> Any:
    try:
        value = _DECODER.decode(text)
        if "\\" in text and ("\\ud" in text or "\\uD" in text):
            json.dumps(value, ensure_ascii=False).encode()  # Half a surrogate pair fails here.
    except json.JSONDecodeError as error:
        line += error.lineno - 1
        raise InputError(f"{name}, line {line}: this is not JSON ({error.msg}). {_FIX}") from None
    except (ValueError, RecursionError):
        raise InputError(
            f"{name}, line {line}: this is not JSON that can be read: it is nested too deeply, or "
            f"has a huge number or an unpaired surrogate. {_FIX}"
        ) from None
    return value


def write_jsonl(layout: Layout, version: Version, target_language: str, **fields: str) -> str:
    """The source or a system's output, in the shape that the source came in."""
    entries: list[dict[str, str]] = []
    is_source = version.role == "src"
    field = "src_text" if is_source else "hypothesis"
    for document in layout.documents:
        texts = [version.segments[key] for key in document.keys]
        language = document.attributes.get("tgt_lang", target_language)
        common = {"doc_id": document.id, "tgt_lang": language}
        if is_source:
            about = {"collection_id": document.collection, "domain": document.domain}
            common |= {"src_lang": version.language} | {k: v for k, v in about.items() if v}
        if document.separator:
            # Inside a paragraph, a blank line would start another.
            texts = [re.sub("\n+", "\n", text) if texts[1:] else text for text in texts]
            entries.append(common | {field: document.separator.join(texts)})
        elif layout.is_flat and not is_source:
            entries.append({"sent_id": document.id, "tgt_lang": language, "pred": texts[0]})
        else:
            entries += (
                common | {"seg_id": segment, field: text}
                for (_, segment), text in zip(document.keys, texts, strict=True)
            )
    fields = {"dataset_id": layout.dataset} | fields
    return "".join(json.dumps(fields | entry, ensure_ascii=False) + "\n" for entry in entries)
