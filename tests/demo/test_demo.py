import json
import re

import pytest

from mtkit.base.errors import InputError
from mtkit.demo import flow
from mtkit.demo.grammar import bangla_verb, english_verb, generate
from mtkit.demo.lexicon import DOMAINS, PRONOUNS, VERBS, Person, genitive
from mtkit.ranking.results import results
from mtkit.submissions.intake import Upload, submit
from mtkit.task import Task
from mtkit.task.teams import PUBLIC, identify


def verb(english):
    return next(each for each in VERBS if each.english.startswith(english))


@pytest.mark.parametrize(
    ("english", "tense", "negative", "forms"),
    [
        ("buy", "habit", False, "কিনি,কেনো,কেনে,কেনেন"),
        ("buy", "perfect", True, "কিনিনি,কেনোনি,কেনেনি,কেনেননি"),
        ("bring", "past", False, "এনেছিলাম,এনেছিলে,এনেছিল,এনেছিলেন"),
        ("go", "ongoing", True, "যাচ্ছি না,যাচ্ছ না,যাচ্ছে না,যাচ্ছেন না"),
        ("give", "future", False, "দেব,দেবে,দেবে,দেবেন"),
        ("work", "ability", False, "কাজ করতে পারি,কাজ করতে পারো,কাজ করতে পারে,কাজ করতে পারেন"),
    ],
)
def test_bangla_verbs_agree(english, tense, negative, forms):
    made = [bangla_verb(verb(english).bangla, tense, person, negative) for person in Person]
    assert made == forms.split(",")


def test_endings():
    nouns = ["বোন", "বাবা", "মা", "ছেলেটি"]
    assert [genitive(noun) for noun in nouns] == ["বোনের", "বাবার", "মায়ের", "ছেলেটির"]
    assert english_verb(verb("wash"), "habit", PRONOUNS[5], split=False) == ("", "washes")
    assert english_verb(verb("close"), "ongoing", PRONOUNS[0], split=True) == ("am", "closing")


def test_the_corpus_is_seeded_and_repeats_nothing():
    pairs = generate(2000)
    assert pairs[:50] == generate(50) != generate(50, seed=1)
    assert len({sentence for pair in pairs for sentence in pair}) == 4000


def test_a_users_folder_is_left_alone(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine", encoding="utf-8")
    with pytest.raises(InputError, match="not an earlier demo"):
        flow.build_demo(tmp_path, 1)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]


def test_the_demo_runs_twice(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(flow, "SIZES", {"test": 30, "dev": 10, "train": 400})
    task = flow.build_demo(tmp_path, 0.1, lambda text: None)
    (tmp_path / "mine.txt").write_text("mine", encoding="utf-8")
    done = cli("demo", tmp_path, "--no-serve", "--minutes", 0.1)
    assert "Training" not in done.stderr
    assert all(model in done.stdout for model in flow.MODELS)
    assert (tmp_path / "mine.txt").exists()

    systems = json.loads(results(task, caller=PUBLIC).render("json"))["systems"]
    scores = {system["name"]: system["scores"]["chrf"]["score"] for system in systems}
    assert len(systems) == len(flow.MODELS)
    assert scores["smt"] > scores["nearest"] > scores["copy"]
    assert all(domain in done.stdout for domain in DOMAINS)
    test = task.track(flow.TRACK).source_text("test")
    for sentence, document in zip(test.texts, test.layout.line_documents, strict=True):
        assert (document.domain == "school") == bool(re.search("পড়|লেখ|লিখ", sentence))

    mine = tmp_path / "runs" / "submissions" / "smt_bn-en.txt"
    token = cli("team", "add", tmp_path, "heron").stdout.strip()
    upload = Upload("mine.txt", mine.read_bytes(), flow.TRACK)
    assert submit(Task.open(tmp_path), identify(task, token), upload).scores
