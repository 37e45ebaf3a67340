"""How often `mtkit check` refuses sound runs, how often it catches spoiled ones, and how fast.

MTKIT_TEST_DATA=DIR python benchmarks/checks.py [--trials 20] [--no-baselines]
"""

import argparse
import re
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import count, permutations
from random import Random
from statistics import median

import harness

from mtkit import add_track, baselines
from mtkit.baselines.nearest import Nearest, build_index
from mtkit.formats.text import read_lines, write_lines
from mtkit.submissions.checks import check_lines
from mtkit.task import Track

WORK = harness.work_folder("checks", fresh=True)
NUMBERS = count()
BIBLE = ("en", "bn", "ta", "te", "ml")


@dataclass
class Run:
    group: str
    name: str
    pair: str
    sources: list[str]
    lines: list[str]
    public: list[str]

    def __post_init__(self) -> None:
        self.track = Track(WORK / str(next(NUMBERS)), self.pair, *self.pair.split("-"))
        write_lines(self.track.source_path("test"), self.sources)
        write_lines(self.track.reference_path("train"), self.public)

    def objections(self, lines: list[str] | None = None) -> list[str]:
        verdict = check_lines(self.name, self.lines if lines is None else lines, self.track, "test")
        return verdict.errors + verdict.doubts


read = cache(harness.read)


def sound_runs() -> Iterator[Run]:
    """The public text is from another domain wherever there is one, which is the harder case."""
    for folder, pair in (
        ("wmt21-bn-hi", "bn-hi"),
        ("wmt21-bn-hi", "hi-bn"),
        ("wmt23-zh-en", "zh-en"),
    ):
        sources = read(f"{folder}/sources/*.{pair}.")
        public = read(f"bible/train.{pair[3:]}") if pair[3:] in BIBLE else []
        for path in harness.wmt_files(folder, pair)[1:]:
            yield Run("WMT systems", path.name, pair, sources, read_lines(path), public)
        yield Run(
            "references", folder, pair, sources, read(f"{folder}/references/*.{pair}."), public
        )
    sources = read("wmt-formats/*-src.en.txt")
    yield Run("WMT systems", "WMT19", "en-de", sources, read("wmt-formats/*.en-de.txt"), [])

    corpora = [("bible/test.{}", "bible/train.{}", pair) for pair in permutations(BIBLE, 2)]
    for test, train, language in (
        ("tatoeba-bn-en/test.{}", "tatoeba-bn-en/train.{}", "bn"),
        ("tatoeba-bn-en/dev.{}", "bible/train.{}", "bn"),
        ("israr-fa-en/test.{}", "israr-fa-en/train.{}", "fa"),
        ("israr-ar-en/test.{}", "israr-ar-en/train.{}", "ar"),
        ("israr-ur-en/test.{}", "israr-ur-en/dev.{}", "ur"),
        ("supara/suparatest2018_{}", "tatoeba-bn-en/train.{}", "bn"),
        ("supara/suparadev_{}", "bible/train.{}", "bn"),
        ("risingnews/*.test.{}", "tatoeba-bn-en/train.{}", "bn"),
        ("risingnews/*.valid.{}", "bible/train.{}", "bn"),
    ):
        corpora += [(test, train, pair) for pair in permutations((language, "en"))]
    for test, train, (source, target) in corpora:
        pair, sources, public = (
            f"{source}-{target}",
            read(test.format(source)),
            read(train.format(target)),
        )
        yield Run(
            "references", test.format(target), pair, sources, read(test.format(target)), public
        )
        if "en" in (source, target):
            index = build_index(baselines.ParallelText(read(train.format(source)), public), source)
            lines = Nearest(index, source).translate(sources[:500])
            run = Run("nearest", test.format(target), pair, sources[:500], lines, public)
            write_lines(run.track.source_path("train"), read(train.format(source)))
            yield run
    sources = read("four-references-bn-en/*-en.bn")
    for number in range(4):
        lines = read(f"four-references-bn-en/*.en.{number}")
        yield Run("references", f"four {number}", "bn-en", sources, lines, read("bible/train.en"))


