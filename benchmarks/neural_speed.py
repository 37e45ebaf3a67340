"""Training and decoding speed of one 3+2-layer, 256-wide Transformer, beside its peers.

    MTKIT_TEST_DATA=DIR python benchmarks/neural_speed.py [training] [decoding]

All systems read the same units. For decoding, the peers are given mtkit's trained weights, so the
three do the same work and their translations can be compared.
"""

import csv
import json
import re
import sys
from functools import partial

import torch
from harness import chosen, read, run
from neural_peers import WORK, configure, latest_checkpoint, quality, run_peer

from mtkit import baselines
from mtkit.baselines.neural.transformer import sinusoids
from mtkit.metrics import normalize

NETWORK = {"layers": 3, "decoder_layers": 2, "width": 256, "feed_forward": 768, "heads": 4}
NETWORK |= {
    "position_hints": False,
    "shortcuts": False,
    "vocabulary": 4000,
    "batch_tokens": 1500,
    "device": "cpu",
}
STEPS = 80  # The first half warms up.
ROUNDS = 5
TIME_MTKIT = """
import json, sys, time
from mtkit import baselines
translator, lines = baselines.load("decoder"), open("dev.txt", encoding="utf-8").read().splitlines()
began = time.perf_counter()
results = translator.translate(lines, beam=4)
print(json.dumps([time.perf_counter() - began, results]))
"""
TIME_CTRANSLATE2 = """
import json, sys, time, ctranslate2
lines = [line.split() for line in open("own.dev.bn", encoding="utf-8")]
translator = ctranslate2.Translator("ct2", compute_type=sys.argv[1], intra_threads=int(sys.argv[2]),
                                    inter_threads=int(sys.argv[3]))
began = time.perf_counter()
results = translator.translate_batch(lines, beam_size=4, max_batch_size=64, length_penalty=1)
print(json.dumps([time.perf_counter() - began, [result.hypotheses[0] for result in results]]))
"""


def train(name, **settings):
    text = baselines.ParallelText(read("bible/train.bn"), read("bible/train.en"))
    options = {"source_language": "bn", "target_language": "en", "overrides": NETWORK | settings}
    reuse = name == "decoder"
    baselines.train(
        "transformer-subword", text, None, WORK / name, reuse=reuse, overwrite=not reuse, **options
    )
    return WORK / name


def train_peer(tokenizer, steps):
    """Train the same network with OpenNMT-py, and return its target tokens a second."""
    for language, vocabulary in (("bn", tokenizer.source), ("en", tokenizer.target)):
        pieces = "".join(f"{piece}\t1\n" for piece in vocabulary.pieces[4:])
        (WORK / f"own.vocabulary.{language}").write_text(pieces, encoding="utf-8")
        for split in ("train", "dev"):
            rows = vocabulary.encode(
                [normalize(line) for line in read(f"bible/{split}.{language}")]
            )
            end = None if language == "bn" else -1  # OpenNMT-py closes only targets by itself.
            text = "".join(" ".join(vocabulary.pieces[i] for i in ids[:end]) + "\n" for ids in rows)
            (WORK / f"own.{split}.{language}").write_text(text, encoding="utf-8")
    configuration = configure(
        "same",
        data={"corpus_1": {"path_src": "own.train.bn", "path_tgt": "own.train.en"}},
        src_vocab="own.vocabulary.bn",
        tgt_vocab="own.vocabulary.en",
        default_specials=["<blank>", "<unk>", "<s>", "</s>"],
        share_vocab=False,
        share_embeddings=False,
        enc_layers=3,
        hidden_size=256,
        word_vec_size=256,
        transformer_ff=768,
        self_attn_type="scaled-dot",
        norm_eps=1e-5,
        dropout=[0.1],
        batch_size=1700,  # Its count includes padding.
        train_steps=steps,
        report_every=steps // 2,
    )
    log = run_peer("onmt_train", "-config", configuration).stderr
    return float(re.findall(r"/\s*(\d+) tok/s", log)[-1])


def training():
    rates = {}
    for precision in ("auto", "float32"):
        for optimizer in ("adam", "muon"):
            settings = {"precision": precision, "optimizer": optimizer, "dropout": 0.1}
            folder = train("speed", steps=STEPS, evaluations=2, **settings)
            with (folder / "log.csv").open(encoding="utf-8") as file:
                half, end = ({k: float(v) for k, v in row.items()} for row in csv.DictReader(file))
            rate = (end["target_tokens"] - half["target_tokens"]) / (
                end["seconds"] - half["seconds"]
            )
            rates[f"mtkit, precision={precision}, {optimizer}"] = rate
    rival = train_peer(baselines.load(folder).tokenizer, STEPS)
    print("Target tokens a second, dropout 0.1")
    for name, rate in {"OpenNMT-py, float32, adam": rival, **rates}.items():
        print(f"  {name:<36}{rate:>8,.0f}{rate / rival:>7.2f}x")


