"""Test sets as WMT publishes them: documents, domains, paragraphs, a canary and test suites."""

import gzip
import json
import shutil
import zipfile
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mtkit
from mtkit.base.errors import InputError
from mtkit.base.refusals import BadFile, SuspectFile
from mtkit.demo.grammar import generate
from mtkit.formats.documents import may_be
from mtkit.formats.testset import NO_REFERENCE
from mtkit.formats.text import join_lines, line_by_line, read_lines, unlisted, write_lines
from mtkit.formats.translations import read_translations, translate_file
from mtkit.formats.wmt import read_xml
from mtkit.ranking.standings import standings
from mtkit.report.export.wmt import export_wmt
from mtkit.report.runs import systems_of
from mtkit.submissions.intake import Upload, check, submit
from mtkit.task import Task
from mtkit.task.teams import ORGANIZER

BANGLA, ENGLISH = (list(side) for side in zip(*generate(401), strict=True))
BANGLA[0] = ENGLISH[0] = "CANARY GUID 0a1b"
DOCUMENTS = [
    "canary\tcanary",
    *(f"{'news' if n < 120 else 'speech'}\tdoc-{n // 10}" for n in range(200)),
    *(f"None\ttsuite_bn-en_idioms_{n}" for n in range(200)),
]
SCORED = slice(1, 201)


def enter(folder, content, name="run.txt", team="heron", track=None):
    content = content if isinstance(content, str) else join_lines(content)
    return submit(Task.open(folder), ORGANIZER, Upload(name, content.encode(), track, team=team))


def chrf(receipt):
    return receipt.scores["chrf++"]


def jsonl(*entries):
    return "".join(json.dumps(entry) + "\n" for entry in entries)


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_lines(tmp_path / "test.bn", BANGLA)
    write_lines(tmp_path / "test.en", [*ENGLISH[:201], *[NO_REFERENCE] * 200])
    write_lines(tmp_path / "test.docs", DOCUMENTS)
    return tmp_path


@pytest.fixture
def track(files):
    return mtkit.add_track("task", "bn-en", test="test", documents="test.docs").track


def test_rows_of_statistics_are_the_scored_lines(files):
    added = mtkit.add_track("task", "bn-en", test="test", documents="test.docs")
    test = added.track.test_set()
    assert (test.lines, test.layout.scored_lines) == (BANGLA, list(range(1, 201)))
    assert test.scored.references == [ENGLISH[SCORED]]
    found = [f"{each.domain}\t{each.id}" for each in test.scored.layout.line_documents]
    assert found == DOCUMENTS[SCORED]
    assert "test suites (200, from line 202)" in str(added)
    assert "news 120, speech 80" in added.track.card_path.read_text("utf-8")


@pytest.mark.parametrize("missing", ["", NO_REFERENCE])
def test_no_documents_are_needed_to_leave_lines_unscored(files, missing):
    write_lines(files / "test.en", [*ENGLISH[:201], *[missing] * 200])
    test = mtkit.add_track("task", "bn-en", test="test").track.test_set()
    assert test.scored.lines == BANGLA[SCORED]
    write_lines(files / "test.en", [missing] * 401)
    with pytest.raises(InputError, match="no test segment can be scored"):
        mtkit.add_track("other", "bn-en", test="test")


def test_a_documents_file_may_come_from_a_spreadsheet(track, files):
    rows = ('"{}";"{}"\r'.format(*line.split("\t")) for line in DOCUMENTS)
    (files / "docs.csv").write_text("\n".join(["\ufeffDomain;Document", "", *rows]), "utf-8")
    again = mtkit.add_track("again", "bn-en", test="test", documents="docs.csv").track
    assert again.test_set() == track.test_set()


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (DOCUMENTS[1:], "400 rows, but test has 401"),
        ([line.replace("\t", " ") for line in DOCUMENTS], "line 1: there is no document id"),
        ([*DOCUMENTS[:-1], "news\tdoc-0"], "line 401: document 'doc-0' appears again"),
    ],
)
def test_a_faulty_documents_file_is_named(files, lines, message):
    write_lines(files / "test.docs", lines)
    with pytest.raises(InputError, match=f"test.docs.*{message}"):
        mtkit.add_track("task", "bn-en", test="test", documents="test.docs")
    assert not (files / "task").exists()


@pytest.mark.parametrize(
    ("suite", "remark"),
    [
        (ENGLISH[201:], ""),
        ([], "line 202: blank"),
        ([""] * 200, "line 202: blank"),
        ([*ENGLISH[201:300], "Added.", *ENGLISH[300:-1]], "line 30"),
        (BANGLA[201:], ""),
        (["@@ " * 10_000] * 200, ""),
    ],
    ids=["sound", "left out", "blank", "shifted", "untranslated", "looping"],
)
def test_a_suite_changes_no_score_and_refuses_no_run(track, suite, remark):
    receipt = enter("task", ["Anything", *ENGLISH[SCORED], *suite])
    assert (chrf(receipt), receipt.run.doubts) == (100, ())
    assert remark in "".join(receipt.remarks)
    assert len(receipt.remarks) == bool(remark)


