"""The figures of docs/neural.md for a GPU. Each part takes under ten minutes.

    python benchmarks/neural_gpu.py [minute] [five] [hybrid] [arabic] [persian] [marian]

`marian` needs Transformers. A part that has a target says whether an H100's was met.
"""

import time
from functools import partial
from unittest.mock import patch

import torch
from harness import DATA, chosen, mtkit, read, work_folder
from neural_papers import print_test_scores

from mtkit import baselines
from mtkit.baselines.neural.optimizer import Optimizer

TRANSFORMER = "transformer-subword"


def verdict(value, target):
    return f"target {target}: {'met' if value >= target else 'MISSED'}"


def report(model, corpus, source, minutes, **targets):
    out = work_folder(f"gpu/{model}-{corpus}-{minutes}", fresh=True)
    options = [f"--{split}={DATA / corpus / split}" for split in ("train", "dev")]
    options += [f"--track={source}-en", f"--out={out}", f"--minutes={minutes}"]
    cost = mtkit("train", model, *options)
    print(f"{model} --minutes {minutes}, {corpus}: {cost}")
    scores = print_test_scores(baselines.load(out), corpus, source)
    for metric, target in targets.items():
        print(f"  {metric} {verdict(scores[metric], target)}")


def marian_rate(sentences=128, length=32, steps=60):
    """`urdu-subword`'s network and batch, on random tokens without padding."""
    from transformers import MarianConfig, MarianMTModel

    sizes = {"layers": 6, "ffn_dim": 2048, "attention_heads": 8}
    sizes = {f"{side}_{key}": sizes[key] for side in ("encoder", "decoder") for key in sizes}
    ids = {"pad_token_id": 0, "decoder_start_token_id": 0}
    model = MarianMTModel(MarianConfig(vocab_size=8000, d_model=512, **sizes, **ids)).cuda().train()
    optimizer = torch.optim.AdamW(model.parameters(), 1e-4, fused=True)
    for count in (10, steps):  # The first round warms up.
        began = time.perf_counter()
        for source, target in torch.randint(4, 8000, (count, 2, sentences, length), device="cuda"):
            with torch.autocast("cuda", torch.bfloat16):
                loss = model(input_ids=source, labels=target).loss
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
        torch.cuda.synchronize()
    return steps * sentences * length / (time.perf_counter() - began)


def our_rate(steps=600, warm_up=200):
    """Of the steps alone, like Marian's, but on real text, where padding counts for nothing."""
    step, marks = Optimizer.step, []

    def marked(self, gradients, rate, tokens):
        step(self, gradients, rate, tokens)
        if self.steps in (warm_up, steps):
            torch.cuda.synchronize()
        marks.append((time.perf_counter(), tokens))

    text = baselines.ParallelText(read("bible/train.bn"), read("bible/train.en"))
    options = {"source_language": "bn", "target_language": "en", "preset": "urdu-subword"}
    options["overrides"] = {"steps": steps, "evaluations": 1}
    with patch.object(Optimizer, "step", marked):
        baselines.train(TRANSFORMER, text, None, work_folder("gpu/urdu", fresh=True), **options)
    return sum(tokens for _, tokens in marks[warm_up:]) / (marks[-1][0] - marks[warm_up - 1][0])


def marian():
    ours, theirs = our_rate(), marian_rate()
    print(f"Target tokens a second: urdu-subword {ours:,.0f}, Marian {theirs:,.0f}")
    print(f"  {ours / theirs:.1f}x, {verdict(ours / theirs, 3)}")


if __name__ == "__main__":
    print(torch.cuda.get_device_name(), "with torch", torch.__version__)
    parts = {
        "minute": partial(report, TRANSFORMER, "bible", "bn", 1, chrF=51),
        "five": partial(report, TRANSFORMER, "bible", "bn", 5, chrF=53.5),
        "hybrid": partial(report, "hybrid", "israr-ar-en", "ar", 8, BLEU=18),
        "arabic": partial(report, TRANSFORMER, "israr-ar-en", "ar", 1.5),
        "persian": partial(report, TRANSFORMER, "israr-fa-en", "fa", 1),
        "marian": marian,
    }
    for part in chosen(parts):
        part()
