"""The Python interface."""

import doctest
import json
import re
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import mtkit
from mtkit.base.errors import InputError
from mtkit.metrics import Scorer, get_metric, meteor, scorer, to_frame

REFERENCES = ["the boat is late today", "we wait by the river", "নৌকা আজ দেরিতে আসছে।"]
HYPOTHESES = ["the boats are late today", "by the river we wait", "নৌকা দেরিতে আসছে।"]


@pytest.mark.parametrize(
    ("hypotheses", "references", "message"),
    [
        ("abc", REFERENCES, "hypotheses: expected a list of segments, not a str"),
        (HYPOTHESES, "abc", "references: expected a list of segments, not a str"),
        (HYPOTHESES, [REFERENCES, "abc"], "reference 2: expected a list"),
        (HYPOTHESES, pd.DataFrame({"a": REFERENCES}), "not a DataFrame"),
        (Path("a.en"), REFERENCES, "Path. For a file, use mtkit.score_files"),
        ([Path("a.en")], REFERENCES, "For files, use mtkit.score_files"),
        ({"heron": HYPOTHESES}, REFERENCES, "use mtkit.score_systems"),
        (pd.Series(["a", None, "c"]), REFERENCES, r"line 2: .*fillna"),
        (HYPOTHESES, ["a", 1.5, "c"], "line 2: expected text, not a float"),
        (set(HYPOTHESES), REFERENCES, "not a set"),
        ([line.split() for line in HYPOTHESES], REFERENCES, "line 1: expected text, not a list"),
        (["a", None, "c"], REFERENCES, "line 2: expected text"),
        (HYPOTHESES[:2], REFERENCES, "has 2 segments, but the references have 3"),
        (HYPOTHESES, [[line] for line in REFERENCES], "transposed"),
        (HYPOTHESES, [[line, line] for line in REFERENCES], "transposed"),
        (HYPOTHESES, [REFERENCES, REFERENCES[:2]], "reference 2 has 2 segments"),
        ([], [], "no segments"),
        (["a", "b" * 100_001, "c"], REFERENCES, "line 2: 100,001 characters"),
        (HYPOTHESES, ["a", "b" * 20_001, "c"], "line 2: 20,001 characters"),
    ],
)
def test_mistakes_are_errors_and_never_scores(hypotheses, references, message):
    with pytest.raises(InputError, match=message):
        mtkit.score(hypotheses, references)


def test_any_ordered_collection_will_do():
    expected = mtkit.score(HYPOTHESES, REFERENCES)
    for kind in (tuple, iter, np.array, pd.Series):
        assert mtkit.score(kind(HYPOTHESES), kind(REFERENCES)) == expected
        assert mtkit.score(HYPOTHESES, [kind(REFERENCES)]) == expected


def test_metric_names():
    assert list(Scorer(REFERENCES, metrics=["chrF++", "ROUGE-L"]).signatures) == [
        "chrf++",
        "rouge-l",
    ]
    with pytest.raises(InputError, match="Did you mean 'meteor'"):
        Scorer(REFERENCES, metrics=["metoer"])


def test_results_become_frames():
    judge = Scorer(REFERENCES, metrics=["wer", "chrf"])
    results = [judge.score(HYPOTHESES, "heron"), judge.score(REFERENCES, "egret")]
    assert to_frame(results).loc["egret"].to_dict() == {"wer": 0, "chrf": 100}
    assert results[0].to_frame(segments=True)["wer"].to_dict() == {0: 40, 1: 80, 2: 20}


def test_segment_scores_line_up_with_a_filtered_frame():
    frame = pd.DataFrame({"heron": HYPOTHESES, "reference": REFERENCES}).iloc[[2, 0]]
    scores = mtkit.score(frame["heron"], frame["reference"]).to_frame(segments=True)
    assert frame.join(scores)["wer"].to_dict() == {2: 20, 0: 40}
    several = mtkit.score_systems(frame, frame["reference"]).to_frame(segments=True)
    assert several.loc["heron"].equals(scores)


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA])
def test_pandas_missing_values_are_absent_references(missing):
    expected = mtkit.score(HYPOTHESES, [REFERENCES, ["", "nan", ""]])
    assert mtkit.score(HYPOTHESES, [REFERENCES, [missing, "nan", missing]]) == expected


def test_a_result_is_a_mapping_of_scores_that_format_as_numbers():
    result = mtkit.score(HYPOTHESES, REFERENCES, metrics="wer,chrf")
    assert {name: f"{score:.0f}" for name, score in result.items()}["wer"] == "47"
    assert ("chrF" in result, "bleu" in result, len(result)) == (True, False, 2)


