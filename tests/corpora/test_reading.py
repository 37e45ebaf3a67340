import gzip
import json
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from mtkit.base.errors import InputError
from mtkit.corpora.reading import read_corpus
from mtkit.corpora.tracks import add_track
from mtkit.formats.documents import Layout, SourceText
from mtkit.formats.table import write_table
from mtkit.formats.text import join_lines, read_lines
from mtkit.formats.translations import read_translations, translate_file

BANGLA = ["নৌকা দেরি করছে।", "আমরা অপেক্ষা করি।", "বৃষ্টি পড়ছে।"]
ENGLISH = ["The boat is late.", 'We wait, "calmly".', "It rains."]
OTHER = ["The boat's late.", "", "It is raining."]


def sides(data, languages=("bn", "en"), split="test", columns=()):
    return [side.lines.tolist() for side in read_corpus(data, languages, split, columns).sides]


def write(folder, files):
    for name, lines in files.items():
        data = join_lines(lines).encode()
        (folder / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)


@pytest.mark.parametrize(
    ("data", "source", "target"),
    [
        ("test", "test.bn", "test.en"),
        ("test", "test.bn.gz", "test.EN.gz"),
        ("test", "test_bangla.txt", "test_english.txt"),
        ("test", "test.ben_Beng", "test.eng_Latn"),
        ("test", "test.bn-en.bn", "test.bn-en.en"),
        ("test", "test.bn-en.src.bn", "test.bn-en.ref.A.en"),
        ("test.", "test.bn", "test.en"),
        ("test.en", "test.bn", "test.en"),
        (".", "test.bn", "test.en"),
        ("a.txt,b.txt", "a.txt", "b.txt"),
    ],
)
def test_pairs_of_files(tmp_path, monkeypatch, data, source, target):
    write(tmp_path, {source: BANGLA, target: [*ENGLISH, ""], "train.bn": ["x"], "train.en": ["x"]})
    monkeypatch.chdir(tmp_path)
    assert sides(data) == [BANGLA, ENGLISH]


def test_several_references_keep_their_order(tmp_path):
    write(tmp_path, {"t.bn": BANGLA, "t.en.2": ENGLISH, "t.en.10": OTHER, "t.hi": BANGLA})
    assert sides(tmp_path / "t") == [BANGLA, ENGLISH, OTHER]


def test_an_opus_zip_and_a_prefix_inside_one(tmp_path):
    with zipfile.ZipFile(tmp_path / "bn-en.txt.zip", "w") as archive:
        for name in ("README", "LICENSE", "Tatoeba.bn-en.xml", "Tatoeba.bn-en.ids"):
            archive.writestr(name, "<?xml ?>")
        archive.writestr("Tatoeba.bn-en.bn", join_lines(BANGLA))
        archive.writestr("Tatoeba.bn-en.en", join_lines(ENGLISH))
    assert sides(tmp_path / "bn-en.txt.zip", ("en", "bn")) == [ENGLISH, BANGLA]
    assert sides(tmp_path / "bn-en.txt.zip" / "Tatoeba") == [BANGLA, ENGLISH]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"t.bn": BANGLA}, "There is only: t.bn"),
        ({"t.bn": BANGLA, "t.en": ENGLISH[:2]}, r"t.en has 2 lines, but .*t.bn has 3"),
        ({"t.bn": BANGLA, "t.en": ENGLISH, "t.en.gz": OTHER}, "could mean several files"),
        ({"t.bn": [], "t.en": [""]}, "holds no text"),
        ({"t.bn": BANGLA, "t.en": ["a", "b" * 1_000_001, "c"]}, "line 2: more than the limit"),
    ],
)
def test_faulty_pairs(tmp_path, files, message):
    write(tmp_path, files)
    with pytest.raises(InputError, match=message):
        sides(tmp_path / "t")


@pytest.mark.parametrize("suffix", [".tsv", ".csv", ".xlsx"])
@pytest.mark.parametrize(
    ("top", "columns"),
    [
        ([], ()),
        ([["S.No", "English sentence", "BENGALI", "Source"]], ()),
        ([["My corpus"], [], ["", "target", "source", "origin"]], ()),
        ([["id", "eng_Latn", "ben_Beng", "url"]], ("3", "2")),
        ([["n", "Theirs", "Ours", "From"]], ("ours", "theirs")),
        ([], ("3", "2")),
        ([["", "Target", "Source"], ["n", "English", "Bangla", "From"]], ()),
    ],
)
def test_tables(tmp_path, suffix, top, columns):
    rows = [[str(n), ENGLISH[n], BANGLA[n], "A web site"] for n in range(3)]
    write_table(tmp_path / f"t{suffix}", [*top, *rows])
    assert sides(tmp_path / f"t{suffix}", columns=columns) == [BANGLA, ENGLISH]


