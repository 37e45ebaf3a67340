"""Scoring speed and memory, as ratios to the peers in the same run.

    MTKIT_TEST_DATA=DIR python benchmarks/scoring.py [PART...]

Times are CPU seconds on one core. `full` waits for sacreBLEU's TER on 15 systems, which takes
minutes. The compiled peers get an environment of their own, on Python 3.12 or later (see --python).
"""

import argparse
import json
import random
import sys
import time

from harness import HERE, chosen, mtkit, one_core, peer, run, spliced, wmt_files, work_folder
from scoring_peers import COMPILED, LIBRARIES

from mtkit.formats.text import read_lines, write_lines
from mtkit.metrics import Scorer, compare, pairwise

WORK = work_folder("scoring")
ONE_THREAD = dict.fromkeys(("RAYON_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
REQUIREMENTS = (
    "bleuscore==0.2.0 sacrebleu-mojo==0.2.4 rapidfuzz werx==0.3.1 rouge-score-rs==0.2.1 "
    "fastchrf==0.2.1"
)
RIVALS = {
    "sacrebleu": ["bleuscore", "mojo-bleu"],
    "chrf": ["mojo-chrf"],
    "meteor": ["meteor"],
    "gleu": ["gleu"],
    "wer": ["rapidfuzz", "werx"],
    "rouge-l": ["rouge-score-rs"],
}
PARAGRAPH_LINES = 5


def paragraphs(paths):
    for path in paths:
        lines = read_lines(path)
        starts = range(0, len(lines), PARAGRAPH_LINES)
        write_lines(WORK / path.name, (" ".join(lines[n : n + PARAGRAPH_LINES]) for n in starts))
    return [WORK / path.name for path in paths]


def corpora():
    return {
        "wmt23 zh-en": wmt_files("wmt23-zh-en", "zh-en"),
        "wmt21 hi-bn": wmt_files("wmt21-bn-hi", "hi-bn"),
        "wmt21 bn-hi": wmt_files("wmt21-bn-hi", "bn-hi"),
        "paragraphs": paragraphs(wmt_files("wmt21-bn-hi", "bn-hi")),
    }


def best_time(work, repeats=5):
    """The shortest of several runs, and the last one's result."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return min(times), result


def peers(names, paths, repeats=1):
    python = sys.executable
    if names[0] in COMPILED:
        python = peer("scoring", REQUIREMENTS, python=arguments.python) / "python"
    return run(python, HERE / "scoring_peers.py", ",".join(names), repeats, *paths, env=ONE_THREAD)


def in_process(paths, metrics, recipe):
    """Seconds from lists of strings to results, with a new scorer each time."""
    references, *systems = map(read_lines, paths)
    return best_time(
        lambda: list(map(Scorer(references, metrics=metrics, recipe=recipe).score, systems))
    )


def command(paths, metrics):
    return mtkit("score", "--ref", *paths, "-m", ",".join(metrics), env=ONE_THREAD)


def race(label, metric, rivals, paths):
    report = json.loads(peers(rivals, paths, 5 if rivals[0] in COMPILED else 1).output)
    rival = min(report, key=lambda name: report[name]["seconds"])
    theirs = report[rival]["seconds"]
    (raw, results), (standard, _) = (in_process(paths, [metric], r) for r in ("raw", "standard"))
    pairs = zip(results, report[rival]["scores"], strict=True)
    gap = max(abs(result[metric].score - score) for result, score in pairs)
    print(
        f"{label:12} {metric:9} {rival if rival in COMPILED else 'library':14} {theirs:7.3f} s | "
        f"raw {raw:.4f} s {theirs / raw:6.1f}x, scores within {gap:.0e} | "
        f"standard {standard:.4f} s {theirs / standard:6.1f}x"
    )


def metrics():
    for label, paths in corpora().items():
        for metric, rivals in RIVALS.items():
            race(label, metric, rivals, paths)


def ter():
    for label, paths in corpora().items():
        race(label, "ter", ["ter"], paths[:2] if "23" in label or "para" in label else paths)


def ribes():
    for label, paths in corpora().items():
        race(label, "ribes", ["ribes"], paths[:4])


def pairs():
    """Candidates as a model samples them: halves of real systems' translations of one segment."""
    path = WORK / "candidates.txt"
    for label, paths in list(corpora().items())[:2]:
        outputs = [read_lines(each)[7] for each in paths[1:]]
        words, draw = " ".join(outputs).split(), random.Random(0)
        for count in 128, 1024:
            lines = [
                " ".join(
                    word if draw.random() < 0.9 else draw.choice(words) for word in line.split()
                )
                for line in spliced(outputs, count)
            ]
            write_lines(path, lines)
            theirs = json.loads(peers(["fastchrf"], [path, path], 1 + (count < 500)).output)
            (mean,), seconds = theirs["fastchrf"]["scores"], theirs["fastchrf"]["seconds"]
            ours, scores = best_time(lambda lines=lines: pairwise(lines, recipe="raw"), 3)
            print(
                f"{label:12} {count:5} candidates, {len(set(lines))} different: fastchrf "
                f"{seconds:.3f} s, pairwise {ours:.4f} s, {seconds / ours:.1f}x, means within "
                f"{abs(scores.mean() - mean):.0e}"
            )


def comparing():
    scoring, results = in_process(wmt_files("wmt23-zh-en", "zh-en"), LIBRARIES, "standard")
    for test in ("bootstrap", "randomization"):
        seconds, _ = best_time(
            lambda test=test: [
                compare([r[name].statistics for r in results], name, test=test, samples=1000)
                for name in LIBRARIES
            ]
        )
        print(f"{test}: {seconds:.2f} s, {seconds / scoring:.2f} of scoring ({scoring:.2f} s)")


def race_command(label, paths, names, repeats):
    theirs = min(peers(names, paths).cpu for _ in range(repeats))
    ours = min(command(paths, names).cpu for _ in range(5))
    print(f"{label}: libraries {theirs:.2f} s, mtkit score {ours:.2f} s, {theirs / ours:.1f}x")


def small():
    for label, paths in list(corpora().items())[:3]:
        heads = [WORK / f"head-{index}.txt" for index in range(2)]
        for head, path in zip(heads, paths, strict=False):
            write_lines(head, read_lines(path)[:500])
        race_command(f"500 lines of {label}", heads, list(LIBRARIES), 3)


def commands():
    paths = wmt_files("wmt23-zh-en", "zh-en")
    race_command("15 systems, no TER", paths, [name for name in LIBRARIES if name != "ter"], 1)


def full():
    race_command("15 systems, all nine", wmt_files("wmt23-zh-en", "zh-en"), list(LIBRARIES), 1)


def scale():
    """WMT23's lines, drawn at random, each with a new word so that the vocabulary keeps growing."""
    references, *systems = map(read_lines, wmt_files("wmt23-zh-en", "zh-en"))
    paths, draw = [WORK / "large.ref", WORK / "large.hyp"], random.Random(1)
    for size in (50_000, 100_000, 200_000):
        lines = draw.choices(range(len(references)), k=size)
        write_lines(paths[0], (f"{references[line]} r{n}x" for n, line in enumerate(lines)))
        write_lines(
            paths[1], (f"{draw.choice(systems)[line]} h{n}x" for n, line in enumerate(lines))
        )
        print(f"{size:,} segments: {command(paths, LIBRARIES)}")


PARTS = {
    "metrics": metrics,
    "ter": ter,
    "ribes": ribes,
    "pairwise": pairs,
    "compare": comparing,
    "small": small,
    "scale": scale,
    "command": commands,
    "full": full,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(PARTS))
    parser.add_argument("--python", default="python3.12", help="for the compiled peers")
    arguments = parser.parse_args()
    one_core()
    Scorer(["warm the kernels"]).score(["warming a kernel"])
    for part in chosen(PARTS, arguments.parts):
        part()
