"""What holds for every kind of file that users give."""

import io
import json
import random
import re
import zipfile

import pyarrow as pa
import pytest
from pyarrow.parquet import write_table

from mtkit.base.errors import InputError
from mtkit.corpora.reading import laid_out, read_corpus, read_monolingual
from mtkit.formats.documents import Document, Layout, SourceText
from mtkit.formats.scores import read_scores
from mtkit.formats.testset import read_documents
from mtkit.formats.translations import read_translations
from mtkit.human import wmt
from mtkit.task.rules import parse_rules, read_rule_lines
from mtkit.task.team_sheet import read_teams
from mtkit.training.combination import combine

PAIR = ("bn", "en")
SIDES = BANGLA, ENGLISH = [["নৌকা দেরি করছে।", "আমরা অপেক্ষা করি।"], ["The boat is late.", "We wait."]]
SOURCE = SourceText(PAIR, BANGLA, Layout("t", [Document("a", [["1", "2"]], separator="\n\n")]))
UNITS = "".join(
    f'<tu>\n<tuv xml:lang="bn"><seg>{bn}</seg></tuv><tuv lang="en"><seg>{en}</seg></tuv></tu>\n'
    for bn, en in zip(*SIDES, strict=True)
)
SOURCES, TARGETS = (f'<seg id="1">{one}</seg>\n<seg id="2">{two}</seg>\n' for one, two in SIDES)


def jsonl(*entries):
    return "".join(json.dumps(entry) + "\n" for entry in entries)


def parquet(table):
    write_table(pa.table(table), content := io.BytesIO())
    return content.getvalue()


