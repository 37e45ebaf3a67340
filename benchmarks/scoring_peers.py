"""The peers that `scoring.py` races, each called as its own documentation shows.

    python scoring_peers.py PEER[,PEER...] REPEATS REFERENCE HYPOTHESIS...

prints each peer's scores and its best CPU time as JSON. This file imports nothing of mtkit's.
"""

import json
import sys
import time
from pathlib import Path
from types import SimpleNamespace


def sacrebleu_metric(name, **options):
    def prepare(references):
        import sacrebleu

        metric = getattr(sacrebleu, name)(references=[references], **options)
        return lambda lines: metric.corpus_score(lines, None).score

    return prepare


def nltk_meteor(references):
    from nltk.translate.meteor_score import single_meteor_score

    wordnet = SimpleNamespace(synsets=lambda word: [])
    words = [reference.split() for reference in references]
    return lambda lines: mean(
        single_meteor_score(reference, line.split(), wordnet=wordnet)
        for reference, line in zip(words, lines, strict=True)
    )


def nltk_gleu(references):
    from nltk.translate.gleu_score import corpus_gleu

    words = [[reference.split()] for reference in references]
    return lambda lines: 100 * corpus_gleu(words, [line.split() for line in lines])


def nltk_ribes(references):
    from nltk.translate.ribes_score import corpus_ribes

    words = [[reference.split()] for reference in references]
    return lambda lines: 100 * corpus_ribes(words, [line.split() for line in lines])


def fastchrf(references):
    """The mean over all pairs of a file's lines."""
    from fastchrf import pairwise_chrf

    return lambda lines: sum(map(sum, pairwise_chrf([lines], [lines])[0])) / len(lines) ** 2


def jiwer_wer(references):
    import jiwer

    return lambda lines: 100 * jiwer.wer(references, lines)


def rouge_score(references):
    import regex
    from rouge_score.rouge_scorer import RougeScorer

    # Its own tokenizer would drop Bangla and Hindi, leaving it nothing to do.
    runs = regex.compile(r"[\p{L}\p{M}\p{N}]+")
    tokenizer = SimpleNamespace(tokenize=lambda text: runs.findall(text.lower()))
    scorer = RougeScorer(["rougeL"], tokenizer=tokenizer)
    return lambda lines: mean(s["rougeL"].fmeasure for s in map(scorer.score, references, lines))


def bleuscore(references):
    from bleuscore import compute

    nested = [[reference] for reference in references]
    return lambda lines: 100 * compute(references=nested, predictions=lines, max_order=4)["bleu"]


def mojo(function):
    def prepare(references):
        import sacrebleu_mojo

        return lambda lines: getattr(sacrebleu_mojo, function)(lines, [references]).score

    return prepare


def rapidfuzz(references):
    from rapidfuzz.distance.Levenshtein import distance

    words = [reference.split() for reference in references]
    total = sum(map(len, words))
    return lambda lines: 100 * sum(map(distance, words, map(str.split, lines))) / total


def werx(references):
    from werx import wer

    return lambda lines: 100 * wer(references, lines)


def rouge_score_rs(references):
    from rouge_score_rs import rouge_scorer, tokenizers

    english = sum(map(str.isascii, references)) > len(references) / 4
    tokenizer = None if english else tokenizers.UnicodeTokenizer()
    scorer = rouge_scorer.RougeScorer(["rougeL"], tokenizer=tokenizer)
    return lambda lines: mean(s["rougeL"].fmeasure for s in scorer.score_batch(references, lines))


def mean(shares):
    shares = list(shares)
    return 100 * sum(shares) / len(shares)


LIBRARIES = {
    "bleu": sacrebleu_metric("BLEU", tokenize="none", smooth_method="none", force=True),
    "sacrebleu": sacrebleu_metric("BLEU", force=True),
    "meteor": nltk_meteor,
    "ter": sacrebleu_metric("TER"),
    "wer": jiwer_wer,
    "rouge-l": rouge_score,
    "chrf": sacrebleu_metric("CHRF"),
    "chrf++": sacrebleu_metric("CHRF", word_order=2),
    "gleu": nltk_gleu,
}
OTHERS = {"ribes": nltk_ribes}
COMPILED = {
    "bleuscore": bleuscore,
    "mojo-bleu": mojo("corpus_bleu"),
    "mojo-chrf": mojo("corpus_chrf"),
    "fastchrf": fastchrf,
    "rapidfuzz": rapidfuzz,
    "werx": werx,
    "rouge-score-rs": rouge_score_rs,
}


def read(path):
    return Path(path).read_text(encoding="utf-8").removesuffix("\n").split("\n")


def main(names, repeats, *paths):
    references, *systems = map(read, paths)
    report = {}
    for name in names.split(","):
        prepare, times = (LIBRARIES | OTHERS | COMPILED)[name], []
        prepare(references[:1])  # Imports are not charged to the metric.
        for _ in range(int(repeats)):
            start = time.process_time()
            scores = list(map(prepare(references), systems))
            times.append(time.process_time() - start)
        report[name] = {"seconds": min(times), "scores": scores}
    print(json.dumps(report))


if __name__ == "__main__":
    main(*sys.argv[1:])
