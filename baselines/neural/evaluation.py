"""How well the weights so far do on the dev set."""

from sacrebleu.metrics import CHRF

from ..job import Job
from .batches import Pairs, Sequences
from .loop import dev_figures
from .preparation import clean_pairs
from .translator import NeuralTranslator

_MOST_PAIRS = 500


class DevSet:
    """An evenly spaced sample of the dev set, smaller when the budget is short."""

    def __init__(self, job: Job, translator: NeuralTranslator) -> None:
        self._translator = translator
        self.sources: list[str] = []
        if job.dev is None:
            return
        settings, tokenizer = translator.settings, translator.tokenizer
        languages = (job.source_language, job.target_language)
        text = list(clean_pairs(job.dev, range(len(job.dev)), languages, settings))
        size = min(len(text), _MOST_PAIRS, 20 + int(100 * (job.minutes or _MOST_PAIRS)))
        sample = [text[row * len(text) // size] for row in range(size)]
        if not sample:
            return
        self.sources, references = map(list, zip(*sample, strict=True))
        # The loss is taken over a bounded length, lest one stray paragraph exhaust the memory.
        self._pairs = Pairs(
            Sequences.of([ids[:1000] for ids in tokenizer.source.encode(self.sources)]),
            Sequences.of([ids[:1000] for ids in tokenizer.target.encode(references)]),
        )
        # sacreBLEU's own, as mtkit's first use would spend seconds of the budget on compiling.
        self._chrf = CHRF(references=[references], lowercase=settings.case == "lower")

    def measure(self) -> dict[str, float]:
        """Loss, perplexity and accuracy for each token, and the chrF of greedy translations."""
        if not self.sources:
            return {}
        log_probabilities, right = self._translator.force(self._pairs)
        loss, tokens = -float(log_probabilities.sum()), int(self._pairs.targets.lengths.sum())
        hypotheses = self._translator.translate(self.sources, beam=1)
        return dev_figures(loss, right, tokens, self._chrf.corpus_score(hypotheses, None).score)
