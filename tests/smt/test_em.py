"""The alignment models against NLTK, and against sums over every alignment."""

import math
from collections import Counter
from itertools import combinations, pairwise, product

import numpy as np
import pytest
from nltk.translate import AlignedSent, IBMModel1, IBMModel2

from mtkit.baselines.smt import bitext as bitext_module
from mtkit.baselines.smt.bitext import make_bitext
from mtkit.baselines.smt.fertility import MAX_FERTILITY, Model3
from mtkit.baselines.smt.hmm import NULL_RATE, AgreeingHmms
from mtkit.baselines.smt.ibm import Model1, Model2
from mtkit.baselines.smt.sentences import encode


def lay_out(pairs):
    (given, given_words), (generated, generated_words) = map(encode, zip(*pairs, strict=True))
    return make_bitext(given, generated), [*given_words, None], generated_words


def stepped(model, iterations):
    for _ in range(iterations):
        model.step()
    return model


def cells(bitext, k):
    """The word pairs of sentence pair k, [m, l + 1]."""
    rows = bitext.rows[bitext.generated.starts[k] : bitext.generated.starts[k + 1]]
    return bitext.cells[rows[:, None] + np.arange(bitext.given.lengths[k] + 1)]


@pytest.mark.parametrize("seed", range(3))
def test_models_1_and_2_equal_nltk(noisy_pairs, seed):
    pairs = noisy_pairs(seed)
    bitext, given, generated = lay_out(pairs)
    words = list(zip(bitext.pair_generated, bitext.pair_given, strict=True))
    corpus = [AlignedSent(target, source) for source, target in pairs]
    first = stepped(Model1(bitext), 6)  # NLTK's Model 2 gives Model 1 twice its own iterations
    second = stepped(Model2(first), 3)
    reference = IBMModel2(corpus, 3)
    for ours, theirs in ((first, IBMModel1(corpus, 6)), (second, reference)):
        expected = [theirs.translation_table[generated[t]][given[s]] for t, s in words]
        assert ours.translation == pytest.approx(expected, abs=1e-9)
    for start, (source, target) in zip(second.shapes.starts, pairs, strict=True):
        expected = [
            reference.alignment_table[i][j + 1][len(source)][len(target)]
            for j, i in product(range(len(target)), range(len(source) + 1))
        ]
        assert second.positions[start : start + len(expected)] == pytest.approx(expected, abs=1e-9)


def test_a_repeated_word_counts_each_time():
    bitext, given, generated = lay_out([(["a"], ["x", "x", "y"])])
    model = stepped(Model1(bitext, null=False), 1)
    pair = (bitext.pair_given == given.index("a")) & (bitext.pair_generated == generated.index("x"))
    assert model.translation[pair] == pytest.approx(2 / 3)


