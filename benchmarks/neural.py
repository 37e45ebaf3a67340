"""Translation quality for a given time, and memory, through the `mtkit train` command.

    python benchmarks/neural.py [peer] [race] [memory]

`peer` trains OpenNMT-py for 15 minutes, and `race` compares with the record that it leaves.
"""

import json
import random

from harness import DATA, chosen, mtkit, read
from neural_peers import PEER_RECORD, PEER_SECONDS, WORK, quality, train_best_peer

from mtkit import baselines

TRANSFORMER = "transformer-subword"


def train(model, folder, run, *options):
    data = ["--train", folder / "train", "--dev", folder / "dev", "--track", "bn-en"]
    return mtkit("train", model, *data, "--out", run, "--overwrite", *options)


def report(model, minutes):
    run = WORK / f"{model}-{minutes}"
    cost = train(model, DATA / "bible", run, "--minutes", minutes)
    scores = quality(baselines.load(run).translate(read("bible/test.bn")), "test")
    print(
        f"{model} --minutes {minutes}: {cost}; chrF {scores['chrf']:.1f}, BLEU {scores['bleu']:.1f}"
    )


def race():
    if PEER_RECORD.exists():
        scores = json.loads(PEER_RECORD.read_bytes())["test"]
        print(f"OpenNMT-py: {PEER_SECONDS} s; BLEU {scores['bleu']:.1f}, chrF {scores['chrf']:.1f}")
    for model, minutes in (TRANSFORMER, 1), (TRANSFORMER, 5), ("bilstm-attention", 1):
        report(model, minutes)


def memory():
    """The larger corpus has as many Bangla words as the BiLSTM paper's 2.75 million pairs."""
    for pairs in (1_000_000, 1_700_000):
        train_on_shuffled_verses(pairs)


def train_on_shuffled_verses(pairs):
    folder = WORK / f"shuffled-{pairs}"
    folder.mkdir(exist_ok=True)
    for language in ("bn", "en"):
        verses = [line.split() for line in read(f"bible/train.{language}")]
        picks, shuffles = random.Random(0), random.Random(1)
        picked = (picks.choice(verses) for _ in range(pairs))
        shuffled = (" ".join(shuffles.sample(words, len(words))) for words in picked)
        for split, lines in (("train", shuffled), ("dev", read(f"bible/dev.{language}"))):
            with (folder / f"{split}.{language}").open("w", encoding="utf-8") as file:
                file.writelines(f"{line}\n" for line in lines)
    options = ["--preset=prottasha2021", "--set=steps=20", "--set=evaluations=1"]
    cost = train("bilstm-attention", folder, folder / "run", *options)
    print(f"{pairs:,} pairs, as characters: {cost}")


if __name__ == "__main__":
    for part in chosen({"peer": train_best_peer, "race": race, "memory": memory}):
        part()
