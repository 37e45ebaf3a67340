import random
from itertools import count

import pytest

from mtkit import baselines
from mtkit.baselines.corpus import ParallelText
from mtkit.demo.grammar import generate
from mtkit.formats.text import read_lines


@pytest.fixture
def noisy_pairs():
    """Seeded pairs in which word n tends to become word n. No sentence repeats a word."""

    def make(seed, size=30, longest=5, types=12):
        draw, pairs = random.Random(seed), []
        for _ in range(size):
            words = draw.sample(range(types), draw.randint(1, longest))
            kept = {word for word in words if draw.random() < 0.8} | {draw.randrange(types)}
            target = draw.sample(sorted(kept), min(len(kept), longest))
            pairs.append(([f"s{word}" for word in words], [f"t{word}" for word in target]))
        return pairs

    return make


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """Train on (source, target) pairs, and load the run back."""
    folder, numbers = tmp_path_factory.mktemp("runs"), count()

    def train(pairs, dev=None, preset="default", model="smt", minutes=None, **overrides):
        run = folder / str(next(numbers))
        text, dev = (part and ParallelText(*zip(*part, strict=True)) for part in (pairs, dev))
        request = {"preset": preset, "overrides": overrides, "minutes": minutes}
        baselines.train(
            model, text, dev, run, source_language="bn", target_language="en", **request
        )
        translator = baselines.load(run)
        translator.run = run
        return translator

    return train


@pytest.fixture(scope="session")
def generated():
    return generate(630)


@pytest.fixture(scope="session")
def tatoeba(data):
    def pairs(split):
        sides = (read_lines(data / "tatoeba-bn-en" / f"{split}.{side}") for side in ("bn", "en"))
        return list(zip(*sides, strict=True))

    return {split: pairs(split) for split in ("train", "dev", "test")}


@pytest.fixture(scope="session")
def systems(trained, generated):
    train, dev = generated[:570], generated[570:600]
    return {name: trained(train, dev, name) for name in ("default", "uddin")}
