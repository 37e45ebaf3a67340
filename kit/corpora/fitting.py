"""Fitting a track's splits into a task: a test set that can stay hidden, and no leaks of it."""

import numpy as np

from ..base.errors import InputError
from .corpus import MONO, PUBLIC_SPLITS, Corpus, Side
from .leaks import Surroundings, clashing_rows, refusal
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
        if clashes := surroundings.clashes(test, guarded):
            rows = clashing_rows(test, clashes)
            if not record.test_part or 2 * rows.sum() > len(test):
                raise refusal(test, clashes)
            splits["test"] = record.drop(test, "test", "exposed", rows)
        drop_leaks(splits, record, splits["test"].text)
    if len((hidden := surroundings.guarded_text).lines):
        drop_leaks(splits, record, hidden, "other-track-leak")
    require_text(splits, record)
    if sizes:
        train = splits["train"]
        exposed = clashing_rows(train, surroundings.clashes(train, guarded))
        if "dev" in splits:
            exposed |= train.found_in(splits["dev"].text)
        masks = held_out_rows(train, sizes, record.split_seed or 0, exposed)
        splits |= {split: train.select(rows) for split, rows in masks.items()}
        splits["train"] = train.select(~np.any(list(masks.values()), axis=0))
        drop_leaks(splits, record, splits["test"].text)
    if MONO in splits and "dev" in splits:  # A model that has read them cannot be tuned on them.
        rows = splits[MONO].holds(splits["dev"].text)
        splits[MONO] = record.drop(splits[MONO], MONO, "in-dev", rows)
    require_text(splits, record)
    return splits, record


def drop_leaks(
    splits: dict[str, Corpus], record: TrackRecord, hidden: Side, reason: str = "leak"
) -> dict[str, int]:
    """Drop the public pairs and lines that hold hidden text. Returns each count above 0."""
    counts = {}
    for split in filter(splits.__contains__, PUBLIC_SPLITS):
        rows = splits[split].holds(hidden)
        counts[split] = int(rows.sum())
        if reason == "leak" and record.keep_leaks:
            record.kept_leaks[split] = counts[split]
        else:
            splits[split] = record.drop(splits[split], split, reason, rows)
    return {split: count for split, count in counts.items() if count}


def require_text(splits: dict[str, Corpus], record: TrackRecord) -> None:
    for split, corpus in splits.items():
        if len(corpus) and not corpus.is_scored.any():
            raise InputError(
                f"{corpus.name}: no {split} segment can be scored, since each lacks a reference or "
                "is in a test suite. Check the references."
            )
        if not len(corpus):
            dropped = record.dropped.get(split, {}).items()
            counts = ", ".join(f"{each.count:,} {name}" for name, each in dropped if each.count)
            raise InputError(
                f"{corpus.name}: no {split} segment is left"
                + (f" (dropped: {counts})" if counts else "")
                + ". Check that each split has text of its own."
            )
