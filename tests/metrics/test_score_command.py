"""`mtkit score`, and the file handling behind it."""

import csv
import gzip
import json
import re
import runpy
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from mtkit import add_track, score
from mtkit.base.errors import InputError
from mtkit.formats.documents import Document, Layout
from mtkit.formats.table import write_table
from mtkit.formats.text import write_lines
from mtkit.formats.translations import translate_file
from mtkit.scoring.systems import score_files

REFERENCES = ["the boat is late today", "we wait by the river", "I"]
HYPOTHESES = ["the boat is slow today", "", "I"]


def xml(role, documents, lang="en"):
    text = '<doc id="{0}"><{1} lang="{2}"><p><seg id="1">line {0}</seg></p></{1}></doc>'
    return f"<dataset>{''.join(text.format(id, role, lang) for id in documents)}</dataset>"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name, lines in (("ref.en", REFERENCES), ("heron.en", HYPOTHESES)):
        (tmp_path / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("name", ["ref.en", "heron.en"])
@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.rstrip("\n"),
        lambda text: text + "\n \n",
        *(lambda text, space=space: text.replace(" ", space) for space in "\r\t\f\x85\u2028\xa0"),
    ],
)
def test_files_as_people_save_them(folder, name, resave):
    path = folder / name
    path.write_bytes(resave(path.read_text(encoding="utf-8")).encode())
    (result,) = score_files("heron.en", "ref.en", recipe="raw").results
    assert result.scores == score(HYPOTHESES, REFERENCES, recipe="raw").scores


