"""A check of under a minute that learned metrics and `pretrained` work on CUDA, on tiny models.

It needs no network and no corpora. `--cpu` runs the same steps without a GPU.
"""

import json
import runpy
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch

import mtkit
from mtkit.baselines import load, train
from mtkit.metrics import get_metric

TESTS = Path(__file__).resolve().parents[1] / "tests"
TINY = runpy.run_path(str(TESTS / "pretrained" / "tiny_models.py"))
DEVICE = "cpu" if "--cpu" in sys.argv else "cuda"


def metrics():
    folder = TESTS / "metrics" / "learned" / "checkpoints"
    expected = json.loads((folder / "expected.json").read_text("utf-8"))
    sources, hypotheses, *references = zip(*expected["segments"], strict=True)
    for name, wanted in {
        f"comet:{folder}/comet": np.mean(expected["scores"]["comet"], axis=0),
        f"cometkiwi:{folder}/kiwi": expected["scores"]["kiwi"][0],
        f"bertscore:{folder}/encoder#2": expected["scores"]["bertscore"][2],
    }.items():
        score = mtkit.score(hypotheses, references, source=sources, metrics=[name])[name]
        gap = np.abs(score.statistics[:, 0] - wanted).max()
        on_device = get_metric(name).model.encoder.device.type == DEVICE
        yield f"{name.partition(':')[0]}: differs by {gap:.1e}", on_device and gap < 1e-4


def baselines(work):
    text, dev = TINY["pairs"]("en", "bn"), TINY["pairs"]("en", "bn", 20, seed=1)
    for family, rank in ("mbart", 0), ("marian", 16), ("madlad", 0), ("llama", 16):
        out, model = work / f"{family}-run", TINY["build"](family, work / family)
        settings = {"steps": 60, "learning_rate": 0.02, "evaluations": 3, "batch_tokens": 600}
        settings |= {"lora_rank": rank, "examples": 1, "device": DEVICE}
        languages = {"source_language": "en", "target_language": "bn"}
        train("pretrained", text, dev, out, init=model, overrides=settings, **languages)
        losses = np.genfromtxt(out / "log.csv", delimiter=",", names=True)["dev_loss"]
        translator = load(out)
        lines = translator.translate(dev.sources, beam=2)
        is_right = losses[-1] < losses[0] and translator.network.device.type == DEVICE
        yield (
            f"{family}, LoRA rank {rank}: dev loss {losses}, {lines[0]!r}",
            is_right and any(lines),
        )


if DEVICE == "cuda" and not torch.cuda.is_available():
    sys.exit("torch finds no GPU.")
with tempfile.TemporaryDirectory() as scratch:
    failures = 0
    for checks in metrics(), baselines(Path(scratch)):
        for description, passed in checks:
            print("ok    " if passed else "FAILED", description, flush=True)
            failures += not passed
sys.exit(failures)
