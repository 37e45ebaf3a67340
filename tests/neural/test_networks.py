"""Equivalences between the fast paths and the plain ones, on networks with random weights."""

import copy
import itertools
from pathlib import Path

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from mtkit.baselines.neural import cpu, cuda
from mtkit.baselines.neural.batches import Pairs, Sequences, in_equal_shares
from mtkit.baselines.neural.bilstm_attention import AdditiveAttention, BilstmAttention
from mtkit.baselines.neural.decoding import NetworkDecoding
from mtkit.baselines.neural.devices import backpropagation_for, place
from mtkit.baselines.neural.fused import LeanAdditiveAttention, cross_entropy
from mtkit.baselines.neural.gradients import Backpropagation
from mtkit.baselines.neural.network import Shape
from mtkit.baselines.neural.optimizer import learning_rate, orthogonalize
from mtkit.baselines.neural.sampling import sample
from mtkit.baselines.neural.search import beam_search, best_continuations
from mtkit.baselines.neural.stacked_lstm import StackedLstm
from mtkit.baselines.neural.tokens import Tokens, teacher_forcing
from mtkit.baselines.neural.transformer import (
    Transformer,
    TransformerSettings,
    attention_based_dropout,
)
from mtkit.baselines.neural.vocabulary import END, PAD, START, Vocabulary
from mtkit.metrics.learned.onednn import has_onednn

CPU = torch.device("cpu")
PAPER = {"position_hints": False, "shortcuts": False, "biases": True, "tied_embeddings": False}
VARIANTS = {
    "transformer": (Transformer, {}),
    "transformer as in the papers": (Transformer, PAPER),
    "transformer, post-norm": (Transformer, {"norm": "post", "heads": 1}),
    "bilstm": (BilstmAttention, {}),
    "bilstm, input feeding": (BilstmAttention, {"input_feeding": True}),
    "stacked": (StackedLstm, {}),
    "stacked, in order": (StackedLstm, {"reverse_source": False}),
}
SOURCES = [[4, 5, 6, 4, 6, 5, 5, END], [6, END], [5, 4, 4, END]]
TARGETS = [[5, 6, END], [4, 6, 5, 5, 4] * 4 + [END], [END]]
PAIRS = Pairs(Sequences.of(SOURCES), Sequences.of(TARGETS))
LETTERS = Vocabulary({"pieces": list("0123abc"), "capitals": []}, TransformerSettings())


@pytest.fixture(params=VARIANTS)
def plain(request):
    kind, values = VARIANTS[request.param]
    torch.manual_seed(0)
    network = kind(kind.Settings(width=16, **values), Shape(len(LETTERS), len(LETTERS), 1.3))
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.4)
    return network.eval()


@pytest.fixture
def network(plain, device):
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        # Without dropout the two modes agree, and cuDNN has an LSTM's gradient only in this one.
        yield place(copy.deepcopy(plain), device).train()


def forced(network, pairs):
    """The logits and the labels of every real target token."""
    source, target, labels = teacher_forcing(*pairs.padded(np.arange(len(pairs))), network.device)
    return network.logits(network(source, target))[labels != PAD], labels[labels != PAD]


def log_probabilities(network, source, target):
    pairs = Pairs(Sequences.of([source]), Sequences.of([target]))
    return forced(network, pairs)[0].log_softmax(dim=1).detach().cpu()


def search(network, rows, beam, limit):
    source = Tokens(PAIRS.sources.padded(np.array(rows)), network.device)
    decoding = NetworkDecoding(network, source, LETTERS)
    found = beam_search(decoding, np.full(len(rows), limit + 1), beam, 1.0)
    assert all(ids[-1] == END and not is_cut for best in found for ids, _, is_cut in best)
    return [[(ids[:-1], score) for ids, score, _ in best] for best in found]


def test_the_speed_ups_change_neither_gradients_nor_translations(plain, network):
    gradients, found = [], []
    for each in (plain, network):
        loss = F.cross_entropy(*forced(each, PAIRS))
        gradients.append(torch.autograd.grad(loss, list(each.parameters())))
        found.append([[ids for ids, _ in best] for best in search(each, [0, 1, 2], 5, 30)])
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3, check_device=False)
    assert found[0] == found[1]


def backpropagation(network, kind=Backpropagation, **settings):
    return kind(network, [list(network.parameters())], TransformerSettings(**settings))


def assert_same(found, expected):
    torch.testing.assert_close(found, expected, atol=2e-3, rtol=1e-3, check_device=False)