@pytest.mark.parametrize(
    ("hypotheses", "references", "message"),
    [
        ("a\n", "a\nb\n", "heron.en has 1 line, but ref.en has 2"),
        ("a\nb\nc\n", "a\nb\n", "heron.en has 3 lines, but ref.en has 2"),
        ("", "a\n\n", "heron.en has 0 lines, but ref.en has 1"),
        ("a\nb\nc\n", "a\n\nc\n", "ref.en, line 2: this segment has no reference"),
        ("a\nb\n", "a\n\n", "ref.en, line 2: this segment has no reference"),
        ("", "", "ref.en: there are no segments"),
        ("a\n" + "b " * 50_001, "a\nb\n", "heron.en, line 2: 100,002 characters"),
        ('{"id": 7, "hypothesis": "a"}\n', "a\n", "heron.en: the ids differ"),
        (xml("ref", "12"), xml("ref", "12"), "heron.en has no translations"),
        (xml("hyp", "1"), xml("ref", "12"), "lacks 1 of 2 segments, such as document '2'"),
        (xml("hyp", "1", lang="hi"), "a\nb\n", "heron.en has 1 line"),
    ],
)
def test_mistakes_name_the_file_and_the_line(folder, hypotheses, references, message):
    (folder / "heron.en").write_text(hypotheses, encoding="utf-8")
    (folder / "ref.en").write_text(references, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        score_files("heron.en", "ref.en")


@pytest.mark.parametrize("ending", [b"\n", b"\r"])
def test_a_flood_of_lines_is_refused_before_they_are_split(folder, ending):
    (folder / "flood.gz").write_bytes(gzip.compress(ending * 2**23))
    for files in ("flood.gz", "ref.en"), ("heron.en", "flood.gz"):
        with pytest.raises(InputError, match=r"flood\.gz.* more than the limit of 1,000,000"):
            score_files(*files)


def test_wmt_files_score_as_their_text_does(data):
    whole = data / "wmt21-bn-hi" / "florestest2021.hi-bn.all.xml"
    (reference,) = data.glob("wmt21*/references/*.hi-bn.*")
    plain = score_files(data.glob("wmt21*/system-outputs/*.hi-bn.*"), reference, metrics="chrf")
    expected = {result.name.split(".")[3]: result.scores for result in plain.results}
    for references in (whole, reference):
        found = score_files(whole, references, metrics="chrf").results
        assert {result.name: result.scores for result in found} == expected
    systems = sorted(data.glob("wmt-formats/*msft*"))
    sgml, text = score_files(systems, next(data.glob("wmt-formats/*-ref.de.sgm"))).results
    assert sgml.scores == text.scores


def test_wmt_segments_are_matched_by_id_and_keep_the_documents_order(folder):
    # The translators take turns, and document 4 has no reference, as in a test suite.
    references = xml("ref", "123").replace("<ref", '<ref translator="A"')
    second = references.replace('"2"><ref translator="A"', '"2"><ref translator="B"')
    (folder / "ref.xml").write_text(second, encoding="utf-8")
    (folder / "heron.xml").write_text(xml("hyp", "4321"), encoding="utf-8")
    (folder / "heron.en").write_text("line 1\nline 2\nline 3\n", encoding="utf-8")
    results = score_files(["heron.xml", "heron.en"], "ref.xml", metrics="wer").results
    assert [result["wer"].score for result in results] == [0, 0]
    with pytest.raises(InputError, match="no references in Bangla"):
        score_files("heron.xml", "ref.xml", language="en-bn")


@pytest.mark.parametrize(
    "name", ["run.csv", "run.tsv", "run.xlsx", "run.jsonl", "run.xml", "run.zip", "ids.txt"]
)
def test_what_submit_reads_scores_as_its_text_does(folder, name):
    hypotheses = ["the boat, too", "we wait", "I"]
    expected = score(hypotheses, REFERENCES)
    rows = list(enumerate(zip(hypotheses, REFERENCES, strict=True), 1))
    write_table(
        folder / "ref.csv", [["id", "source", "reference"], *([n, "ক", r] for n, (_, r) in rows)]
    )
    entries = (json.dumps({"id": n, "source": "ক", "target": r}) for n, (_, r) in rows)
    write_lines(folder / "ref.jsonl", entries)
    shuffled = [[str(n), line] for n, (line, _) in reversed(rows)]
    if name == "run.zip":
        with zipfile.ZipFile(folder / name, "w") as archive:
            archive.writestr("run.txt", "\n".join(hypotheses))
    elif name == "ids.txt":
        write_lines(folder / name, (f"{n}\t{line}" for n, line in shuffled))
    elif name in ("run.jsonl", "run.xml"):
        translate_file(folder / "ref.en", folder / name, lambda _: hypotheses, "heron", "en")
    else:
        write_table(folder / name, [["id", "translation"], *shuffled])
    for reference in "ref.en", "ref.csv", "ref.jsonl":
        assert score_files(name, reference).results[0].scores == expected.scores


def test_a_tasks_ids_lie_beside_its_reference(folder):
    layout = Layout("", [Document(id) for id in ("c", "a", "b")])
    (folder / "ref.ids.json").write_text(layout.to_json(), encoding="utf-8")
    rows = sorted(zip("cab", REFERENCES, strict=True))
    write_table(folder / "run.csv", [["id", "translation"], *rows])
    assert score_files("run.csv", "ref.en").results[0]["wer"] == 0


def test_a_second_reference_may_end_in_blanks(folder):
    (folder / "more.en.gz").write_bytes(gzip.compress(b"the boat is slow today\n\n\n\n\n"))
    (result,) = score_files("heron.en", ["more.en.gz", "ref.en"]).results
    assert result["wer"].details["substitutions"] == 0


@pytest.mark.parametrize("line", ["the bo@@ at", "▁the ▁bo at", "1\tthe boat", "a boat </s>"])
def test_leftovers_are_pointed_out(folder, line):
    assert not score_files("heron.en", "ref.en").warnings
    (folder / "heron.en").write_text(f"a\n{line}\nc\n", encoding="utf-8")
    (warning,) = score_files("heron.en", "ref.en").warnings
    assert re.match(r"heron\.en, line 2: .* in 1 of 3 lines", warning)


def test_a_canary_is_scored_with_a_note_unless_other_lines_are_left_out(folder):
    canary = "CANARY GUID 0a1b"
    write_lines(folder / "ref.en", [canary, "we wait", "I"])
    write_lines(folder / "heron.en", [canary, "we wa@@ it", "I"])
    found = score_files("heron.en", "ref.en", metrics="wer", recipe="raw")
    assert found.results[0]["wer"].details["reference_length"] == 6
    assert found.warnings[0].startswith("ref.en, line 1: WMT's canary line is scored")

    write_lines(folder / "ref.en", [canary, "we wait", "NO TRANSLATION AVAILABLE"])
    note, leftover = score_files("heron.en", "ref.en", metrics="wer").warnings
    assert note.startswith("2 of 3 lines are not scored")
    assert leftover.startswith("heron.en, line 2: BPE markers")


def test_systems_get_distinct_names(folder):
    (folder / "a").mkdir()
    (folder / "a" / "heron.en").write_text("a\nb\nc\n", encoding="utf-8")
    paths = ["heron.en", str(Path("a/heron.en")), "ref.en", "ref.en"]
    results = score_files(paths, "ref.en", metrics="wer").results
    assert [result.name for result in results] == [*paths[:3], "ref.en (2)"]


def test_every_format_shows_the_score_and_all_but_csv_the_signature(folder):
    evaluation = score_files(["heron.en", "ref.en"], "ref.en", metrics=["wer", "bleu"])
    for shown in (evaluation, evaluation.compared(samples=50)):
        for format in ("table", "markdown", "latex"):
            for details in (False, True):
                text = shown.render(format, details=details)
                assert "54.55" in text and "tok" in text and ("BLEU-2" in text) == details
    rows = list(csv.DictReader(evaluation.render("csv").splitlines()))
    assert [float(row["wer"]) for row in rows] == pytest.approx([600 / 11, 0])
    rows = list(csv.DictReader(evaluation.render("csv", segments=True).splitlines()))
    assert [float(row["wer"]) for row in rows] == [20, 100, 0, 0, 0, 0]
    rows = list(csv.DictReader(evaluation.compared().render("csv").splitlines()))
    assert [(row["Metric"], bool(row["p"])) for row in rows[:2]] == [("wer", False), ("wer", True)]


def test_verification_notices_a_wrong_score(folder):
    evaluation = score_files("heron.en", "ref.en", metrics=["chrf"])
    scores = evaluation.results[0].scores
    scores["chrf"] = replace(scores["chrf"], score=scores["chrf"].score + 1e-8)
    (difference,) = evaluation.verified().verification.differences
    assert re.match(r"heron\.en: chrf is .*, but sacrebleu \d", difference)


def test_json_with_everything(folder, cli):
    options = ["--compare", "--segments", "--verify", "--format", "json"]
    done = cli("score", "heron.en", "-", "--ref", "ref.en", *options, stdin="\n".join(HYPOTHESES))
    first, second = json.loads(done.stdout)["systems"]
    assert (first["name"], second["name"]) == ("heron.en", "stdin")
    for name, expected in score(HYPOTHESES, REFERENCES).scores.items():
        found = second["scores"][name]
        assert (found["score"], found["signature"]) == (expected.score, expected.signature)
        assert (found["p_value"], len(found["interval"]), len(found["segments"])) == (1, 2, 3)
        assert "p_value" not in first["scores"][name]
    assert re.search(r"18 of 18 .* jiwer \d.* nltk \d.* rouge-score \d.* sacrebleu \d", done.stderr)


def test_bare_numbers(folder, cli):
    options = ["--ref", "ref.en", "-m", "wer,ribes", "-b", "--tokenize", "none"]
    assert cli("score", "heron.en", "ref.en", *options).stdout == "54.55\t64.86\n0.00\t100.00\n"
    lines = score_files("heron.en", "ref.en", metrics="wer").numbers(segments=True)
    assert lines == "20.00\n100.00\n0.00\n"


def test_the_command_fails_when_a_library_disagrees(folder, cli):
    patch = "import jiwer\njiwer.wer = lambda *sides: 0.25\n"
    (folder / "sitecustomize.py").write_text(patch, encoding="utf-8")
    arguments = ["heron.en", "--ref", "ref.en", "-m", "wer", "--verify"]
    done = cli("score", *arguments, fails=True, env={"PYTHONPATH": str(folder)})
    assert "gives 25.0" in done.stderr


@pytest.fixture
def plug_in(folder, monkeypatch):
    """The documented example, installed for the commands that a test starts."""
    guide = (Path(__file__).parents[2] / "docs" / "scoring.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"```python\n(# exact_match\.py\n.*?)```", guide, re.DOTALL)
    (folder / "exact_match.py").write_text(example, encoding="utf-8")
    installed = folder / "exact_match-1.0.dist-info"
    installed.mkdir()
    (installed / "METADATA").write_text("Name: exact-match\nVersion: 1.0\n", encoding="utf-8")
    entry = "[mtkit.metrics]\nexact = exact_match:ExactMatch\n"
    (installed / "entry_points.txt").write_text(entry, encoding="utf-8")
    monkeypatch.setenv("PYTHONPATH", str(folder))


def test_a_plug_in_ranks_a_task_in_results_reports_and_pages(folder, cli, plug_in):
    (folder / "source.bn").write_text("নৌকা দেরি করছে\nআমরা অপেক্ষা করি\nবৃষ্টি পড়ছে\n", "utf-8")
    cli("task", "add", "t", "bn-en", "--test", "source.bn,ref.en")
    rules = folder / "t" / "task.toml"
    text = rules.read_text("utf-8").replace('"chrf++"', '"exact"')
    rules.write_text(text.replace('# ranking_metric = "bleu"', 'ranking_metric = "exact"'), "utf-8")
    cli("submit", "heron.en", "--to", "t", "--team", "heron")
    cli("task", "publish", "t", "--references")
    cli("task", "report", "t", "-o", "findings")
    harness = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "serving_harness.py"))
    with (
        harness["Server"](folder / "t", folder / "log") as server,
        harness["visitor"](server.url) as load,
    ):
        page = load("leaderboard")
    for shown in (
        cli("results", "t").stdout,
        (folder / "findings/report.html").read_text("utf-8"),
        page,
    ):
        assert "Exact match" in shown
        assert "33.33" in shown


