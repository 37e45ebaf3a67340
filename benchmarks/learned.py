"""`comet` and `bertscore` against unbabel-comet and bert-score: whole commands, in float32.

    python benchmarks/learned.py [comet] [cometkiwi] [bertscore]

LAYERS=4 cuts the encoder to so many layers, and SYSTEMS=1 scores fewer than the nine systems.
"""

import json
import os
from io import StringIO

import numpy as np
import pandas as pd
from harness import DATA, HERE, chosen, mtkit, peer, run, wmt_files, work_folder

from mtkit.formats.text import read_lines, write_lines

ENCODER = "FacebookAI/xlm-roberta-base"
LAYERS = int(os.environ.get("LAYERS", 0))
PEER = peer(
    "learned",
    "torch==2.13.0",
    "unbabel-comet==2.2.7 bert-score==0.3.13 setuptools<81 sentencepiece==0.2.0",
)
WORK = work_folder("learned")
SOURCE = DATA / "wmt21-bn-hi/sources/florestest2021.hi-bn.src.hi"
REFERENCE, *SYSTEMS = wmt_files("wmt21-bn-hi", "hi-bn")[: 1 + int(os.environ.get("SYSTEMS", 9))]


def ours(metric):
    """The cost, and each system's segment scores, end to end."""
    files = *SYSTEMS, "--src", SOURCE, "--ref", REFERENCE
    cost = mtkit("score", *files, "-m", metric, "--segments", "--format", "csv")
    return cost, pd.read_csv(StringIO(cost.output))[metric].to_numpy() / 100


def report(name, theirs, expected, metric):
    cost, scores = ours(metric)
    print(f"{name}, {len(SYSTEMS)} systems\n  peer:  {theirs}\n  mtkit: {cost}")
    print(
        f"  {theirs.seconds / cost.seconds:.2f} times as fast; the largest difference in a segment "
        f"is {np.abs(scores - expected).max():.1e}, and the scores' deviation {scores.std():.3f}"
    )


def comet(name="comet"):
    folder, results = WORK / f"{name}-{LAYERS or 12}", WORK / "peer.json"
    script = PEER / "python", HERE / "learned_peers.py"
    if not (folder / "hparams.yaml").exists():
        run(*script, "build", name, ENCODER, LAYERS or 12, folder, cwd=WORK)
    files = "-s", SOURCE, "-r", REFERENCE, "-t", *SYSTEMS, "--to_json", results
    theirs = run(
        *script, "--model", folder / "checkpoints/model.ckpt", "--gpus", 0, *files, cwd=WORK
    )
    rows = json.loads(results.read_text("utf-8")).values()
    report(name, theirs, [row["COMET"] for system in rows for row in system], f"{name}:{folder}")


def bertscore():
    """The peer gets all systems in one file, so that it too loads and encodes everything once."""
    layer = LAYERS or 9
    write_lines(WORK / "all.hyp", [line for path in SYSTEMS for line in read_lines(path)])
    write_lines(WORK / "all.ref", read_lines(REFERENCE) * len(SYSTEMS))
    files = "-c", WORK / "all.hyp", "-r", WORK / "all.ref"
    theirs = run(PEER / "bert-score", *files, "--model", ENCODER, "--num_layers", layer, "-s")
    expected = [float(line.split()[2]) for line in theirs.output.splitlines()[1:]]
    report("bertscore", theirs, expected, f"bertscore:{ENCODER}#{layer}")


if __name__ == "__main__":
    parts = {"comet": comet, "cometkiwi": lambda: comet("cometkiwi"), "bertscore": bertscore}
    for part in chosen(parts):
        part()