@pytest.mark.parametrize("settings", [{}, {"accumulation": 2}, {"accumulation": 9, "r_drop": 2}])
def test_parts_twins_and_graphs_leave_the_gradient_unchanged(settings, plain, network, device):
    backpropagate = backpropagation(network, backpropagation_for(device), **settings)
    for rows in ([0, 2], [0, 1, 2], [2, 0], [1, 1, 0, 2], [2]):
        grids = PAIRS.padded(np.array(rows))
        assert_same(backpropagate(*grids), backpropagation(plain)(*grids))


def test_padding_to_a_graphs_capacity_leaves_the_gradient_unchanged(plain):
    grids, padded = PAIRS.padded(np.arange(3)), backpropagation(plain)
    for counts in ((14, 25), (16, 32), (64, 64)):
        padded.run(*cuda.pad(*grids, cuda.Capacity(7, 32, *counts)), counts)
        assert_same(padded.outputs, backpropagation(plain)(*grids))


def test_a_batch_too_large_for_the_memory_goes_in_parts(caplog):
    class Small(Backpropagation):
        room = 1

        def run(self, sources, targets):
            if len(sources) > self.room:
                raise torch.OutOfMemoryError
            super().run(sources, targets)

    network = Transformer(TransformerSettings(width=16), Shape(8, 8, 1.0))
    grids, small = PAIRS.padded(np.arange(3)), backpropagation(network, Small)
    assert_same(small(*grids), backpropagation(network)(*grids))
    assert "4 parts" in caplog.text
    small.room = 0
    with pytest.raises(torch.OutOfMemoryError):
        small(*grids)


def test_r_drop_pulls_each_row_towards_its_twin():
    torch.manual_seed(0)
    logits, labels = torch.randn(8, 6, requires_grad=True), torch.tensor([4, 5, 3] * 2 + [PAD] * 2)
    twins = logits[:6].roll(3, dims=0).softmax(dim=1).detach()
    plain = F.cross_entropy(logits, labels, ignore_index=PAD, reduction="sum")
    plain += 2 * F.kl_div(logits[:6].log_softmax(dim=1), twins, reduction="sum")
    fused = cross_entropy(logits, labels, 0, r_drop=2)
    torch.testing.assert_close(*(torch.autograd.grad(loss, logits) for loss in (fused, plain)))


def test_newly_loaded_weights_are_the_ones_that_translate(plain, network):
    search(network, [0], 2, 5)
    for _ in range(2):
        for parameter in plain.parameters():
            torch.nn.init.normal_(parameter, std=0.4)
        network.load_weights(dict(plain.named_parameters()))
        ours, theirs = (search(each, [0], 2, 5)[0][0] for each in (network, plain))
        assert ours[1] == pytest.approx(theirs[1], abs=1e-4)


def test_the_private_parts_of_torch_have_not_moved():
    """Without them mtkit is still right, but slower."""
    assert hasattr(torch, "_foreach_copy_")
    assert has_onednn() == ("AVX" in torch.backends.cpu.get_cpu_capability())
    if (listing := Path("/proc/cpuinfo")).exists():
        assert cpu.has_bfloat16() == ("avx512_bf16" in listing.read_text("utf-8"))


def test_padding_changes_nothing(network):
    together = forced(network, PAIRS)[0].log_softmax(dim=1).cpu()
    alone = [log_probabilities(network, *pair) for pair in zip(SOURCES, TARGETS, strict=True)]
    torch.testing.assert_close(together, torch.cat(alone), atol=1e-4, rtol=0)


def test_a_repeated_source_scores_as_it_does_alone(plain):
    rows = [(0, 0), (2, 1), (0, 1), (1, 2), (2, 0)]
    sides = [SOURCES[s] for s, _ in rows], [TARGETS[t] for _, t in rows]
    together = forced(plain, Pairs(*map(Sequences.of, sides)))[0].log_softmax(dim=1)
    alone = [log_probabilities(plain.train(), *pair) for pair in zip(*sides, strict=True)]
    torch.testing.assert_close(together, torch.cat(alone), atol=1e-4, rtol=0)


def test_positions_go_on_past_the_table():
    network = Transformer(TransformerSettings(width=16), Shape(8, 8, 1.0))
    short, long = (
        network._position_encoding(torch.zeros(1, 1, 1, 4), 500, n, 1) for n in (510, 600)
    )
    torch.testing.assert_close(short, long[:, :10])
    assert long.shape == (1, 100, 16)


