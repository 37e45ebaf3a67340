"""The two tasks that `interfaces.py` works on, and the table that it fills."""

import gc
import shutil
import sys
import time
import zipfile
from collections import defaultdict
from functools import cached_property
from itertools import islice
from random import Random

import psutil
from harness import mtkit, read, spliced, work_folder

from mtkit import Task, add_track, submit_files
from mtkit.formats.text import join_lines, read_lines, write_lines

TRACKS = {"en-ml": "bible", "en-ta": "bible", "te-ta": "bible", "fa-en": "israr-fa-en"}
# The large task has ten times the test lines in one track, and ten times the runs in the others.
LONG, CROWDED = "en-ml", "en-ta"
TRAINING_PAIRS, DEV_LINES, TEST_LINES, TEAMS, RUNS = 30_000, 500, 1_000, 20, 100
LONG_RUNS = RUNS // len(TRACKS)
DOMAINS, DOCUMENT_LINES = ("news", "social", "speech", "literary"), 10
SPLITS = ("train", "dev", "test")
SCALES = {"small": 1, "large": 10}

# For each kind of interface, name and input: the seconds and peak memory at each size.
timings = defaultdict(dict)


def cpu_seconds():
    """Of this process, and of any server that it has started."""
    servers = sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())
    return time.process_time() + servers


class Size:
    def __init__(self, name, scratch):
        self.name, self.scratch, self.scale = name, scratch, SCALES[name]
        self.folder = work_folder(f"interfaces/{name}")
        self.teams = [f"team{number}" for number in range(TEAMS * self.scale)]

    def record(self, kind, name, note, seconds, cpu, mebibytes=None):
        timings[kind, name, note][self.name] = seconds, mebibytes
        times = f"{seconds:.2f} s, {cpu:.2f} s of CPU"
        print(f"{self.name}: {name} ({note}): {times}", file=sys.stderr)

    def command(self, name, *arguments, note="", env=None):
        cost = mtkit(*name.split(), *arguments, cwd=self.scratch, env=env)
        self.record("command", name, note, cost.seconds, cost.cpu, cost.mebibytes)

    def time(self, kind, name, note, action, *arguments, **options):
        gc.collect(1)
        cpu, began = cpu_seconds(), time.perf_counter()
        result = action(*arguments, **options)
        self.record(kind, name, note, time.perf_counter() - began, cpu_seconds() - cpu)
        return result

    def call(self, function, *arguments, note="", **options):
        return self.time("call", function.__qualname__, note, function, *arguments, **options)

    def write(self, name, lines):
        write_lines(self.scratch / name, lines)
        return self.scratch / name

    def text(self, track, split):
        """The source's path and the target's."""
        count = {
            "train": TRAINING_PAIRS * self.scale,
            "dev": DEV_LINES,
            "test": TEST_LINES * (self.scale if track == LONG else 1),
        }[split]
        paths = [self.folder / "text" / track / f"{split}.{side}" for side in track.split("-")]
        for path in paths:
            if not path.exists():
                lines = read(f"{TRACKS[track]}/{path.name}")
                write_lines(path, spliced(lines, count, list(TRACKS).index(track)))
        return paths

    def corpus(self, track):
        """The options of `add_track`. The test set has documents and domains."""
        lines = range(len(read_lines(self.text(track, "test")[0])))
        numbers = (line // DOCUMENT_LINES for line in lines)
        documents = (f"{DOMAINS[number % len(DOMAINS)]}\tdoc{number}" for number in numbers)
        sets = {split: self.text(track, split)[0].with_suffix("") for split in SPLITS}
        return sets | {"documents": self.write(f"{track}.docs", documents)}

    def systems(self, track, seed=0):
        """Endless made-up runs: the references, with words replaced, moved and dropped."""
        references = [line.split() for line in read_lines(self.text(track, "test")[1])]
        words, random = [word for line in references for word in line], Random(seed)

        def spoiled(line, share):
            line = [random.choice(words) if random.random() < share else word for word in line]
            line.insert(random.randrange(len(line)), line.pop(random.randrange(len(line))))
            return line

        def shortened(line):
            gap = random.randrange(len(line)) if len(line) > 3 else len(line)
            return " ".join(line[:gap] + line[gap + 1 :])

        versions = [[spoiled(line, share) for share in (0.2, 0.4, 0.6)] for line in references]
        while True:
            mode = random.uniform(0, 3)
            yield [shortened(each[int(random.triangular(0, 2.99, mode))]) for each in versions]

    def outputs(self, count):
        """Files of runs for the long track, which the task has not seen."""
        systems = enumerate(islice(self.systems(LONG, seed=1), count))
        return [self.write(f"system{number}.txt", lines) for number, lines in systems]

    def uploads(self, track, seed=0):
        """A folder with a zip of runs from each team that takes part in the track."""
        folder = self.scratch / f"uploads-{track}-{seed}"
        folder.mkdir()
        others = (RUNS * self.scale - LONG_RUNS) // (len(TRACKS) - 1)
        count, teams = (LONG_RUNS, self.teams[:TEAMS]) if track == LONG else (others, self.teams)
        for number, lines in enumerate(islice(self.systems(track, seed), count)):
            run, team = 1 + number // len(teams), teams[number % len(teams)]
            with zipfile.ZipFile(folder / f"{team}.zip", "a") as archive:
                archive.writestr(f"{team}_{track}_run{run}.txt", join_lines(lines))
        return folder

    def outside_scores(self, track):
        """A table for `import-scores`, with every line of every team."""
        draw, lines = Random(0).random, range(len(read_lines(self.text(track, "test")[0])))
        teams = self.teams[: TEAMS if track == LONG else None]
        rows = (f"{team},{line + 1},{draw()},judge,{track}" for team in teams for line in lines)
        return self.write(f"judge-{track}.csv", ["system,line,score,metric,track", *rows])

    @cached_property
    def task(self):
        """A copy for one part, which may change it. Its scores are live, and not yet published."""
        kept, task = self.folder / "task", self.scratch / "task"
        if kept.exists():
            return shutil.copytree(kept, task)
        for track in TRACKS:
            add_track(task, track, **self.corpus(track))
            if refusals := submit_files([self.uploads(track)], task).refusals:
                sys.exit("\n".join(refusals))
        rules = {("registration",): "approval", ("scoring", "show_scores"): "live"}
        rules["groups", "bible"] = [track for track in TRACKS if TRACKS[track] == "bible"]
        for keys, value in rules.items():
            Task.open(task).with_rule(keys, value)
        shutil.copytree(task, self.scratch / "unfinished").rename(kept)
        return task

    def task_of(self, run):
        """Another task, with only the long test set and that run."""
        task = self.scratch / "alone"
        add_track(task, LONG, test=self.text(LONG, "test")[0].with_suffix(""))
        submit_files([run], task, team="alone")
        return task
