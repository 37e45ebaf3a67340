"""Make a run of a pretrained model, and load one.

A run names its model and that model's revision, and holds only what training changed.
"""

from dataclasses import replace
from pathlib import Path

import torch
from safetensors.numpy import load_file, save
from transformers import AutoConfig

from mtkit.base.atomic import write_bytes, write_text
from mtkit.base.errors import InputError
from mtkit.base.languages import language_name, names_language
from mtkit.metrics import normalize
from mtkit.metrics.learned.hub import Checkpoint
from mtkit.metrics.learned.onednn import use_onednn

from .. import back_translation
from ..corpus import ParallelText, sample
from ..folder import existing_model
from ..job import Job
from ..nearest import Nearest, build_index
from ..neural import checkpoint as saved
from ..neural.devices import has_bfloat16, pick_device, translation_device
from ..neural.processes import process_count
from ..record import RECORD_NAME, ModelRecord, damaged
from ..settings import from_preset
from .formats import Format, Prompted, Tagged
from .network import fits_whole, merged, network_class, outline, prepare, trained_weights
from .settings import PretrainedSettings, Resolved
from .translator import PretrainedTranslator
from .vocabulary import Additions, Vocabulary

_ADDITIONS = "vocabulary.json"
_EXAMPLES = "examples.safetensors"
_UNKNOWN_RATIO = 3.0  # of lengths, where there are no pairs to measure
_MONO_LINES = 100_000  # in which to look for characters that the model lacks


class Base:
    """The small files of the model that a run starts from."""

    def __init__(self, name: str, languages: tuple[str, str]) -> None:
        self.checkpoint, self.languages = Checkpoint(name), languages
        self.config = self.checkpoint.load(AutoConfig)
        self.tokenizer = self.checkpoint.tokenizer()
        self.outline = outline(self.checkpoint, self.config)

    def format(
        self, settings: PretrainedSettings, additions: Additions, examples: Nearest | None = None
    ) -> Format:
        size = self.outline.get_input_embeddings().num_embeddings
        parts = Vocabulary(self.tokenizer, size, additions), self.languages, settings
        return (
            Tagged(*parts, self.config)
            if self.config.is_encoder_decoder
            else Prompted(*parts, examples)
        )

    def translator(
        self, model_dir: Path, settings: Resolved, dtype: torch.dtype
    ) -> PretrainedTranslator:
        """On the CPU, with the weights that training starts from."""
        additions = Additions.model_validate_json((model_dir / _ADDITIONS).read_bytes())
        index = model_dir / _EXAMPLES
        examples = Nearest(load_file(index), self.languages[0]) if index.exists() else None
        format = self.format(settings, additions, examples)
        network = self.checkpoint.network(network_class(self.config), dtype=dtype)
        return PretrainedTranslator(prepare(network, format.vocabulary, settings), format, settings)


def train(job: Job) -> None:
    asked = from_preset({"default": PretrainedSettings}, job.preset, job.overrides)
    if process_count() > 1:
        raise InputError("pretrained trains in one process. Start it without torchrun.")
    if job.init is None or (job.init / RECORD_NAME).exists():
        raise InputError(
            "Give `init=` a model's name on the Hugging Face Hub, such as "
            "facebook/nllb-200-distilled-600M, or a folder that Transformers saved."
        )
    if asked.steps != 0 and not job.train.has_text():
        raise InputError(
            "There are no pairs to fine-tune on. Give training text, or use the model unchanged "
            "with the setting steps=0."
        )
    languages = job.source_language, job.target_language
    base = Base(str(job.init.resolve()) if job.init.is_dir() else job.init.as_posix(), languages)
    text = _normalized(job.train, languages)
    format = base.format(asked, Additions())
    if asked.steps == 0:
        _require_languages(base, format)
    elif base.config.is_encoder_decoder:
        mono = [normalize(line, job.target_language) for line in sample(job.mono, _MONO_LINES)]
        format.vocabulary.extend({"source": text.sources, "target": [*text.targets, *mono]})
    settings = _resolve(job, asked, base, format, text)
    if (earlier := existing_model(job.out)) and job.made(earlier):  # perhaps on another machine
        settings = Resolved(
            **earlier.settings | {"model": settings.model, "revision": settings.revision}
        )
    resuming = job.begin(settings) and saved.has_checkpoint(job.out)
    if not resuming:
        write_text(job.out / _ADDITIONS, format.vocabulary.additions.model_dump_json())
        if not base.config.is_encoder_decoder and settings.examples and len(text):
            write_bytes(job.out / _EXAMPLES, save(build_index(text, job.source_language)))
    if settings.steps == 0:
        base.checkpoint.network(network_class(base.config))  # A wrong model should fail now.
        return
    from .trainer import fine_tune

    if job.mono:
        text = _normalized(back_translation.add_pairs(job), languages)
    dev = job.dev and _normalized(job.dev, languages)
    fine_tune(replace(job, train=text, dev=dev), settings, base.translator, resuming)
    back_translation.discard(job)