@pytest.mark.parametrize("null", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_likelihood_never_falls_under_exact_em(noisy_pairs, seed, null):
    model = lay_out(noisy_pairs(seed, longest=4))[0]
    kinds = (
        lambda bitext: Model1(bitext, null=null),
        Model2,
        lambda start: Model3(start, enumerate_up_to=5**4),
    )
    for kind in kinds:
        model = kind(model)
        likelihoods = [model.step() for _ in range(6)]
        assert all(later >= earlier - 1e-8 for earlier, later in pairwise(likelihoods))
        assert likelihoods[-1] > likelihoods[0] + 0.01


def model3_probability(model, k, alignment):
    """Equation 32 of Brown et al."""
    tables, given = model.tables, model.bitext.given
    words, pairs = given.words[given.starts[k] : given.starts[k + 1]], cells(model.bitext, k)
    m, loads, (p0, p1) = len(alignment), Counter(alignment), tables.spurious
    if 2 * loads[0] > m:
        return 0.0
    probability = math.comb(m - loads[0], loads[0]) * p0 ** (m - 2 * loads[0]) * p1 ** loads[0]
    for i, word in enumerate(words, 1):
        probability *= math.factorial(loads[i]) * tables.fertility[word, loads[i]]
    for j, i in enumerate(alignment):
        probability *= tables.translation[pairs[j, i]]
        if i:
            probability *= tables.distortion[model.shapes.starts[k] + j * (len(words) + 1) + i]
    return probability


def neighbourhood(centre, width):
    found = {(*centre[:j], i, *centre[j + 1 :]) for j in range(len(centre)) for i in range(width)}
    for a, b in combinations(range(len(centre)), 2):
        swapped = list(centre)
        swapped[a], swapped[b] = centre[b], centre[a]
        found.add(tuple(swapped))
    return found


@pytest.mark.parametrize("null", [True, False])
@pytest.mark.parametrize("exact", [True, False])
def test_model_3_counts_equal_enumeration(noisy_pairs, exact, null):
    bitext = lay_out(noisy_pairs(7, size=20, longest=4, types=6))[0]
    start = stepped(Model2(stepped(Model1(bitext, null=null), 2), smoothing=0.5), 1)
    model = stepped(Model3(start, smoothing=0.5, enumerate_up_to=5**4 if exact else 0), 1)
    best = np.split(model.links() + 1, bitext.generated.starts[1:-1])
    translation, distortion, fertility, spurious = map(np.zeros_like, model.tables)
    likelihood = 0
    for k, centre in enumerate(map(tuple, best)):
        pairs = cells(bitext, k)
        m, width = pairs.shape
        near = neighbourhood(centre, width)
        alignments = product(range(width), repeat=m) if exact else near
        weights = {alignment: model3_probability(model, k, alignment) for alignment in alignments}
        assert max(weights[alignment] for alignment in near) == pytest.approx(weights[centre])
        total = sum(weights.values())
        likelihood += math.log(total)
        for alignment, weight in weights.items():
            for j, i in enumerate(alignment):
                translation[pairs[j, i]] += weight / total
                distortion[model.shapes.starts[k] + j * width + i] += weight / total
            for i in range(1, width):
                word = bitext.given.words[bitext.given.starts[k] + i - 1]
                fertility[word, alignment.count(i)] += weight / total
            spurious += np.array([m - 2 * alignment.count(0), alignment.count(0)]) * weight / total
    found, counts = model.expect()
    assert found == pytest.approx(likelihood)
    for ours, expected in zip(counts, (translation, distortion, fertility, spurious), strict=True):
        np.testing.assert_allclose(ours, expected, atol=1e-9)


@pytest.mark.parametrize("null", [True, False])
def test_model_3_survives_pairs_that_it_cannot_explain(noisy_pairs, null):
    lopsided = [(["s1"], [f"t{n % 7}" for n in range(size)]) for size in (MAX_FERTILITY + 3, 150)]
    bitext = lay_out(noisy_pairs(0) + lopsided + [(["s1", "s2"], ["t1"] * 30)])[0]
    model = Model3(stepped(Model2(stepped(Model1(bitext, null=null), 2)), 2))
    assert all(math.isfinite(model.step()) for _ in range(3))
    assert all(np.isfinite(table).all() for table in model.tables)


def hmm_posteriors(emissions, jumps):
    """[m, l + 1], by summing over every alignment. Column 0 is NULL."""
    m, width = emissions.shape
    posteriors, middle = np.zeros((m, width)), len(jumps) // 2
    for alignment in product(range(width), repeat=m):
        weight, state = emissions[range(m), alignment].prod(), 0
        for i in alignment:
            onward = jumps[middle - state + 1 : middle - state + width]
            weight *= (1 - NULL_RATE) * onward[i - 1] / onward.sum() if i else NULL_RATE
            state = i or state
        posteriors[range(m), alignment] += weight
    return posteriors / posteriors.sum(axis=1, keepdims=True)


def test_hmms_count_the_product_of_their_exact_posteriors(noisy_pairs):
    bitext = lay_out(noisy_pairs(3, size=12, longest=4, types=6))[0]
    model = stepped(AgreeingHmms(bitext), 2)
    model.use_jumps = True
    forward, reverse = stepped(model, 2).directions
    counts = np.zeros(len(bitext.pair_given))
    for k in range(bitext.given.size):
        pairs = cells(bitext, k)[:, 1:]
        targets, sources = bitext.pair_generated[pairs[:, 0]], bitext.pair_given[pairs[0]]
        one, other = (
            hmm_posteriors(
                np.column_stack((side.spurious[words], side.translation[ids])), side.jumps
            )
            for side, words, ids in ((forward, targets, pairs), (reverse, sources, pairs.T))
        )
        np.add.at(counts, pairs, one[:, 1:] * other[:, 1:].T)
    real = bitext.pair_given < bitext.given.types
    expected = counts[real] / np.bincount(bitext.pair_given, counts)[bitext.pair_given[real]]
    np.testing.assert_allclose(
        stepped(model, 1).directions[0].translation[real], expected, atol=1e-9
    )


def test_the_number_of_threads_changes_nothing(noisy_pairs, monkeypatch):
    bitext, tables = lay_out(noisy_pairs(5))[0], []
    for threads in (1, 3, 50):
        monkeypatch.setattr(bitext_module, "THREADS", threads)
        third = Model3(stepped(Model2(stepped(Model1(bitext), 2)), 2))
        tables.append(
            [
                stepped(third, 2).tables.translation,
                stepped(AgreeingHmms(bitext), 2).directions[0].translation,
            ]
        )
    np.testing.assert_allclose(tables[1:], [tables[0]] * 2, atol=1e-9)
