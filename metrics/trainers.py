"""Scores during training with Hugging Face's trainers. Nothing here imports Transformers."""

import math
from collections.abc import Callable, Iterable
from itertools import compress, zip_longest
from typing import Any

import numpy as np

from mtkit.base.errors import InputError

from .normalization import is_blank
from .scorer import Scorer
from .segments import MAX_SEGMENT_CHARACTERS, check_segments, is_missing


def compute_metrics(
    tokenizer: Any,
    references: Iterable[str | Iterable[str]] | None = None,
    *,
    source: Iterable[str] | None = None,
    **options: Any,
) -> Callable[[Any], dict[str, float]]:
    """A `compute_metrics` for a `Seq2SeqTrainer` that has `predict_with_generate=True`.

    `references` has a string, or a list of strings, for each segment, as in Hugging Face's
    `evaluate`. By default the labels are decoded. The options are those of `mtkit.score`.

    So that training goes on, a segment with no reference is left out and an overlong text is cut.
    """
    given = None if references is None else list(map(_present, references))
    sources = None if source is None else list(source)
    # A mistake in the options shows now, and not after the first epoch.
    names = list(Scorer(["."], source=sources and ["."], **options).metrics)

    def compute(evaluation: Any) -> dict[str, float]:
        hypotheses = _decode(tokenizer, evaluation.predictions)
        nested = given or list(map(_present, _decode(tokenizer, evaluation.label_ids)))
        if {len(hypotheses), len(sources or nested)} != {len(nested)}:
            raise InputError(
                f"The trainer translated {len(hypotheses):,} segments. Give references, and any "
                "source, with one entry for each."
            )
        if not any(nested):
            return dict.fromkeys(names, math.nan)
        kept = sources and list(compress(sources, nested))
        scorer = Scorer(list(zip_longest(*filter(None, nested))), source=kept, **options)
        return scorer.score(map(_cut, compress(hypotheses, nested))).to_dict()

    return compute


def _present(references: Any) -> list[str]:
    """A segment's references, without those that are blank, None or NaN."""
    several = isinstance(references, Iterable) and not isinstance(references, str)
    texts = references if several else [references]
    given = ["" if is_missing(text) else text for text in texts]
    checked = check_segments(given, "references", limit=None)
    return [_cut(text) for text in checked if not is_blank(text)]


def _cut(text: str) -> str:
    return text[:MAX_SEGMENT_CHARACTERS]


def _decode(tokenizer: Any, ids: Any) -> list[str]:
    ids = np.asarray(ids[0] if isinstance(ids, tuple) else ids)
    if ids.ndim != 2 or ids.dtype.kind not in "iu":
        raise InputError(
            "The trainer gave no token ids to decode. Set predict_with_generate=True, and give "
            "labels or references."
        )
    # The trainer pads with -100.
    return tokenizer.batch_decode([row[row >= 0].tolist() for row in ids], skip_special_tokens=True)