def test_stepwise_decoding_matches_the_forward_pass(network):
    state = network.encode(Tokens(torch.tensor([SOURCES[0]]), network.device))
    expected = log_probabilities(network, SOURCES[0], TARGETS[1])
    with torch.no_grad():
        for id_, row in zip([START, *TARGETS[1]], expected, strict=False):
            hidden, state = network.step(torch.tensor([[id_]], device=network.device), state)
            found = network.logits(hidden)[0, 0].log_softmax(dim=0).cpu()
            torch.testing.assert_close(found, row, atol=1e-4, rtol=0)


def test_a_beam_of_one_is_greedy(network):
    ids = []
    while len(ids) < 6 and END not in ids:
        first = END if ids else END + 1
        scores = log_probabilities(network, SOURCES[0], [*ids, END])[-1, first : len(LETTERS)]
        ids.append(first + int(scores.argmax()))
    assert search(network, [0], beam=1, limit=6)[0][0][0] == [id_ for id_ in ids if id_ != END]


def test_a_wide_beam_scores_every_sentence_as_the_forward_pass_does(network):
    found = {tuple(ids): score for ids, score in search(network, [0], beam=40, limit=3)[0]}
    expected = {}
    for length in (1, 2, 3):
        for ids in itertools.product((4, 5, 6), repeat=length):
            table = log_probabilities(network, SOURCES[0], [*ids, END])
            expected[ids] = float(table[range(length + 1), [*ids, END]].mean())
    assert found == pytest.approx(expected, abs=1e-4)


def test_batching_leaves_the_search_unchanged(network):
    together = search(network, [0, 1, 2], beam=3, limit=16)
    for row, hypotheses in enumerate(together):
        (alone,) = search(network, [row], beam=3, limit=16)
        assert [ids for ids, _ in hypotheses] == [ids for ids, _ in alone]


def test_a_long_search_scores_as_the_forward_pass_does(network):
    # Long enough that a Transformer's sparse cache fills up, and is compacted and enlarged.
    for source, hypotheses in zip(SOURCES, search(network, [0, 1, 2], 5, 30), strict=True):
        for ids, score in hypotheses:
            table = log_probabilities(network, source, [*ids, END])
            expected = table[range(len(ids) + 1), [*ids, END]].mean()
            assert score == pytest.approx(float(expected), abs=1e-4)


def draws(network, rows, count, limits):
    source = Tokens(PAIRS.sources.padded(np.array(rows)), network.device)
    return sample(NetworkDecoding(network, source, LETTERS), np.array(limits), count)


def test_samples_are_as_frequent_as_they_are_probable(network):
    (found,) = draws(network, [0], 4000, [3])
    expected = {}
    for ids in [*itertools.product((4, 5, 6), [END]), *itertools.product((4, 5, 6), repeat=2)]:
        table = log_probabilities(network, SOURCES[0], [*ids, END])[:2, END : len(LETTERS)].exp()
        table[0, 0] = 0
        table[table < table.amax(dim=1, keepdim=True).clamp(max=0.02)] = 0
        table /= table.sum(dim=1, keepdim=True)
        expected[ids] = float(table[0, ids[0] - END] * table[1, ids[1] - END])
    starts = [tuple(ids[:2]) for ids in found]
    assert {ids: starts.count(ids) / 4000 for ids in expected} == pytest.approx(expected, abs=0.025)
    assert all(expected[ids] for ids in starts)


def test_batching_leaves_the_samples_unchanged(network):
    rows, limits = [0, 1, 2] * 3, [2, 9, 4, 12, 3, 2, 2, 6, 3]
    for row, limit, found in zip(rows, limits, draws(network, rows, 5, limits), strict=True):
        assert [found] == draws(network, [row], 5, [limit])
        assert all(ids.index(END) + 1 == len(ids) <= limit for ids in found)


@pytest.mark.parametrize(("hypotheses", "size", "count"), [(1, 32, 80), (4, 4000, 8), (7, 90, 14)])
def test_the_best_continuations_are_those_of_a_full_sort(hypotheses, size, count):
    torch.manual_seed(0)
    table, scores = torch.randn(9, hypotheses, size), torch.randn(9, hypotheses)
    totals, parents, ids = best_continuations(table, scores.numpy(), count)
    expected = (table + scores[..., None]).flatten(1).topk(min(count, hypotheses * size))
    assert totals.tolist() == expected.values.tolist()
    assert (parents * size + ids).tolist() == expected.indices.tolist()