def weak_runs() -> Iterator[Run]:
    """Models that are stopped far too early. Their output is kept between runs of this script."""
    for corpus, source, target in (("tatoeba-bn-en", "bn", "en"), ("bible", "en", "ta")):
        sides = [read(f"{corpus}/train.{language}") for language in (source, target)]
        sources = read(f"{corpus}/test.{source}")[:400]
        neural = ("stacked-lstm", "bilstm-attention", "transformer-subword")
        jobs = [(model, 4000, {"steps": steps}) for model in neural for steps in (3, 30, 150)]
        for model, pairs, overrides in [*jobs, ("smt", 100, {}), ("smt", 4000, {})]:
            name = f"{corpus}-{model}-{overrides.get('steps', pairs)}"
            if not (output := WORK.with_name("weak") / f"{name}.txt").exists():
                text = baselines.ParallelText(*(side[:: len(side) // pairs] for side in sides))
                languages = {"source_language": source, "target_language": target}
                baselines.train(model, text, None, WORK / name, overrides=overrides, **languages)
                write_lines(output, baselines.load(WORK / name).translate(sources))
            pair = f"{source}-{target}"
            yield Run("weak baselines", name, pair, sources, read_lines(output), sides[1])


Spoiler = Callable[[list[str], Random], tuple[list[str], int]]


def shifted(length: int | None) -> Spoiler:
    """A line is lost or doubled, and `length` lines on, or at the end, the count is made good."""

    def spoil(lines: list[str], random: Random) -> tuple[list[str], int]:
        start = random.randrange(len(lines) - (length or 0) - 1)
        end = start + length + 1 if length else len(lines)
        part = lines[start:end]
        part = random.choice([[*part[1:], ""], [part[0], *part[:-1]]])
        return lines[:start] + part + lines[end:], start + 1

    return spoil


def swapped(length: int) -> Spoiler:
    def spoil(lines: list[str], random: Random) -> tuple[list[str], int]:
        first = random.randrange(len(lines) - 2 * length + 1)
        second = random.randrange(first + length, len(lines) - length + 1)
        lines, one, other = lines[:], slice(first, first + length), slice(second, second + length)
        lines[one], lines[other] = lines[other], lines[one]
        return lines, first + 1

    return spoil


def shuffled(length: int | None) -> Spoiler:
    def spoil(lines: list[str], random: Random) -> tuple[list[str], int]:
        size = length or len(lines)
        start = random.randrange(len(lines) - size + 1)
        part = random.sample(lines[start : start + size], size)
        return lines[:start] + part + lines[start + size :], start + 1

    return spoil


SPOILERS: dict[str, Spoiler] = {
    "shifted from a random line to the end": shifted(None),
    **{f"{length} lines shifted": shifted(length) for length in (100, 30, 10)},
    **{f"two blocks of {length} swapped": swapped(length) for length in (100, 30)},
    "all shuffled": shuffled(None),
    "100 lines shuffled": shuffled(100),
    "sorted by length": lambda lines, _: (sorted(lines, key=len), 1),
}


def report_catches(runs: list[Run], trials: int) -> None:
    for group in ("WMT systems", "references", "nearest"):
        chosen = [run for run in runs if run.group == group and 400 <= len(run.lines) <= 2000]
        for fault, spoil in SPOILERS.items():
            random, misses = Random(0), []
            for run in chosen * trials:
                lines, first = spoil(run.lines, random)
                if found := re.search(r", line (\d+)", " ".join(run.objections(lines))):
                    misses.append(abs(int(found[1]) - first))
            print(
                f"{group}, {fault}: caught {len(misses)} of {len(chosen) * trials}"
                + (f", a median of {median(misses):g} lines from its start" if misses else "")
            )


def report_languages() -> None:
    texts = {
        language: read(f"israr-{language}-en/dev.{language}") for language in ("ar", "fa", "ur")
    }
    cases = [(one, texts[one], other, texts[other]) for one, other in permutations(texts, 2)]
    for corpus in ("bible", "tatoeba-bn-en", "israr-fa-en"):
        for name, path in (("de", "wmt-formats/*ref.de.txt"), ("ha", "wmt-formats/sample-hyp.ha")):
            cases.append(("en", read(f"{corpus}/train.en"), name, read(path)))
    for language, public, other, lines in cases:
        run = Run("", other, f"zh-{language}", ["一"] * len(lines[:500]), lines[:500], public)
        caught = any("does not look like" in objection for objection in run.objections())
        print(f"{other} for {language}: {'caught' if caught else 'missed'}")


def report_wmt24() -> None:
    """With their documents, canary and test suites."""
    for folder, pair in ("txt", "en-ja"), ("txt-ts", "en-is"):
        files = harness.DATA / "wmt24" / folder
        source, reference, documents = (
            next((files / kind).glob(f"{pair}.*"))
            for kind in ("sources", "references", "documents")
        )
        track = add_track(
            WORK / "wmt24", pair, test=f"{source},{reference}", documents=documents
        ).track
        paths = sorted((files / "system-outputs" / pair).iterdir())
        verdicts = [check_lines(path.name, read_lines(path), track, "test") for path in paths]
        for verdict in verdicts:
            print(
                *(f"  {x}\n" for x in verdict.errors + verdict.doubts + verdict.remarks),
                sep="",
                end="",
            )
        refused = sum(bool(verdict.errors or verdict.doubts) for verdict in verdicts)
        print(f"WMT24 {pair}: {refused} of {len(verdicts)} refused")
    started = time.perf_counter()
    command = [sys.executable, "-m", "mtkit", "submit", paths[0], "--to", track.folder]
    subprocess.run([*command, "--track", pair, "--team", "heron"], check=True, capture_output=True)
    print(f"mtkit submit, {len(verdicts[0].lines):,} lines: {time.perf_counter() - started:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=3, help="of each fault on each run")
    parser.add_argument("--no-baselines", action="store_true", help="train no weak baselines")
    arguments = parser.parse_args()
    harness.one_core()
    runs = [*sound_runs(), *(() if arguments.no_baselines else weak_runs())]
    refused, seconds = defaultdict(list), []
    for run in runs:
        started = time.perf_counter()
        objections = run.objections()
        if run.pair == "zh-en":
            seconds.append(time.perf_counter() - started)
        refused[run.group].append(bool(objections))
        print(*(f"  {run.pair} {objection}\n" for objection in objections), sep="", end="")
    for group, verdicts in refused.items():
        print(f"{group}: {sum(verdicts)} of {len(verdicts)} refused")
    print(f"A track's first check of 1,976 lines: {1000 * median(seconds):.0f} ms")
    report_wmt24()
    report_languages()
    if arguments.trials:
        report_catches(runs, arguments.trials)
    shutil.rmtree(WORK)


if __name__ == "__main__":
    main()
