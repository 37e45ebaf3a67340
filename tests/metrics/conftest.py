import random

import pytest

from mtkit.demo.grammar import generate
from mtkit.formats.text import read_lines
from mtkit.metrics import Scorer
from mtkit.metrics.verify import verify


@pytest.fixture(scope="session")
def read(data):
    """The lines of the one real file that matches a pattern."""

    def lines(pattern):
        (path,) = data.glob(pattern)
        return read_lines(path)

    return lines


@pytest.fixture(scope="session")
def generated():
    """References, and a maker of systems that get a share of their words wrong."""
    references = [bangla for bangla, _ in generate(500)]
    words = " ".join(references).split()

    def system(errors):
        draw = random.Random(errors)
        return [
            " ".join(draw.choice(words) if draw.random() < errors else w for w in line.split())
            for line in references
        ]

    return references, system


@pytest.fixture(scope="session")
def assert_equals_libraries():
    def check(hypotheses, references, **options):
        scorer = Scorer(references, **options)
        checks = verify(scorer, hypotheses)
        assert len(checks) == len(scorer.metrics)
        assert [check for check in checks if not check.passed] == []

    return check
