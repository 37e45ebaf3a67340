"""Steering the search towards other translations of the same sentence.

A word earns a reward for each of their n-grams that it completes, as in Stahlberg et al. (2017),
where the roles of the statistical and the neural model are the other way round.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from .language_model import Automaton
from .search import score_phrases
from .sentences import offsets

_REWARDS = (1.5, 1.0, 0.5, 0.3)  # for each order, in units of the language model's score
# Rewards alone would favour long output, so each word pays this share of what one earns unguided.
_TOLL = 0.7


def make_guide(hints: Iterable[tuple[Sequence[int], float]], unguided: Sequence[int]) -> Automaton:
    """Each hint is a translation's words and its weight. State 0 is the empty context."""
    weights: dict[tuple[int, ...], float] = defaultdict(float)
    for words, weight in hints:
        orders = range(1, len(_REWARDS) + 1)
        for gram in {tuple(words[i : i + n]) for n in orders for i in range(len(words) - n + 1)}:
            weights[gram] += weight
    grams = sorted(weights, key=lambda gram: (len(gram), gram))
    contexts = [(), *(gram for gram in grams if len(gram) < len(_REWARDS))]
    states = {context: state for state, context in enumerate(contexts)}
    rewards: dict[tuple[int, ...], float] = {(): 0.0}
    for gram in grams:
        rewards[gram] = rewards[gram[1:]] + _REWARDS[len(gram) - 1] * weights[gram]
    guide = Automaton.of(
        offsets(np.bincount([states[gram[:-1]] for gram in grams], minlength=len(states))),
        [gram[-1] for gram in grams],
        [rewards[gram] for gram in grams],
        [states.get(gram, states[gram[1:]]) for gram in grams],
        [states[context[1:]] if context else ~0 for context in contexts],
        np.zeros(len(states)),
        [0],
    )
    earned = np.empty(1)
    score_phrases(guide, 0, np.array([0, len(unguided)]), np.array(unguided, np.int32), earned)
    toll = _TOLL * earned[0] / max(len(unguided), 1)
    guide.scores[:] -= toll
    guide.penalties[0] = -toll
    return guide
