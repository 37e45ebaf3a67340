"""What a metric may ask for: the source, no reference, untouched text, a model."""

import copy
import pickle  # noqa: TID251
from importlib.metadata import EntryPoint

import pytest

import mtkit
from mtkit.base.errors import InputError
from mtkit.metrics import Metric, Scorer, compare, get_metric, registry, scorer
from mtkit.task.rules import Scoring

SOURCE = ["ab", "abcd", "abcde"]
HYPOTHESES = ["a", "Ａ  b", "abcde"]


class Length(Metric):
    needs_source, needs_reference, uses_recipe = True, False, False
    default_model = "Plain"

    def statistics(self, batch):
        return [[len(a), len(b)] for a, b in zip(batch.as_given[0], batch.sources, strict=True)]

    def reduce(self, sums):
        return 100 * sums[..., 0] / sums[..., 1]


class Slow(Length):
    is_slow = True


@pytest.fixture(autouse=True)
def plugged_in(monkeypatch):
    monkeypatch.setattr(EntryPoint, "load", lambda point: globals()[point.value])
    points = {name.lower(): EntryPoint(name, name, "") for name in ("Length", "Slow")}
    monkeypatch.setattr(registry, "_plug_ins", lambda: points)
    yield
    registry._load.cache_clear()


def test_a_metric_reads_the_source_and_needs_no_reference(monkeypatch):
    monkeypatch.setattr(scorer, "BATCH_SEGMENTS", 2)
    result = mtkit.score(HYPOTHESES, source=SOURCE)
    assert result.segment_scores()["length"].tolist() == [50, 100, 100]
    assert [score.signature for score in result.values()] == ["length|model:Plain|rules:1.1"]
    assert mtkit.score(HYPOTHESES, SOURCE, source=SOURCE)["length"].signature.count("|") == 2
    assert compare([result, result], "length").p_values[0, 1] == 1


def test_the_default_leaves_out_what_is_slow_or_lacks_its_text():
    assert list(Scorer(SOURCE).metrics) == list(registry.DEFAULT_METRICS)
    assert list(Scorer(SOURCE, source=SOURCE).metrics) == [*registry.DEFAULT_METRICS, "length"]
    assert list(Scorer(source=SOURCE, metrics="slow").metrics) == ["slow"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Give references"),
        ({"references": SOURCE, "metrics": "length"}, "'length' needs the source"),
        ({"source": SOURCE, "metrics": "length,bleu"}, "'bleu' needs references"),
        ({"source": SOURCE[:2]}, "hypotheses has 3 segments, but the source has 2"),
        ({"source": SOURCE[:2], "references": SOURCE}, "source has 2 segments"),
        ({"source": []}, "no segments"),
        ({"references": SOURCE, "metrics": "bleu:big"}, "takes no model"),
    ],
)
def test_a_missing_text_is_named(options, message):
    with pytest.raises(InputError, match=message):
        mtkit.score(HYPOTHESES, **options)


def test_a_name_carries_its_model_in_its_own_letter_case():
    result = mtkit.score(HYPOTHESES, source=SOURCE, metrics="LENGTH:Org/Big,length")
    assert list(result) == ["length:Org/Big", "length"]
    assert result["Length:Org/Big"].signature == "length|model:Org/Big|rules:1.1"
    for folder in "/home/heron/big", "~/big/", "../big", "C:\\models\\big":
        assert get_metric(f"length:{folder}").model_label == "big"
    assert get_metric("length:Org/Big").title == "length (Org/Big)"
    assert get_metric("length:/srv/task/models/big").title == "length (models/big)"
    rules = Scoring(metrics=["Length:Org/Big"], ranking_metric="LENGTH:Org/Big")
    assert rules.metrics == (rules.ranking_metric,) == ("length:Org/Big",)


def test_files_with_a_source_and_no_reference(tmp_path):
    sides = '<doc id="{}"><src lang="bn"><p><seg id="1">{}</seg></p></src></doc>'
    xml = "".join(sides.format(*each) for each in enumerate(SOURCE))
    texts = {"a.en": "\n".join(HYPOTHESES), "a.bn": "\n".join(SOURCE), "short.bn": "a"}
    for name, text in (texts | {"a.xml": f"<dataset>{xml}</dataset>"}).items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    for name in "a.bn", "a.xml":
        evaluation = mtkit.score_files(tmp_path / "a.en", source=tmp_path / name, language="bn-en")
        assert evaluation.results[0]["length"].score == pytest.approx(1000 / 11)
    with pytest.raises(InputError, match=r"short\.bn has 1 line.*Name the source"):
        mtkit.score_files(tmp_path / "a.en", tmp_path / "a.bn", source=tmp_path / "short.bn")


@pytest.mark.parametrize("references", [None, ["a b", "我们有书", "我们"]])
def test_a_scorer_can_be_pickled_and_copied(references):
    original = Scorer(references, source=SOURCE, lowercase=True)
    expected = original.score(HYPOTHESES)
    for twin in pickle.loads(pickle.dumps(original)), copy.deepcopy(original), copy.copy(original):
        assert (twin.score(HYPOTHESES), twin.signatures) == (expected, original.signatures)
    assert pickle.loads(pickle.dumps(expected)) == expected
