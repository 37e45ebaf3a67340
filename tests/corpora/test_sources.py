"""Corpora as people get them: TMX, Parquet, FLORES folders, names, varieties, monolingual text."""

import json
import zipfile

import pyarrow as pa
import pytest
from pyarrow.parquet import write_table

from mtkit import InputError, Task, add_track, audit, release
from mtkit.base.languages import language_name, language_tag, parse_pair
from mtkit.corpora.reading import read_corpus
from mtkit.formats.table import sheets
from mtkit.formats.text import write_lines
from mtkit.report.overview import data_table
from mtkit.submissions.upload_names import named_track, read_path


@pytest.fixture
def pairs(sentences):
    return [sentences("en", range(6)), sentences("bn", range(6))]


def sides(data, split="test", languages=("en", "bn")):
    return [side.lines.tolist() for side in read_corpus(data, languages, split).sides]


def tmx(texts, encoding="UTF-8", between="\n"):
    units = [
        "".join(
            f'<tuv xml:lang="{tag}"><prop type="x">note</prop><seg>{text}</seg></tuv>'
            for tag, text in zip(texts, row, strict=True)
        )
        for row in zip(*texts.values(), strict=True)
    ]
    head = f'<?xml version="1.0" encoding="{encoding}"?><!DOCTYPE tmx SYSTEM "tmx14.dtd">'
    parts = [head, '<tmx version="1.4"><body>', *(f"<tu>{u}</tu>" for u in units), "</body></tmx>"]
    return between.join(parts).encode(encoding)


@pytest.mark.parametrize("split", ["train", "test"])
@pytest.mark.parametrize("tags", [("en", "bn"), ("EN-US", "BN-IN"), ("en-ca", "ben")])
@pytest.mark.parametrize(("encoding", "between"), [("UTF-8", ""), ("UTF-16", "\r\n")])
def test_tmx_as_tools_write_it(tmp_path, pairs, split, tags, encoding, between):
    marked = [f'<bpt i="1">&lt;b&gt;</bpt><hi>{line}</hi><ept>x</ept>' for line in pairs[0]]
    texts = {tags[1]: pairs[1], "fr": ["Bonjour."] * 6, tags[0]: marked}
    (tmp_path / "memory.tmx").write_bytes(tmx(texts, encoding, between))
    assert sides(tmp_path / "memory.tmx", split) == pairs


def test_a_long_tmx_loses_no_unit(tmp_path, sentences):
    texts = {language: sentences(language, range(9000)) for language in ("en", "bn")}
    (tmp_path / "memory.tmx").write_bytes(tmx(texts))
    assert sides(tmp_path / "memory.tmx", "train") == list(texts.values())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("<tmx><body>\n<tu></body></tmx>", "line 2: this is not well-formed XML"),
        ('<?xml version="1.0"?><!DOCTYPE tmx [<!ENTITY a "b">]><tmx/>', "entities"),
        ('<?xml version="1.0" encoding="Shift_JIS"?><tmx></tmx>', "unknown encoding"),
        ("<tmx>" + "<hi>" * 99, "nested deeper"),
    ],
)
def test_a_bad_tmx_is_refused(tmp_path, content, message):
    (tmp_path / "memory.tmx").write_text(content)
    with pytest.raises(InputError, match=message):
        sides(tmp_path / "memory.tmx")


@pytest.mark.parametrize("split", ["train", "test"])
@pytest.mark.parametrize("nested", [True, False])
def test_parquet(tmp_path, pairs, split, nested):
    columns = {"bn": pairs[1], "en": pa.array(pairs[0]).dictionary_encode()}
    if nested:
        columns = {"translation": [{"en": en, "bn": bn} for en, bn in zip(*pairs, strict=True)]}
    others = {"sound": [b"\xff"] * 6, "tags": [["a"]] * 6}
    write_table(pa.table(others | columns), tmp_path / "a.parquet", row_group_size=4)
    assert sides(tmp_path / "a.parquet", split) == pairs


def test_parquet_that_is_cut_short_or_swells_is_refused(tmp_path):
    path = tmp_path / "a.parquet"
    write_table(pa.table({"en": ["a" * 10_000] * 5000, "bn": ["ক"] * 5000}), path)
    with pytest.raises(InputError, match="1,000,000 bytes"):
        sheets("a.parquet", path.read_bytes(), limit=10**6)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match="damaged or incomplete"):
        sides(path)


@pytest.mark.parametrize("suffix", ["devtest", "parquet", "jsonl"])
def test_a_flores_folder(tmp_path, pairs, suffix):
    for tag, lines in zip(("eng_Latn", "ben_Beng", "ben_Latn"), [*pairs, pairs[0]], strict=True):
        path = tmp_path / f"{tag}.{suffix}"
        rows = [{"id": n, "iso_639_3": tag[:3], "text": line} for n, line in enumerate(lines)]
        if suffix == "parquet":
            write_table(pa.Table.from_pylist(rows), path)
        else:
            write_lines(path, list(map(json.dumps, rows)) if suffix == "jsonl" else lines)
    assert sides(tmp_path) == pairs


def test_a_flores_zip_gives_each_split_its_own_files(tmp_path, pairs):
    with zipfile.ZipFile(tmp_path / "flores.zip", "w") as archive:
        for split, cut in (("dev", slice(2)), ("devtest", slice(2, 6))):
            for tag, lines in zip(("eng_Latn", "ben_Beng"), pairs, strict=True):
                archive.writestr(f"flores/{split}/{tag}.{split}", "\n".join(lines[cut]))
    assert sides(tmp_path / "flores.zip", "dev") == [side[:2] for side in pairs]
    assert sides(tmp_path / "flores.zip", "test") == [side[2:] for side in pairs]