def zipped(name, content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def saved(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def corpus(path, split="test"):
    return [side.lines.tolist() for side in read_corpus(path, PAIR, split).sides]


def train(path):
    return corpus(path, "train")


def domains(path):
    layout = laid_out(read_corpus(path, PAIR, "test"), PAIR, None).layout
    return [document.domain for document in layout.line_documents] if layout else []


def documents(path):
    return [(each.id, each.domain) for each in read_documents(path, ["", ""], "the test set")]


def mono(path):
    return read_monolingual([path], "bn").source.lines.tolist()


def run(path):
    return read_translations(path.name, path.read_bytes(), SOURCE)


def scores(path):
    return [(each.system, each.number, each.score) for each in read_scores(path)]


def ratings(path):
    return [(each.raw, each.spans(ENGLISH[0])) for each in wmt.read_scores(path)[1]]


def teams(path):
    return [team.name for team in read_teams(path.name, path.read_bytes(), "team").teams]


def rules(path):
    return parse_rules(path, read_rule_lines(path)).scoring_of().ranking_metrics


def consensus(path):
    return combine([path] * 3)


# By a file's name: its reader, its content and what is read from it.
KINDS = {
    "pairs.tmx": (train, f"<tmx><body>\n{UNITS}</body></tmx>\n", SIDES),
    "pairs.parquet": (corpus, parquet({"bn": BANGLA, "en": ENGLISH}), SIDES),
    "pairs.jsonl": (
        train,
        jsonl(*({"translation": {"bn": bn, "en": en}} for bn, en in zip(*SIDES, strict=True))),
        SIDES,
    ),
    "test.jsonl": (
        corpus,
        jsonl({"doc_id": "a", "src_text": "\n\n".join(BANGLA), "refs": ["\n\n".join(ENGLISH)]}),
        SIDES,
    ),
    "test.xml": (
        corpus,
        f'<dataset><doc id="a"><src lang="bn">{SOURCES}</src><ref>{TARGETS}</ref></doc></dataset>',
        SIDES,
    ),
    "test.csv": (domains, "Domain,bn,en\nNews,এক,one\nnews,দুই,two\n", ["News", "News"]),
    "domains.jsonl": (domains, jsonl({"bn": "এক", "en": "one", "domain": "news "}), ["news"]),
    "test.docs": (documents, "news\ta\nchat\tb\n", [("a", "news"), ("b", "chat")]),
    "documents.csv": (documents, "Doc ID,domain\na,news\na,news\n", [("a", "news")]),
    "mono.jsonl": (mono, jsonl(*({"text": line} for line in BANGLA)), BANGLA),
    "run.sgm": (run, f'<tstset trglang="en"><doc docid="a">{TARGETS}</doc></tstset>', ENGLISH),
    "run.jsonl": (run, jsonl({"doc_id": "a", "hypothesis": "\n\n".join(ENGLISH)}), ENGLISH),
    "run.tsv": (run, "id\ttranslation\n2\tWe wait.\n1\tThe boat is late.\n", ENGLISH),
    "scores.csv": (scores, 'system;line;score\n"Heron";1;-0,5\n', [("Heron", 1, -0.5)]),
    "scores.parquet": (
        scores,
        parquet({"system": ["Heron"], "line": [1.0], "score": [-0.5]}),
        [("Heron", 1, -0.5)],
    ),
    "Heron.jsonl": (
        scores,
        jsonl({"document_id": "a", "metric_scores": {"MetricX": [-0.5, 2]}}),
        [("Heron", 1, -0.5), ("Heron", 2, 2)],
    ),
    "esa.csv": (
        ratings,
        'r,Heron,1,TGT,ben,eng,70,a,False,"[{""start_i"":4,""end_i"":7,""severity"":""minor""}]",1,2',
        [(70, ((4, 8, "minor"),))],
    ),
    "teams.csv": (teams, "Email,Team name\na@x.org,Heron\nb@y.org,Egret\n", ["Heron", "Egret"]),
    "nbest.txt": (
        consensus,
        "0 ||| a cat ||| 1\n0 ||| a boat\n0 ||| a boat\n1 ||| b\n",
        ["a boat", "b"],
    ),
    "task.toml": (
        rules,
        '[scoring]\nranking_metric = ["X", "chrf"]\nimported = {X = "lower"}\n[phases.test]\n'
        'closes = 2030-03-15 23:59 AoE\n[groups]\nA = ["bn-en"]\n'
        '[tracks.bn-en]\nsource = "bn"\ntarget = "en"\n',
        ("x", "chrf"),
    ),
}

VALUES = [
    *("", " ", '""', "null", "true", "[]", "{}", "[[1]]", '{"ref": 1}', "-1", "1e999", "NaN", "৭"),
    *("9" * 5000, '"\\ud800"', "&#0;", "<seg>", "</seg>", "_#_", "0001-01-01", *'"\n\r\t,|<[\0'),
]
PARTS = (rb'"[^"\n]*"', rb"\[[^][]*]|\{[^{}]*}|<[^<>]*>", rb"[\w.-]+", rb".*\n?", rb"(?s).")


def mutated(content, draw):
    """With a value, a tag, a line or a byte replaced by an odd value or by another part."""

    def part():
        return draw.choice(list(re.finditer(draw.choice(PARTS), content)) or [re.match(b"", b"")])

    old = part()
    new = draw.choice([draw.choice(VALUES).encode()] * 3 + [part()[0], draw.randbytes(1)])
    return content[: old.start()] + new + content[old.end() :]


@pytest.mark.parametrize("name", KINDS)
def test_a_file_reads_the_same_however_it_is_saved(tmp_path, name):
    read, content, expected = KINDS[name]
    assert read(saved(tmp_path / name, content)) == expected
    if isinstance(content, str):
        from_windows = "\ufeff" + content.replace("\n", "\r\n") + "\r\n\r\n"
        assert read(saved(tmp_path / name, from_windows)) == expected
    if read is not rules:
        assert read(saved(tmp_path / "a.zip", zipped(name, content))) == expected


@pytest.mark.parametrize("name", KINDS)
def test_a_damaged_file_is_read_or_clearly_refused(tmp_path, name):
    read, content, _ = KINDS[name]
    content, draw, messages = saved(tmp_path / name, content).read_bytes(), random.Random(0), []
    for _ in range(250):
        damaged = content
        for _ in range(draw.randint(1, 3)):
            damaged = mutated(damaged, draw)
        try:
            read(saved(tmp_path / name, damaged))
        except InputError as error:
            messages.append(str(error))
    assert messages
    assert [each for each in messages if name not in each or len(each) > 2500] == []


# Small files that stand for much work. Those with no limit would take hours if time were quadratic.
SWELLING = {
    "repeats.parquet": (
        run,
        lambda: parquet({"en": pa.DictionaryArray.from_arrays([0] * 999, ["a" * 10**6])}),
        "67,108,864 bytes",
    ),
    "twice.parquet": (run, lambda: parquet(pa.table([["a"], ["b"]], ["en", "en"])), "2 times"),
    "tags.tmx": (run, lambda: "<tmx>" + "<a/>" * 2_000_000, "2,000,000 XML tags"),
    "cells.tmx": (
        run,
        lambda: "<tmx>{}{}{}</tmx>".format(
            UNITS, "".join(f'<tuv lang="x{n}"/>' for n in range(999)), "<tu/>" * 2000
        ),
        "2,000,000 cells",
    ),
    "keys.jsonl": (run, lambda: jsonl(dict.fromkeys(range(1025))), "1,024 different keys"),
    "language.jsonl": (run, lambda: jsonl({"hyp": "a", "tgt_lang": "(" * 10**6}), "has no ids"),
    "digits.tsv": (train, lambda: "1" * 10**6 + " a\tb\n", "no header"),
    "references.jsonl": (train, lambda: jsonl({"bn": "এক", "refs": ["a"] * 33}), "32 references"),
    "lines.jsonl": (scores, lambda: "\n" * 1_000_001, "1,000,000 lines"),
    "teams.txt": (teams, lambda: "a\n" * 1_000_001, "1,000,000 lines"),
    "marks.txt": (teams, lambda: "a" + "\u0301\u0323" * 10**6, "cannot be a name"),
    "lines.txt": (consensus, lambda: "\n" * 5_000_001, "5,000,000 lines"),
    "nbest.txt": (consensus, lambda: "".join(f"0 ||| {n}\n" for n in range(4097)), "4,096"),
    "task.toml": (rules, lambda: " " * 10**6 + '\n"" = 1', "Unknown setting"),
}


@pytest.mark.parametrize("name", SWELLING)
def test_a_file_that_swells_is_refused(tmp_path, name):
    read, content, message = SWELLING[name]
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(saved(tmp_path / name, content()))


def test_a_looped_candidate_or_many_equal_ones_do_not_stop_a_consensus(tmp_path):
    nbest = saved(tmp_path / "nbest.txt", f"0 ||| {'a cat ' * 9999}\n" + "0 ||| a boat\n" * 100_000)
    assert combine([nbest]) == ["a boat"]
