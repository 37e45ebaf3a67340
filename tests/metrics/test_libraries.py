"""Each metric equals its reference library."""

import csv
import random
from statistics import fmean

import jiwer
import pytest
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.translate.gleu_score import sentence_gleu
from rouge_score.rouge_scorer import RougeScorer

from mtkit.metrics import Scorer, normalize, score
from mtkit.metrics.normalization import is_blank
from mtkit.metrics.registry import DEFAULT_METRICS

WITHOUT_TER = [name for name in DEFAULT_METRICS if name != "ter"]
PIECES = [
    *["the", "The", "cat", "cats", "dying", "die", "1990s", "1990", "ΟΔΟΣ", "İ", "3", "5"],
    *["আমি", "৩", "ড়", "\u09dc", "।", "نے", "ي", "\u0654", "\ufefb", "۔", "我", "们", "\u0301"],
    *".,-'\"()$²",
    *["&amp;", "&quot;", "<skipped>", "\U000f0000", "\u200b", "\u200d", "\u200c", "\0"],
    *[" "] * 14,
    *"\t\u00a0\u2028\x1c\n\r",
]
segment = st.lists(st.sampled_from(PIECES), max_size=24).map("".join)


@st.composite
def corpora(draw):
    files = draw(st.integers(1, 3))
    references = st.lists(segment, min_size=files, max_size=files)
    row = st.tuples(segment, references.filter(lambda lines: not all(map(is_blank, lines))))
    hypotheses, references = zip(*draw(st.lists(row, min_size=1, max_size=4)), strict=True)
    return list(hypotheses), [list(file) for file in zip(*references, strict=True)]


@settings(max_examples=250)
@given(
    corpora(),
    st.sampled_from(["standard", "raw"]),
    st.sampled_from([None, "ur", "zh", "th"]),
    st.booleans(),
)
def test_on_awkward_text(assert_equals_libraries, corpus, recipe, language, lowercase):
    assert_equals_libraries(*corpus, recipe=recipe, language=language, lowercase=lowercase)


def garble(words, draw, vocabulary):
    words = list(words)
    for _ in range(draw.randrange(5)):
        start = draw.randrange(len(words) + 1)
        phrase = words[start : start + draw.choice([1, 3, 12, 30])]
        del words[start : start + len(phrase)]
        target = draw.randrange(len(words) + 1)
        words[target:target] = draw.choice([phrase, phrase, [], draw.choices(vocabulary, k=28)])
    return words


@pytest.mark.parametrize("seed", range(24))
def test_across_machine_words_and_the_edge_of_the_beam(assert_equals_libraries, seed):
    draw = random.Random(seed)
    vocabulary = [f"w{n}" for n in range(draw.choice([30, 300, 3000]))]
    reference = draw.choices(vocabulary, k=draw.choice([1, 26, 40, 63, 64, 65, 129]))
    pair = [" ".join(garble(reference, draw, vocabulary) or ["w0"]), " ".join(reference)]
    draw.shuffle(pair)
    assert_equals_libraries(pair[:1], pair[1:])


@pytest.mark.parametrize(
    "shape", [(2, 130, 200), (1, 200, 9), (3, 190, 60), (130, 2, 9), (45, 45, 2)]
)
def test_lopsided_and_repetitive_lines(assert_equals_libraries, shape):
    *lengths, words = shape
    draw = random.Random(1)
    pair = [" ".join(f"w{draw.randrange(words)}" for _ in range(length)) for length in lengths]
    assert_equals_libraries(pair[:1], pair[1:])


@pytest.mark.parametrize("recipe", ["standard", "raw", "indictrans2"])
@pytest.mark.parametrize(("folder", "pair"), [("wmt21-bn-hi", "hi-bn"), ("wmt23-zh-en", "zh-en")])
def test_on_real_output(assert_equals_libraries, read, folder, pair, recipe):
    references = read(f"{folder}/references/*.{pair}.*")
    hypotheses = read(f"{folder}/system-outputs/*.{pair}.hyp.O*-A.*")
    options = {"language": pair, "recipe": recipe}
    assert_equals_libraries(hypotheses[:300], references[:300], metrics=WITHOUT_TER, **options)
    assert_equals_libraries(hypotheses[:25], references[:25], metrics=["ter"], **options)


def test_with_several_real_references_and_gaps(assert_equals_libraries, read):
    files = [read(f"four-references-bn-en/*.en.{n}") for n in range(4)]
    rows = [row for row in zip(*files, strict=True) if any(map(str.strip, row[1:]))]
    gaps = [row for row in rows if not all(map(str.strip, row))]
    assert gaps
    hypotheses, *references = zip(*rows[:100], *gaps[:30], strict=True)
    assert_equals_libraries(hypotheses, references)


