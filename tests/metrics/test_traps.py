"""Where the reference libraries' defaults go wrong, and the right value."""

import unicodedata
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtkit.base.errors import InputError
from mtkit.metrics import normalize, score

SENTENCES = {
    "bn": "আমি আজ বাজারে যাব।",
    "hi": "मैं आज बाज़ार जाऊँगा।",
    "ta": "நான் இன்று கடைக்குப் போவேன்.",
    "te": "నేను ఈరోజు బజారుకు వెళ్తాను.",
    "ml": "ഞാൻ ഇന്ന് ചന്തയിൽ പോകും.",
    "ur": "میں آج بازار جاؤں گا۔",
    "fa": "من امروز به بازار می‌روم.",
    "ar": "سأذهب إلى السوق هذا اليوم.",
}
TOKEN_METRICS = ["bleu", "gleu", "meteor", "ter", "wer", "rouge-l"]


def scores(hypotheses, references, **options):
    result = score(hypotheses, references, **options)
    return {name: round(each.score, 2) for name, each in result.scores.items()}


@pytest.mark.parametrize("recipe", ["standard", "raw"])
@pytest.mark.parametrize("sentence", SENTENCES.values(), ids=SENTENCES)
def test_a_perfect_output_is_perfect_in_every_script(sentence, recipe):
    found = scores([sentence], [sentence], recipe=recipe)
    assert found.pop("meteor") > 99
    assert (found.pop("ter"), found.pop("wer")) == (0, 0)
    assert set(found.values()) == {100}


def test_rouge_counts_bangla_words_whole():
    assert scores(["দাম 50 টাকা"], ["বয়স 50 বছর"])["rouge-l"] == 33.33
    assert scores(["কাল"], ["কুল"])["rouge-l"] == 0


@pytest.mark.parametrize(
    ("word", "mark"),
    [("যাব", "।"), ("২০২৪", "।"), ("گا", "۔"), ("گا", "،"), ("گا", "؟"), ("گا", "؛")],
)
def test_a_space_before_punctuation_changes_no_token(word, mark):
    attached, spaced = f"a b c {word}{mark}", f"a b c {word} {mark}"
    perfect = scores([attached], [attached], metrics=TOKEN_METRICS)
    assert scores([spaced], [attached], metrics=TOKEN_METRICS) == perfect


def test_raw_and_sacrebleus_own_metrics_keep_their_tokenizers():
    pair = ["আমি আজ বাজারে যাব ।"], [SENTENCES["bn"]]
    expected = {"sacrebleu": 39.76, "chrf": 100, "chrf++": 91.89}
    assert scores(*pair, metrics=expected) == expected
    assert scores(*pair, metrics=["ter", "wer"], recipe="raw") == {"ter": 50, "wer": 50}


@pytest.mark.parametrize(
    ("language", "hypothesis", "reference"),
    [
        ("es-gn", "Che ha’e mboʼehára koꞌápe", "Che ha'e mbo'ehára ko'ápe"),
        ("yua", "ma` in k´áat ja‘", "maʼ in kʼáat jaʼ"),
        ("uz", "Men o‘zbek tilini bilaman", "Men oʻzbek tilini bilaman"),
        ("km", "ស\u17d2រ\u17d2តី ខ្មែរ", "ស\u17d2ត\u17d2រី ខ្មែរ"),
        (None, "ស\u17d2រ\u17d2តី ខ្មែរ", "ស\u17d2ត\u17d2រី ខ្មែរ"),
        ("ti", "ሰላም፡ነው፡ወደ፡ቤት፡፡", "ሰላም ነው ወደ ቤት።"),
        (None, "ሰላም ነው ወደ ቤት።", "ሰላም፡ነው፡ወደ፡ቤት።"),
        ("as", "আমি আজ বাজারে যাব\u09f7", "আমি আজ বাজারে যাব।"),
        (None, "আমি আজ বাজারে যাব।", "আমি আজ বাজারে যাব\u09f7"),
    ],
)
def test_look_alikes(language, hypothesis, reference, assert_equals_libraries):
    result = score([hypothesis], [reference], language=language)
    assert result == score([reference], [reference], language=language)
    assert result["chrf"].signature.endswith("|rules:2.1")
    assert score([hypothesis], [reference], language=language, recipe="raw")["chrf"] < 99
    assert_equals_libraries([hypothesis], [reference], language=language)


