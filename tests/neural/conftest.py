import random

import pytest
import torch

from mtkit import baselines
from mtkit.baselines import ParallelText

WORDS = {
    "আমি": "me",
    "তুমি": "you",
    "ভাত": "rice",
    "মাছ": "fish",
    "বই": "book",
    "নদী": "river",
    "লাল": "red",
    "বড়": "big",
}


DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


@pytest.fixture
def device():
    return torch.device(DEVICE)


def reversal(count, seed):
    """A toy language pair: each word is translated, and the order reversed."""
    draw = random.Random(seed)
    lines = [draw.sample(list(WORDS), draw.randint(1, 4)) for _ in range(count)]
    return ParallelText(
        [" ".join(words) + "।" for words in lines],
        [" ".join(WORDS[word] for word in reversed(words)) + "." for words in lines],
    )


@pytest.fixture(scope="session")
def toy():
    return reversal(600, seed=0), reversal(20, seed=1)


@pytest.fixture(scope="session")
def train(toy):
    """Train a very small model on the toy pair. Other keywords are settings."""

    def run(out, model="transformer-subword", *, text=toy, options=(), **settings):
        small = {"width": 32, "steps": 4, "batch_tokens": 150, "evaluations": 1, "device": DEVICE}
        options = {"source_language": "bn", "target_language": "en", **dict(options)}
        baselines.train(model, *text, out, overrides=small | settings, **options)
        return out

    return run


@pytest.fixture(scope="session")
def trained(train, tmp_path_factory):
    """A run of the given model that has learned the toy pair."""
    folder = tmp_path_factory.mktemp("trained")

    def run(model="transformer-subword"):
        if not (folder / model).exists():
            train(folder / model, model, width=64, steps=250, evaluations=2, dropout=0)
        return folder / model

    return run


@pytest.fixture
def toy_task(toy, tmp_path):
    from mtkit.corpora.tracks import add_track

    for split, text in zip(("train", "dev"), toy, strict=True):
        for language, lines in (("bn", text.sources), ("en", text.targets)):
            (tmp_path / f"{split}.{language}").write_text("\n".join(lines), encoding="utf-8")
    add_track(
        tmp_path / "task",
        "bn-en",
        train=[tmp_path / "train"],
        dev=tmp_path / "dev",
        keep_leaks=True,
    )
    return tmp_path / "task"
