"""Builds the tiny checkpoints beside this file, and scores with the real packages.

Run it in an environment of its own, with `unbabel-comet==2.2.7 bert-score==0.3.13 'setuptools<81'
sentencepiece==0.2.0`.
The weights are random. The text is model-written.
"""

import json
import os
import shutil
from pathlib import Path

import bert_score
import pytorch_lightning
import sentencepiece
import torch
import transformers
import yaml
from comet import load_from_checkpoint
from comet.models import ReferencelessRegression, RegressionMetric, UnifiedMetric

# A source, a hypothesis and two references.
SEGMENTS = [
    ("नाव आज देर से आई।", "নৌকা আজ দেরিতে এল।", "নৌকাটি আজ দেরিতে এসেছে।", "আজ নৌকা দেরি করেছে।"),
    ("नदी में पानी बढ़ रहा है।", "নদীর পানি বাড়ছে।", "নদীতে জল বাড়ছে।", "নদীর পানি বাড়ছে।"),
    ("बाज़ार बंद है।", "", "বাজার বন্ধ।", "বাজার আজ বন্ধ।"),
    ("", "বাজার খোলা।", "বাজার বন্ধ।", "দোকান বন্ধ।"),
    ("The boat is late.", "Das  Boot ist spät ☂", "Das Boot kommt spät.", "Das Boot ist spät."),
    ("a <pad> b </s>", "a <pad> b </s> <s>", "a b", "b a"),
    ("बाज़ार बंद है।", "বাজার বন্ধ। " * 30, "বাজার বন্ধ।", "দোকান বন্ধ।"),
    ("बाज़ार बंद है। " * 30, "বাজার বন্ধ।", "বাজার বন্ধ।", "দোকান বন্ধ।"),
    ("बाज़ार बंद है।", "বাজার বন্ধ।", "বাজার বন্ধ।", "দোকান বন্ধ। " * 30),
    ("बाज़ार बंद है। " * 2, "বাজার বন্ধ। " * 3, "বাজার বন্ধ।", "দোকান বন্ধ।"),
]
KIWI = {"input_segments": ["mt", "src"], "layer_transformation": "sparsemax"}
# The class, its options, and what hparams.yaml says instead.
MODELS = {
    "comet": (RegressionMetric, {"layer_transformation": "sparsemax", "layer_norm": False}, {}),
    "referenceless": (ReferencelessRegression, {"final_activation": "Sigmoid"}, {}),
    "kiwi": (
        UnifiedMetric,
        KIWI | {"layer_norm": False},
        {"layer_transformation": "sparsemax_patch"},
    ),
    "kiwi-xl": (UnifiedMetric, KIWI | {"encoder_model": "XLM-RoBERTa-XL"}, {}),
}


def save_checkpoint(model, folder, stated=None):
    """In the layout of the published models, as Lightning writes it."""
    trainer = pytorch_lightning.Trainer(accelerator="cpu", logger=False)
    trainer.strategy.connect(model)
    trainer.save_checkpoint(folder / "checkpoints" / "model.ckpt", weights_only=True)
    (folder / "hparams.yaml").write_text(yaml.safe_dump(dict(model.hparams) | (stated or {})))


def make_encoder(name, kind):
    Path(name).mkdir()
    with Path(name, "sentencepiece.bpe.model").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(text for row in SEGMENTS[:5] for text in row),
            model_writer=file,
            vocab_size=64,
            character_coverage=0.99,
            normalization_rule_name="identity",
            minloglevel=2,
        )
    tokenizer = transformers.XLMRobertaTokenizer(file.name, model_max_length=48)
    tokenizer.save_pretrained(name)
    transformers.XLMRobertaTokenizerFast.from_pretrained(name).save_pretrained(name)
    config = kind.config_class(
        vocab_size=len(tokenizer),
        hidden_size=12,
        num_hidden_layers=3,
        num_attention_heads=2,
        intermediate_size=16,
        max_position_embeddings=50,
        initializer_range=0.3,
    )
    kind(config).save_pretrained(name)


def main():
    folder = Path(__file__).resolve().parent / "checkpoints"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    os.chdir(folder)
    torch.manual_seed(0)
    make_encoder("encoder", transformers.XLMRobertaModel)
    make_encoder("encoder-xl", transformers.XLMRobertaXLModel)
    scores = {}
    for name, (kind, options, stated) in MODELS.items():
        encoder = "../encoder-xl" if name.endswith("xl") else "../encoder"
        Path(name).mkdir()
        os.chdir(name)
        model = kind(pretrained_model=encoder, hidden_sizes=[16, 8], **options)
        for weight in [*model.layerwise_attention.parameters(), *model.estimator.parameters()]:
            weight.data += 0.4 * torch.randn_like(weight)
        save_checkpoint(model, Path(), stated)
        model = load_from_checkpoint(folder / name / "checkpoints" / "model.ckpt")
        scores[name] = [
            model.predict(
                [{"src": r[0].strip(), "mt": r[1].strip(), "ref": r[n].strip()} for r in SEGMENTS],
                gpus=0,
            ).scores
            for n in (2, 3)
        ]
        os.chdir(folder)
    hypotheses, references = [row[1] for row in SEGMENTS], [row[2:] for row in SEGMENTS]
    parts = bert_score.score(hypotheses, references, model_type="encoder", num_layers=2)
    scores["bertscore"] = [part.tolist() for part in parts]
    Path("encoder-xl/model.safetensors").unlink()
    expected = json.dumps({"segments": SEGMENTS, "scores": scores}, ensure_ascii=False)
    Path("expected.json").write_text(expected + "\n", "utf-8")


if __name__ == "__main__":
    main()