def _normalized(text: ParallelText, languages: tuple[str, str]) -> ParallelText:
    """Without the pairs that have a blank side."""
    pairs = (
        map(normalize, pair, languages) for pair in zip(text.sources, text.targets, strict=True)
    )
    kept = [(source, target) for source, target in pairs if source and target]
    return ParallelText([source for source, _ in kept], [target for _, target in kept])


def _require_languages(base: Base, format: Format) -> None:
    """A model that is used as it is must know them. One of OPUS-MT's may know only one pair."""
    stated = [getattr(base.tokenizer, key, None) or "" for key in ("source_lang", "target_lang")]
    lacking = format.vocabulary.additions.tags or [
        language_name(language)
        for code, language in zip(stated, base.languages, strict=True)
        if len(code) == 2 and not names_language(code, language)
    ]
    if lacking:
        raise InputError(
            f"The model '{base.checkpoint.name}' does not know {' or '.join(lacking)}. Leave out "
            "the setting steps=0 to fine-tune it, or name one of its own tags with the setting "
            "source_tag or target_tag."
        )


def _resolve(
    job: Job, asked: PretrainedSettings, base: Base, format: Format, text: ParallelText
) -> Resolved:
    device, is_seq2seq = pick_device(asked.device), base.config.is_encoder_decoder
    positions = getattr(base.config.get_text_config(), "max_position_embeddings", None)
    if positions and (asked.max_length or 0) > positions:
        raise InputError(
            f"Setting max_length={asked.max_length}: the model's limit is {positions}."
        )
    ratio, pairs, encode = _UNKNOWN_RATIO, text.sample(200), format.vocabulary.encode
    if len(pairs):
        sides = encode(pairs.targets, "target"), encode(pairs.sources, "source")
        ratio = sum(map(len, sides[0])) / max(1, sum(map(len, sides[1])))
    rank = asked.lora_rank
    if rank is None:
        rank = 0 if fits_whole(base.outline, device) else 16
    chosen = {
        **format.tags,
        "model": base.checkpoint.name,
        "revision": base.checkpoint.revision,
        "length_ratio": round(ratio, 2),
        "max_length": min(512 if is_seq2seq else 2048, positions or 2048),
        # A model that has seen only sentences tends to drop some from a paragraph.
        "max_words": 60 if format.is_for_sentences else 1000,
        "learning_rate": 1e-3 if "t5" in base.config.model_type else 3e-4 if rank else 5e-5,
        "batch_tokens": 4000 if device.type == "cuda" else 1000,
        "epochs": None if job.minutes or asked.steps else 3,
        "beam": 4 if is_seq2seq else 1,
    }
    fixed = {"lora_rank": 0 if asked.steps == 0 else rank}
    return Resolved(
        **chosen | asked.model_dump(exclude_none=True) | {"patience": asked.patience} | fixed
    )


def load(model_dir: Path, record: ModelRecord) -> PretrainedTranslator:
    settings = Resolved(**record.settings)
    name = settings.model
    if not Path(name).is_absolute():
        name = f"{name.partition('@')[0]}@{settings.revision}"
    elif Checkpoint(name).revision != settings.revision:
        raise InputError(
            f"{model_dir} needs the model in {name}, which is missing or has changed. "
            "Restore that folder."
        )
    device = translation_device(settings.device)
    base = Base(name, (record.source_language, record.target_language))
    precision = settings.precision
    if precision == "auto":  # On a CPU, the gain is in reading long prompts.
        gains = device.type == "cuda" or not base.config.is_encoder_decoder
        precision = "bfloat16" if gains and has_bfloat16(device) else "float32"
    translator = base.translator(model_dir, settings, getattr(torch, precision))
    network = translator.network
    if settings.steps != 0:
        if (weights := saved.load_weights(model_dir)).keys() != trained_weights(network).keys():
            raise damaged(model_dir, "its weights do not fit its model")
        network.load_state_dict(weights, strict=False)
    if settings.lora_rank:
        network = merged(network)
    translator.network = network.to(device).eval()
    use_onednn(network)
    return translator