@pytest.mark.parametrize("count", [1, 2, 5, 300, 2000])
@pytest.mark.parametrize("workers", [1, 2, 4])
def test_equal_shares_hold_every_row_once_within_the_limit(count, workers):
    lengths = np.random.default_rng(count).integers(1, 120, count)
    batches = in_equal_shares(lengths, 5000, workers)
    assert sorted(np.concatenate(batches)) == list(range(count))
    assert all(len(rows) * lengths[rows].max() <= 5000 for rows in batches)
    assert count < 300 or len(batches) % workers == 0


@pytest.mark.parametrize(("scale", "smoothing"), [(1, 0.1), (0.5, 0.1), (-3, 0)])
def test_the_fused_loss_has_the_gradient_of_torchs(scale, smoothing):
    torch.manual_seed(0)
    logits, labels = torch.randn(40, 6, requires_grad=True), torch.randint(6, (40,))
    summed = {"ignore_index": PAD, "reduction": "sum"}
    plain = F.cross_entropy(logits, labels, label_smoothing=smoothing, **summed)
    fused = cross_entropy(logits, labels, smoothing)
    torch.testing.assert_close(*(torch.autograd.grad(scale * x, logits) for x in (fused, plain)))
    torch.testing.assert_close(fused, F.cross_entropy(logits, labels, **summed))


def test_packing_has_the_gradients_of_plain_torch():
    torch.manual_seed(0)
    grid = torch.randint(0, 2, (9, 11)).sort(descending=True).values
    tokens = Tokens(grid, CPU)
    x, weight = torch.randn(9, 11, 5, requires_grad=True), torch.randn(7, 5, requires_grad=True)
    fast = tokens.unpack(F.linear(tokens.pack(x), weight))[grid > 0].square().sum()
    plain = F.linear(x, weight)[grid > 0].square().sum()
    gradients = [torch.autograd.grad(loss, (x, weight)) for loss in (fast, plain)]
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-4)


@pytest.mark.parametrize(("queries", "elements"), [(3, 1), (1, 1), (1, 40), (1, 1000)])
def test_additive_attention_has_the_gradient_of_its_formula(queries, elements, monkeypatch):
    monkeypatch.setattr("mtkit.baselines.neural.fused._TANH_ELEMENTS", elements)
    torch.manual_seed(0)
    attention = LeanAdditiveAttention(6, 5)
    inputs = (
        torch.randn(3, queries, 5, requires_grad=True),
        torch.randn(3, 4, 5, requires_grad=True),
    )
    gradients = [
        torch.autograd.grad(energies.square().sum(), (*inputs, attention.score))
        for energies in (
            attention.energies(*inputs),
            AdditiveAttention.energies(attention, *inputs),
        )
    ]
    torch.testing.assert_close(*gradients)


def test_dropout_keeps_the_mean_and_varies_with_the_seed_alone():
    dropout, ones = cpu.PooledDropout(0.3), torch.ones(300, 200)
    torch.manual_seed(1)
    first = dropout(ones)
    assert dropout(torch.ones(3_000_000)).mean() == pytest.approx(1, abs=0.02)
    torch.manual_seed(1)
    assert torch.equal(first, dropout(ones))
    assert not torch.equal(first, dropout(ones))
    assert float((first == 0).float().mean()) == pytest.approx(0.3, abs=0.01)
    assert float(first.mean()) == pytest.approx(1, abs=0.02)


def test_attention_based_dropout_hides_the_strongest_tokens_or_weighs_them():
    source = Tokens(torch.tensor([[4, 4, 4]]), CPU)
    memory = torch.tensor([[1.0, 1.0], [5.0, 3.0], [3.0, 4.0]])
    hidden, weighed = (attention_based_dropout(memory, source, torch.tensor(x)) for x in (0.1, 0.9))
    assert hidden.tolist() == [[1, 1], [0, 0], [0, 0]]
    weights = torch.tensor([[1.0], [4.0], [3.5]]).sigmoid()
    torch.testing.assert_close(weighed, memory * weights)


@pytest.mark.parametrize("shape", [(32, 96), (96, 32)])
def test_orthogonalizing_approaches_the_polar_factor(shape):
    torch.manual_seed(0)
    x = torch.randn(2, *shape) * 50
    left, _, right = torch.linalg.svd(x, full_matrices=False)
    assert torch.linalg.matrix_norm(orthogonalize(x) - left @ right, ord=2).max() < 0.25


def test_noam_peaks_after_the_warm_up():
    settings = TransformerSettings(schedule="noam", learning_rate=2, warmup_steps=8000, width=512)
    rates = [learning_rate(settings, step, 0) for step in (4000, 8000, 32000)]
    assert rates == pytest.approx([0.000494, 0.000988, 0.000494], rel=1e-3)
