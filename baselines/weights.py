"""`weights.json`: the tuned weights of a log-linear model, which people may edit."""

import json
from collections.abc import Collection
from pathlib import Path

import numpy as np

from mtkit.base.atomic import write_text
from mtkit.base.errors import InputError

WEIGHTS_NAME = "weights.json"


def write_weights(model_dir: Path, names: Collection[str], weights: np.ndarray) -> None:
    content = dict(zip(names, weights.tolist(), strict=True))
    write_text(model_dir / WEIGHTS_NAME, json.dumps(content, indent=2) + "\n")


def read_weights(model_dir: Path, names: Collection[str]) -> np.ndarray:
    path = model_dir / WEIGHTS_NAME
    try:
        content = json.loads(path.read_bytes())
        weights = np.array([float(content[name]) for name in names])
    except (ValueError, KeyError, TypeError):
        weights = np.array([np.nan])
    if not (np.abs(weights) < 1e6).all():
        raise InputError(
            f"{path} must be a JSON object with a number for each of: {', '.join(names)}. "
            "Correct it, or train again."
        )
    return weights
