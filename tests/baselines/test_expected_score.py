import numpy as np

from mtkit.baselines.expected_score import climb
from mtkit.metrics import Scorer


def test_tuning_does_not_pad_the_output_for_chrf():
    scorer = Scorer(["wonderful houses everywhere"] * 500, metrics=["chrf", "sacrebleu"])
    candidates = ["wonder house every", "wonder house every ful where ses"]
    scores = [scorer.score([candidate] * 500) for candidate in candidates]
    assert scores[1]["chrf"].score > scores[0]["chrf"].score + 10
    statistics = {m: np.stack([s[m].statistics for s in scores], 1) for m in scores[0].scores}
    is_padded = np.tile([[0.0], [1.0]], (500, 1, 1))

    def weight(**shares):
        return climb(np.zeros(1), is_padded, statistics, shares, np.ones(1))[0]

    assert weight(chrf=1) > 0 > weight(chrf=1, sacrebleu=1)
