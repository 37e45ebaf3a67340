"""unbabel-comet's side of `learned.py`, which runs this file in that package's own environment.

`build METRIC ENCODER LAYERS FOLDER` makes a checkpoint with real encoder weights, and an untrained
regressor of the published size. Any other arguments go to `comet-score`.
"""

import sys
from pathlib import Path

import torch
from comet.cli.score import score_command
from comet.models import CometModel
from transformers import AutoModel, AutoTokenizer

sys.path.append(str(Path(__file__).parents[1] / "tests" / "metrics" / "learned"))


def build(metric, encoder, layers, folder):
    from make_checkpoints import MODELS, save_checkpoint

    base = Path(folder, "encoder")
    AutoModel.from_pretrained(encoder, num_hidden_layers=int(layers)).save_pretrained(base)
    AutoTokenizer.from_pretrained(encoder).save_pretrained(base)
    kind, options, stated = MODELS["comet" if metric == "comet" else "kiwi"]
    torch.manual_seed(0)
    model = kind(pretrained_model=str(base), **options)
    for weight in model.layerwise_attention.scalar_parameters:
        weight.data += 0.1 * torch.randn(1)
    for weight in model.estimator.parameters():
        weight.data *= 4  # So that its scores spread about as widely as a trained one's.
    save_checkpoint(model, Path(folder), stated)
    (base / "model.safetensors").unlink()


if sys.argv[1] == "build":
    build(*sys.argv[2:])
else:
    CometModel.half = lambda model: model  # comet-score would work in float16.
    torch.set_float32_matmul_precision("highest")
    score_command()