def test_raw_reproduces_all_66_published_scores(data, read):
    reproduced = 0
    for folder in ("wmt21-bn-hi", "wmt23-zh-en"):
        with (data / folder / "published-scores.tsv").open(encoding="utf-8") as file:
            rows = [row for row in csv.DictReader(file, delimiter="\t") if "-all" in row["metric"]]
        for row in rows:
            metric = {"bleu-all": "sacrebleu", "chrf-all": "chrf"}[row["metric"]]
            result = score(
                read(f"{folder}/system-outputs/*.{row['pair']}.hyp.{row['system']}.*"),
                read(f"{folder}/references/*.{row['pair']}.*"),
                metrics=[metric],
                recipe="raw",
            )
            assert result[metric].score == pytest.approx(float(row["score"]), abs=1e-9), row
            reproduced += 1
    assert reproduced == 66


def test_unicode_form_no_longer_costs_a_bangla_system_its_point(read):
    result = score(read("wmt21*/system-outputs/*UEdin.bn"), read("wmt21*/references/*.bn"))
    assert [round(result[name].score, 2) for name in ("sacrebleu", "chrf")] == [13.52, 46.52]


def test_the_standard_tokens_are_sacrebleus_intl_on_the_padded_line(read):
    sides = read("wmt21*/system-outputs/*UEdin.bn"), read("wmt21*/references/*.bn")
    intl = sacrebleu.BLEU(tokenize="intl").tokenizer
    hypotheses, references = (
        [intl(f" {normalize(line)} ".replace("\u09f7", "।")) for line in side] for side in sides
    )
    assert score(*sides)["wer"].score == pytest.approx(100 * jiwer.wer(references, hypotheses))


def test_segment_scores_and_details(read):
    references = ["a b c", *read("wmt23*/references/*")[:300]]
    hypotheses = ["a b", *read("wmt23*/system-outputs/*ANVITA*")[:300]]
    hypotheses, references = (
        [" ".join(line.encode("ascii", "ignore").decode().split()) for line in side]
        for side in (hypotheses, references)
    )
    pairs = list(zip(hypotheses, references, strict=True))
    result = Scorer(references, recipe="raw").score(hypotheses)
    segments = result.segment_scores()

    assert segments["sacrebleu"] == pytest.approx(
        [sacrebleu.sentence_bleu(h, [r]).score for h, r in pairs]
    )
    assert segments["chrf"] == pytest.approx(
        [sacrebleu.sentence_chrf(h, [r]).score for h, r in pairs]
    )
    gleu = [100 * sentence_gleu([r.split()], h.split()) for h, r in pairs]
    assert segments["gleu"] == pytest.approx(gleu)
    assert result["gleu"].details["sentence_mean"] == pytest.approx(fmean(gleu))

    for order in range(1, 5):
        metric = sacrebleu.BLEU(tokenize="none", smooth_method="none", max_ngram_order=order)
        expected = metric.corpus_score(hypotheses, [references])
        assert result["bleu"].details[f"bleu_{order}"] == pytest.approx(expected.score)
    assert result["bleu"].details["brevity_penalty"] == pytest.approx(expected.bp)

    rouge = [RougeScorer(["rougeL"]).score(r, h)["rougeL"] for h, r in pairs]  # Its own tokenizer.
    assert segments["rouge-l"] == pytest.approx([100 * each.fmeasure for each in rouge])
    for name in ("precision", "recall"):
        expected = 100 * fmean(getattr(each, name) for each in rouge)
        assert result["rouge-l"].details[name] == pytest.approx(expected)


def test_ter_is_verified_in_other_processes_too(assert_equals_libraries, monkeypatch):
    monkeypatch.setattr("mtkit.metrics.verify._WORK_FOR_ONE_CORE", 0)
    references = [["the boat is late", "we eat rice"], ["a boat", ""]]
    assert_equals_libraries(["late is the boat", "we ate"], references, metrics=["ter"])


def test_wer_breaks_ties_between_alignments_as_jiwer_does():
    draw = random.Random(2)
    hypotheses, references = (
        [" ".join(draw.choices("abc", k=draw.choice([1, 4, 9, 70, 200]))) for _ in range(300)]
        for _ in range(2)
    )
    statistics = score(hypotheses, references, metrics=["wer"])["wer"].statistics
    alignments = map(jiwer.process_words, references, hypotheses)
    assert statistics[:, :3].tolist() == [
        [a.substitutions, a.deletions, a.insertions] for a in alignments
    ]


def test_meteor_details():
    details = score(["the cats sat"], ["the cat sat on mats"])["meteor"].details
    assert details["fmean"] == pytest.approx(100 * 0.6 / (0.9 + 0.06))
    assert [details[name] for name in ("precision", "recall", "f1")] == pytest.approx([100, 60, 75])
