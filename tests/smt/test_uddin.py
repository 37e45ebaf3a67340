"""Each of the paper's parameters, on sentences of its kind that training has not seen.

The corpora are generated from small word lists. Each test translates with the parameter and
without it, and nothing else differs.
"""

from itertools import permutations, product

import numpy as np
import pytest

from mtkit.baselines.smt.settings import UddinSettings

NAMES = {"রহিম": "Rahim", "করিম": "Karim", "মিনা": "Mina", "রাজু": "Raju", "সুমি": "Sumi"}
PAST = {"এল": "came", "গেল": "left", "ফিরল": "returned", "ঢুকল": "entered"}
MANNERS = {
    "হাসতে": ("laugh", "laughing"),
    "কাঁদতে": ("cry", "crying"),
    "দৌড়াতে": ("run", "running"),
    "খেলতে": ("play", "playing"),
}
ADJECTIVES = {"ভাল": "good", "সুখী": "happy", "লম্বা": "tall", "অসুস্থ": "ill", "ব্যস্ত": "busy"}
PLAIN = [(f"{b} {bv}", f"{e} {ev}") for (b, e), (bv, ev) in product(NAMES.items(), PAST.items())]


@pytest.fixture
def compare(trained):
    """With the parameter, every held-out pair comes out right. Returns the lines without it."""

    def run(parameter, pairs, held_out, **settings):
        assert held_out
        assert not set(held_out) & set(pairs)
        sources, expected = map(list, zip(*held_out, strict=True))
        assert trained(pairs, preset="uddin", **settings).translate(sources) == expected
        without = trained(pairs, preset="uddin", **settings, **{parameter: False})
        lines = without.translate(sources)
        assert sum(map(str.__ne__, lines, expected)) > len(lines) / 2
        return lines

    return run


def split(pairs, every=5):
    return [pair for n, pair in enumerate(pairs) if n % every], pairs[::every]


def doubled():
    return [
        (f"{b} {bm} {bm} {bv}", f"{e} {ev} {em}")
        for (bm, (_, em)), (b, e), (bv, ev) in product(MANNERS.items(), NAMES.items(), PAST.items())
    ]


def test_bi_occurred_makes_one_word_of_a_doubled_one(compare):
    wishes = [
        (f"{b} {bm} চায়", f"{e} would {em}")
        for (b, e), (bm, (em, _)) in product(NAMES.items(), MANNERS.items())
    ]
    pairs, held_out = split(doubled(), 7)
    compare("bi_occurred", PLAIN + wishes * 8 + pairs, held_out)


def test_bi_occurred_covers_a_word_never_seen_doubled(trained):
    slowly = [
        (f"{b} ধীরে {bv}", f"{e} {ev} slowly")
        for (b, e), (bv, ev) in product(NAMES.items(), PAST.items())
    ]
    system = trained(PLAIN + doubled() + slowly, preset="uddin")
    assert system.translate(["মিনা ধীরে ধীরে এল"]) == ["Mina came slowly"]


def test_bi_distribution_places_that_word(compare):
    # Most sentences of four words keep their order, so plain distortion points the wrong way.
    ordered = [
        (f"{b} খুব জোরে {bv}", f"{e} quickly {ev}")
        for (b, e), (bv, ev) in product(NAMES.items(), PAST.items())
    ]
    pairs, held_out = split(doubled(), 7)
    lines = compare("bi_distribution", PLAIN + ordered * 10 + pairs, held_out, order=1)
    assert [sorted(line.split()) for line in lines] == [sorted(e.split()) for _, e in held_out]


def test_absent_distribution_supplies_the_copula(compare):
    subjects = {"আমি": "I am", "আমরা": "we are", "সে": "he is", "তারা": "they are"}
    verbs = [
        (f"{b} {bv}", f"{e.split()[0]} {ev}")
        for (b, e), (bv, ev) in product(subjects.items(), PAST.items())
    ]
    nouns = [(f"{b} লোক", f"{e} people") for b, e in ADJECTIVES.items()]
    states = [
        (f"{b} {ba}", f"{e} {ea}")
        for (b, e), (ba, ea) in product(subjects.items(), ADJECTIVES.items())
    ]
    pairs, held_out = split(states, 6)
    compare("absent_distribution", verbs * 10 + nouns * 10 + pairs, held_out)


def test_subject_check_agrees_with_a_list(compare):
    verbs = {"যায়": ("goes", "go"), "খায়": ("eats", "eat"), "পড়ে": ("reads", "read")}
    single = [(f"{b} {bv}", f"{e} {ev}") for b, e in NAMES.items() for bv, (ev, _) in verbs.items()]
    lists = [
        (
            f"{', '.join(names[:-1])} ও {names[-1]} {bv}",
            f"{', '.join(map(NAMES.get, names[:-1]))} and {NAMES[names[-1]]} {ev}",
        )
        for names in (*permutations(NAMES, 2), *permutations(NAMES, 3))
        for bv, (_, ev) in verbs.items()
    ]
    plural = [(f"তারা {bv}", f"they {ev}") for bv, (_, ev) in verbs.items()]
    pairs, held_out = lists[::4] + plural * 20, lists[1::16]
    lines = compare("subject_check", PLAIN + single * 12 + pairs, held_out, order=2)
    assert all(line.endswith("s") for line in lines)


def test_the_subject_bigram_chooses_the_verb(compare):
    subjects = {"আমি": ("I", ""), "তারা": ("they", ""), "সে": ("he", "s"), "মিনা": ("Mina", "s")}
    sentences = [
        (f"{b} {bv} {bw}", f"{e} {ev}{ending} {ew}")
        for b, (e, ending) in subjects.items()
        for bv, ev in (("পড়া", "read"), ("খেলা", "play"), ("গাওয়া", "sing"))
        for bw, ew in (("এখানে", "here"), ("রোজ", "daily"), ("একা", "alone"), ("ধীরে", "slowly"))
    ]
    words = [(b, e) for b, (e, _) in subjects.items()]
    pairs, held_out = split(sentences)
    compare("subject_bigram", words * 3 + pairs, held_out, order=1)


def test_dual_translation_makes_one_word_of_two(compare):
    things = {"রেল গাড়ি": "train", "গাড়ি": "car", "রেল": "rail", "বাড়ি": "house", "নদী": "river"}
    sentences = [
        (f"{b} {bv} {bt}", f"{e} {ev} {et}")
        for bt, et in things.items()
        for (b, e), (bv, ev) in product(NAMES.items(), (("দেখল", "saw"), ("আঁকল", "drew")))
    ]
    pairs, held_out = split(sentences[:10], 3)
    compare("dual_translation", PLAIN + sentences[10:] + pairs, held_out)


@pytest.mark.parametrize("switch", [name for name, value in UddinSettings() if value is True])
def test_a_switch_silences_its_feature(trained, generated, switch):
    pairs = [
        *generated[:300],
        *PLAIN,
        *doubled(),
        ("সে হাসতে হাসতে এল", "He came smiling"),
        ("রহিম ও করিম এল", "Rahim and Karim came"),
    ]
    sums = []
    for on in (True, False):
        system = trained(pairs, preset="uddin", **{switch: on})
        column = system.feature_names.index(switch)
        sentences = (system.read(source)[0][0] for source, _ in pairs[::10] + pairs[-2:])
        sums.append(sum(np.abs(system.decoder.sample(s, 5)[1][:, column]).sum() for s in sentences))
    assert sums[0] > 0
    assert sums[1] == 0
