import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtkit.baselines.casing import Truecaser
from mtkit.baselines.corpus import ParallelText
from mtkit.baselines.smt.settings import PhraseSettings
from mtkit.baselines.smt.text import prepare
from mtkit.baselines.tokens import GLUE, detokenize, tokenize, tokenize_corpus
from mtkit.formats.text import read_lines


@given(st.text() | st.text("ab1 .,'’“”-@/।কি্\u200c中。\x1f"))
def test_detokenizing_undoes_tokenizing(text):
    assert detokenize(tokenize(text)) == " ".join(text.split())


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("“I'm in,” he said.", "“+ I +'m in +, +” he said +."),
        ("সে হাসতে-হাসতে এল।", "সে হাসতে +-+ হাসতে এল +।"),
        ("১২টি 3,000.50 (a.b@example.org)", "১২ +টি 3,000.50 (+ a.b@example.org +)"),
        ("See https://example.org/a?b=1.", "See https://example.org/a?b=1 +."),
        ("我爱你。", "我 +爱 +你 +。"),
    ],
)
def test_tokens(text, tokens):
    assert " ".join(tokenize(text)).replace(GLUE, "+") == tokens


def test_capitals_are_learned_from_the_text():
    lines = [
        "The dog saw Tom. Then he ran",
        "Tom saw the dog, and then he ran",
        "He said, “The dog”",
    ]
    truecaser = Truecaser.learn(sentences := tokenize_corpus(lines, "en"))
    words = {word for sentence in sentences for word in truecaser.truecase(sentence)}
    assert {word for word in words if word[0].isupper()} == {"Tom"}
    tokens = tokenize("he ran, then said, “the dog” and Tom. the iPhone. iPhone")
    expected = "He ran, then said, “The dog” and Tom. The iPhone. iPhone"
    assert detokenize(truecaser.recase(tokens)) == expected


def test_only_an_agglutinative_target_is_split_and_it_joins_again(data):
    settings = PhraseSettings(source_min_count=0, max_length=999)
    for language, split in (("ta", True), ("en", False)):
        lines = read_lines(data / "bible" / f"dev.{language}")
        codec, _, target, _ = prepare(ParallelText(lines, lines), [], ("ta", language), settings)
        words = sum(map(len, tokenize_corpus(lines, language)))
        assert (len(target.words) > words) == split
        first = codec.write(target.words[: target.starts[1]].tolist(), [])
        assert first.lower() == lines[0].lower()
