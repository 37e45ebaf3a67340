"""The same scores from sacreBLEU, NLTK, jiwer and rouge-score, on the same prepared text.

Nothing here uses the kernels or the word-by-word tokenizing that a `Scorer` relies on.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from itertools import zip_longest
from statistics import fmean
from types import SimpleNamespace
from typing import Any

from .recipes import Recipe, step_names
from .results import Result
from .scorer import Scorer
from .tokenizers import CHARACTERS, MTEVAL_13A, Steps, apply_steps

TOLERANCE = 1e-9
# In pairs of words. sacreBLEU's TER does these in about the time that new processes need to start.
_WORK_FOR_ONE_CORE = 100_000

# Each hypothesis with the references that it has.
Pairs = Sequence[tuple[str, list[str]]]


@dataclass(frozen=True)
class Check:
    """One metric's score from mtkit and from its reference library, such as "nltk 3.9.1"."""

    metric: str
    library: str
    score: float
    expected: float

    @property
    def difference(self) -> float:
        return abs(self.score - self.expected)

    @property
    def passed(self) -> bool:
        return self.difference <= TOLERANCE


@dataclass(frozen=True)
class Verification:
    """Each system's name and checks, and all the metrics that were to be checked."""

    systems: Sequence[tuple[str, Sequence[Check]]]
    metrics: Collection[str]

    @property
    def differences(self) -> list[str]:
        """A sentence for each score that its reference library does not confirm."""
        return [
            f"{name}: {check.metric} is {check.score}, but {check.library} gives {check.expected}."
            for name, checks in self.systems
            for check in checks
            if not check.passed
        ]

    def __str__(self) -> str:
        sentences = []
        if checks := [check for _, checks in self.systems for check in checks]:
            libraries = ", ".join(sorted({check.library for check in checks}))
            sentences.append(
                f"{sum(check.passed for check in checks)} of {len(checks)} scores verified with "
                f"{libraries}; the largest difference is {max(c.difference for c in checks):.0e}."
            )
        if others := sorted(set(self.metrics) - {check.metric for check in checks}):
            sentences.append(f"Not verified (no reference library): {', '.join(others)}.")
        return " ".join(sentences)


def verify(scorer: Scorer, hypotheses: Iterable[str], result: Result | None = None) -> list[Check]:
    """Check `result`, or a fresh one, in every metric that has a library. TER takes long."""
    lines = scorer.check(hypotheses)
    result = result or scorer.score(lines)
    pairs = [
        (line, [reference for reference in references if reference])
        for line, *references in zip(lines, *scorer.references, strict=True)
    ]
    checks = []
    for name, score in result.scores.items():
        if (kind := name.partition(":")[0]) in LIBRARIES:
            library, recompute = LIBRARIES[kind]
            expected = recompute(pairs, scorer.recipe, scorer.metrics[name])
            checks.append(Check(name, f"{library} {version(library)}", score.score, expected))
    return checks


def _prepare(pairs: Pairs, steps: Steps) -> Pairs:
    prepare = partial(apply_steps, steps)
    return [(prepare(line), list(map(prepare, references))) for line, references in pairs]


def _split(pairs: Pairs, recipe: Recipe) -> list[tuple[list[list[str]], list[str]]]:
    return [
        ([reference.split() for reference in references], line.split())
        for line, references in _prepare(pairs, recipe.words)
    ]


def _sacrebleu(pairs: Pairs, steps: Steps, metric: str, **options: Any) -> float:
    import sacrebleu

    lines, references = zip(*_prepare(pairs, steps), strict=True)
    files = list(zip_longest(*references))
    return getattr(sacrebleu, metric)(**options).corpus_score(lines, files).score


def _bleu(pairs: Pairs, recipe: Recipe, metric: Any) -> float:
    steps, tokenizer = metric.steps(recipe), "none"
    # Where we run one of its tokenizers word by word, sacreBLEU runs it in its own way here.
    if metric.tokenizer(recipe) in ((MTEVAL_13A,), (CHARACTERS,)):
        steps, tokenizer = recipe.text, step_names(metric.tokenizer(recipe))
    options = {"tokenize": tokenizer, "smooth_method": metric.smoothing, "force": True}
    return _sacrebleu(pairs, steps, "BLEU", **options)


def _chrf(pairs: Pairs, recipe: Recipe, metric: Any) -> float:
    return _sacrebleu(pairs, recipe.text, "CHRF", word_order=metric.word_orders)


def _ter(pairs: Pairs, recipe: Recipe, _: Any) -> float:
    """This takes twenty times as long as all the others, so long texts use every core."""
    from joblib import Parallel, delayed
    from sacrebleu import TER

    pairs = _prepare(pairs, recipe.words)
    work = sum(len(line.split()) * len(" ".join(found).split()) for line, found in pairs)
    cores, count = Parallel(-1 if work > _WORK_FOR_ONE_CORE else 1), delayed(TER().sentence_score)
    segments = cores(count(*pair) for pair in pairs)
    edits = sum(segment.num_edits for segment in segments)
    length = sum(segment.ref_length for segment in segments)
    return 100 * (edits / length if length else min(edits, 1))


def _gleu(pairs: Pairs, recipe: Recipe, _: Any) -> float:
    from nltk.translate.gleu_score import corpus_gleu

    return 100 * corpus_gleu(*zip(*_split(pairs, recipe), strict=True))


def _meteor(pairs: Pairs, recipe: Recipe, _: Any) -> float:
    from nltk.translate.meteor_score import meteor_score

    from .wordnet import load_wordnet

    wordnet = load_wordnet() if recipe.meteor_synonyms else SimpleNamespace(synsets=lambda word: [])
    return 100 * fmean(meteor_score(*pair, wordnet=wordnet) for pair in _split(pairs, recipe))


def _wer(pairs: Pairs, recipe: Recipe, _: Any) -> float:
    import jiwer

    def merit(line: str, reference: str) -> tuple[int, int]:
        words = jiwer.process_words(reference, line)
        return -(words.substitutions + words.deletions + words.insertions), len(reference.split())

    pairs = _prepare(pairs, recipe.words)
    chosen = [
        max(found, key=partial(merit, line)) if found[1:] else found[0] for line, found in pairs
    ]
    return 100 * jiwer.wer(chosen, [line for line, _ in pairs])


def _rouge_l(pairs: Pairs, recipe: Recipe, _: Any) -> float:
    from rouge_score.rouge_scorer import RougeScorer

    rouge = RougeScorer(["rougeL"], tokenizer=SimpleNamespace(tokenize=str.split))
    pairs = _prepare(pairs, recipe.text + recipe.rouge_tokenizer)
    return 100 * fmean(rouge.score_multi(found, line)["rougeL"].fmeasure for line, found in pairs)


LIBRARIES: dict[str, tuple[str, Callable[[Pairs, Recipe, Any], float]]] = {
    "bleu": ("sacrebleu", _bleu),
    "sacrebleu": ("sacrebleu", _bleu),
    "spbleu": ("sacrebleu", _bleu),
    "meteor": ("nltk", _meteor),
    "ter": ("sacrebleu", _ter),
    "wer": ("jiwer", _wer),
    "rouge-l": ("rouge-score", _rouge_l),
    "chrf": ("sacrebleu", _chrf),
    "chrf++": ("sacrebleu", _chrf),
    "gleu": ("nltk", _gleu),
}
