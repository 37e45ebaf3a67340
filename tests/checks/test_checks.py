import json
import re
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mtkit.baselines import ParallelText
from mtkit.baselines.nearest import Nearest, build_index
from mtkit.demo.grammar import generate
from mtkit.formats.text import read_lines, write_lines
from mtkit.submissions.checks import check_lines, size_limit
from mtkit.task import Task, Track

BANGLA, ENGLISH = (list(side) for side in zip(*generate(1200), strict=True))


def make_track(folder, pair, sources, public=()):
    track = Track(folder, pair, *pair.split("-"))
    write_lines(track.source_path("test"), sources)
    write_lines(track.reference_path("train"), public)
    return track


def objection(lines, track, **options):
    verdict = check_lines("run.txt", lines, track, "test", **options)
    return " ".join([*(f"error: {error}" for error in verdict.errors), *verdict.doubts])


def line_in(message):
    return int(re.search(r"line (\d+)", message)[1])


@pytest.fixture(scope="module")
def track(tmp_path_factory):
    return make_track(tmp_path_factory.mktemp("t"), "bn-en", BANGLA[:400], ENGLISH[400:])


@pytest.fixture
def lines():
    return ENGLISH[:400]


def test_surplus_blanks_go_and_final_blank_translations_stay(track, lines):
    lines[-1] = ""
    verdict = check_lines("run.txt", [*lines, "", " "], track, "test")
    assert (verdict.lines, verdict.errors, verdict.doubts) == (lines, [], [])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda lines: [], "^error.* is empty"),
        (lambda lines: [" "] * 400, "^error.* is empty"),
        (lambda lines: lines[:300], "^error.* 300 lines.* 400.* up to about line 300"),
        (lambda lines: ["translation", *lines], "^error.* added or split near line [123]\\b"),
        (lambda lines: [x for line in lines for x in (line, "")], "^error.* blank lines"),
        (lambda lines: [line for line in lines for _ in "ab"], "^error.* n-best"),
        (lambda lines: ["a" * 100_001, *lines[1:]], "^error.*line 1: .* limit"),
        (lambda lines: BANGLA[:400], "^error.* this is the source"),
        (lambda lines: lines[:250] + BANGLA[250:400], "^run.txt, line 251: .* untranslated"),
        (lambda lines: BANGLA[400:800], "^run.txt, line 1: in Bengali script"),
        (lambda lines: ["??? ????"] * 400, "question marks"),
        (lambda lines: lines[:100] + [""] * 300, "^run.txt, line 101: blank"),
        (lambda lines: [line.replace("ing", "@@ ing") for line in lines], "BPE markers"),
        (lambda lines: [line.replace(" ", "▁") for line in lines], "subword markers"),
        (lambda lines: [line.replace("ing", " ##ing") for line in lines], "subword markers"),
        (lambda lines: [f"{line}</s>" for line in lines], "special tokens"),
        (lambda lines: [f"H-{i}\t-0.5\t{line}" for i, line in enumerate(lines)], "log fields"),
        (lambda lines: [line.replace("Rina's", "Rinaâ€™s") for line in lines], "garbled"),
        (lambda lines: Random(0).sample(lines, 400), "out of order"),
        (lambda lines: sorted(lines, key=len), "out of order"),
        (lambda lines: lines[::-1], "out of order"),
        (lambda lines: lines[200:] + lines[:200], "match source lines 20[123] to"),
    ],
)
def test_faults_are_named(track, lines, spoil, message):
    assert re.search(message, objection(spoil(lines), track))


@pytest.mark.parametrize("start", [0, 150, 350])
def test_a_shift_is_located(track, lines, start):
    lost = lines[:start] + lines[start + 1 :]
    assert abs(line_in(objection([*lost, ""], track)) - start) <= 5
    assert abs(line_in(objection(lost, track).partition("missing")[2]) - start) <= 5


@pytest.mark.parametrize("codec", ["cp1252", "latin-1", "mac_roman", "cp437", "ascii", "escape"])
def test_bangla_in_the_wrong_encoding(tmp_path, codec):
    lines = [
        json.dumps(line) if codec == "escape" else line.encode().decode(codec, "replace")
        for line in BANGLA[:50]
    ]
    assert "UTF-8" in objection(lines, make_track(tmp_path, "en-bn", ENGLISH[:50]))


def test_what_is_poor_but_honest_passes(track, lines):
    random = Random(0)
    assert not objection(["I'tttttttt xqxqxqxq"] * 400, track)
    assert not objection(["I am the the the."] * 400, track)
    assert not objection(random.choices(ENGLISH[400:420], k=400), track)
    assert not objection([line if random.random() < 0.5 else "I go." for line in lines], track)
    assert not objection([f"{lines[0]} @@ ▁ â€™", *lines[1:]], track)
    assert not objection(BANGLA[:400], track, baseline=True)


def test_a_source_sorted_by_length_is_not_a_shift(tmp_path):
    pairs = sorted(zip(BANGLA, ENGLISH, strict=True), key=lambda pair: len(pair[1]))
    track = make_track(tmp_path, "bn-en", [source for source, _ in pairs])
    assert not objection([target for _, target in pairs], track)