def test_a_score_is_a_number():
    result = mtkit.score(HYPOTHESES, REFERENCES, metrics="wer,chrf")
    wer = result["wer"]
    assert (round(wer, 1), wer < result["chrf"], wer > 46, wer - 700 / 15) == (46.7, True, True, 0)
    assert json.loads(json.dumps(dict(result))) == result.to_dict()
    assert {type(value) for value in result.to_dict().values()} == {float}


def test_several_systems_show_and_compare_themselves():
    systems = {"<b>heron": iter(HYPOTHESES), "egret": ["▁a"] * 3}
    evaluation = mtkit.score_systems(systems, REFERENCES, metrics=["wer"]).compared(seed=1)
    assert evaluation.results[0]["wer"] == mtkit.score(HYPOTHESES, REFERENCES)["wer"]
    for shown in (repr(evaluation), evaluation._repr_markdown_()):
        assert "46.67" in shown and "subword markers" in shown
    assert "<b>" not in evaluation._repr_markdown_()
    expected = evaluation.to_json()["systems"][1]["scores"]["wer"]
    row = [expected["score"], *expected["interval"], expected["p_value"]]
    assert evaluation.to_frame().loc["egret"].tolist() == row
    assert evaluation.p_values("WER").loc["egret", "<b>heron"] == expected["p_value"]
    for mistake in (HYPOTHESES, pd.Series(HYPOTHESES), {}):
        with pytest.raises(InputError, match="name: hypotheses"):
            mtkit.score_systems(mistake, REFERENCES)


@pytest.mark.parametrize("package", ["mtkit", "mtkit.metrics"])
def test_completion_offers_the_public_names(package):
    module = import_module(package)
    assert dir(module) == sorted(module.__all__)
    assert all(hasattr(module, name) for name in module.__all__)


def test_the_guides_examples_run(monkeypatch, tmp_path):
    guide = (Path(__file__).parents[2] / "docs" / "scoring.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    for name, lines in ("test.en", REFERENCES), ("baseline.en", HYPOTHESES), ("mine.en", "abc"):
        Path(name).write_text("\n".join(lines), encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", guide.partition("## Adding")[0], re.DOTALL)
    exec("".join(examples), {})
    assert Path("analysis.html").is_file()
    assert doctest.testmod(scorer) == (0, 1)


def test_text_with_every_private_use_character_is_scored():
    characters = "".join(map(chr, range(0xF0000, 0x110000)))
    hypotheses = [f"{characters[start::16]}. a" for start in range(16)]
    result = mtkit.score(hypotheses, ["b . a"] * 16, metrics=["wer", "sacrebleu"])
    assert result["wer"].details["substitutions"] == 16
    assert result["sacrebleu"].details["hypothesis_length"] == 48


def test_a_system_that_fails_does_not_fail_the_next(monkeypatch):
    stems = {"cats": "cat", "cat": "cat"}
    monkeypatch.setattr(meteor, "_stemmer", lambda: SimpleNamespace(stem=stems.__getitem__))
    judge = Scorer(["cats"], metrics=["meteor"])
    with pytest.raises(KeyError):
        judge.score(["cow"])
    assert judge.score(["cat"])["meteor"].score == 50


def test_a_subset_of_statistics_gives_the_subsets_score():
    whole, part = mtkit.score(HYPOTHESES, REFERENCES), mtkit.score(HYPOTHESES[1:], REFERENCES[1:])
    for name, score in whole.scores.items():
        sums = np.array([[score.statistics[1:].sum(axis=0), score.statistics.sum(axis=0)]])
        assert get_metric(name).reduce(sums)[0] == pytest.approx([part[name].score, score.score])


def test_batches_threads_and_fresh_vocabularies_change_nothing(monkeypatch, generated):
    references, system = generated
    systems = [system(errors / 10) for errors in range(8)]
    expected = [mtkit.score(lines, references) for lines in systems]
    monkeypatch.setattr(scorer, "BATCH_SEGMENTS", 33)
    monkeypatch.setattr(scorer, "KEPT_SEGMENTS", 66)
    monkeypatch.setattr(scorer, "VOCABULARY_CHARACTERS", 2_000)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(Scorer(references).score, systems)) == expected


def test_a_long_lived_scorer_stops_growing(monkeypatch):
    monkeypatch.setattr(scorer, "VOCABULARY_CHARACTERS", 50_000)
    judge = Scorer(["a b c"], metrics=["wer"])
    judge.score(["a, b"])
    tracemalloc.start()
    for system in range(100):
        judge.score([" ".join(f"{system}-long-new-word-{n}" for n in range(300))])
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 2_000_000


def test_each_use_imports_only_what_it_needs():
    script = """
import sys, numpy, mtkit
from mtkit.metrics import compare
scorer = mtkit.Scorer(["cat"])
compare([numpy.ones((3, 10))] * 2, "bleu")
assert "numba" not in sys.modules
assert scorer.score(["cats"])["meteor"] == 50
assert not {"torch", "streamlit", "pandas", "nltk", "scipy.stats"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
