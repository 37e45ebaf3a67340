"""Writes format1.zip: a task and trained runs as commit 7a189bd saves them, and what it shows.

It ran once, with that commit installed: `python tests/format1/write.py`. A later mtkit would
write a later format, so the zip is never written again. All text is from the demo's grammar, and
all ratings are made up.
"""

import io
import json
import os
import shutil
import tempfile
import zipfile
from contextlib import redirect_stdout, suppress
from pathlib import Path
from unittest import mock

from mtkit.baselines import load
from mtkit.baselines.neural import checkpoint
from mtkit.cli.main import app
from mtkit.demo.grammar import generate

ARCHIVE = Path(__file__).resolve().with_name("format1.zip")
PAIRS = iter(generate(700))
TINY = "--set width=16 --set layers=1 --set vocabulary=150 --set steps=150 --set evaluations=2"
TINY += " --set precision=float32 --set batch_tokens=400 --set learning_rate=0.02"
VIEWS = [
    "results task --format json --withdrawn",
    "results task --format json --primary --metric ter",
    "results task --format json --constrained",
    "team list task --format json",
    "human status task --format json",
    "human results task --track bn-en --format json",
]


def mtkit(command):
    with redirect_stdout(io.StringIO()) as printed:
        app(command.split(), standalone_mode=False)
    return printed.getvalue()


def write(name, lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines), "utf-8")


def add_track(track, extra=""):
    for split, size in (("train", 150), ("dev", 12), ("test", 30)):
        bangla, english = zip(*(next(PAIRS) for _ in range(size)), strict=True)
        write(f"{split}.bn", bangla)
        write(f"{split}.en", english)
    mtkit(f"task add task {track} --train train --dev dev --test test {extra}")


def submit(team, track, every, extra="", split="test"):
    """The reference without the first word of some lines."""
    folder = "private" if split == "test" else "public"
    lines = Path("task", folder, track, f"{split}.{track[3:]}").read_text("utf-8").splitlines()
    kept = (line.split(" ", 1)[1] if n % every else line for n, line in enumerate(lines))
    write("out.txt", kept)
    mtkit(f"submit out.txt --to task --team {team} --track {track} --phase {split} {extra}")


def write_task():
    add_track("bn-en")
    add_track("en-bn")
    with Path("task/task.toml").open("a") as rules:
        rules.write("\n[phases.dev]\nruns_per_day = 5\n")
    roles = {"heron": "team", "otter": "team", "crane": "team", "chair": "organizer"}
    roles |= {"rater1": "rater", "rater2": "rater"}
    tokens = {n: mtkit(f"team add task {n} --role {role}").strip() for n, role in roles.items()}
    mtkit("team revoke task crane")
    submit("heron", "en-bn", 2)  # 1: set aside by the new test set
    add_track("en-bn", "--replace")
    mtkit("task rescore task")
    submit("heron", "bn-en", 2, "--primary --description chosen")  # 2
    submit("heron", "bn-en", 3)  # 3: later, and not primary
    submit("otter", "bn-en", 4, "--unconstrained")  # 4: primary as the latest
    submit("otter", "bn-en", 5)  # 5: withdrawn
    mtkit("submission withdraw task 5")
    submit("crane", "bn-en", 6)  # 6: of a team whose token is revoked
    submit("heron", "bn-en", 2, split="dev")  # 7
    submit("heron", "en-bn", 2)  # 8
    submit("otter", "en-bn", 3)  # 9
    write("out.txt", ["আমি"] * 30)
    mtkit("submit out.txt --to task --team crane --track en-bn --insist")  # 10: doubted
    mtkit("baseline copy nearest --task task --track bn-en --out baselines --submit")  # 11, 12
    mtkit("human simulate task --track bn-en --segments 20")
    mtkit("task publish task --track bn-en")
    mtkit("human start task --track en-bn --segments 8 --rater rater1 --rater rater2")
    mtkit("human export task --track en-bn --format csv -o sheets")
    shutil.copytree("task", "ended")
    mtkit("task publish ended --references")
    return tokens


def write_runs():
    def train(model, name, extra=""):
        mtkit(f"train {model} --task task --track bn-en --out runs/{name} {extra}")

    for model in ("copy", "nearest"):
        train(model, model)
    train("smt", "smt", "--set tuning_rounds=1 --set phrase_length=3 --set order=3")
    train("smt", "uddin", "--preset uddin --set tuning_rounds=1")
    for model in ("stacked-lstm", "bilstm-attention", "transformer-subword"):
        train(model, model, TINY)
    save = checkpoint.save_checkpoint

    def save_and_stop(*arguments):
        save(*arguments)
        raise KeyboardInterrupt

    with mock.patch.object(checkpoint, "save_checkpoint", save_and_stop), suppress(BaseException):
        train("transformer-subword", "interrupted", TINY)
    sources = Path("task/public/bn-en/dev.bn").read_text("utf-8").splitlines()
    return {run.name: load(run).translate(sources) for run in sorted(Path("runs").iterdir())}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        expected = {"tokens": write_task(), "translations": write_runs(), "settings": TINY}
        expected["views"] = {view: json.loads(mtkit(view)) for view in VIEWS}
        mtkit("task export task --to site -o site")
        with zipfile.ZipFile(ARCHIVE, "w", zipfile.ZIP_LZMA) as archive:
            archive.writestr("expected.json", json.dumps(expected, ensure_ascii=False, indent=1))
            for folder in ("task", "ended", "runs", "sheets", "site"):
                for path in sorted(Path(folder).rglob("*")):
                    if path.is_file() and path.suffix not in (".png", ".lock"):
                        archive.write(path)
