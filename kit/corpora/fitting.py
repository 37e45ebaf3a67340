"""Fitting a track's splits into a task: a test set that can stay hidden, and no leaks of it."""

import numpy as np

from ..base.errors import InputError
from .corpus import Corpus
from .leaks import Surroundings
from .record import TrackRecord
from .splitting import held_out_rows


def fit(
    splits: dict[str, Corpus],
    record: TrackRecord,
    sizes: dict[str, int | None],
    surroundings: Surroundings,
) -> tuple[dict[str, Corpus], TrackRecord]:
    """New splits and a new record. `sizes` names the splits to cut from the training set."""
    splits, record = dict(splits), record.model_copy(deep=True)
    guarded = not record.keep_leaks
    if "test" in splits:
        test = splits["test"]
        rows = surroundings.clashing_rows(test, guarded)
        if rows.any():
            if not record.test_part or 2 * rows.sum() > len(test):
                raise surroundings.refusal(test, guarded)
            splits["test"] = record.drop(test, "test", "exposed", rows)
        _drop_own_leaks(splits, record)
    for split in ("train", "dev"):
        if split in splits and len(keys := surroundings.guarded_keys):
            rows = splits[split].touches(keys)
            splits[split] = record.drop(splits[split], split, "other-track-leak", rows)
    require_text(splits, record)
    if sizes:
        train = splits["train"]
        exposed = surroundings.clashing_rows(train, guarded)
        if "dev" in splits:
            exposed |= train.touches(splits["dev"].keys)
        masks = held_out_rows(train, sizes, record.split_seed or 0, exposed)
        splits |= {split: train.select(rows) for split, rows in masks.items()}
        splits["train"] = train.select(~np.any(list(masks.values()), axis=0))
        require_text(splits, record)
    return splits, record


def _drop_own_leaks(splits: dict[str, Corpus], record: TrackRecord) -> None:
    for split in filter(splits.__contains__, ("train", "dev")):
        rows = splits[split].touches(splits["test"].keys)
        if record.keep_leaks:
            record.kept_leaks[split] = int(rows.sum())
        else:
            splits[split] = record.drop(splits[split], split, "leak", rows)


def require_text(splits: dict[str, Corpus], record: TrackRecord) -> None:
    for split, corpus in splits.items():
        if not len(corpus):
            dropped = record.dropped.get(split, {}).items()
            counts = ", ".join(f"{each.count:,} {name}" for name, each in dropped if each.count)
            raise InputError(
                f"{corpus.name}: no {split} segment is left"
                + (f" (dropped: {counts})" if counts else "")
                + ". Check that each split has text of its own."
            )
