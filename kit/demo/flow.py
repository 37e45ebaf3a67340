"""The demo: build a task, train every baseline, submit, score and publish."""

import math
import re
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mtkit.baselines.folder import existing_model
from mtkit.baselines.registry import model_module

from ..base.atomic import write_text
from ..base.errors import InputError
from ..corpora.tracks import add_track
from ..formats.text import write_lines
from ..task import RULES_FILE, Task
from ..task.access import publish
from ..task.teams import ORGANIZER
from ..training.tracks import run_baselines
from .grammar import generate
from .lexicon import DOMAINS

TRACK = "bn-en"
SIZES = {"test": 300, "dev": 100, "train": 6000}
# In order of training, each with its share of the minutes. The first three take what they need.
MODELS = {
    **dict.fromkeys(("copy", "nearest", "smt"), 0),
    **dict.fromkeys(("stacked-lstm", "bilstm-attention", "transformer-subword"), 0.21),
    "hybrid": 0.37,
}
_MARKER_NAME = "DEMO.md"
_HIDDEN_SCORES = re.compile(r'^show_scores = "published".*', re.MULTILINE)
_ABOUT = (
    "Synthetic and model-written: these sentences come from the small grammar of `mtkit demo`. "
    "Scores on them say nothing about real Bangla."
)


def build_demo(folder: Path, minutes: float, say: Callable[[str], None] = print) -> Task:
    """Make the demo task in `folder`; the models with a network share `minutes` of training.

    A folder that holds an earlier demo is continued. Any other must be new or empty.
    """
    if not 0 < minutes < math.inf:
        raise InputError(f"`minutes={minutes:g}`: give a number above 0, such as 2 or 0.5.")
    task = _task(folder, say)
    for model, share in MODELS.items():
        model_module(model)  # Loading torch must not come out of the first model's time.
        started = time.monotonic()
        budget = share * minutes or None
        earlier = existing_model(folder / "runs" / TRACK / model)
        is_done = earlier is not None and earlier.finished and earlier.minutes == budget
        work = "Reusing" if is_done else "Training"
        say(f"{work} {model}" + (f" for {60 * budget:.0f} s" if budget and not is_done else ""))
        options: dict[str, Any] = {"minutes": budget, "overwrite": not is_done, "submit": True}
        [done] = run_baselines([model], task, folder / "runs", track=TRACK, **options)
        metric = task.rules.scoring_of(TRACK).automatic_metric
        if done.receipt and (score := done.receipt.scores.get(metric)) is not None:
            seconds = time.monotonic() - started
            say(f"  translated, submitted and scored: {metric} {score:.1f} ({seconds:.0f} s)")
    publish(task, ORGANIZER, track=TRACK)
    return task


def _task(folder: Path, say: Callable[[str], None]) -> Task:
    if not (folder / _MARKER_NAME).is_file():
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(
                f"{folder} exists and is not an earlier demo, so it is left as it is. "
                "Name a new or empty folder."
            )
        write_text(folder / _MARKER_NAME, f"A task that `mtkit demo` made. {_ABOUT}\n")
    if not (folder / RULES_FILE).exists():
        Task.create(folder, "mtkit demo")
    # With live scores, publishing leaves the test phase open for the user's own runs.
    rules = (folder / RULES_FILE).read_text("utf-8")
    write_text(folder / RULES_FILE, _HIDDEN_SCORES.sub('show_scores = "live"', rules))
    if TRACK not in Task.open(folder).rules.tracks:
        _add_track(folder, say)
    return Task.open(folder)


def _add_track(folder: Path, say: Callable[[str], None]) -> None:
    pairs = generate(SIZES["dev"] + SIZES["train"])
    splits = {"dev": pairs[: SIZES["dev"]], "train": pairs[SIZES["dev"] :], "test": []}
    domains = []
    for seed, (domain, verbs) in enumerate(DOMAINS.items(), 1):
        part = generate(SIZES["test"] // len(DOMAINS), seed, verbs)
        splits["test"] += part
        domains += [f"{domain}\t{domain}-{number + 1}" for number in range(len(part))]
    count = sum(map(len, splits.values()))
    say(f"Building a task in {folder} from {count:,} generated sentences, such as")
    say(f"  {pairs[-1][0]}\n  {pairs[-1][1]}")
    with tempfile.TemporaryDirectory() as scratch:
        for split, part in splits.items():
            write_lines(Path(scratch, f"{split}.bn"), (bangla for bangla, _ in part))
            write_lines(Path(scratch, f"{split}.en"), (english for _, english in part))
        write_lines(documents := Path(scratch, "domains.docs"), domains)
        data: dict[str, Any] = {split: Path(scratch, split) for split in splits}
        add_track(folder, TRACK, **data, documents=documents, about=_ABOUT, replace=True)
