"""A DATA argument, in any of its forms, as a corpus."""

from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path

from ..base.errors import InputError
from ..base.languages import language_name
from ..formats.detection import detect, read_dataset
from ..formats.documents import Dataset, Layout, segments_of
from ..formats.jsonl import read_pairs
from ..formats.text import decode, drop_surplus_blanks, split_lines
from ..formats.translations import source_lines
from .columns import read_corpus_table
from .corpus import Corpus
from .file_sets import File, find_files

MAX_REFERENCES = 32


def read_corpus(
    data: str | Path, languages: tuple[str, str], split: str, columns: Sequence[str] = ()
) -> Corpus:
    files = find_files(data, languages, split)
    texts: dict[File, list[str]] = {}
    datasets: list[Dataset] = []
    for file in files:
        content = file.read()
        format = detect(file.name, content)
        if format == "jsonl" and split == "train" and len(files) == 1:
            pairs = list(read_pairs(file.name, content, languages))
            del content
            sources, targets = ([pair[side] for pair in pairs] for side in (0, 1))
            if pairs and not (any(sources) and any(targets)):
                raise InputError(
                    f'{file.name} holds no pairs. Give each line a "source" and a "target".'
                )
            return _checked(Corpus.of(file.name, languages, sources, [targets]))
        if format not in ("text", "table"):
            datasets.append(read_dataset(file.name, content, format, languages))
        elif len(files) == 1:
            corpus = read_corpus_table(file.name, content, languages, columns, split != "train")
            return _checked(corpus)
        elif format == "table":
            raise InputError(f"{file.name} is a table, which holds both sides. Give it alone.")
        else:
            text = decode(content, file.name)
            del content  # A large corpus is otherwise held three times over.
            texts[file] = split_lines(text)
            del text
    if datasets and texts:
        raise InputError(f"{data} mixes WMT files with plain text. Give all in one format.")
    if datasets:
        return _checked(_from_datasets(str(data), datasets, languages))
    sources, *references = _aligned(texts)
    return _checked(Corpus.of(str(data), languages, sources, references))


def _checked(corpus: Corpus) -> Corpus:
    if not len(corpus):
        raise InputError(f"{corpus.name} holds no text. Check the file and the direction.")
    _require_few_references(corpus.name, len(corpus.references))
    return corpus


def _require_few_references(name: str, count: int) -> None:
    if count > MAX_REFERENCES:
        raise InputError(f"{name} has more than the limit of {MAX_REFERENCES} references.")


def _aligned(texts: dict[File, list[str]]) -> list[list[str]]:
    """The files at one length. Blank lines at the end of all of them are not segments."""
    lengths = {file: len(drop_surplus_blanks(lines, 0)) for file, lines in texts.items()}
    longest = max(lengths, key=lengths.__getitem__)
    for file, lines in texts.items():
        if len(lines) < lengths[longest]:
            raise InputError(
                f"{longest.name} has {lengths[longest]:,} lines, but {file.name} has "
                f"{len(lines):,}. Give each source line one translation, on the same line."
            )
    return [lines[: lengths[longest]] for lines in texts.values()]


def _from_datasets(name: str, datasets: list[Dataset], languages: tuple[str, str]) -> Corpus:
    layout, sources = source_lines(name, datasets[0], languages[0])
    versions = [version for dataset in datasets for version in dataset.having("ref", languages[1])]
    if not versions:
        raise InputError(
            f"{name} holds no {language_name(languages[1])} references. Give a file that has "
            "them, or name two as SOURCE_FILE,REFERENCE_FILE."
        )
    found: dict[tuple[str, str], list[str]] = {key: [] for key in layout.keys}
    for version in versions:
        for key, text in segments_of(version, layout, name).items():
            if text and key in found:
                found[key].append(text)
    _require_few_references(name, max(map(len, found.values()), default=0))
    # Translators differ between documents, so each segment's references move up to fill gaps.
    references = [list(lines) for lines in zip_longest(*found.values(), fillvalue="")]
    layout = Layout(layout.dataset or "-".join(languages), layout.documents)
    return Corpus.of(name, languages, sources, references or [[""] * len(sources)], layout)
