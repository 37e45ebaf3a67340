import bz2
import gzip
import io
import json
import lzma
import tarfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from mtkit.base.errors import InputError
from mtkit.formats.documents import Document, Layout
from mtkit.formats.text import read_lines, write_lines
from mtkit.formats.translations import read_translations, translate_file
from mtkit.formats.wmt import read_xml, write_xml
from mtkit.task import Track

SUFFIXES = [".txt", ".tsv", ".csv", ".xlsx", ".xml", ".sgm", ".jsonl"]
KINDS = ["numbered", "row ids", "documents", "one document", "whole documents"]
LINES = ['"One", <b> & 1', "", "=2\tand &amp; two", "- four; চার"]


def read(text, track, name="run.tsv"):
    return read_translations(name, text.encode(), track.source_text("test"))


def write(path, lines, track, system="heron"):
    translate_file(track.source_path("test"), path, lambda _: lines, system, "en", "bn")


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("kind", KINDS)
def test_every_format_round_trips_however_it_is_packed(tracks, zipped, tmp_path, kind, suffix):
    path = tmp_path / f"run{suffix}"
    write(path, LINES, tracks[kind], 'he<"ron')
    data = path.read_bytes()
    forms = {
        path.name: data,
        f"{path.name}.gz": gzip.compress(data),
        "heron.zip": zipped({f"heron/{path.name}": data, "README.md": b"Ours"}),
        "misnamed.txt": data,
    }
    if suffix != ".xlsx":
        forms[path.name.upper()] = b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")
    for name, content in forms.items():
        assert read_translations(name, content, tracks[kind].source_text("test")) == LINES, name


SEGMENT = st.text(st.characters(categories=["L", "M", "N", "P", "S"], include_characters=' "<&,'))


@settings(max_examples=60)
@given(
    lines=st.lists(SEGMENT.map(str.strip), min_size=4, max_size=4),
    kind=st.sampled_from(KINDS),
    suffix=st.sampled_from([".tsv", ".csv", ".xml", ".sgm", ".jsonl"]),
)
def test_any_text_round_trips(tracks, lines, kind, suffix):
    path = tracks[kind].folder / f"run{suffix}"
    write(path, lines, tracks[kind])
    assert (
        read_translations(path.name, path.read_bytes(), tracks[kind].source_text("test")) == lines
    )


@pytest.mark.parametrize(
    ("kind", "name", "text"),
    [
        ("numbered", "run.tsv", "ID\tTranslation\n4\td\n1\ta\n3\tc\n2\tb\n"),
        ("numbered", "run.txt", "2\tb\n1\ta\n3\tc\n4\td\n"),
        ("numbered", "run.csv", ",hypothesis\n1,b\n0,a\n2,c\n3,d\n"),
        ("numbered", "run.csv", "source,English\nএক,a\nদুই,b\nতিন,c\nচার,d\n"),
        ("numbered", "run.txt", "id,mt\n2.0,b\n1,a\n3,c\n4,d\n"),
        ("numbered", "run.json", json.dumps([{"id": n, "pred": c} for n, c in enumerate("abcd")])),
        ("numbered", "run.txt", "2|b\n1|a\n3|c\n4|d\n"),
        ("numbered", "run.csv", "id,target,Predicted text\n1,w,a\n2,x,b\n3,y,c\n4,z,d\n"),
        ("numbered", "run.csv", "id,English Translation\n1,a\n2,b\n3,c\n4,d\n"),
        (
            "numbered",
            "run.txt",
            json.dumps([{"ID": n + 1.0, "en": "x", "predicted": c} for n, c in enumerate("abcd")]),
        ),
        ("numbered", "run.jsonl", "".join(f'\ufeff{{"mt": "{c}"}}\n' for c in "abcd")),
        ("row ids", "run.csv", "s-1;d\ns-2;b\ns-5;c\ns-9;a\n"),
        ("one document", "run.csv", "id,output\n8,d\n7,c\n6,b\n5,a\n"),
        ("documents", "run.csv", "id,output\n4,d\n3,c\n2,b\n1,a\n"),
        (
            "whole documents",
            "run.jsonl",
            '{"doc_id":"b","hypothesis":"d"}\n{"doc_id":"a","tgt_lang":"hi","hypothesis":"x"}\n'
            '{"doc_id":"a","hypothesis":"a\\nb\\n\\nc"}',
        ),
    ],
)
def test_ids_decide_the_order(tracks, kind, name, text):
    assert read(text, tracks[kind], name) == ["a", "b", "c", "d"]