@pytest.mark.parametrize("header", ["", "source\ttarget\tone\tother\n"])
@pytest.mark.parametrize(
    "labels", [["eng\thrv"] * 2 + ["eng\tbos_Latn"], ["English\tCroatian"] * 3]
)
def test_language_labels_never_become_the_text(tmp_path, header, labels):
    rows = [f"{each}\tBoat {n} is here.\tBrod {n} je tu.\n" for n, each in enumerate(labels)]
    (tmp_path / "a.tsv").write_text(header + "".join(rows))
    with pytest.raises(InputError, match="columns="):
        sides(tmp_path / "a.tsv", languages=("en", "hr"))


def test_text_beside_language_labels_is_found_by_its_script(tmp_path, pairs):
    write_lines(tmp_path / "a.tsv", [f"eng\tben\t{a}\t{b}" for a, b in zip(*pairs, strict=True)])
    assert sides(tmp_path / "a.tsv") == pairs
    assert len(read_corpus(tmp_path / "a.tsv", ("en", "bn"), "test", ["3", "4"])) == 6


@pytest.mark.parametrize(
    ("given", "tag", "name"),
    [
        ("Kokborok", "trp", "Kok Borok"),
        ("ayacucho quechua", "quy", "Ayacucho Quechua"),
        ("fas", "fa", "Persian"),
        ("prs", "prs", "Dari"),
        ("pt-BR", "pt_br", "Portuguese (Brazil)"),
        ("pt_PT", "pt_pt", "Portuguese (Portugal)"),
        ("es_419", "es_419", "Spanish (Latin America)"),
        ("en_CA", "en_latn_ca", "English (Latin, Canada)"),
        ("zh_TW", "zh_tw", "Chinese (Taiwan)"),
        ("is_IS", "is", "Icelandic"),
        ("ben_Beng", "bn", "Bangla"),
    ],
)
def test_a_tag_keeps_what_tells_varieties_apart(given, tag, name):
    assert (language_tag(given), language_tag(tag), language_name(tag)) == (tag, tag, name)
    assert parse_pair(f"ta-{tag}") == ("ta", tag)


def test_a_name_that_several_languages_have_is_not_guessed():
    with pytest.raises(InputError, match=r"Several languages .* khy for Kele \(Democratic"):
        language_tag("Kele")


@pytest.mark.parametrize("varieties", [("pt_BR", "pt_PT"), ("fas", "prs")])
@pytest.mark.parametrize("form", ["files", "table"])
def test_varieties_are_tracks_of_their_own(tmp_path, folder, sentences, varieties, form):
    texts = {tag: sentences("en", range(n, 30, 3)) for n, tag in enumerate(["en", *varieties])}
    for tag, lines in texts.items():
        write_lines(tmp_path / f"test.{tag}", lines)
    rows = [texts, *zip(*texts.values(), strict=True)]
    write_lines(tmp_path / "all.tsv", ["\t".join(row) for row in rows])
    for tag in varieties:
        test = tmp_path / ("test" if form == "files" else "all.tsv")
        add_track(folder, f"en-{tag}", test=test, keep=["wrong-script"])
    task = Task.open(folder)
    for tag in varieties:
        track = task.track(f"en-{tag}")
        assert track.references("test") == [texts[tag]]
        assert named_track(read_path(f"heron_en-{tag}.txt", task.tracks), task.tracks) == track


def test_a_track_is_found_by_a_fuller_tag(folder, splits):
    add_track(folder, "en-bn", test=splits["test"])
    assert Task.open(folder).track("en-bn_BD").name == "en-bn"
    with pytest.raises(InputError, match="Unknown track"):
        Task.open(folder).track("en-bn_Latn")


def test_monolingual_text_is_cleaned_freed_of_leaks_and_released(
    tmp_path, folder, splits, corpus, sentences
):
    good = sentences("en", range(500, 520))
    test, dev, later = (sentences("en", [number])[0] for number in (200, 100, 700))
    bad = ["", good[0], *sentences("bn", [1]), f"He said so. {test}", dev]
    write_lines(tmp_path / "news.txt", good[:10] + bad)
    write_lines(tmp_path / "more.jsonl", [json.dumps({"text": "\n".join([*good[10:], later])})])
    mono = [tmp_path / "news.txt", tmp_path / "more.jsonl"]
    track = add_track(folder, "bn-en", **splits, mono=mono).track
    assert track.monolingual() == [*good, later]
    add_track(folder, "ta-en", test=corpus("other", range(700, 710)))
    assert track.monolingual() == good
    assert "`mono.en` has 20 lines" in track.card_path.read_text("utf-8")
    assert "public/bn-en/mono.en" in release(folder, tmp_path / "task.zip")

    write_lines(track.mono_path, [*good, test])
    with pytest.raises(InputError, match=r"mono.en, line 21: this holds a hidden reference"):
        release(folder, tmp_path / "task.zip")
    audited = audit(folder, "bn-en")[0].splits["mono"]
    assert (audited.segments, audited.shared_with["test"]) == (21, 1)
    assert ["bn-en", "mono", 21] in [row[:3] for row in data_table(Task.open(folder)).rows]


def test_monolingual_text_in_the_source_language_is_refused(folder, splits):
    with pytest.raises(InputError, match="is not text in English"):
        add_track(folder, "bn-en", **splits, mono=f"{splits['train']}.bn")
    assert not folder.exists()