def test_a_table_with_references_and_ids(tmp_path):
    rows = zip("aab", BANGLA, ENGLISH, OTHER, strict=True)
    write_table(tmp_path / "t.csv", [["doc_id", "bn", "English", "Reference 2"], *rows])
    assert sides(tmp_path / "t.csv") == [BANGLA, ENGLISH, OTHER]
    layout = read_corpus(tmp_path / "t.csv", ("bn", "en"), "test").layout
    assert layout.keys == [("a", "1"), ("a", "2"), ("b", "1")]


@pytest.mark.parametrize("ids", ["aab", "abc", "aba"])
def test_a_repeated_doc_id_means_the_same_in_a_corpus_a_source_and_a_run(tmp_path, folder, ids):
    path = tmp_path / "t.tsv"
    write_table(path, [["doc_id", "bn", "en"], *zip(ids, BANGLA, ENGLISH, strict=True)])
    if ids == "aba":
        source = SourceText(("bn", "en"), BANGLA, Layout.numbered("", 3))
        for read in (
            lambda: sides(path),
            lambda: translate_file(path, tmp_path / "out.txt", list, "heron", "en", "bn"),
            lambda: read_translations("t.tsv", path.read_bytes(), source),
        ):
            with pytest.raises(InputError, match=r"line 4: .*'a'"):
                read()
        return
    source = add_track(folder, "bn-en", test=path).track.source_text("test")
    assert read_translations("t.tsv", path.read_bytes(), source) == ENGLISH
    translate_file(path, tmp_path / "out.tsv", list, "heron", "en", "bn")
    assert read_translations("out.tsv", (tmp_path / "out.tsv").read_bytes(), source) == BANGLA


def test_a_table_that_could_be_read_two_ways_asks_for_columns(tmp_path):
    write_table(tmp_path / "t.csv", [["Theirs", "Ours"], *zip(ENGLISH, BANGLA, strict=True)])
    with pytest.raises(InputError, match=r"may be a header.*columns='Ours,Theirs'"):
        sides(tmp_path / "t.csv")
    write_table(tmp_path / "t.csv", [["English", "বাংলা"], *zip(ENGLISH, BANGLA, strict=True)])
    with pytest.raises(InputError, match="may be a header"):
        sides(tmp_path / "t.csv")
    write_table(tmp_path / "t.csv", [["Hola amigo", "Hello friend"]] * 3)
    with pytest.raises(InputError, match="columns="):
        sides(tmp_path / "t.csv", ("es", "en"))


@pytest.mark.parametrize(
    "shape", [lambda t: {"refA": {"ref": t}}, lambda t: [{"tgt_lang": "en", "ref": t}]]
)
def test_jsonl_documents_are_cut_into_paragraphs_where_the_reference_agrees(tmp_path, shape):
    entries = [
        {"doc_id": "a", "src_text": "\n\n".join(BANGLA), "refs": shape("\n\n".join(ENGLISH))},
        {"doc_id": "b", "src_text": "\n".join(BANGLA[:2]), "refs": shape("All in one.")},
        {"doc_id": "c", "tgt_lang": "hi_IN", "src_text": "x", "refs": shape("y")},
    ]
    write(tmp_path, {"t.jsonl.gz": map(json.dumps, entries)})
    expected = [[*BANGLA, " ".join(BANGLA[:2])], [*ENGLISH, "All in one."]]
    assert (
        sides(tmp_path / "t.jsonl.gz") == sides(tmp_path / "t.jsonl.gz", split="train") == expected
    )


@pytest.mark.parametrize("split", ["train", "test"])
@pytest.mark.parametrize(
    "shape",
    [
        lambda bn, en: {"translation": {"bn": bn, "en": en}},
        lambda bn, en: {"Bangla": bn, "English": en, "source": "A web site"},
        lambda bn, en: {"Src Text": bn, "target": None, "trg": en},
    ],
)
def test_jsonl_pairs_under_other_keys(tmp_path, shape, split):
    write(tmp_path, {"t.jsonl": map(json.dumps, map(shape, BANGLA, ENGLISH))})
    assert sides(tmp_path / "t.jsonl", split=split) == [BANGLA, ENGLISH]