def lend_weights(network):
    """Write mtkit's weights as an OpenNMT-py checkpoint, and convert that for CTranslate2."""
    checkpoint = torch.load(latest_checkpoint("same"), weights_only=False)
    theirs = checkpoint["model"]
    for name, tensor in theirs.items():
        if "layer_norm" in name:
            tensor.fill_(name.endswith("weight"))

    def put(prefix, names, *matrices):
        for name, matrix in zip(names.split(), matrices, strict=True):
            theirs[f"{prefix}.{name}.weight"].copy_(matrix.detach())

    attention = "linear_query linear_keys linear_values final_linear"
    for side, stack, table in (
        ("encoder", "transformer", network.source_embedding),
        ("decoder", "transformer_layers", network.target_embedding),
    ):
        put(f"{side}.embeddings.make_embedding.emb_luts", "0", table)
        put(side, "layer_norm", getattr(network, f"{side}_norm").weight)
        positions = theirs[f"{side}.embeddings.make_embedding.pe.pe"]
        positions[:, 0] = sinusoids(torch.arange(len(positions)), 256)
        for index, layer in enumerate(getattr(network, side)):
            prefix, own, feed = f"{side}.{stack}.{index}", layer.self_attention, layer.feed_forward
            put(f"{prefix}.self_attn", attention, *own.in_proj.weight.chunk(3), own.out_proj.weight)
            put(f"{prefix}.feed_forward", "w_1 w_2", feed.in_proj.weight, feed.out_proj.weight)
            if side == "decoder":
                cross, memory = layer.cross_attention, layer.memory_key_value.weight.chunk(2)
                matrices = cross.in_proj.weight, *memory, cross.out_proj.weight
                put(f"{prefix}.context_attn", attention, *matrices)
    checkpoint["generator"]["weight"].copy_(network.target_embedding.detach())
    checkpoint["generator"]["bias"].zero_()
    torch.save(checkpoint, WORK / "lent.pt")
    run_peer(
        "ct2-opennmt-py-converter",
        "--model_path",
        "lent.pt",
        "--output_dir",
        "ct2",
        "--force",
        "--unsafe_deserialization",
    )


def detokenized(lines):
    return ["".join(pieces).replace("▁", " ").strip() for pieces in lines]


def decode_with_mtkit():
    return json.loads(run(sys.executable, "-c", TIME_MTKIT, cwd=WORK).output)


def decode_with_opennmt():
    files = ["-model", "lent.pt", "-src", "own.dev.bn", "-output", "peer.out"]
    log = run_peer(
        "onmt_translate", *files, "-beam_size", 4, "-batch_size", 64, "-report_time"
    ).stderr
    lines = (WORK / "peer.out").read_text(encoding="utf-8").splitlines()
    seconds = float(re.search(r"Total translation time \(s\): ([\d.]+)", log)[1])
    return seconds, detokenized(map(str.split, lines))


def decode_with_ctranslate2(*options):
    seconds, lines = json.loads(run_peer("python", "-c", TIME_CTRANSLATE2, *options).stdout)
    return seconds, detokenized(lines)


def decoding():
    """The systems take turns, each time in a new process, and their medians are compared."""
    translator = baselines.load(train("decoder", steps=450, evaluations=1))
    train_peer(translator.tokenizer, steps=2)
    lend_weights(translator.network)
    (WORK / "dev.txt").write_text("\n".join(read("bible/dev.bn")), encoding="utf-8")
    threads = torch.get_num_threads()
    systems = {"mtkit, float32": decode_with_mtkit, "OpenNMT-py, float32": decode_with_opennmt}
    for precision, within, among in (
        ("float32", 1, threads),
        ("float32", threads, 1),
        ("int8", 1, threads),
    ):
        name = f"CTranslate2, {precision}, {among} worker(s)"
        systems[name] = partial(decode_with_ctranslate2, precision, within, among)
    rounds = [[decode() for decode in systems.values()] for _ in range(ROUNDS)]
    results = dict(zip(systems, map(sorted, zip(*rounds, strict=True)), strict=True))
    own_seconds, own_lines = results["mtkit, float32"][ROUNDS // 2]
    print("Beam 4 over 500 verses: median seconds, range, ratio to mtkit, chrF, equal lines")
    for name, trials in results.items():
        seconds, lines = trials[ROUNDS // 2]
        print(
            f"  {name:<36}{seconds:>6.2f}  {trials[0][0]:.2f}-{trials[-1][0]:.2f}"
            f"{seconds / own_seconds:>7.2f}x{quality(lines, 'dev')['chrf']:>7.1f}"
            f"{sum(map(str.__eq__, lines, own_lines)):>6}"
        )


if __name__ == "__main__":
    for part in chosen({"training": training, "decoding": decoding}):
        part()
