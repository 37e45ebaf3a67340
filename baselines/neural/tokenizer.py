"""Both languages' vocabularies, and a corpus encoded with them."""

import json
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from multiprocessing.pool import ThreadPool
from pathlib import Path

import numpy as np
from pydantic import BaseModel, Field

from mtkit.base.atomic import write_text
from mtkit.base.errors import InputError

from ..job import Job
from ..record import damaged
from .batches import Pairs, Sequences
from .preparation import clean_pairs
from .processes import agreed
from .settings import NeuralSettings
from .vocabulary import Vocabulary

_FILE_NAME = "vocabulary.json"
_CHUNK = 10_000


class _Saved(BaseModel):
    """No checksum covers the file of an unfinished model, or of one in format 1."""

    source: dict[str, list[str] | str]
    target: dict[str, list[str] | str]
    length_ratio: float = Field(gt=1e-4, lt=1e4)
    max_words: int = Field(gt=0, lt=2**31)


@dataclass(frozen=True)
class Tokenizer:
    source: Vocabulary
    target: Vocabulary
    length_ratio: float  # target tokens for each source token in training
    max_words: int  # a longer source is unlike any in training

    @classmethod
    def learn(
        cls, job: Job, settings: NeuralSettings, kept: tuple[Vocabulary | None, Vocabulary | None]
    ) -> "Tokenizer":
        """From a sample of the corpus that suits the budget. A side in `kept` is not relearned."""
        size = 200_000 if job.minutes is None else min(200_000, int(2000 + 30_000 * job.minutes))
        sides = list(zip(*islice(_shuffled_pairs(job, settings), size), strict=True))
        if not sides:
            raise InputError("No training pair has text on both sides. Check the training files.")
        with ThreadPool(2) as pool:  # Unlike an executor, it does not make Ctrl+C wait.
            learned = pool.map_async(
                lambda side: kept[side] or Vocabulary.learn(sides[side], settings), (0, 1)
            )
            while not learned.ready():  # An endless wait can miss the signal.
                learned.wait(0.2)
        source, target = learned.get()
        source_tokens, target_tokens = (
            np.array([len(ids) for ids in vocabulary.encode(lines[:2000])])
            for vocabulary, lines in zip((source, target), sides, strict=True)
        )
        words = np.array([line.count(" ") + 1 for line in sides[0][:2000]])
        trained = words[np.maximum(source_tokens, target_tokens) <= settings.max_length + 1]
        ratio = float(target_tokens.sum() / source_tokens.sum())
        return cls(source, target, ratio, int(trained.max(initial=20)))

    def save(self, model_dir: Path) -> None:
        content = {**vars(self), "source": self.source.stored, "target": self.target.stored}
        write_text(model_dir / _FILE_NAME, json.dumps(content, ensure_ascii=False))

    @classmethod
    def load(cls, model_dir: Path, settings: NeuralSettings) -> "Tokenizer":
        path = model_dir / _FILE_NAME
        try:
            saved = _Saved.model_validate_json(path.read_bytes())
            source, target = Vocabulary(saved.source, settings), Vocabulary(saved.target, settings)
        except (ValueError, KeyError, TypeError, RuntimeError):
            raise damaged(path, "it cannot be read as a vocabulary") from None
        return cls(source, target, saved.length_ratio, saved.max_words)

    def encode_corpus(self, job: Job, settings: NeuralSettings) -> Pairs:
        """The pairs within `max_length`; or as many as a fifth of the time can encode."""
        deadline = time.monotonic() + 12 * (job.minutes or math.inf)
        pairs = Pairs(Sequences(), Sequences())
        text = _shuffled_pairs(job, settings)
        while chunk := list(islice(text, _CHUNK)):
            sources, targets = zip(*chunk, strict=True)
            encoded = zip(self.source.encode(sources), self.target.encode(targets), strict=True)
            short = [pair for pair in encoded if max(map(len, pair)) <= settings.max_length + 1]
            pairs.sources.extend([source for source, _ in short])
            pairs.targets.extend([target for _, target in short])
            if agreed(time.monotonic() > deadline):
                break
        if not len(pairs):
            raise InputError(
                f"Every training pair is longer than max_length={settings.max_length} tokens. "
                "Give one sentence on each line, or raise that setting."
            )
        return pairs


def _shuffled_pairs(job: Job, settings: NeuralSettings) -> Iterator[tuple[str, str]]:
    rows = np.random.default_rng(0).permutation(len(job.train))
    return clean_pairs(
        job.train, map(int, rows), (job.source_language, job.target_language), settings
    )
