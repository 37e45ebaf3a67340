import random
import unicodedata
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtkit.base.errors import InputError
from mtkit.base.refusals import NotAllowed, NotFound, Refusal
from mtkit.formats.text import write_lines
from mtkit.human.controls import degrade
from mtkit.human.queues import Answer, items_on, next_page, open_queues, save_answers
from mtkit.human.rounds import discard_round
from mtkit.human.sampling import add_rater
from mtkit.human.scores import close_round
from mtkit.store.runs import stored_segments
from mtkit.task.teams import ORGANIZER, PUBLIC, revoke


def texts(study, round, rater):
    return [(item.source, item.translation) for item in study.items(round, rater)]


def test_a_seed_gives_the_same_round_and_the_secret_hides_it(study):
    rounds = []
    for seed, secret in (1, "fixed"), (1, "fixed"), (2, "fixed"), (1, "other"):
        (study.folder / "private" / "seed").write_text(secret, "utf-8")
        rounds.append(study.start("a", "b", seed=seed))
        discard_round(study.task, rounds[-1])
    assert texts(study, rounds[0], "a") == texts(study, rounds[1], "a")
    assert len({frozenset(round.lines) for round in rounds}) == 3


def test_raters_get_equal_shares_of_whole_segments_in_orders_of_their_own(study):
    round = study.start("a", "b", "c")
    outputs = [stored_segments(study.task, run) for run in study.runs.values()]
    seen = Counter()
    for rater in "abc":
        own = texts(study, round, rater)
        lines = {study.sources.index(source) for source, _ in own}
        real = {(study.sources[line], output[line]) for line in lines for output in outputs}
        assert len(lines) == 20 and real < set(own) and len(own) == len(real) + 15
        neighbours = sum(own[i][0] == own[i + 1][0] for i in range(len(own) - 1))
        assert neighbours < len(own) / 5
        seen.update(lines)
    assert seen == dict.fromkeys(round.lines, 2)


def test_outputs_that_look_the_same_are_rated_once(study):
    lines = [f"{line} কো" for line in study.output(0.2, 5)]
    study.enter("ibis", lines)
    study.enter("twin", [unicodedata.normalize("NFD", line).replace(" ", "  ") for line in lines])
    own = texts(study, study.start("a"), "a")
    assert len(own) == len(set(own)) == 30 * 4 + 15


def test_only_primary_runs_are_rated(study):
    replaced = stored_segments(study.task, study.runs["heron"])
    study.enter("heron", study.output(0.3, 9))
    assert not {text for _, text in texts(study, study.start("a"), "a")} & set(replaced)


def test_no_item_owes_a_word_to_the_references(study):
    write_lines(study.track.reference_path("test"), ["hidden words"] * 60)
    written = " ".join(" ".join(stored_segments(study.task, run)) for run in study.runs.values())
    shown = " ".join(text for _, text in texts(study, study.start("a"), "a"))
    assert set(shown.split()) <= set(written.split())


@given(st.integers(1, 40), st.integers(0, 10**6))
def test_a_control_keeps_its_length_and_loses_a_stretch(length, seed):
    words = [f"w{index}" for index in range(length)]
    donors = [" ".join(f"d{index}" for index in range(12)) + " end."]
    spoiled = degrade(" ".join(words), donors, random.Random(seed)).split()
    changed = [index for index, (a, b) in enumerate(zip(words, spoiled, strict=True)) if a != b]
    assert changed == list(range(changed[0], changed[-1] + 1))
    assert len(changed) >= 0.3 * length and "end." not in spoiled
    assert length == 1 or spoiled[-1] == words[-1]


def test_controls_without_spaces_or_without_material():
    spoiled = degrade(
        "我们今天坐船过河去市场。", ["老师在村里的学校教孩子读书。"], random.Random(1)
    )
    assert len(spoiled) == 12 and " " not in spoiled and spoiled != "我们今天坐船过河去市场。"
    assert degrade("", ["a b"], random.Random(1)) is None
    assert degrade("a a a", ["a a a a", ""], random.Random(1)) is None


def save(study, caller, round, item, values):
    save_answers(study.task, caller, round.id, {item.code: Answer(tuple(values))})


def test_answers_are_saved_resumed_and_corrected_with_any_of_the_raters_tokens(study):
    caller = study.rater("Rater One")
    round = study.start()
    first, second, *_, last = study.items(round, "Rater One")
    save(study, caller, round, first, [70])
    save(study, caller, round, second, [0])
    save(study, caller, round, last, [9])
    revoke(study.task, ORGANIZER, "Rater One", "rater")
    caller = study.rater("rater one")
    save(study, caller, round, first, [75])
    (queue,) = open_queues(study.task, caller)
    assert queue.answered == 3
    onward = [next_page(study.task, caller, round, after) for after in (0, 5, last.position - 1)]
    assert onward == [3, 6, 3]
    answers = [items_on(study.task, caller, round, n)[0].answer for n in (1, 2, 3)]
    assert answers == [(75,), (0,), None]


def test_only_a_rounds_own_raters_answer_and_only_while_it_is_open(study):
    inside, outside = study.rater("a"), study.rater("b")
    round = study.start("a")
    item = study.items(round, "a")[0]
    assert open_queues(study.task, outside) == items_on(study.task, outside, round, 1) == []
    for caller, error in (outside, NotFound), (PUBLIC, NotAllowed), (ORGANIZER, NotAllowed):
        with pytest.raises(error):
            save(study, caller, round, item, [5])
    with pytest.raises(NotAllowed):
        items_on(study.task, PUBLIC, round, 1)
    for answer in [101], [-1], [50.5], [], [1, 2]:
        with pytest.raises(Refusal, match="from 0 to 100"):
            save(study, inside, round, item, answer)
    study.answer(round, "a")
    close_round(study.task, round)
    assert open_queues(study.task, inside) == []
    with pytest.raises(Refusal, match="closed"):
        save(study, inside, round, item, [(study.quality(item) + 1) % 100])
    # Its reply may have been lost, so what is stored already is not called unsaved.
    save(study, inside, round, item, [study.quality(item)])


def test_a_stand_in_gets_the_same_items_under_new_codes(study):
    round = study.start("a", "b", "c")
    add_rater(study.task, round, "d", like="B")
    assert sorted(texts(study, round, "d")) == sorted(texts(study, round, "b"))
    assert len({item.code for rater in "bd" for item in study.items(round, rater)}) == 150
    with pytest.raises(InputError, match="already"):
        add_rater(study.task, round, "a", like="b")


def test_a_round_that_cannot_work_is_refused(study):
    for raters, options, message in [
        ((), {}, "no raters"),
        ("a", {"segments": 1}, "at least 2"),
        ("a", {"scale": "adequacy"}, "adequacy-fluency"),
        ("abcde", {"segments": 2}, "no item"),
    ]:
        with pytest.raises(InputError, match=message):
            study.start(*raters, **options)
    with (study.folder / "task.toml").open("a", encoding="utf-8") as rules:
        rules.write("\n[phases.test]\ncloses = 2999-01-01\n")
    with pytest.raises(InputError, match="can still change"):
        study.start("a", simulated=False)
    assert len(study.start("a", segments=1000).lines) == 60
    with pytest.raises(InputError, match="Round 1 of en-bn is still open"):
        study.start("a")
    study.write_test_set(seed=2)
    with pytest.raises(InputError, match="rescore"):
        study.start("a")
