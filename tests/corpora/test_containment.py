import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtkit.corpora.containment import ANYWHERE_LETTERS, SENTENCE_LETTERS
from mtkit.corpora.corpus import Side


def side(*lines):
    return Side.of(lines, "en", "text", np.arange(len(lines)))


@pytest.mark.parametrize(
    ("sentence", "line", "expected"),
    [
        ("The boat is late.", "We wait. THE BOAT IS LATE ! It rains.", True),
        ("The boat is late.", "She said: &quot;The boat is late&quot;, and left.", True),
        ("The boat is late.", "If the boat is late, we wait.", False),
        ("The boat is late again this morning.", "if the boat is late again this morning we", True),
        ("Thank you.", "Thank you. We wait.", False),
        ("Thank you.", "thank you", True),
        ("নৌকা আজও দেরি করছে।", unicodedata.normalize("NFD", "বৃষ্টি। নৌকা আজও দেরি করছে৷"), True),
        ("渡船今天早上又晚点了", "他说渡船今天早上又晚点了所以我们等", True),
        ("船晚点了。", "下雨了。船晚点了。", True),
        ("谢谢。", "谢谢。再见。", False),
        ("フェリーは今朝も遅れています", "彼はフェリーは今朝も遅れていますと言った", True),
        ("เรือข้ามฟากมาสายอีกแล้วเมื่อเช้านี้", "เขาบอกว่าเรือข้ามฟากมาสายอีกแล้วเมื่อเช้านี้นะ", True),
    ],
)
def test_what_a_line_holds(sentence, line, expected):
    assert side("", line).holds(side(sentence, "...")).tolist() == [False, expected]
    assert side(sentence, "...").found_in(side("", line)).tolist() == [expected, False]


def test_no_sentence_is_found_across_two_lines():
    sentence = side("The boat is late again this morning.")
    assert not side("The boat is late again", "this morning.").holds(sentence).any()


def plainly_holds(line, sentence):
    parts, letters = line.split("."), sentence.replace(".", "")
    spans = {"".join(parts[a:b]) for b in range(len(parts) + 1) for a in range(b)}
    if len(letters) >= ANYWHERE_LETTERS:
        return letters in "".join(parts)
    return letters in spans if len(letters) >= SENTENCE_LETTERS else letters == "".join(parts) != ""


LINES = st.lists(st.lists(st.sampled_from(["aaaaa", "aaaab", "a", "."]), max_size=9).map("".join))


@given(LINES, LINES)
def test_it_finds_what_a_plain_search_does(sentences, lines):
    holding = [any(plainly_holds(line, each) for each in sentences) for line in lines]
    found = [any(plainly_holds(line, each) for line in lines) for each in sentences]
    assert side(*lines).holds(side(*sentences)).tolist() == holding
    assert side(*sentences).found_in(side(*lines)).tolist() == found