def test_blank_lines_of_plain_text_are_segments(tracks):
    assert read("\n1\n\n4\n", tracks["numbered"], "run.txt") == ["", "1", "", "4"]


def xml(body):
    return f'<?xml version="1.0"?>\n<dataset id="x">\n<doc id="ferry">{body}</doc></dataset>'


HYP = '<hyp lang="{}" system="{}"><p><seg id="5">a</seg></p></hyp>'


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        ("numbered", "id\tmt\n1\ta\n2\tb\n2\tc\n4\td\n", "line 4: id '2' appears twice"),
        ("numbered", "id\tmt\n1\ta\n2\tb\n4\td\n", "1 missing, such as id '3'"),
        ("numbered", "id\tmt\n1\ta\n\tb\n", "line 3: the id is missing"),
        ("row ids", "id\tmt\n1\ta\n2\tb\n3\tc\n4\td\n", "4 not in the source"),
        ("numbered", "one, two\nthree four\n", "no row names the columns"),
        ("one document", xml(HYP.format("en", "a") + HYP.format("en", "b")), "several systems"),
        ("one document", xml(HYP.format("hi", "a")), "in English, only in hi"),
        ("one document", xml(HYP.format("en", "a")), "3 missing, such as document 'ferry', seg"),
        ("one document", xml('<src><seg id="5">a</seg></src>'), "no translations"),
        ("one document", xml("<hyp><seg id='5'>a & b</seg></hyp>"), "line 3: this is not well-f"),
        ("one document", xml("<a>" * 40), "nested deeper"),
        ("one document", '<tstset><doc docid="a">\n<seg id=1>a\n<seg id=2>', "line 3: a <seg>"),
        (
            "whole documents",
            '{"doc_id":"a","hypothesis":"x"}',
            "1 paragraphs, and its source has 3",
        ),
        ("numbered", '{"id":1,"pred":"a"}\n{"id":2,', "line 2: this is not JSON"),
        ("numbered", '{"id":1,"pred":"\\ud800"}', "line 1: this is not JSON"),
        ("numbered", '{"id":' + "[" * 100_000, "line 1: this is not JSON"),
        ("numbered", '{"id":1,"pred":null}', "line 1: no text"),
        ("shuffled from 0", ",mt\n0,a\n1,b\n2,c\n3,d\n", "Name it 'id'"),
        ("numbered", "mt\na\n\nc\nd\n", "no ids, and 3 translations for 4"),
        ("numbered", "id,translation,prediction\n1,a,b\n", "line 1: any of translation, pred"),
        ("numbered", "id,ours\n1,a\n", "line 1: no column is called translation, and 'ours'"),
        ("numbered", "%PDF-1.4", "is a PDF"),
    ],
    ids=lambda value: value[:30],
)
def test_refusals_name_the_place(tracks, kind, text, message):
    with pytest.raises(InputError, match=message):
        read(text, tracks[kind])


def test_a_zip_must_hold_one_run(tracks, zipped):
    with pytest.raises(InputError, match=r"several files \(a.txt, b.txt\)"):
        read_translations(
            "h.zip", zipped({"a.txt": "", "b.txt": ""}), tracks["numbered"].source_text("test")
        )


def test_xml_reads_no_other_file_and_expands_nothing(tmp_path):
    (tmp_path / "other").write_text("other")
    body = '<dataset><doc id="a"><hyp><seg id="1">&e;</seg></hyp></doc></dataset>'
    uri = (tmp_path / "other").as_uri()
    for doctype in (f'[<!ENTITY e SYSTEM "{uri}">]', '[<!ENTITY e "x">]', f'SYSTEM "{uri}"'):
        with pytest.raises(InputError, match="DOCTYPE"):
            read_xml("run.xml", f"<!DOCTYPE dataset {doctype}>{body}".encode())