def test_the_documented_plug_in(cli, plug_in):
    options = ["--ref", "ref.en", "--compare", "--format", "json"]
    done = cli("score", *options, stdin="\n".join(HYPOTHESES))
    found = json.loads(done.stdout)["systems"][0]["scores"]["exact"]
    assert (found["score"], found["interval"][0]) == (pytest.approx(100 / 3), 0)


def test_a_track_keeps_its_script_and_is_scored_in_it(folder):
    (folder / "test.en").write_text("\n".join(REFERENCES), encoding="utf-8")
    forms = {"ben_Beng": "ক", "mni_Beng": "খ", "mni_Mtei": "ꯀ", "ur-Latn": "k"}
    prepared = {}
    for tag, letter in forms.items():
        path = folder / f"test.{tag.replace('-', '_')}"
        path.write_text("\n".join(f"{letter * n} {letter * 4}" for n in (1, 2, 3)), "utf-8")
        track = add_track("task", f"en-{tag}", test="test").track
        assert track.references("test") == [path.read_text("utf-8").splitlines()]
        scored = score(["a"], ["a"], language=track.target_language, recipe="indictrans2")
        prepared[track.name] = re.search(r"indicnlp-(\w+)", scored["bleu"].signature)[1]
    assert prepared == {"en-bn": "bn", "en-mni": "bn", "en-mni_mtei": "hi", "en-ur_latn": "ur"}