def test_a_fault_in_scored_lines_has_its_own_line_number(track):
    with pytest.raises(SuspectFile, match="line 2: blank, as are 150 of the 200"):
        enter("task", [ENGLISH[0], *[""] * 150, *ENGLISH[151:]])
    with pytest.raises(SuspectFile, match=r"line 10[012]: the lines are shifted"):
        enter("task", [*ENGLISH[:100], *ENGLISH[101:], ""])
    with pytest.raises(BadFile, match="400 lines"):
        enter("task", ENGLISH[:-1])


def test_a_lost_line_is_not_taken_for_one_that_is_not_scored(files):
    write_lines(files / "test.en", [*ENGLISH[:9], "", *ENGLISH[10:]])
    mtkit.add_track("task", "bn-en", test="test")
    with pytest.raises(BadFile, match="400 lines"):
        enter("task", ENGLISH[:-1])


def test_a_participant_checks_as_the_organizer_does(track, files, cli):
    mtkit.release("task", "task.zip")
    zipfile.ZipFile("task.zip").extractall("copy")
    assert read_lines(files / "copy/public/bn-en/test.bn") == BANGLA
    write_lines(files / "run.txt", [*ENGLISH[:201], *[""] * 200])
    assert "line 202: blank" in cli("check", "run.txt", "--task", "copy").stderr


def test_xml_may_leave_suites_out_and_the_export_gives_them_to_their_owners(track, files):
    enter("task", ENGLISH)
    export_wmt("task", "out")
    suite = read_xml("", (files / "out/suites/idioms/bn-en.all.xml").read_bytes())
    texts = {label: list(each.segments.values()) for label, each in suite.versions.items()}
    assert texts == {("src", "bn", ""): BANGLA[201:], ("hyp", "en", "heron"): ENGLISH[201:]}

    again = mtkit.add_track("again", "bn-en", test="out/bn-en.all.xml").track
    assert again.test_set().scored.layout.line_documents[-1].domain == "speech"
    whole = (files / "out/bn-en.all.xml").read_text("utf-8")
    general = whole[: whole.index('<doc id="tsuite')] + "</dataset>"
    assert chrf(enter("again", general, "run.xml")) == 100


def test_score_agrees_with_the_task_and_keeps_the_line_numbers(track, files):
    lines = [line if n % 3 else "The boat." for n, line in enumerate(ENGLISH)]
    write_lines(files / "run.txt", lines)
    expected = chrf(enter("task", lines))
    export_wmt("task", "out")
    for reference in "test.en", "out/bn-en.all.xml", track.reference_path("test"):
        found = mtkit.score_files("run.txt", reference, language="bn-en", metrics="chrf++")
        assert found.results[0]["chrf++"].score == expected
    found = mtkit.score_files("run.txt", "test.en", metrics="chrf")
    assert found.render("csv", segments=True).splitlines()[1].startswith("run.txt,2,")

    task = Task.open("task")
    board = standings(task, track, ORGANIZER)
    systems = systems_of(task, ORGANIZER, board, [board.entries[0].run])
    assert "line 2<" in systems.example(0, 0)


def test_a_finished_task_is_replayed_in_both_directions(files):
    mtkit.add_track("task", "bn-en", test="test")
    with pytest.raises(InputError, match="add both with `keep_leaks=True`"):
        mtkit.add_track("task", "en-bn", test="test", keep_leaks=True)
    for pair, lines in ("bn-en", ENGLISH), ("en-bn", BANGLA):
        added = mtkit.add_track("task", pair, test="test", keep_leaks=True, replace=True)
        assert added.track.test_set().layout.scored_lines == list(range(1, 201))
        assert chrf(enter("task", lines, track=pair)) == 100
    assert "public/en-bn/test.en" in mtkit.release("task", "task.zip")


def document(pair, name, **fields):
    return {"doc_id": f"{pair}_#_speech_#_{name}", **fields}


@pytest.fixture
def paragraphs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = "Hello.\r\n We wait.\n\nIt rains."
    (tmp_path / "test.jsonl").write_text(
        jsonl(
            document("en-sr_Cyrl_RS", "a", src_text=source, refs={"A": {"ref": "Да.\n\nКиша."}}),
            document("en-sr_Latn_RS", "a", src_text=source, refs=["Zdravo.\nČekamo.\n\nKiša."]),
            document("cs-sr_Latn_RS", "a", src_text="Ahoj.", refs=["Ćao."]),
            document(
                "en-sr_Latn_RS", "b", src_text="A.\n\nB.", collection_id="testsuites", refs={}
            ),
        )
    )
    return mtkit.add_track("task", "en-sr_Latn", test="test.jsonl").track