@pytest.mark.parametrize(
    ("language", "recipe"),
    [*product(["en", "hi", "ur", "ta", "ja"], ["standard"]), ("bn", "raw"), ("bn", "indictrans2")],
)
def test_the_rules_version_stays_where_no_score_can_change(language, recipe):
    found = score(["haʼe"], ["ha'e"], language=language, recipe=recipe)["chrf"]
    assert found < 100 and found.signature.endswith("|rules:1.1")


@pytest.mark.parametrize(("text", "tokens"), [("৩.৫", 1), ("যাব\u09f7", 2), ("যাব।", 2)])
def test_token_counts(text, tokens):
    assert score([text], [text])["wer"].details["reference_length"] == tokens


@pytest.mark.parametrize(
    ("language", "one", "other"),
    [
        ("bn", "বা\u09dcি আষা\u09dd হ\u09df", "বা\u09a1\u09bcি আষা\u09a2\u09bc হ\u09af\u09bc"),
        ("bn", "ক\u09cb", "ক\u09c7\u09be"),
        ("bn", "ক\u09cb", "ক\u09c7\u200b\u09be"),
        ("bn", "হঠা\u09ce", "হঠা\u09a4\u09cd\u200d"),
        ("hi", "\u095bरा", "\u091c\u093cरा"),
        ("ta", "ப\u0bcb", "ப\u0bc7\u0bbe"),
        ("te", "ప\u0c48", "ప\u0c46\u0c56"),
        ("ml", "പ\u0d4b", "പ\u0d47\u0d3e"),
        (
            "ml",
            "\u0d7a\u0d7b\u0d7c\u0d7d\u0d7e\u0d7f",
            "".join(f"{c}\u0d4d\u200d" for c in "ണനരലളക"),
        ),
        ("ur", "\u0622ج", "\u0627\u0653ج"),
        ("ur", "ا\u06cc\u06a9", "ا\u064a\u0643"),
        ("ur", "گ\u0626ے", "گ\u064a\u0654ے"),
        ("ur", "گ\u0626ے", "گ\u06cc\u0654ے"),
        ("fa", "\u06a9تاب\u06cc", "\u0643تاب\u0649"),
        ("fa", "\u06a9\u06cc", "\ufedb\ufef2"),
        ("ar", "سلام", "\ufeb3\ufefc\ufee1"),
        ("ar", "كتاب", "كت\u0640\u0640اب"),
        ("ar", "كتاب", "\u200f\u202bكتاب\u202c\u061c"),
        ("en", "one two", "\ufeffone\u00a0 t\u00adwo\u2060"),
    ],
)
def test_text_that_looks_the_same_scores_the_same(language, one, other):
    one, other = f"{one} x y z", f"{other} x y z"
    perfect = scores([one], [one], language=language)
    assert scores([other], [one], language=language) == perfect
    assert scores([one], [other], language=language) == perfect
    assert scores([other], [one], language=language, recipe="raw") != perfect


@pytest.mark.parametrize(
    ("language", "one", "other"),
    [
        ("fa", "می\u200cروم", "میروم"),
        ("fa", "می\u200cروم", "می روم"),
        ("bn", "র\u200d্যাব", "র্যাব"),
        ("bn", "৫০", "50"),
        ("bn", "সময়:", "সময়ঃ"),
        ("ar", "كَتَبَ", "كتب"),
        ("ar", "عل\u0649", "عل\u064a"),
        ("ar", "\ufdfa", unicodedata.normalize("NFKC", "\ufdfa")),
        ("en", "m²", "m2"),
        (None, "\u06a9\u06cc", "\u0643\u064a"),
    ],
)
def test_real_differences_stay(language, one, other):
    assert scores([one], [other], language=language)["wer"] > 0


@given(
    st.text(
        "a \n\u064a\u06cc\u0654\u0640\ufe70\ufe8b\u09a4\u09cd\u09bc\u200d\u200b\u09c7\u09be\u0f73"
    )
)
def test_normalizing_twice_changes_nothing(text):
    for language in (None, "ur"):
        once = normalize(text, language)
        assert normalize(once, language) == once


