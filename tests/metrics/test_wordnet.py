"""METEOR's synonym stage, on a tiny WordNet."""

import random

import pytest

from mtkit.base.errors import InputError
from mtkit.metrics import score, wordnet

SENSES = [["auto", "car", "motor_car"], ["car", "wagon"], ["big", "large"]]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("WNSEARCHDIR", str(tmp_path))
    yield tmp_path
    wordnet.load_wordnet.cache_clear()
    wordnet.synonyms.cache_clear()


def write_wordnet(folder, version="3.0"):
    header = f"  1 WordNet {version} Copyright\n"
    files = {
        f"{kind}.{part}": header
        for kind in ("data", "index")
        for part in ("noun", "verb", "adj", "adv")
    }
    files |= {f"{part}.exc": "" for part in ("noun", "verb", "adj", "adv")}
    offsets = {}
    for words in SENSES:
        offset = f"{len(files['data.noun']):08}"
        lemmas = " ".join(f"{word} 0" for word in words)
        files["data.noun"] += f"{offset} 06 n {len(words):02x} {lemmas} 000 | a thing\n"
        for word in words:
            offsets.setdefault(word, []).append(offset)
    for word, found in offsets.items():
        files["index.noun"] += f"{word} n {len(found)} 0 {len(found)} 0 {' '.join(found)}\n"
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())


def test_synonyms_count_only_when_asked_for(folder):
    write_wordnet(folder)
    assert score(["cars"], ["auto"], meteor_synonyms=True)["meteor"].score == 50
    assert score(["cars"], ["auto"])["meteor"].score == 0
    # NLTK looks up stems, and "larg" is no word.
    assert score(["large"], ["big"], meteor_synonyms=True)["meteor"].score == 0


def test_equals_nltk(folder, assert_equals_libraries):
    write_wordnet(folder)
    draw = random.Random(0)
    words = ["auto", "car", "cars", "wagon", "wagons", "big", "large", "motor_car", "the"]
    hypotheses, *references = (
        [" ".join(draw.choices(words, k=draw.randint(1, 7))) for _ in range(200)] for _ in range(3)
    )
    assert_equals_libraries(hypotheses, references, metrics=["meteor"], meteor_synonyms=True)


def test_without_wordnet_even_a_perfect_output_gets_no_score(folder):
    with pytest.raises(InputError, match=r"nltk\.downloader wordnet"):
        score(["car"], ["car"], meteor_synonyms=True)


def test_another_version_is_refused(folder):
    write_wordnet(folder, "3.1")
    with pytest.raises(InputError, match=r"needs WordNet 3\.0, and found 3\.1"):
        score(["car"], ["auto"], meteor_synonyms=True)
