"""A DATA argument, in any of its forms, as a corpus."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

from ..base.errors import InputError
from ..base.languages import language_name
from ..formats.archive import read_unpacked
from ..formats.dataset import Dataset, require_few_references
from ..formats.detection import detect
from ..formats.documents import Key, Layout
from ..formats.readers import read_dataset, read_one_language, read_pairs
from ..formats.testset import (
    NO_REFERENCE,
    blank_missing,
    mark_unscored,
    merge_domains,
    read_documents,
)
from ..formats.text import (
    MAX_FILE_BYTES,
    decode,
    drop_surplus_blanks,
    fit_lines,
    one_line,
    split_lines,
    unlisted,
)
from .cleaning import is_mostly_foreign, unreferenced
from .corpus import Corpus
from .file_sets import File, find_files


def read_corpus(
    data: str | Path, languages: tuple[str, str], split: str, columns: Sequence[str] = ()
) -> Corpus:
    files = find_files(data, languages, split)
    texts: dict[File, list[str]] = {}
    datasets: list[Dataset] = []
    for file in files:
        content = file.read()
        format = detect(file.name, content)
        if len(files) == 1 and split == "train" and format not in ("xml", "sgml"):
            sides, lines = read_pairs(file.name, content, format, languages, columns)
            del content
            return _corpus(file.name, languages, sides, line_numbers=lines)
        if len(files) > 1 and (side := read_one_language(file.name, content, format)):
            texts[file] = list(map(one_line, side))
        elif len(files) > 1 and format == "table":
            raise InputError(f"{file.name} is a table, which holds both sides. Give it alone.")
        elif len(files) == 1 or format != "text":
            datasets.append(read_dataset(file.name, content, format, languages, columns=columns))
        else:
            text = decode(content, file.name)
            del content  # A large corpus is otherwise held three times over.
            texts[file] = unlisted(split_lines(text))
            del text
    name = files[0].name if len(files) == 1 else str(data)
    if datasets and texts:
        raise InputError(f"{name} mixes WMT files with plain text. Give all in one format.")
    if datasets:
        return _from_datasets(name, datasets, languages)
    return _corpus(name, languages, _aligned(texts))


def read_monolingual(files: Sequence[str | Path], language: str) -> Corpus:
    """Text in one language, as a corpus with one side. A row's document is cut at its lines."""
    lines: list[str] = []
    for file in files:
        name, content = read_unpacked(Path(file).expanduser(), MAX_FILE_BYTES)
        if (format := detect(name, content)) == "text":
            found = split_lines(decode(content, name))
        else:
            texts = read_one_language(name, content, format) or ()
            found = [one_line(line) for text in texts for line in split_lines(text)]
        sample = Corpus.of(name, (language, language), [found[:: len(found) // 1000 + 1]])
        if not sample.source.keys.any() or is_mostly_foreign(sample.source):
            raise InputError(
                f"{name} is not text in {language_name(language)}. `mono=` takes the target "
                "language: a sentence a line, or a table or JSONL with a column called text."
            )
        lines += found
    return Corpus.of(", ".join(map(str, files)), (language, language), [lines])


def laid_out(corpus: Corpus, languages: tuple[str, str], documents: str | Path | None) -> Corpus:
    """A dev or test set with its documents, and a note of the segments that are not scored."""
    plain = Layout.numbered("-".join(languages), len(corpus))
    layout = corpus.layout or plain
    if documents is not None:
        if not layout.is_flat:
            raise InputError(f"{corpus.name} has documents of its own. Leave out `documents=`.")
        ids = [each.id if corpus.layout else "" for each in layout.documents]
        layout = replace(layout, documents=read_documents(Path(documents), ids, corpus.name))
    layout = merge_domains(layout)
    layout = mark_unscored(layout, corpus.source.lines.tolist(), unreferenced(corpus).tolist())
    return corpus if layout == plain and not corpus.layout else replace(corpus, layout=layout)


def _corpus(name: str, languages: tuple[str, str], sides: list[list[str]], **places: Any) -> Corpus:
    if not sides[0]:
        raise InputError(f"{name} holds no text. Check the file and the direction.")
    require_few_references(name, len(sides) - 1)
    sides[1:] = map(blank_missing, sides[1:])
    return Corpus.of(name, languages, sides, **places)


def _aligned(texts: dict[File, list[str]]) -> list[list[str]]:
    """The files at one length. Blank lines at the end of all of them are not segments."""
    lengths = {file: len(drop_surplus_blanks(lines, 0)) for file, lines in texts.items()}
    longest = max(lengths, key=lengths.__getitem__)
    fix = "Give each source line one translation, on the same line."
    count = lengths[longest]
    return [fit_lines(file.name, lines, longest.name, count, fix) for file, lines in texts.items()]


def _from_datasets(name: str, datasets: list[Dataset], languages: tuple[str, str]) -> Corpus:
    layout, sources = datasets[0].source(languages[0])
    found: dict[Key, list[str]] = {key: [] for key in layout.keys}
    referenced = [each for each in datasets if any(role == "ref" for role, *_ in each.versions)]
    for dataset in referenced or datasets:
        for version in dataset.having("ref", languages[1]):
            for key, text in dataset.segments(version.segments, layout).items():
                if text and text != NO_REFERENCE and key in found:
                    found[key].append(one_line(text))
    require_few_references(name, max(map(len, found.values()), default=0))
    # Translators differ between documents, so each segment's references move up to fill gaps.
    references = [list(lines) for lines in zip_longest(*found.values(), fillvalue="")]
    layout = replace(layout, dataset=layout.dataset or "-".join(languages))
    sides = [sources, *(references or [[""] * len(sources)])]
    is_plain = datasets[0].positional and not any(each.domain for each in layout.documents)
    kept = None if is_plain else layout
    return _corpus(name, languages, sides, layout=kept, line_numbers=datasets[0].row_lines)