RUN = jsonl(
    document("en-sr_Cyrl_RS", "a", hypothesis="Да."),
    document("cs-sr_Latn_RS", "a", hypothesis="Ćao."),
    document("en-sr_Latn_RS", "a", hypothesis="Zdravo.\nČekamo.\n\nKiša."),
    document("en-sr_Latn_RS", "b", hypothesis="Both in one."),
)


def test_a_paragraph_is_one_segment_in_every_form_of_run(paragraphs, tmp_path):
    test = paragraphs.test_set()
    assert test.lines == ["Hello. We wait.", "It rains.", "A.", "B."]
    assert test.scored.references == [["Zdravo. Čekamo.", "Kiša."]]
    runs = {
        "run.jsonl": RUN,
        "flat.jsonl": RUN.replace(".\\n\\u010c", ". \\u010c"),
        "run.txt": "Zdravo. Čekamo.\nKiša.\nA\nB\n",
    }
    for name, content in runs.items():
        assert chrf(enter("task", content, name)) == 100
        (tmp_path / name).write_text(content, "utf-8")
    hidden = "task/private/en-sr_latn/test.sr_latn"
    for reference in "test.jsonl", hidden, shutil.copy(hidden, f"{hidden}.2"):
        found = mtkit.score_files(runs, reference, language="en-sr_Latn", metrics="chrf")
        assert [result["chrf"].score for result in found.results] == [100] * 3
    (tmp_path / f"{hidden}.2").unlink()
    with pytest.raises(InputError, match=r"several pairs \(cs-sr_Latn_RS, en-sr_Cyrl_RS"):
        mtkit.score_files("run.txt", "test.jsonl")
    assert chrf(enter("task", RUN.replace('"Both in one."', "null"), "run.jsonl")) == 100
    with pytest.raises(BadFile, match="has 3 paragraphs, and its source has 2"):
        enter("task", RUN.replace("Zdravo.", "Zdravo.\\n"), "run.jsonl")


def test_line_breaks_survive_release_translation_and_export(paragraphs, tmp_path):
    def shout(texts):
        return line_by_line(lambda lines: [f"<{line}>" for line in lines], texts)

    mtkit.release("task", "task.zip")
    zipfile.ZipFile("task.zip").extractall("copy")
    expected = "<Hello.>\n<We wait.>\n\n<It rains.>"
    for name in "test.en", "source.test.jsonl":
        source = tmp_path / "copy/public/en-sr_latn" / name
        translate_file(source, tmp_path / "run.jsonl", shout, "heron", "sr_latn", "en")
        translate_file(source, tmp_path / "run.txt", shout, "heron", "sr_latn", "en")
        assert json.loads(read_lines(tmp_path / "run.jsonl")[0])["hypothesis"] == expected
        assert read_lines(tmp_path / "run.txt")[0] == "<Hello.> <We wait.>"
    enter("task", (tmp_path / "run.jsonl").read_text("utf-8"), "run.jsonl")
    export_wmt("task", "out")
    general, suite = map(json.loads, read_lines(tmp_path / "out/en-sr_latn.runs.jsonl"))
    assert (general["hypothesis"], general["system"]) == (expected, "heron")
    assert json.loads((tmp_path / "out/suites/speech/en-sr_latn.runs.jsonl").read_bytes()) == suite


LINE = st.text('ab "\\<ক', min_size=1).map(str.strip).filter(bool)
PARAGRAPHS = st.lists(st.lists(LINE, min_size=1, max_size=3).map("\n".join), min_size=1, max_size=4)


def test_any_paragraphs_come_back_as_they_were_sent(tmp_path):
    @settings(max_examples=40)
    @given(st.lists(PARAGRAPHS, min_size=1, max_size=3))
    def round_trip(documents):
        texts = ["\n\n".join(each) for each in documents]
        entries = ({"doc_id": n, "src_text": text} for n, text in enumerate(texts))
        (tmp_path / "in.jsonl").write_text(jsonl(*entries))
        seen = []
        translate_file(
            tmp_path / "in.jsonl", tmp_path / "out.jsonl", lambda s: seen.extend(s) or s, "", "en"
        )
        assert seen == [paragraph for each in documents for paragraph in each]
        assert [json.loads(x)["hypothesis"] for x in read_lines(tmp_path / "out.jsonl")] == texts

    round_trip()


@pytest.mark.parametrize(
    ("tag", "language", "expected"),
    [
        ("sr_Latn_RS", "sr_latn", True),
        ("sr_Cyrl_RS", "sr_latn", False),
        ("sr-Latn", "sr", False),
        ("sr", "sr_latn", True),
        ("zh-Hans-CN", "zh", True),
        ("hin_Deva", "hi", True),
        ("quy", "lus", False),
    ],
)
def test_a_tag_must_agree_in_script(tag, language, expected):
    assert may_be(tag, language) is expected


