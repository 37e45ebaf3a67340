"""The files that training writes. Each is replaced whole, so a kill leaves the one before."""

from pathlib import Path

from pydantic import BaseModel
from safetensors import safe_open
from safetensors.torch import load_file, save
from torch import Tensor

from mtkit.base.atomic import write_bytes, write_text

from ..folder import NETWORK_WEIGHTS

_CHECKPOINT = "checkpoint.safetensors"
# The names that mtkit 0.1 stored for a Transformer's modules.
_RENAMED = {"within": "self_attention", "across": "cross_attention", "feed": "feed_forward"}
_RENAMED |= {"memory": "memory_key_value", "into": "in_proj", "back": "out_proj"}


class Position(BaseModel):
    """How far training has come. With the optimizer's tensors, it is all that a resume needs."""

    step: int = 0
    epoch: int = 0
    batch: int = 0  # within the epoch
    progress: float = 0  # share of the budget spent
    seconds: float = 0
    tokens: int = 0  # target tokens learned from
    recent_loss: float = 0  # this and the next are sums since the last evaluation
    recent_tokens: int = 0
    next_evaluation: float = 0  # as progress
    stale: int = 0  # evaluations since the last improvement
    history: list[dict[str, int | float]] = []


def _serialize(tensors: dict[str, Tensor], metadata: dict[str, str] | None = None) -> bytes:
    return save({name: tensor.cpu().clone() for name, tensor in tensors.items()}, metadata)


def save_weights(model_dir: Path, weights: dict[str, Tensor]) -> None:
    write_bytes(model_dir / NETWORK_WEIGHTS, _serialize(weights))


def load_weights(model_dir: Path) -> dict[str, Tensor]:
    return {
        ".".join(_RENAMED.get(part, part) for part in name.split(".")): tensor
        for name, tensor in load_file(model_dir / NETWORK_WEIGHTS).items()
    }


def save_checkpoint(model_dir: Path, state: dict[str, Tensor], position: Position) -> None:
    metadata = {"position": position.model_dump_json()}
    write_bytes(model_dir / _CHECKPOINT, _serialize(state, metadata))


def has_checkpoint(model_dir: Path) -> bool:
    return (model_dir / _CHECKPOINT).exists()


def load_checkpoint(model_dir: Path) -> tuple[dict[str, Tensor], Position]:
    with safe_open(model_dir / _CHECKPOINT, "pt") as file:
        position = Position.model_validate_json(file.metadata()["position"])
    return load_file(model_dir / _CHECKPOINT), position


def remove_checkpoint(model_dir: Path) -> None:
    (model_dir / _CHECKPOINT).unlink(missing_ok=True)


def save_log(model_dir: Path, history: list[dict[str, float]]) -> None:
    rows = [history[0], *([f"{round(value, 4)}" for value in row.values()] for row in history)]
    write_text(model_dir / "log.csv", "".join(",".join(row) + "\n" for row in rows))
