"""OpenNMT-py and CTranslate2, in an environment of their own, on the Bangla-English Bible."""

import json
import os
import subprocess

import sacrebleu
import sentencepiece
from harness import peer, read, work_folder

from mtkit.metrics import normalize

WORK = work_folder("neural")
PEER_RECORD = WORK / "peer.json"
PEER_SECONDS = 900
# OpenNMT-py pins an old torch, but runs on the current one given these.
REQUIREMENTS = (
    "torch==2.13.0 configargparse pyyaml pyonmttok tensorboard rapidfuzz pyahocorasick "
    "fasttext-wheel spacy six sacrebleu ctranslate2 sentencepiece"
)


def run_peer(program, *arguments, **options):
    """Run one of the peers' programs in the work folder."""
    return subprocess.run(
        [
            peer("opennmt", REQUIREMENTS, "--no-deps OpenNMT-py==3.5.1") / program,
            *map(str, arguments),
        ],
        cwd=WORK,
        env={**os.environ, "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"},
        check=True,
        capture_output=True,
        encoding="utf-8",
        **options,
    )


def cut_into_pieces():
    """4,000 joint pieces, whose learning is not charged to the peer."""
    if not (WORK / "vocabulary.txt").exists():
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(read("bible/train.bn") + read("bible/train.en")),
            model_prefix=str(WORK / "pieces"),
            model_type="bpe",
            vocab_size=4000,
            character_coverage=1.0,
            minloglevel=2,
        )
        model = pieces()
        for split in ("train", "dev", "test"):
            for language in ("bn", "en"):
                lines = model.encode(read(f"bible/{split}.{language}"), out_type=str)
                text = "".join(" ".join(line) + "\n" for line in lines)
                (WORK / f"{split}.{language}").write_text(text, encoding="utf-8")
        text = "".join(f"{model.id_to_piece(index)}\t1\n" for index in range(3, len(model)))
        (WORK / "vocabulary.txt").write_text(text, encoding="utf-8")


def pieces():
    return sentencepiece.SentencePieceProcessor(model_file=str(WORK / "pieces.model"))


def configure(name, **changes):
    """Write an OpenNMT-py configuration: by default its best set-up for 15 minutes."""
    options = {
        "data": {"corpus_1": {"path_src": "train.bn", "path_tgt": "train.en"}},
        "src_vocab": "vocabulary.txt",
        "share_vocab": True,
        "save_model": f"{name}/model",
        "log_file": f"{name}.log",
        "seed": 1,
        "encoder_type": "transformer",
        "decoder_type": "transformer",
        "enc_layers": 2,
        "dec_layers": 2,
        "hidden_size": 128,
        "word_vec_size": 128,
        "transformer_ff": 512,
        "heads": 4,
        "position_encoding": True,
        "share_embeddings": True,
        "share_decoder_embeddings": True,
        "dropout": [0.0],
        "attention_dropout": [0.0],
        "label_smoothing": 0.1,
        "param_init": 0,
        "param_init_glorot": True,
        "optim": "adam",
        "adam_beta2": 0.998,
        "decay_method": "noam",
        "learning_rate": 1.0,
        "warmup_steps": 600,
        "max_grad_norm": 0,
        "batch_type": "tokens",
        "normalization": "tokens",
        "batch_size": 1500,
        "bucket_size": 32768,
        "num_workers": 0,
        "train_steps": 1_000_000,
        "save_checkpoint_steps": 100,
        "keep_checkpoint": 2,
        "report_every": 50,
    }
    path = WORK / f"{name}.yaml"
    path.write_text(json.dumps(options | changes), encoding="utf-8")
    return path


def translate(checkpoint, split):
    output = WORK / "peer.out"
    files = ["-model", checkpoint, "-src", f"{split}.bn", "-output", output]
    run_peer("onmt_translate", *files, "-beam_size", 4, "-batch_size", 32, "-max_length", 150)
    model = pieces()
    return [model.decode(line.split()) for line in output.read_text(encoding="utf-8").splitlines()]


def quality(hypotheses, split):
    references = [[normalize(line, "en") for line in read(f"bible/{split}.en")]]
    return {
        "bleu": sacrebleu.corpus_bleu(hypotheses, references, force=True).score,
        "chrf": sacrebleu.corpus_chrf(hypotheses, references).score,
    }


def latest_checkpoint(name):
    return max((WORK / name).glob("*.pt"), key=lambda path: path.stat().st_mtime)


def train_best_peer():
    """The best known set-up for 15 minutes, whose scores `neural.py` then races."""
    cut_into_pieces()
    for stale in (WORK / "best").glob("*.pt"):
        stale.unlink()
    try:
        run_peer("onmt_train", "-config", configure("best"), timeout=PEER_SECONDS)
    except subprocess.TimeoutExpired:
        checkpoint = latest_checkpoint("best")
        record = {split: quality(translate(checkpoint, split), split) for split in ("dev", "test")}
        PEER_RECORD.write_text(json.dumps(record), encoding="utf-8")
        print(f"OpenNMT-py after {PEER_SECONDS} s, at {checkpoint.stem}: {record}")