EDITS = st.lists(
    st.tuples(
        st.floats(0, 1),
        st.integers(0, 12),
        st.sampled_from([b"", *(bytes([c]) for c in b'<>"&,\t\n{}[\\/\0\xff0')]),
    ),
    min_size=1,
    max_size=4,
)


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".zip"])
def test_a_damaged_file_is_read_or_refused_and_never_crashes(tracks, zipped, tmp_path, suffix):
    track, path = tracks["documents"], tmp_path / f"run{suffix}".replace(".zip", ".csv")
    write(path, LINES, track)
    whole = zipped({path.name: path.read_bytes()}) if suffix == ".zip" else path.read_bytes()

    @settings(max_examples=80)
    @given(EDITS)
    def damage(edits):
        data = whole
        for place, length, insert in edits:
            start = int(place * len(data))
            data = data[:start] + insert * max(1, length) + data[start + length :]
        try:
            lines = read_translations(f"run{suffix}", data, track.source_text("test"))
        except InputError as error:
            assert f"run{suffix}" in str(error)
        else:
            assert not any("\n" in line for line in lines)

    damage()


def test_written_xml_follows_the_schemas_order_and_keeps_ids(tracks):
    layout = tracks["documents"].source_text("test").layout
    versions = [
        layout.version("hyp", "en", list("abcd"), "heron"),
        layout.version("ref", "mni_Beng", ["r\x0b", "", "t", ""], "A"),
        layout.version("src", "bn", list("wxyz")),
    ]
    text = write_xml(layout, versions).encode()
    first, second = etree.fromstring(text).find("collection")
    assert [(child.tag, dict(child.attrib)) for child in first] == [
        ("src", {"lang": "bn"}),
        ("ref", {"lang": "mni-Beng", "translator": "A"}),
        ("hyp", {"lang": "en", "system": "heron"}),
    ]
    assert [child.tag for child in second] == ["src", "hyp"]
    assert read_xml("a.xml", text).layout == layout


def test_references_need_not_name_their_translators():
    references = "".join(f'<ref lang="en"><seg id="1">{text}</seg></ref>' for text in "abc")
    documents = "".join(f'<doc id="{id}">{references}</doc>' for id in "xy")
    versions = read_xml("t.xml", f"<dataset>{documents}</dataset>".encode()).having("ref")
    assert [list(version.segments.values()) for version in versions] == [[t, t] for t in "abc"]


def shout(lines):
    return [f"<{line}>" for line in lines]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_translating_a_tracks_source_uses_the_ids_beside_it(tracks, tmp_path, suffix):
    track, path = tracks["documents"], tmp_path / f"run{suffix}"
    translate_file(track.source_path("test"), path, shout, "heron", "en")
    found = read_translations(path.name, path.read_bytes(), track.source_text("test"))
    assert found == shout(track.sources("test"))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_translation_of_standard_input_fits_a_set_of_documents(
    tracks, tmp_path, monkeypatch, suffix
):
    track, path = tracks["documents"], tmp_path / f"run{suffix}"
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"a\nb\nc\nd\n"), "utf-8"))
    translate_file(Path("-"), path, list, "heron", "en")
    assert read_translations(path.name, path.read_bytes(), track.source_text("test")) == list(
        "abcd"
    )


def test_any_ids_give_valid_xml_that_is_read_back(tmp_path):
    track, path = Track(tmp_path, "bn-en", "bn", "en"), tmp_path / "run.xml"
    documents = [
        Document("a", [["title"], ["s-1"]], {"origlang": "bn_BD"}),
        Document("b", [["1", "0"]], {"origlang": "not known"}),
    ]
    write_lines(track.source_path("test"), "wxyz")
    track.ids_path("test").write_text(Layout("river", documents).to_json(), "utf-8")
    write(path, LINES, track)
    schema = etree.XMLSchema(etree.parse(Path(__file__).parents[1] / "report" / "wmt.xsd"))
    schema.assertValid(etree.parse(path))
    assert read_translations(path.name, path.read_bytes(), track.source_text("test")) == LINES


@pytest.mark.parametrize("text", ["id\tSentence\n1\tযাও\n", "যাও\tGo\nএসো\tCome\n"])
def test_no_heading_or_other_language_is_taken_for_a_source(tmp_path, text):
    (tmp_path / "in.tsv").write_text(text, "utf-8")
    with pytest.raises(InputError, match=r"column.*source"):
        translate_file(tmp_path / "in.tsv", tmp_path / "out.txt", pytest.fail, "heron", "en", "bn")


