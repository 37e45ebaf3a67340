"""The `nearest` floor: the target of the most similar training source.

An inverted index shortlists sources by the TF-IDF cosine of their word stems. The winner has the
highest sum of that cosine and its character similarity, which also sees word order.
"""

from array import array
from collections.abc import Iterator, Sequence
from pathlib import Path
from zlib import crc32

import numpy as np
import regex
from rapidfuzz.distance import Indel
from safetensors.numpy import load_file, save

from mtkit.base.atomic import write_bytes
from mtkit.metrics import normalize

from .corpus import ParallelText
from .job import Job, is_main_process
from .record import ModelRecord
from .settings import Settings, from_preset
from .smt.sentences import Sentences, encode
from .translator import Translator

_INDEX_NAME = "index.safetensors"
# A Han or kana character, five letters of any other word, or a sign.
_STEM = regex.compile(
    r"([\p{Han}\p{Hiragana}\p{Katakana}]|[^\w\s])|([^\W\p{Han}]{1,5})[^\W\p{Han}]*"
)
# Candidates come from a line's rarest stems, as many as have this many postings in all. Its
# commoner stems then only rescore the best candidates, so a search is as quick in any corpus.
_POSTINGS = 20_000
_CANDIDATES = 200
_SHORTLIST = 20


def _stems(text: str) -> set[int]:
    return {crc32((sign or stem).encode("utf-8")) for sign, stem in _STEM.findall(text.lower())}


def _pack(lines: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Lines as UTF-8 bytes and offsets, which load without making a million strings."""
    packed, offsets = bytearray(), array("q", [0])
    for line in lines:
        packed += line.encode("utf-8")
        offsets.append(len(packed))
    return np.frombuffer(packed, np.uint8), np.frombuffer(offsets, np.int64)


def _weights(frequencies: np.ndarray, sentences: int) -> np.ndarray:
    """Squared inverse document frequencies."""
    return np.log1p(sentences / (1 + frequencies)) ** 2


def build_index(text: ParallelText, language: str | None) -> dict[str, np.ndarray]:
    from scipy.sparse import csr_array

    def incidence(rows: Sentences) -> csr_array:
        arrays = np.ones(len(rows.words), bool), rows.words, rows.starts.astype(np.int32)
        return csr_array(arrays, shape=(rows.size, rows.types))

    # Each distinct word is normalized and stemmed once; a matrix product does the rest.
    pairs = zip(text.sources, text.targets, strict=True)
    sentences, words = encode(source.split() if target.strip() else [] for source, target in pairs)
    word_stems, hashes = encode(_stems(normalize(word, language)) for word in words)
    stems, order = np.sort(hashes), np.argsort(hashes)
    by_sentence = incidence(sentences) @ incidence(word_stems)[:, order]
    by_stem = by_sentence.tocsc()
    by_stem.sort_indices()
    weights = _weights(np.diff(by_stem.indptr), len(text))
    index = {
        "stems": stems,
        "starts": by_stem.indptr,
        "postings": by_stem.indices,
        "norms": np.sqrt(by_sentence @ weights.astype(np.float32)),
    }
    # The sum of a sentence's stem hashes finds its twin, however common all its words are.
    sums = by_sentence @ stems
    index["twins"] = np.argsort(sums, kind="stable")
    index["twin_sums"] = sums[index["twins"]]
    index["sources"], index["sources_offsets"] = _pack(text.sources)
    index["targets"], index["targets_offsets"] = _pack(text.targets)
    return index


class Nearest(Translator):
    """`Nearest(build_index(text, language), language)` works without a trained model."""

    max_words = 1000

    def __init__(self, index: dict[str, np.ndarray], language: str | None) -> None:
        self.index = index
        self.source_language = language

    def translate_segments(self, segments: list[str], beam: int | None) -> list[str]:
        return [next(self.similar(segment))[1] for segment in segments]

    def _line(self, side: str, number: int) -> str:
        start, end = self.index[f"{side}_offsets"][number : number + 2]
        return self.index[side][start:end].tobytes().decode("utf-8")

    def similar(self, segment: str) -> Iterator[tuple[str, str]]:
        """Some twenty training pairs, the one with the most similar source first."""

        def similarity(candidate: tuple[int, float]) -> float:
            return candidate[1] + self.resemblance(segment, self._line("sources", candidate[0]))

        ranked = sorted(self._shortlist(segment), key=similarity, reverse=True)
        return ((self._line("sources", row), self._line("targets", row)) for row, _ in ranked)

    def resemblance(self, segment: str, source: str) -> float:
        """The character similarity of a training source, from 0 to 1."""
        return Indel.normalized_similarity(segment, normalize(source, self.source_language))

    def _shortlist(self, segment: str) -> list[tuple[int, float]]:
        """Training sentences, each with its cosine to `segment`."""
        stems, starts, norms = (self.index[key] for key in ("stems", "starts", "norms"))
        hashes = np.array(sorted(_stems(segment)), np.int64)
        places = np.minimum(stems.searchsorted(hashes), len(stems) - 1)
        known = places[stems[places] == hashes]
        if not len(known):
            return [(int(number), 0.0) for number in np.flatnonzero(norms)[:_CANDIDATES]]
        known = known[np.argsort(starts[known + 1] - starts[known], kind="stable")]
        frequencies = starts[known + 1] - starts[known]
        weights = _weights(frequencies, len(norms))
        postings = [self.index["postings"][starts[stem] : starts[stem + 1]] for stem in known]

        rare = max(1, int(np.count_nonzero(frequencies.cumsum() <= _POSTINGS)))
        found = np.concatenate(postings[:rare])[:_POSTINGS]
        candidates, which = np.unique(found, return_inverse=True)
        products = np.bincount(which, weights[:rare].repeat(frequencies[:rare])[:_POSTINGS])
        best = _highest(products / norms[candidates], _CANDIDATES)
        candidates, products = candidates[best], products[best]
        for sentences, weight in zip(postings[rare:], weights[rare:], strict=True):
            places = np.minimum(sentences.searchsorted(candidates), len(sentences) - 1)
            products += weight * (sentences[places] == candidates)
        cosines = products / (norms[candidates] * np.sqrt(weights.sum()))
        best = _highest(cosines, _SHORTLIST)

        first, last = self.index["twin_sums"].searchsorted([hashes.sum(), hashes.sum() + 1])
        twins = self.index["twins"][first:last][:_CANDIDATES].tolist()
        return [
            *((twin, 1.0) for twin in twins),
            *zip(candidates[best].tolist(), np.minimum(cosines[best], 1).tolist(), strict=True),
        ]


def _highest(values: np.ndarray, n: int) -> np.ndarray:
    """The places of the `n` highest values, in order. Ties go to the earlier, on any machine."""
    if len(values) <= n:
        return np.arange(len(values))
    places = np.flatnonzero(values >= np.partition(values, -n)[-n])
    return np.sort(places[np.argsort(-values[places], kind="stable")[:n]])


def train(job: Job) -> None:
    job.begin(from_preset({"default": Settings}, job.preset, job.overrides))
    if is_main_process():
        write_bytes(job.out / _INDEX_NAME, save(build_index(job.train, job.source_language)))


def load(model_dir: Path, record: ModelRecord) -> Translator:
    return Nearest(load_file(model_dir / _INDEX_NAME), record.source_language)
