"""Test scores of `hybrid` beside its parts, and of back-translation, through the commands.

    python benchmarks/hybrid.py [bn-en] [ta-en] [te-en] [ml-en] [en-bn] [en-ta] [long] [arabic]
                                [mono] [no-mono]

A Bible row trains for 5 minutes, `long` for 20, and `arabic` for 60, tuned for BLEU.
"""

from functools import partial

from harness import DATA, chosen, mtkit, read, work_folder

from mtkit.formats.text import write_lines
from mtkit.metrics import score

WORK = work_folder("hybrid")
TRANSFORMER = "transformer-subword"


def report(model, minutes, corpus, pair, *options, train=None, parts=()):
    source, target = pair.split("-")
    model_dir = WORK / f"{model}-{corpus}-{pair}-{minutes}"
    data = ["--train", train or DATA / corpus / "train", "--dev", DATA / corpus / "dev"]
    budget = ["--minutes", minutes, "--out", model_dir, "--overwrite"]
    cost = mtkit("train", model, *data, "--track", pair, *budget, *options)
    print(f"{model} --minutes {minutes}, {corpus} {pair}: {cost}")
    write_lines(WORK / "source", read(f"{corpus}/test.{source}"))
    for place in (model_dir, *(model_dir / part for part in parts)):
        cost = mtkit("translate", place, "-i", WORK / "source")
        lines, references = cost.output.split("\n")[:-1], read(f"{corpus}/test.{target}")
        result = score(lines, references, language=pair, metrics=["chrf", "sacrebleu"])
        chrf, bleu = (each.score for each in result.scores.values())
        print(f"  {place.name}: chrF {chrf:.1f}, BLEU {bleu:.1f}; translating took {cost}")


def hybrid(minutes, corpus, pair, *options):
    report("hybrid", minutes, corpus, pair, *options, parts=("smt", TRANSFORMER))


def every_seventh_pair(with_mono):
    for language in ("bn", "en"):
        write_lines(WORK / f"seventh.{language}", read(f"bible/train.{language}")[::7])
    write_lines(WORK / "mono", (line for n, line in enumerate(read("bible/train.en")) if n % 7))
    options = ["--mono", WORK / "mono"] * with_mono
    print(f"Every seventh pair, {'with' if with_mono else 'without'} the other English verses")
    for model in ("smt", TRANSFORMER):
        report(model, 5, "bible", "bn-en", *options, train=WORK / "seventh")


if __name__ == "__main__":
    pairs = ("bn-en", "ta-en", "te-en", "ml-en", "en-bn", "en-ta")
    rows = {pair: partial(hybrid, 5, "bible", pair) for pair in pairs} | {
        "long": partial(hybrid, 20, "bible", "bn-en"),
        "arabic": partial(hybrid, 60, "israr-ar-en", "ar-en", "--set=bleu_weight=2"),
        "mono": partial(every_seventh_pair, True),
        "no-mono": partial(every_seventh_pair, False),
    }
    for row in chosen(rows):
        row()
