import pytest

from mtkit.base.errors import InputError
from mtkit.base.languages import (
    is_right_to_left,
    language_code,
    language_name,
    language_script,
    language_tag,
    names_language,
    parse_pair,
    target_tag,
)
from mtkit.metrics import Scorer
from mtkit.metrics.meteor import STEMS
from mtkit.metrics.tokenizers import CHRF_WORDS, LETTER_RUNS, LOWERCASE, MTEVAL_13A, apply_steps

OTHER_STEPS = (CHRF_WORDS, LETTER_RUNS, LOWERCASE, MTEVAL_13A, STEMS)


@pytest.mark.parametrize("name", ["bn", "BN", "ben", "ben_Beng", "Bangla", " bengali"])
def test_a_language_has_many_names(name):
    assert (language_code(name), language_name(name), language_script(name)) == (
        "bn",
        "Bangla",
        "Beng",
    )


@pytest.mark.parametrize(
    "pair",
    [
        "en-ta",
        "EN-TA",
        "en-TA",
        "eng_Latn-ta",
        "English-Tamil",
        "eng_Latn-tam_Taml",
        "en to ta",
        "en_ta",
        "eng_tam",
        "English_Tamil",
        "en-Latn-ta-Taml",
    ],
)
def test_pairs(pair):
    assert (parse_pair(pair), language_tag(target_tag(pair))) == (("en", "ta"), "ta")


@pytest.mark.parametrize(
    ("text", "target"),
    {
        "mni-Mtei": "mni_mtei",
        "en-ur-Latn": "ur_latn",
        "eng_Latn-zho_Hant": "zh_hant",
        "en_US-ta_IN": "ta_in",
        "en-ta-IN": "ta_in",
        "pt-BR": "pt_br",
        "pt_br": "pt_br",
        "de-en_CA": "en_latn_ca",
        "en_XX": "en",
        "de_de": "de_de",
        "en-urdu": "ur",
        "en_urdu": "ur",
        "zh_en": "en",
        "EN_UR": "ur",
        "tha_Thai": "th",
        "kor_Hang": "ko",
    }.items(),
)
def test_a_separator_may_introduce_a_script_a_region_or_the_target(text, target):
    assert language_tag(target_tag(text)) == target


def test_a_script_tells_two_forms_of_a_language_apart():
    assert [language_name(tag) for tag in ("urd_Arab", "ur_latn")] == ["Urdu", "Urdu (Latin)"]
    texts = ("ur", "Urdu", "urd_Latn", "ur_Arab", "en", "no language")
    assert [names_language(text, "ur_latn") for text in texts] == [1, 1, 1, 0, 0, 0]
    assert [names_language(text, "ur") for text in texts] == [1, 1, 0, 1, 0, 0]
    assert [is_right_to_left(tag) for tag in ("ur", "ks_Deva", "ta")] == [True, False, False]


def test_mistaken_languages():
    with pytest.raises(InputError, match="Did you mean 'tamil'"):
        language_code("tamill")
    with pytest.raises(InputError, match="not a language pair"):
        parse_pair("bn")


@pytest.mark.parametrize(
    ("language", "text", "prepared"),
    [
        ("hi", "नाव आई।", "नाव आई ।"),
        ("hi", "समय: 4.5 घंटे, 10:30", "समयः 4.5 घंटे , 10:30"),
        ("hi", "4.5 घंटे", "4 . 5 घंटे"),
        ("eng_Latn-mai_Deva", "नाव|", "नाव ।"),
        ("en-mni_Beng", "ক\u09c7\u09be", "ক\u09cb"),
        ("ml", "അവന\u0d4d\u200d", "അവ\u0d7b"),
        ("ur", "\u0643شت\u064a ا\u0653ئی۔", "کشتی آئی ۔"),
        ("ur", "کَشتی12آئی؟ 1947ء", "کشتی 12 آئی ؟ 1947ء"),
        ("kha", "Nga leit, “bad” phi.", 'Nga leit , " bad " phi .'),
        ("bn-en", "It’s late.", "It’s late."),
    ],
)
def test_indictrans2(language, text, prepared):
    recipe = Scorer(["a"], language=language, recipe="indictrans2").recipe
    assert apply_steps(recipe.text, text) == prepared
    assert bool(recipe.sacrebleu_tokenizer) == (language == "bn-en")


@pytest.mark.parametrize(("language", "message"), [(None, "Name it"), ("si", "does not cover")])
def test_indictrans2_guesses_no_language(language, message):
    with pytest.raises(InputError, match=message):
        Scorer(["a"], language=language, recipe="indictrans2")


@pytest.mark.parametrize(
    ("reference", "language"),
    [
        ("کشتی آج دیر سے آئی ہے۔", "ur"),
        ("كشتي آج دير سے آئي ہے۔", "ur"),
        ("کشتی امروز دیر رسید.", "fa"),
        ("我用 iPhone 打电话。", "zh"),
        ("船は今日遅れています。", "ja"),
        ("เรือมาสาย", "th"),
        ("ទូកមកយឺត", "km"),
        ("وصلت السفينة إلى پاريس متأخرة.", "ar"),
        ("کښتۍ نن ناوخته راغلې ده.", "ps"),
        ("ٻيڙي اڄ دير سان آئي.", "sd"),
        ("배가 오늘 늦었다.", "ko"),
        ("The sign says 你好 to everyone.", "en"),
        ("12", "en"),
    ],
)
def test_without_a_language_the_references_script_sets_the_rules(reference, language):
    assert Scorer([reference]).signatures == Scorer([reference], language=language).signatures
    assert Scorer([reference], recipe="raw").signatures == Scorer(["a"], recipe="raw").signatures


def test_urdu_from_an_arabic_keyboard_scores_100_without_a_language():
    result = Scorer(["کشتی آج دیر سے آئی ہے"]).score(["كشتي آج دير سے آئي ہے"])
    assert result["bleu"].score == pytest.approx(100)
    assert "yeh-kaf" in result["bleu"].signature


def test_signatures_differ_exactly_when_scores_may():
    def signature(references=("a",), metric="bleu", **options):
        return Scorer(references, **options).signatures[metric]

    assert signature() == signature(language="bn-en") == signature(language="ta")
    different = [
        signature(),
        signature([["a"], ["b"]]),
        signature(recipe="raw"),
        signature(lowercase=True),
        signature(language="ur"),
        signature(language="zh"),
        signature(language="bn"),
        signature(language="gn"),
        signature(language="hi", recipe="indictrans2"),
        signature(language="bn", recipe="indictrans2"),
        signature(metric="meteor"),
        signature(metric="meteor", meteor_synonyms=True),
    ]
    assert len(set(different)) == len(different)


@pytest.mark.parametrize("step", [*Scorer(["a"], language="gn").recipe.words, *OTHER_STEPS])
def test_a_step_would_not_have_changed_the_words_that_it_is_spared(step):
    assigned = [c for c in map(chr, range(0x20000)) if c.isprintable() and not c.isspace()]
    spared = [character for character in assigned if not step.changes(character)]
    words = " ".join(map("".join, zip(spared, spared[::-1], strict=True)))
    assert apply_steps((step,), words) == words