def test_a_long_run_of_marks_still_gets_nfc():
    text = "ক" + "\u09cd\u09bc\u0f73" * 300 + "ক\u09c7\u09be"
    assert normalize(text) == unicodedata.normalize("NFC", text)


@pytest.mark.parametrize("space", "\t\r\n\f\u0085\u2028\u00a0")
def test_any_whitespace_separates_words(space):
    assert scores([f"a b{space}c d"], ["a b c d"], recipe="raw")["wer"] == 0


def test_an_empty_hypothesis_is_wrong():
    found = scores([""], ["a b c d"])
    assert (found.pop("ter"), found.pop("wer")) == (100, 100)
    assert set(found.values()) == {0}


@pytest.mark.parametrize("blank", ["", " ", "\u200b\ufeff", None])
@pytest.mark.parametrize("hypothesis", ["", "junk"])
def test_a_segment_without_a_reference_is_an_error(hypothesis, blank):
    with pytest.raises(InputError, match="line 2: this segment has no reference"):
        score(["a b", hypothesis], [["a b", blank], ["a c", blank]])


@pytest.mark.parametrize("blank", ["", None])
def test_a_blank_among_several_references_is_no_reference(blank):
    hypotheses, references = ["a b c d", "e"], ["a b c d", "e f g h"]
    assert scores(hypotheses, [references, ["a b c d", blank]]) == scores(hypotheses, references)
    assert scores(hypotheses, references)["bleu"] == 54.88


def test_wer_takes_the_fewest_edits_and_then_the_longest_reference():
    details = score(["a b c"], [["a b"], ["a b c d"], ["a b c d e"]])["wer"].details
    assert (details["deletions"], details["reference_length"]) == (1, 4)


@pytest.mark.parametrize(
    ("hypotheses", "references", "bleu", "smoothed"),
    [
        (["a b c d", "e"], ["a b c d", "e"], 100, 100),
        (["a b c d", ""], ["a b c d", "e f g h"], 36.79, 36.79),
        (["a b c x"], ["a b c d"], 0, 59.46),
        (["a b c"], ["a b c"], 0, 0),
    ],
)
def test_bleu_pools_counts(hypotheses, references, bleu, smoothed):
    found = scores(hypotheses, references)
    assert (found["bleu"], found["sacrebleu"]) == (bleu, smoothed)


def test_which_metrics_pool_and_which_average():
    found = scores(["x", "a b c d e f g h i"], ["y", "a b c d e f g h i"])
    expected = {"wer": 10, "ter": 10, "bleu": 97.4, "meteor": 49.97, "rouge-l": 50}
    assert {name: found[name] for name in expected} == expected


def test_case_follows_each_metrics_convention():
    pair, perfect = (["A B C D"], ["a b c d"]), scores(["a b c d"], ["a b c d"])
    folding = {name for name, value in scores(*pair).items() if value == perfect[name]}
    assert folding == {"ter", "meteor", "rouge-l"}
    assert scores(*pair, lowercase=True) == perfect


def test_ter_keeps_sacrebleus_beam():
    words = [f"w{n}" for n in range(100)]
    found = scores([" ".join(words[:40])], [" ".join(words)])
    assert (found["ter"], found["wer"]) == (75, 60)


def test_looping_output_at_the_length_limit_is_scored():
    reference = " ".join(f"w{n}" for n in range(29)) + " a"
    assert score(["a " * 10_000], [reference])["ter"].details["edits"] == 9999


@pytest.mark.parametrize(
    ("hypothesis", "reference", "expected"),
    [
        ("we go home", "we go home and we go", 44.83),
        ("a b c d", "a b c d", 99.22),
        ("a", "a", 50),
        ("walked", "walking", 50),
        ("১৯৯০s", "১৯৯০", 50),
        ("car", "auto", 0),
        ("আমি", "তুমি", 0),
    ],
)
def test_meteor_is_nltks_and_works_offline(hypothesis, reference, expected):
    assert scores([hypothesis], [reference])["meteor"] == expected


@pytest.mark.parametrize(
    ("language", "text", "tokens"),
    [("en-zh", "我们有 12 本书", 6), ("ja", "本です", 3), ("th", "ไป", 2), (None, "我们有", 3)],
)
def test_languages_without_spaces(language, text, tokens):
    assert score([text], [text], language=language)["wer"].details["reference_length"] == tokens