def test_a_spreadsheets_error_is_no_reference(tmp_path):
    write_table(tmp_path / "t.csv", [["bn", "en"], [BANGLA[0], "#NAME?"]])
    with pytest.raises(InputError, match=r"line 2: #NAME\? is a spreadsheet's error"):
        sides(tmp_path / "t.csv")


def test_a_language_may_name_its_script(tmp_path):
    write(tmp_path, {"t.en-ur_Latn.en": ENGLISH, "t.en-ur_Latn.ur_Latn": OTHER})
    write_table(tmp_path / "t.csv", [["Urdu", "en"], *zip(OTHER, ENGLISH, strict=True)])
    for name in ("t", "t.csv"):
        assert sides(tmp_path / name, ("en", "ur_latn")) == [ENGLISH, OTHER]


CORPORA = {
    "t.csv": 'doc_id,id,bn,en\na,1,এক,one\na,2,দুই,"t,wo"\nb,1,তিন,three\n',
    "t.tsv": "এক\tone\nদুই\ttwo\nতিন\tthree\n",
    "t.jsonl": '{"doc_id":"a","source":"এক\\nদুই","refs":["one\\ntwo"]}\n'
    '{"doc_id":"b","seg_id":1,"translation":{"bn":"তিন","en":"three"}}\n',
    "t.xml": '<dataset><doc id="a"><src lang="bn"><seg id="1">এক</seg><seg id="2">দুই</seg></src>'
    '<ref lang="en"><seg id="1">one</seg><seg id="2">two</seg></ref></doc></dataset>',
}


@pytest.mark.parametrize("name", CORPORA)
def test_a_damaged_corpus_stays_aligned_or_is_refused(tmp_path, name):
    places = st.integers(0, len(CORPORA[name]))

    @settings(max_examples=60)
    @given(places, places, places, st.sampled_from(["train", "test"]))
    def splice(cut, start, end, split):
        text = CORPORA[name]
        (tmp_path / name).write_text(text[:cut] + text[start:end] + text[max(cut, end) :], "utf-8")
        try:
            corpus = read_corpus(tmp_path / name, ("bn", "en"), split)
        except InputError as error:
            assert name in str(error)
        else:
            assert {len(side.lines) for side in corpus.sides} == {len(corpus)}
            assert not corpus.layout or len(set(corpus.layout.keys)) == len(corpus)

    splice()


def test_a_segment_that_is_listed_twice_is_one_line(tmp_path):
    other = '<src lang="hi"><seg id="1">एक</seg><seg id="2">दो</seg></src>'
    write(tmp_path, {"t.xml": [CORPORA["t.xml"].replace("<src", other + "<src")]})
    assert sides(tmp_path / "t.xml") == [["এক", "দুই"], ["one", "two"]]
    entries = [
        {"doc_id": "a", "seg_id": 1, key: text} for key, text in (("bn", "এক"), ("en", "one"))
    ]
    write(tmp_path, {"t.jsonl": map(json.dumps, entries)})
    assert sides(tmp_path / "t.jsonl") == [["এক"], ["one"]]
    write(tmp_path, {"t.jsonl": map(json.dumps, [{"doc_id": "a", "bn": "এক"}, entries[0]])})
    with pytest.raises(InputError, match="line 2: document 'a' is given both whole and"):
        sides(tmp_path / "t.jsonl")


def test_no_test_line_is_lost_or_made_up_in_silence(tmp_path):
    entries = [
        {"src_lang": "bn", "source": s, "target": t} for s, t in zip(BANGLA, ENGLISH, strict=True)
    ]
    entries[1]["src_lang"] = "bn."
    write(tmp_path, {"t.jsonl": map(json.dumps, entries)})
    assert sides(tmp_path / "t.jsonl") == [BANGLA, ENGLISH]
    write(tmp_path, {"t.jsonl": map(json.dumps, [*entries, {"target": "Alone."}])})
    with pytest.raises(InputError, match="'4' has no source"):
        sides(tmp_path / "t.jsonl")
    write_table(tmp_path / "t.csv", [["A title"], *zip(ENGLISH, BANGLA, strict=True)])
    with pytest.raises(InputError, match="line 1: there is no source"):
        sides(tmp_path / "t.csv")


