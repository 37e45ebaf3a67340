"""`pretrained` beside Transformers' `generate`, and what fine-tuning reaches.

    python benchmarks/pretrained.py [beam] [greedy] [chat] [tune]

Translation is timed in CPU seconds on one thread, with the model loaded, and with both sides in
PRECISION (float32). `generate` gets the same inputs and length limits, sorted by length, in batches
of BATCH (4, which is faster than 32).
"""

import os
import time
from functools import partial

import torch
from harness import DATA, chosen, read, work_folder
from transformers import AutoTokenizer

import mtkit
from mtkit.baselines import ParallelText, load, read_record, train
from mtkit.baselines.pretrained.network import network_class
from mtkit.formats.text import read_lines

BATCH = int(os.environ.get("BATCH", 4))
PRECISION = os.environ.get("PRECISION", "float32")


def tatoeba(split):
    return ParallelText(read(f"tatoeba-bn-en/{split}.bn"), read(f"tatoeba-bn-en/{split}.en"))


def trained(name, model, pair, text, dev=None, **overrides):
    out, (source, target) = work_folder(f"pretrained/{name}"), pair.split("-")
    languages = {"source_language": source, "target_language": target}
    train("pretrained", text, dev, out, init=model, overrides=overrides, reuse=True, **languages)
    return out


def chrf(lines, references):
    return mtkit.score(lines, references, metrics=["chrf"])["chrf"].score


def generate(network, tokenizer, translator, sources, beam):
    pieces = [translator.segments(line) for line in sources]
    segments = [segment for line in pieces for segment in line]
    inputs, limits = translator.inputs(segments)
    order, found = sorted(range(len(inputs)), key=lambda row: -len(inputs[row])), {}
    options = {"num_beams": beam, "do_sample": False}
    if is_chat := not network.config.is_encoder_decoder:
        tokenizer.padding_side = "left"
        breaks = translator.format.ending.closes | translator.format.ending.breaks
        options["eos_token_id"] = breaks.nonzero()[0].tolist()
    for start in range(0, len(order), BATCH):
        rows = order[start : start + BATCH]
        batch = tokenizer.pad({"input_ids": [inputs[row] for row in rows]}, return_tensors="pt")
        most = max(limits[row] for row in rows)
        outputs = network.generate(**batch, max_new_tokens=most, **options)
        outputs = outputs[:, batch.input_ids.shape[1] if is_chat else 1 :].tolist()
        for row, ids in zip(rows, outputs, strict=True):
            found[segments[row]] = translator.format.translation(ids[: limits[row]], segments[row])
    return [" ".join(" ".join(found[segment] for segment in line).split()) for line in pieces]


def race(model, pair, text, test, beam):
    name, settings = f"{model.partition('/')[2]}-{PRECISION}", {"steps": 0, "device": "cpu"}
    translator = load(trained(name, model, pair, text, precision=PRECISION, **settings))
    network = network_class(translator.network.config).from_pretrained(model, dtype=PRECISION)
    peer = partial(generate, network, AutoTokenizer.from_pretrained(model), translator)
    threads, seconds, outputs = torch.get_num_threads(), [], []
    torch.set_num_threads(1)
    print(f"{model}, {pair}, {len(test)} lines, beam {beam}, {PRECISION}")
    for name, translate in ("generate", peer), ("mtkit", translator.translate):
        translate(["Hello."], beam=beam)
        began = time.process_time()
        outputs.append(translate(test.sources, beam=beam))
        seconds.append(time.process_time() - began)
        print(f"  {name}: {seconds[-1]:.1f} s, chrF {chrf(outputs[-1], test.targets):.2f}")
    same = sum(map(str.__eq__, *outputs))
    print(f"  {seconds[0] / seconds[1]:.2f} times as fast; {same} lines are the same")
    torch.set_num_threads(threads)


def t5(beam):
    files = "sources/en-de.txt", "references/en-de.refA.txt"
    test = ParallelText(*(read_lines(DATA / "wmt24/txt" / name)[1:] for name in files))
    sample = test.sample(int(os.environ.get("LINES", 0)) or len(test))
    race("google-t5/t5-small", "en-de", test.sample(50), sample, beam)


def chat():
    test = tatoeba("test").sample(int(os.environ.get("LINES", 400)))
    race("HuggingFaceTB/SmolLM2-135M-Instruct", "bn-en", tatoeba("train"), test, 1)


def tune():
    test = tatoeba("test")
    out = trained("tuned", "google/flan-t5-small", "bn-en", tatoeba("train"), tatoeba("dev"))
    score = chrf(load(out).translate(test.sources), test.targets)
    print(f"flan-t5-small, Tatoeba bn-en: chrF {score:.1f} after {read_record(out).seconds:.0f} s")


if __name__ == "__main__":
    for part in chosen(
        {"beam": partial(t5, 4), "greedy": partial(t5, 1), "chat": chat, "tune": tune}
    ):
        part()
