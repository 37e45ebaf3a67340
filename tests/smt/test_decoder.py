from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest

from mtkit.baselines.smt import decoder as decoder_module
from mtkit.baselines.smt import search


@pytest.fixture(scope="module", params=["default", "uddin"])
def system(request, trained, generated):
    return trained(generated[:600], preset=request.param)


@pytest.mark.parametrize(("beam", "jump_limit"), [(1, 0), (2, 40), (40, 8)])
def test_the_search_scores_what_the_features_say(system, generated, beam, jump_limit):
    decoder = replace(system.decoder, beam=beam, jump_limit=jump_limit)
    sources = [source for source, _ in generated[600:]]
    for source in [*sources, " ".join(sources[:20])]:
        [(sentence, _)] = system.read(source)
        translations, features, score = decoder.sample(sentence, 5)
        assert translations[0] == decoder.best(sentence)
        assert features[0] @ decoder.weights == pytest.approx(score, abs=1e-3)
        assert features[:, search.WORDS].tolist() == [*map(len, translations)]
        assert jump_limit or not features[:, search.JUMPS].any()
        options = sentence.options
        for path in decoder._search(sentence, 5)[1]:
            spans = (range(options.starts[n], options.ends[n]) for n in path if n >= 0)
            assert sorted(token for span in spans for token in span) == [*range(sentence.size)]


def segmentations(options, start, size):
    if start == size:
        yield ()
    for option in np.flatnonzero(options.starts == start):
        for rest in segmentations(options, options.ends[option], size):
            yield (option, *rest)


@pytest.mark.parametrize("preset", ["default", "uddin"])
def test_an_unpruned_search_finds_the_best_of_all_paths(trained, generated, monkeypatch, preset):
    monkeypatch.setattr(decoder_module, "_SLACK", 1e9)
    monkeypatch.setattr(decoder_module, "_MARGIN", 1e9)
    settings = {"absent_words": "is"} if preset == "uddin" else {}
    system = trained(generated[:600], preset=preset, translations=2, **settings)
    # Recombination does not look at the last phrase's orientation scores.
    weights = system.decoder.weights.copy()
    weights[search.ORIENTATION : search.MODEL] = 0
    decoder = replace(system.decoder, beam=500, weights=weights)
    for words in product(["আমি", "টম"], ["ভালো", "এখন", "যাব"], ["না ।", "?"]):
        [(sentence, _)] = system.read(" ".join(words))
        problem, _, score = decoder._search(sentence, 1)
        paths = np.array(
            [
                (-1,) * (sentence.size - len(path)) + path
                for parts in segmentations(sentence.options, 0, sentence.size)
                for path in permutations(parts)
            ]
        )
        features = np.zeros((len(paths), len(weights)))
        search.replay(problem, paths, features)
        assert score == pytest.approx((features @ weights).max(), abs=1e-4)


def test_nbest_lists_are_distinct_and_ranked_and_begin_with_the_translation(system, generated):
    lines = ["", "।", "?!" * 200, *(source for source, _ in generated[600:610])]
    lines.append(" ".join(lines[3:] * 2))  # long enough to be split
    lists = system.nbest(lines, 5)
    assert [found[0][0] for found in lists] == system.translate(lines)
    for found in lists:
        texts, scores = zip(*found, strict=True)
        assert len(set(texts)) == len(texts) <= 5
        assert list(scores) == sorted(scores, reverse=True)
    assert sum(len(found) == 5 for found in lists) > 8