def test_a_tag_that_is_no_language_is_taken_only_for_want_of_another(tmp_path):
    def tagged(role, language, text):
        return f'<{role} lang="{language}" system="{language}"><seg id="1">{text}</seg></{role}>'

    for others, name in ("", "us"), (tagged("hyp", "lus", "Lawng"), "lus"):
        body = tagged("ref", "lus", "Lawng") + tagged("hyp", "us", "Lawng") + others
        (path := tmp_path / "all.xml").write_text(f'<dataset><doc id="a">{body}</doc></dataset>')
        found = mtkit.score_files(path, path, language="en-lus", metrics="chrf")
        assert [result.name for result in found.results] == [name]


def test_json_lists_of_strings_are_read_as_their_text(files):
    for language, lines in ("bn", BANGLA), ("en", ENGLISH):
        write_lines(files / f"lists.{language}", (json.dumps([line]) for line in lines[1:]))
    track = mtkit.add_track("task", "bn-en", test="lists").track
    assert track.references("test") == [ENGLISH[1:]]
    for name in "run.txt", "run.jsonl":
        assert chrf(enter("task", read_lines(files / "lists.en"), name, team=name)) == 100
    for lines in ['["a"]', "b"], ['["a", 1]'], ['["\\ud800"]'], ['["Go," he said.]']:
        assert unlisted(lines) == lines


def test_spelling_that_the_reference_shares_is_not_doubted(files):
    sources, targets = zip(*generate(1500), strict=True)
    respelled = [line.translate(str.maketrans("aeiou", "uoaie")) for line in targets[:300]]
    for name, lines in {"train.bn": sources[300:], "train.en": targets[300:]}.items():
        write_lines(files / name, lines)
    write_lines(files / "test.bn", sources[:300])
    write_lines(files / "test.en", targets[:300])
    mtkit.add_track("usual", "bn-en", train="train", test="test")
    with pytest.raises(SuspectFile, match="does not look like English"):
        enter("usual", respelled)
    write_lines(files / "test.en", respelled)
    mtkit.add_track("task", "bn-en", train="train", test="test")
    assert chrf(enter("task", respelled)) == 100
    with pytest.raises(SuspectFile, match="Bengali script"):
        enter("task", Random(0).sample(sources[300:], 300))


def test_wmt24s_systems_are_taken_and_real_faults_are_told(data, tmp_path):
    def verdicts(folder, pair):
        source, reference, documents, *runs = (
            path
            for kind in ("sources/", "references/", "documents/", "system-outputs/")
            for path in sorted(
                (data / "wmt24" / folder).glob(f"{kind}{pair}{'/' * ('y' in kind)}*")
            )
        )
        track = mtkit.add_track(
            tmp_path, pair, test=f"{source},{reference}", documents=documents
        ).track
        for path in runs:
            upload = Upload(path.name, path.read_bytes(), insist=True)
            yield path.name.partition(".txt")[0], check(upload, track, "test")

    found = dict(verdicts("txt-ts", "en-is"))
    assert [each.doubts for each in found.values()] == [[]] * 5
    assert [name for name, each in found.items() if each.remarks] == ["Dubformer", "Mistral-Large"]
    assert "line 9329: the lines are shifted" in found["Dubformer"].remarks[0]
    receipt = enter(tmp_path, found["Claude-3.5"].lines, track="en-is")
    assert round(chrf(receipt), 1) == 47.4
    assert [name for name, each in verdicts("txt", "en-ja") if each.doubts] == ["DLUT-GTCOM"]


def test_wmt25s_outputs_have_332_paragraphs(data, tmp_path):
    """Its source is not among the data, so two real outputs stand in for a test set."""

    def output(name):
        return gzip.decompress((data / f"wmt25/systems/{name}.jsonl.gz").read_bytes())

    sources, references = (map(json.loads, output(n).splitlines()) for n in ("AMI", "CGFOKUS"))
    texts = {each["doc_id"].partition("#")[2]: each["hypothesis"] for each in sources}
    entries = (
        {"doc_id": id, "src_text": texts[id.partition("#")[2]], "refs": [text]}
        for id, text in ((each["doc_id"], each["hypothesis"]) for each in references)
    )
    (tmp_path / "test.jsonl").write_text(jsonl(*entries))
    track = mtkit.add_track(tmp_path / "task", "en-uk", test=tmp_path / "test.jsonl").track
    assert len(read_translations("", output("Algharb"), track.source_text("test"))) == 332
    assert chrf(enter(track.folder, output("CGFOKUS").decode())) == 100
    assert 50 < chrf(enter(track.folder, output("Algharb").decode())) < 100