def test_the_public_text_decides_the_script(tmp_path):
    assert "Latin script" in objection(ENGLISH[:50], make_track(tmp_path, "ta-bn", BANGLA[:50]))
    assert not objection(ENGLISH[:50], make_track(tmp_path, "ta-bn", BANGLA[:50], ENGLISH[50:]))


@settings(max_examples=60)
@given(st.lists(st.tuples(st.text(), st.text()), min_size=1, max_size=6), st.integers(0, 2))
def test_any_text_gets_a_verdict(tmp_path_factory, pairs, missing):
    sources, lines = ([*side] for side in zip(*pairs, strict=True))
    sources = [source.replace("\0", "") + "." for source in sources]
    track = make_track(tmp_path_factory.mktemp("t"), "bn-en", sources)
    verdict = check_lines("run.txt", lines[missing:], track, "test")
    assert verdict.errors or len(verdict.lines) == len(sources)


@pytest.mark.parametrize(
    ("folder", "pair"),
    [("wmt21-bn-hi", "bn-hi"), ("wmt21-bn-hi", "hi-bn"), ("wmt23-zh-en", "zh-en")],
)
def test_real_systems_pass_until_they_slip(data, tmp_path, folder, pair):
    sources = read_lines(next(data.glob(f"{folder}/sources/*.{pair}.*")))
    bible = data / "bible" / f"test.{pair[3:]}"
    track = make_track(tmp_path, pair, sources, read_lines(bible) if bible.exists() else [])
    outputs = list(data.glob(f"{folder}/system-outputs/*.{pair}.*"))
    assert len(outputs) >= 9
    for lines in map(read_lines, outputs):
        assert not objection(lines, track)
        assert abs(line_in(objection([*lines[:400], *lines[401:], ""], track)) - 401) <= 10


def test_nearest_from_another_domain_passes_unless_shuffled(data, tmp_path):
    text = ParallelText(*(read_lines(data / "bible" / f"train.{x}.gz") for x in ("bn", "en")))
    sources = read_lines(data / "tatoeba-bn-en" / "dev.bn")
    track = make_track(tmp_path, "bn-en", sources, text.targets)
    write_lines(track.source_path("train"), text.sources)
    lines = Nearest(build_index(text, "bn"), "bn").translate(sources)
    assert not objection(lines, track)
    assert "out of order" in objection(Random(0).sample(lines, len(lines)), track)


def test_another_language_in_the_same_script(data, tmp_path):
    german = read_lines(data / "wmt-formats" / "newstest2019-ende-ref.de.txt")
    english = read_lines(data / "wmt-formats" / "newstest2019-ende-src.en.txt")
    track = make_track(tmp_path, "bn-en", english, read_lines(data / "bible" / "test.en"))
    assert "does not look like English" in objection(german, track)
    assert not objection([f"So: {line}" for line in english], track)


def test_a_translation_of_another_source_of_the_same_size_is_named_as_that(data, tmp_path):
    """Neighbouring verses are alike enough to pass for a poor translation in the right order."""
    en, ta, te = (read_lines(data / "bible" / f"test.{code}") for code in ("en", "ta", "te"))
    task, public = Task.create(tmp_path), read_lines(data / "bible" / "dev.te")
    english = make_track(tmp_path, "en-te", en[::2], public)
    tamil = make_track(tmp_path, "ta-te", ta[1::2], public)
    task.register(english).register(tamil)
    write_lines(english.source_path("dev"), read_lines(data / "bible" / "dev.en"))
    assert "follows the test source of ta-te" in objection(te[1::2], english)
    assert "follows the dev source of en-te" in objection(public, english)
    assert objection(te[::2], english) == objection(te[1::2], tamil) == ""
    (practice,) = check_lines("run.txt", te[::2], english, "dev").doubts
    assert "test source" not in practice


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ("{source}\t{line}", "several columns"),
        ("{number}. {line}", "line number"),
        ("{index}: {line}", "line number"),
        ("[{number}] {line}", "line number"),
    ],
)
def test_what_stands_beside_each_translation_is_noticed(track, lines, form, message):
    spoilt = [
        form.format(source=BANGLA[index], line=line, index=index, number=index + 1)
        for index, line in enumerate(lines)
    ]
    assert message in objection(spoilt, track)


def test_numbers_that_the_source_has_too_may_start_the_lines(tmp_path, lines):
    sources, verses = (
        [f"{n} {x}" for n, x in enumerate(side, 1)] for side in (BANGLA[:400], lines)
    )
    assert objection(verses, make_track(tmp_path, "bn-en", sources, ENGLISH[400:])) == ""


def test_real_systems_are_far_below_the_size_limit(data):
    runs = [
        (source, output)
        for pattern in ("wmt2?-*/sources/*", "wmt24/*/sources/*")
        for source in data.glob(pattern)
        for output in (source.parents[1] / "system-outputs").rglob("*.*")
        if re.search(r"\b\w\w-\w\w\b", source.name)[0] in f"{output.parent.name} {output.name}"
    ]
    assert len(runs) > 50
    for source, output in runs:
        assert 3 * sum(map(len, read_lines(output))) < size_limit(read_lines(source)), output
