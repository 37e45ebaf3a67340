"""The models, by name. Each lives in a module with `train(job)` and `load(model_dir, record)`."""

from importlib import import_module
from types import ModuleType

from mtkit.base.errors import unknown

NETWORKS = {
    "stacked-lstm": "stacked_lstm:StackedLstm",
    "bilstm-attention": "bilstm_attention:BilstmAttention",
    "transformer-subword": "transformer:Transformer",
}
MODELS = {
    "hybrid": ".hybrid.model",
    **dict.fromkeys(NETWORKS, ".neural.model"),
    "pretrained": ".pretrained.model",
    "smt": ".smt.model",
    "nearest": ".nearest",
    "copy": ".copying",
}


def model_name(spelling: str) -> str:
    name = spelling.strip().lower().replace("_", "-")
    if name not in MODELS:
        raise unknown("model", spelling, MODELS)
    return name


def is_neural(model: str) -> bool:
    return model_name(model) in NETWORKS


def model_module(model: str) -> ModuleType:
    """Imported only now, so that nothing but a neural model loads torch."""
    return import_module(MODELS[model_name(model)], __package__)