def test_translating_wmt25_keeps_documents_and_paragraphs(tmp_path):
    entry = {"dataset_id": "river", "doc_id": "d", "tgt_lang": "hi_IN"}
    (tmp_path / "in.jsonl").write_text(json.dumps(entry | {"src_text": "A.\n\nB."}))
    translate_file(tmp_path / "in.jsonl", tmp_path / "out.jsonl", shout, "heron", "hi")
    assert json.loads((tmp_path / "out.jsonl").read_text()) == entry | {
        "hypothesis": "<A.>\n\n<B.>"
    }


def test_translating_the_organizers_xml_sample(data, tmp_path):
    source = data / "wmt-formats" / "sample-src.xml"
    translate_file(source, tmp_path / "out.xml", shout, "heron", "ha")
    translate_file(source, tmp_path / "out.txt", shout, "heron", "ha")
    before, after = etree.parse(source), etree.parse(tmp_path / "out.xml")
    expected = shout(seg.text.strip() for seg in before.iterfind(".//src//seg"))
    assert [seg.text for seg in after.iterfind(".//hyp//seg")] == expected
    assert read_lines(tmp_path / "out.txt") == expected
    assert [d.attrib for d in after.iter("doc")] == [d.attrib for d in before.iter("doc")]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("run.txt", "\n" * 11),
        ("run.csv", "id,mt\n" + "1,a\n" * 10),
        ("run.csv", "id,mt\n1,a" + "," * 1024),
        ("run.csv", "a" * 2**22),
        ("run.xml", "<dataset>" + "<a/>" * 50),
        ("run.xml", "<dataset " + 'a="" ' * 51),
        ("run.sgm", "<tstset>" + "<p>" * 100),
        ("run.jsonl", (json.dumps({"doc_id": 1, "pred": "a\n\n" * 11}) + "\n")),
    ],
    ids=lambda value: value[:12],
)
def test_each_limit_is_enforced(tracks, monkeypatch, name, text):
    monkeypatch.setattr("mtkit.formats.translations.MAX_RUN_SEGMENTS", 10)
    with pytest.raises(InputError, match="more than the limit"):
        read(text, tracks["numbered"], name)


@pytest.mark.parametrize("name", ["run.txt", "run.csv", "run.jsonl", "run.xml", "run.sgm"])
def test_other_encodings_are_refused_with_the_line(tracks, name):
    for data, line in ((b"\n" * 300 + "café".encode("cp1252"), 301), ("id".encode("utf-16"), 1)):
        with pytest.raises(InputError, match=f"line {line}: .*UTF-8"):
            read_translations(name, data, tracks["numbered"].source_text("test"))


@pytest.mark.parametrize("kind", [*KINDS, "shuffled"])
def test_rows_without_ids_are_never_reordered(tracks, kind):
    for name, text in (
        ("run.csv", "translation\na\nb\nc\nd\n"),
        ("run.csv", ",translation\n0,a\n1,b\n2,c\n3,d\n"),
        ("run.jsonl", "".join(f'{{"pred": "{letter}"}}\n' for letter in "abcd")),
    ):
        assert read(text, tracks[kind], name) == ["a", "b", "c", "d"]


def test_an_archive_that_is_not_read_is_named(tracks):
    for data, kind in (
        (gzip.compress(tarfile.TarInfo("run.txt").tobuf()), "tar"),
        (bz2.compress(b"a"), "bzip2"),
        (lzma.compress(b"a"), "xz"),
    ):
        with pytest.raises(InputError, match=f"{kind} archive"):
            read_translations("run", data, tracks["numbered"].source_text("test"))


def test_plain_text_needs_no_ids_even_if_others_lie_beside_it(tracks, tmp_path):
    part = tracks["documents"].source_path("test").with_suffix(".part")
    write_lines(part, ["এক"])
    translate_file(part, tmp_path / "run.txt", shout, "heron", "en")
    assert read_lines(tmp_path / "run.txt") == ["<এক>"]


def test_an_outputs_name_tells_the_truth(tracks, tmp_path):
    source = tracks["numbered"].source_path("test")
    translate_file(source, tmp_path / "run.txt.gz", list, "heron", "en")
    assert gzip.decompress((tmp_path / "run.txt.gz").read_bytes()) == source.read_bytes()
    for name in ("run.zip", "run.xml.gz", "run.tar.gz"):
        with pytest.raises(InputError, match="cannot write"):
            translate_file(source, tmp_path / name, pytest.fail, "heron", "en")
