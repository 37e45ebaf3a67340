"""WordNet 3.0 for METEOR's synonym stage. It is read where it is installed, never downloaded."""

import io
import os
import threading
import warnings
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from mtkit.base.errors import InputError

VERSION = "3.0"
SYSTEM_FOLDER = "/usr/share/wordnet"
_LEXICOGRAPHER_FILES = 45
_HOW_TO_GET = (
    "Run 'python -m nltk.downloader wordnet', install Debian's wordnet-base, or set WNSEARCHDIR "
    "to the folder that contains data.noun. Or score without synonyms."
)
_lock = threading.Lock()  # The reader seeks in files that it keeps open.


def _find() -> Any:
    import nltk.data

    if not (folder := os.environ.get("WNSEARCHDIR")):
        for resource in ("corpora/wordnet", "corpora/wordnet.zip/wordnet/"):
            try:
                return nltk.data.find(resource)
            except LookupError:
                folder = SYSTEM_FOLDER
    if not folder or not Path(folder, "data.noun").is_file():
        raise InputError(f"METEOR's synonyms need WordNet, and {folder} has none. {_HOW_TO_GET}")
    nltk.data.path.append(folder)  # NLTK reads only from the folders on this list.
    return folder


@cache
def load_wordnet() -> Any:
    """NLTK's reader on WNSEARCHDIR if that is set, or else on NLTK's copy or the system's."""
    from nltk.corpus.reader.wordnet import WordNetCorpusReader

    class Reader(WordNetCorpusReader):
        """Does without the topic names and the sense index, which synonyms do not need."""

        def open(self, file: str) -> Any:
            if file == "lexnames":
                return io.StringIO("".join(f"{n} {n} 0\n" for n in range(_LEXICOGRAPHER_FILES)))
            return super().open(file)

        def map_wn(self, version: str = "wordnet") -> None:
            return None

    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The multilingual functions")
            reader = Reader(_find(), None)
    except OSError as error:
        raise InputError(f"WordNet could not be read: {error}. {_HOW_TO_GET}") from None
    if (found := reader.get_version()) != VERSION:
        raise InputError(f"METEOR needs WordNet {VERSION}, and found {found}. {_HOW_TO_GET}")
    return reader


@lru_cache(maxsize=2**16)
def synonyms(word: str) -> frozenset[str]:
    """The single words that share a sense with `word`."""
    with _lock:
        senses = load_wordnet().synsets(word)
    return frozenset(name for sense in senses for name in sense.lemma_names() if "_" not in name)
