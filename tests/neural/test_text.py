import signal
import threading
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtkit.baselines import ParallelText
from mtkit.baselines.neural.batches import Pairs, Sequences, split_subwords
from mtkit.baselines.neural.preparation import clean_pairs
from mtkit.baselines.neural.settings import NeuralSettings, TextSettings
from mtkit.baselines.neural.vocabulary import UNKNOWN, Vocabulary
from mtkit.metrics import normalize
from mtkit.metrics.learned.batches import by_length

LINES = [
    normalize(line)
    for line in (
        "He said, “Don’t go” (twice)… 3.5% @@ ½",
        "আমি আমার জন্মভূমিকে ভালবাসি।",
        "می\u200cخواهم کتاب بخوانم؟",
        "அவன் வந்தான்.",
    )
]


@pytest.mark.parametrize("units", ["word", "character", "bpe", "unigram"])
def test_units_give_back_the_text_and_never_an_unknown(units):
    settings = TextSettings(units=units)
    vocabulary = Vocabulary(Vocabulary.learn(LINES, settings).stored, settings)
    assert [vocabulary.decode(ids) for ids in vocabulary.encode(LINES)] == LINES
    (ids,) = vocabulary.encode(["He 漢"])
    assert UNKNOWN in ids
    assert vocabulary.decode(ids) == "He"


@pytest.mark.parametrize("units", ["word", "character", "bpe", "unigram"])
def test_split_subwords_spell_the_same_text(units):
    vocabulary = Vocabulary.learn(LINES, TextSettings(units=units))
    grid = Sequences.of(vocabulary.encode(LINES)).padded(np.arange(len(LINES)))
    counts = []
    for rate in (0, 0.3, 1):
        split = split_subwords(grid, vocabulary.halves, rate, np.random.default_rng(0))
        assert [vocabulary.decode(ids) for ids in split.tolist()] == LINES
        counts.append(int(split.count_nonzero()))
    assert counts[0] == grid.count_nonzero()
    assert units != "bpe" or counts[0] < counts[1] < counts[2]


def test_unigram_learning_never_reads_a_long_run_of_one_word(monkeypatch):
    """SentencePiece 0.2.2 would take hours over it."""
    read = []

    def train(sentence_iterator, **_):
        read.extend(sentence_iterator)
        raise StopIteration

    monkeypatch.setattr("sentencepiece.SentencePieceTrainer.train", train)
    with pytest.raises(StopIteration):
        Vocabulary.learn(["the cat and the dog"] * 2000, TextSettings(units="unigram"))
    assert len(read) == 10_000
    assert max(len(list(run)) for _, run in groupby(read)) < 30


def test_ctrl_c_does_not_wait_for_the_vocabulary(train, tmp_path, monkeypatch, request):
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job has none.
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, handler))
    first, release, finished = threading.Lock(), threading.Event(), []

    def learn(*_):
        if first.acquire(blocking=False):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        finished.append(release.wait(20))

    monkeypatch.setattr(Vocabulary, "learn", learn)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path)
    assert not finished
    release.set()


def test_true_casing_lowers_only_words_that_are_usually_lower():
    lines = ["The man saw Dhaka.", "Dhaka saw the man."]
    vocabulary = Vocabulary.learn(lines, TextSettings(units="word", case="true"))
    assert {"▁the", "▁Dhaka"} <= set(vocabulary.pieces)
    assert not {"▁The", "▁dhaka"} & set(vocabulary.pieces)
    assert [vocabulary.decode(ids) for ids in vocabulary.encode(lines)] == lines


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"plain_punctuation": True}, '"Don\'t" go... কী 5'),
        ({"letters_only": True, "case": "lower"}, "dont go কী"),
        ({"min_count": 2}, "o o"),
    ],
)
def test_preparation(settings, expected):
    lines = ["“Don’t” go… কী 5"]
    vocabulary = Vocabulary.learn(lines, TextSettings(units="character", **settings))
    assert vocabulary.decode(vocabulary.encode(lines)[0]) == expected


def test_empty_pairs_always_go_and_duplicates_on_request():
    text = ParallelText(["a  b", "a b", "a b", " ", "c"], ["x", "x", "y", "z", ""])

    def kept(**settings):
        return list(clean_pairs(text, range(5), ("bn", "en"), NeuralSettings(**settings)))

    assert kept() == [("a b", "x"), ("a b", "x"), ("a b", "y")]
    assert kept(deduplicate=True) == [("a b", "x"), ("a b", "y")]


@given(
    st.lists(st.tuples(st.integers(1, 60), st.integers(1, 60)), min_size=1, max_size=80),
    st.integers(1, 300),
    st.none() | st.integers(1, 9),
    st.booleans(),
)
def test_an_epoch_holds_every_pair_once(lengths, tokens, sentences, square):
    pairs = Pairs(*(Sequences.of([[7] * n for n in side]) for side in zip(*lengths, strict=True)))
    for batches in (
        pairs.batches(tokens, sentences, (1, 0), square),
        list(by_length(pairs.sources.lengths, tokens)),
    ):
        assert sorted(np.concatenate(batches)) == list(range(len(lengths)))
        for rows in batches:
            counts = (pairs.sources.padded(rows) == 7).sum(dim=1).tolist()
            assert counts == [lengths[row][0] for row in rows]
