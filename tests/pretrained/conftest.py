import runpy
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from mtkit.baselines import load, train

TINY = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("tiny_models.py"))))


@pytest.fixture(autouse=True)
def one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="session")
def pairs():
    return TINY.pairs


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The folder of a family's tiny model."""
    return cache(lambda family: TINY.build(family, tmp_path_factory.mktemp(family) / "model"))


@pytest.fixture
def trained(tiny, tmp_path):
    """Train into `tmp_path / out` and load it. A name with a slash is a real model's."""

    def make(
        family, pair="en-de", *, text=None, dev=None, mono=(), out="run", minutes=None, **settings
    ):
        source, target = pair.split("-")
        quick = {"learning_rate": 0.02, "evaluations": 1, "precision": "float32"}
        train(
            "pretrained",
            TINY.pairs(source, target) if text is None else text,
            dev,
            tmp_path / out,
            source_language=source,
            target_language=target,
            mono=mono,
            minutes=minutes,
            init=family if "/" in str(family) else tiny(family),
            overrides=settings if "/" in family else quick | settings,
        )
        return load(tmp_path / out)

    return make
