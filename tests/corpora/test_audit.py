import json

import pytest
import sacrebleu

from mtkit.baselines.corpus import ParallelText
from mtkit.baselines.nearest import Nearest, build_index
from mtkit.corpora.audit import audit
from mtkit.corpora.audit_text import render_audit
from mtkit.corpora.tracks import add_track
from mtkit.formats.text import write_lines


def test_each_figure_on_a_planted_corpus(folder, splits, sentences, tmp_path):
    bangla, english = sentences("bn", [1, 2]), sentences("en", [1, 2])
    sources = [bangla[0], bangla[1] + " ক", "হ\u09dfে যায়", "হ\u09af\u09bcে যায়", "হ\u09af\u09bcে যায়"]
    write_lines(tmp_path / "t.bn", [line.replace("যায়", "ভাত") for line in sources])
    write_lines(tmp_path / "t.en", [english[0], english[1].upper() + " zz", "zz", "zz", "zz"])
    add_track(folder, "bn-en", **splits | {"test": tmp_path / "t"}, keep_leaks=True)
    [result] = audit(folder)
    test = result.splits["test"]
    assert result.splits["train"].shared_with == {"test": 1}
    assert test.shared_with == {"train": 1, "released": 0}
    assert (test.repeated_pairs, test.near_duplicates) == (1, 2)
    assert [(e.line, e.training_source) for e in test.near_examples] == [(2, bangla[1])]
    assert (test.sides[0].odd_form_lines, test.sides[0].mixed_forms) == (1, 1)
    known = len(" ".join(english).split())
    assert test.sides[1].unknown_word_rate == pytest.approx(100 * 4 / (known + 4))
    assert test.nearest["chrf"] > test.nearest_on_unseen["chrf"] == 0
    for format in ("table", "markdown"):
        text = render_audit([result], format)
        assert "1 train lines leak the test set" in text and "U+09DF" in text
    assert (
        json.loads(render_audit([result], "json"))["tracks"][0]["splits"]["dev"]["segments"] == 10
    )


def test_sides_that_are_out_of_step_are_pointed_out(folder, tmp_path, sentences):
    write_lines(tmp_path / "t.bn", sentences("bn", range(200)))
    write_lines(tmp_path / "t.en", sentences("en", range(1, 201)))
    add_track(folder, "bn-en", test=tmp_path / "t")
    assert "check their alignment" in render_audit(audit(folder))


def test_the_floor_is_the_nearest_baselines_score(data, folder):
    corpus = data / "tatoeba-bn-en"
    track = add_track(folder, "bn-en", train=corpus, test=corpus).track
    text = ParallelText(track.sources("train"), track.references("train")[0])
    hypotheses = Nearest(build_index(text, "bn"), "bn").translate(track.sources("test"))
    expected = sacrebleu.corpus_bleu(hypotheses, track.references("test")).score
    assert audit(folder)[0].splits["test"].nearest["sacrebleu"] == pytest.approx(expected)
