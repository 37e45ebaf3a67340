import csv
import sys
from pathlib import Path

import pytest
from lxml import etree

from mtkit.corpora.tracks import add_track
from mtkit.metrics import score
from mtkit.report.export.wmt import export_wmt

SCHEMA = etree.XMLSchema(file=str(Path(__file__).with_name("wmt.xsd")))


def test_the_export_is_valid_and_its_text_gives_its_scores(original, tmp_path, teams):
    export_wmt(original.folder, tmp_path)
    tree = etree.parse(tmp_path / "bn-en.all.xml")
    SCHEMA.assertValid(tree)
    track = original.task.track("bn-en")
    assert tree.xpath("//src//seg/text()") == track.sources("test")
    references = tree.xpath("//ref[@translator='A']//seg/text()")
    assert [references] == track.references("test")
    with (tmp_path / "scores.csv").open(encoding="utf-8") as file:
        rows = [r for r in csv.DictReader(file) if (r["pair"], r["metric"]) == ("bn-en", "chrf")]
    assert len(rows) == len(set(tree.xpath("//hyp/@system"))) == len(teams) + 1
    for row in rows:
        lines = tree.xpath("//hyp[@system=$name]//seg/text()", name=row["system"].lstrip("'"))
        again = score(list(map(str, lines)), list(map(str, references)), metrics=["chrf"])["chrf"]
        assert (again.score, again.signature) == (float(row["score"]), row["signature"])


def test_ids_and_codes_that_the_schema_refuses_are_converted(tmp_path):
    segments = '<p><seg id="0">{0} 1</seg><seg id="s-b">{0} &amp; 2</seg></p>'
    path = tmp_path / "test.xml"
    path.write_text(
        '<dataset id="river"><doc id="ferry" origlang="hin_Deva">'
        f'<src lang="hi">{segments.format("नाव")}</src>'
        f'<ref lang="en">{segments.format("boat")}</ref>'
        "</doc></dataset>",
        encoding="utf-8",
    )
    assert not SCHEMA.validate(etree.parse(path))
    add_track(tmp_path / "task", "hin_Deva-eng_Latn", test=str(path))
    export_wmt(tmp_path / "task", tmp_path / "out")
    (written,) = (tmp_path / "out").glob("*.xml")
    SCHEMA.assertValid(tree := etree.parse(written))
    assert tree.xpath("//ref//seg/text()") == ["boat 1", "boat & 2"]


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX permissions")
def test_only_its_owner_can_read_the_references(original, tmp_path):
    export_wmt(original.folder, tmp_path / "out")
    assert (tmp_path / "out").stat().st_mode & 0o077 == 0


def test_the_schema_accepts_wmts_own_file(data):
    SCHEMA.assertValid(etree.parse(data / "wmt21-bn-hi" / "florestest2021.hi-bn.all.xml"))
