"""spBLEU and `tokenize`, against sacreBLEU with the same tokenizer or model."""

import random
from urllib.error import URLError

import pytest
import sacrebleu
import sentencepiece
from sacrebleu.tokenizers import tokenizer_spm

from mtkit.base.errors import InputError
from mtkit.metrics import Scorer, score, tokenizers
from mtkit.metrics.named_tokenizers import named_tokenizer

WORDS = ["the", "boat,", "2024.", ".5", "নৌকা।", "আজ", "我们有", "a\u00a0b", " ", "ﬁn", "&amp;"]
_draw = random.Random(0)
HYPOTHESES, REFERENCES = (
    [" ".join(_draw.choices(WORDS, k=9)) for _ in range(100)] for _ in range(2)
)


@pytest.fixture
def models(tmp_path, monkeypatch):
    """sacreBLEU's folder of downloads, which is empty and cannot be filled."""

    def offline(*_):
        raise URLError("no network")

    monkeypatch.setattr(tokenizer_spm, "SACREBLEU_DIR", str(tmp_path))
    monkeypatch.setattr(tokenizer_spm, "download_file", offline)
    (tmp_path / "models").mkdir()
    yield tmp_path / "models"
    named_tokenizer.cache_clear()
    tokenizers.sacrebleu_tokenizer.cache_clear()


def train(path, rule="identity"):
    with path.open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(REFERENCES),
            model_writer=file,
            model_type="bpe",
            vocab_size=50,
            normalization_rule_name=rule,
            minloglevel=2,
        )
    return str(path)


def by_sacrebleu(name):
    return pytest.approx(sacrebleu.corpus_bleu(HYPOTHESES, [REFERENCES], tokenize=name).score)


@pytest.mark.parametrize("name", ["none", "13a", "intl", "char", "zh"])
def test_each_tokenizer_gives_sacrebleus_score(name, assert_equals_libraries):
    result = score(HYPOTHESES, REFERENCES, recipe="raw", tokenize=name.upper())
    assert result["sacrebleu"] == by_sacrebleu(name)
    assert all(f"|tok:{name}|" in result[each].signature for each in ("sacrebleu", "bleu", "ter"))
    assert_equals_libraries(HYPOTHESES[:9], REFERENCES[:9], tokenize=name)


@pytest.mark.parametrize("rule", ["identity", "nmt_nfkc"])
def test_spbleu_equals_sacrebleu_with_the_same_model(models, rule, assert_equals_libraries):
    path = train(models / "flores200sacrebleuspm", rule)
    metrics = ["spbleu", f"spbleu:{path}", "sacrebleu"]
    result = score(HYPOTHESES, REFERENCES, recipe="raw", metrics=metrics, tokenize=path)
    assert list(result.values()) == [by_sacrebleu("flores200")] * 3
    assert result["spbleu"] != by_sacrebleu("13a")
    assert_equals_libraries(HYPOTHESES, REFERENCES, metrics=metrics)


def test_the_signature_follows_the_models_content(models):
    paths = train(models / "a"), train(models / "b"), train(models / "c", "nmt_nfkc")
    a, b, c = (Scorer(["a"], tokenize=path).signatures["sacrebleu"] for path in paths)
    assert a == b != c


def test_a_model_that_cannot_be_had_gets_one_message(models):
    (models / "notes").write_text("no model", encoding="utf-8")
    for options, message in [
        ({"metrics": "spbleu"}, "could not load 'flores200'.*name the file"),
        ({"tokenize": "flores20"}, "Did you mean 'flores200'"),
        ({"tokenize": str(models / "notes")}, "not a SentencePiece model"),
    ]:
        with pytest.raises(InputError, match=message):
            Scorer(["a"], **options)