def test_wmt_xml_equals_its_published_text(data):
    folder, name = data / "wmt21-bn-hi", "florestest2021.hi-bn"
    paths = (folder / "sources" / f"{name}.src.hi", folder / "references" / f"{name}.ref.A.bn")
    expected = [[line.strip() for line in read_lines(path)] for path in paths]
    assert sides(folder / f"{name}.all.xml", ("hi", "bn")) == expected
    with pytest.raises(InputError, match="no source text in Bangla, only in hi"):
        sides(folder / f"{name}.all.xml", ("bn", "hi"))


def test_a_real_sgml_submission_equals_its_text(data, folder):
    files = data / "wmt-formats"
    test = f"{files}/newstest2019-ende-src.en.sgm,{files}/newstest2019-ende-ref.de.sgm"
    track = add_track(folder, "en-de", test=test).track
    assert track.references("test") == [read_lines(files / "newstest2019-ende-ref.de.txt")]
    run = files / "newstest2019.msft-WMT19-document-level.6808.en-de.sgm"
    found = read_translations(run.name, run.read_bytes(), track.source_text("test"))
    assert found == [line.strip() for line in read_lines(run.with_suffix(".txt"))]


def test_test_suites_are_left_out_only_when_asked(data, folder):
    files = data / "wmt-formats"
    whole = add_track(folder / "whole", "en-ha", test=files / "sample-src-ref.xml").track.test_set()
    track = add_track(
        folder, "en-ha", test=files / "sample-src-ref.xml", skip_unreferenced=True
    ).track
    found = read_translations(
        "run.xml", (files / "sample-hyp.xml").read_bytes(), track.source_text("test")
    )
    assert len(found) == len(track.sources("test")) == len(whole.scored.lines) < len(whole.lines)
    assert set(found) <= {line.strip() for line in read_lines(files / "sample-hyp.ha")}


@pytest.mark.parametrize(
    ("header", "message"),
    [(["bn", "en", "bn_2"], "could be the source"), (["source", "ref", "output"], "system's")],
)
def test_the_columns_that_a_message_asks_for_are_accepted(tmp_path, header, message):
    write_table(tmp_path / "t.tsv", [header, *zip(BANGLA, ENGLISH, OTHER, strict=True)])
    with pytest.raises(InputError, match=f"{message}.*columns="):
        sides(tmp_path / "t.tsv")
    for columns in (header[:2], ("1", "2")):
        assert sides(tmp_path / "t.tsv", columns=columns) == [BANGLA, ENGLISH]


@pytest.mark.parametrize("other", ["model output", "Machine Translation", "prediction", "system"])
def test_a_systems_output_is_no_reference(tmp_path, other):
    rows = zip(BANGLA, ENGLISH, OTHER, strict=True)
    write_table(tmp_path / "t.tsv", [["source", "translation", other], *rows])
    assert sides(tmp_path / "t.tsv") == [BANGLA, ENGLISH]


def test_no_sheet_of_pairs_is_passed_over(tmp_path):
    workbook = Workbook()
    workbook.active.append(["Made by", "the river project"])
    for title in ("train", "test"):
        sheet = workbook.create_sheet(title)
        for row in (["bn", "en"], *zip(BANGLA, ENGLISH, strict=True)):
            sheet.append(row)
    workbook.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="more than one sheet"):
        sides(tmp_path / "t.xlsx")
    workbook["train"].sheet_state = "hidden"
    workbook.save(tmp_path / "t.xlsx")
    assert sides(tmp_path / "t.xlsx") == [BANGLA, ENGLISH]


def test_files_of_another_direction_or_stage_are_left_out(tmp_path):
    write(tmp_path, {"t.bn-en.src.bn": BANGLA, "t.bn-en.ref.A.en": ENGLISH})
    write(tmp_path, {"t.en-bn.src.en": OTHER, "t.tok-lc.en": OTHER})
    assert sides(tmp_path / "t") == [BANGLA, ENGLISH]
    with pytest.raises(InputError, match=r"lost\.bn: no such file\. "):
        sides(f"{tmp_path / 'lost.bn'},{tmp_path / 't.tok-lc.en'}")


def test_training_jsonl_without_targets_is_named(tmp_path):
    write(tmp_path, {"t.jsonl": [json.dumps({"source": BANGLA[0], "output": ENGLISH[0]})]})
    with pytest.raises(InputError, match='"target"'):
        sides(tmp_path / "t.jsonl", split="train")


def test_an_empty_test_name_does_not_ask_for_a_split(folder, splits):
    with pytest.raises(InputError, match="empty name"):
        add_track(folder, "bn-en", train=splits["train"], test="")
