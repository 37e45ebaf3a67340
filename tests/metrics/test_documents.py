"""Resampling by document, and means over domains."""

import numpy as np
import pytest

import mtkit
from mtkit.formats.text import write_lines
from mtkit.metrics import compare
from mtkit.metrics.derived import Imported
from mtkit.metrics.scope import Scope
from mtkit.metrics.significance import compare_in

MEAN = Imported("mean", "Mean", True)
# Documents, and their mean length: about as in WMT24.
SHAPE = {"news": (17, 9), "social": (34, 15), "speech": (111, 1), "literary": (8, 26)}
_draw = np.random.default_rng(1)
_sizes = [
    (name, 1 + _draw.poisson(mean - 1)) for name, (n, mean) in SHAPE.items() for _ in range(n)
]
DOMAINS = [name for name, size in _sizes for _ in range(size)]
DOCUMENTS = [number for number, (_, size) in enumerate(_sizes) for _ in range(size)]
LITERARY = [row for row, name in enumerate(DOMAINS) if name == "literary"]


def equal_systems(correlation, count=300):
    draw = np.random.default_rng(0)
    shared = draw.normal(size=(count, len(_sizes)))[:, DOCUMENTS]
    scores = correlation**0.5 * shared + (1 - correlation) ** 0.5 * draw.normal(size=shared.shape)
    return list(map(MEAN.rows, scores))


def called_different(comparison):
    return (comparison.p_values[np.triu_indices(len(comparison.scores), 1)] < 0.05).mean()


@pytest.mark.parametrize(
    "options", [{}, {"domains": DOMAINS}, {"rows": LITERARY}], ids=lambda o: "".join(o)
)
def test_equal_systems_differ_one_time_in_twenty(options):
    by_document, by_segment = (Scope.of(ids, **options) for ids in (DOCUMENTS, range(len(DOMAINS))))
    for correlation in 0, 0.3:
        found = compare_in(by_document, equal_systems(correlation), MEAN)
        assert 0.025 < called_different(found) < 0.075
        assert 0.91 < (found.intervals.prod(axis=1) < 0).mean() < 0.99  # They hold the true 0.
    assert called_different(compare_in(by_segment, equal_systems(0.3), MEAN)) > 0.3


def test_randomization_swaps_whole_documents():
    systems, options = equal_systems(0.3, 150), {"test": "randomization", "samples": 400}
    assert 0.025 < called_different(compare(systems, MEAN, documents=DOCUMENTS, **options)) < 0.075
    assert called_different(compare(systems, MEAN, **options)) > 0.3


def test_a_better_system_is_still_found():
    worse, better = equal_systems(0.3, 2)
    better[:, 0] += 0.6
    assert compare([worse, better], MEAN, documents=DOCUMENTS).clusters.tolist() == [2, 1]


@pytest.mark.parametrize("documents", [[n % 5 for n in range(100)], [0] * 90 + [*range(1, 11)]])
def test_too_few_documents_are_drawn_by_segment(documents):
    systems = [each[:100] for each in equal_systems(0, 3)]
    found = compare(systems, MEAN, documents=documents)
    assert (found.resampled == compare(systems, MEAN).resampled).all()
    with pytest.raises(mtkit.InputError, match="one document for each of the 100 segments"):
        compare(systems, MEAN, documents=documents[1:])


def test_files_give_their_documents(tmp_path, cli):
    """One system is better in five documents of eight, which proves nothing."""
    lines = [f"line {n} of this text" for n in range(240)]
    for name, wrong in ("ref", ()), ("a", range(3)), ("b", range(3, 8)):
        write_lines(
            tmp_path / name, [t[:8] if n // 30 in wrong else t for n, t in enumerate(lines)]
        )
    write_lines(tmp_path / "docs", [f"news\tstory-{n // 30}" for n in range(240)])
    segments = (f'<seg id="{n % 30 + 1}">{text}</seg>' for n, text in enumerate(lines))
    bodies = ["<p>" + "".join(next(segments) for _ in range(30)) + "</p>" for _ in range(8)]
    documents = (
        f'<doc id="d{n}"><src lang="de">{body}</src><ref lang="en">{body}</ref></doc>'
        for n, body in enumerate(bodies)
    )
    (tmp_path / "ref.xml").write_text(f'<dataset id="x">{"".join(documents)}</dataset>')

    def p_value(reference, **options):
        found = mtkit.score_files([tmp_path / "a", tmp_path / "b"], tmp_path / reference, **options)
        return found.p_values("wer").iloc[0, 1]

    assert p_value("ref") < 0.01 < 0.2 < p_value("ref.xml")
    assert p_value("ref.xml") == p_value("ref", documents=tmp_path / "docs")
    options = "--ref", "ref", "-m", "wer", "--compare", "--documents", "docs"
    assert "samples of whole documents" in cli("score", "a", "b", *options, cwd=tmp_path).stdout
