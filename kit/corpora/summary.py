"""What adding a track did."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..task import Track
from .card import dropped_table, test_notes
from .corpus import ALL_SPLITS
from .record import TrackRecord


@dataclass(frozen=True)
class AddedTrack:
    track: Track
    record: TrackRecord
    # Pairs that other tracks lost to the new test set, by track and split.
    dropped_elsewhere: dict[str, dict[str, int]] = field(default_factory=dict)
    old_files: Path | None = None
    lost_splits: Sequence[str] = ()  # What the replaced track had, and this one has not.

    def __str__(self) -> str:
        record = self.record
        splits = [split for split in ALL_SPLITS if split in record.sizes]
        sizes = ", ".join(f"{record.sizes[split].segments:,} {split}" for split in splits)
        references = record.sizes["test"].references
        lines = [
            f"Added {self.track.name} to {self.track.folder}: {sizes} segments"
            + (f", with {references} test references." if references > 1 else ".")
        ]
        lines += test_notes(record)
        if record.dropped:
            lines += ["", dropped_table(record, splits).render("table")]
        if record.split_seed is not None:
            lines.append(f"Split with seed {record.split_seed}; no sentence is in two parts.")
        for split, count in record.kept_leaks.items():
            lines.append(f"Kept {count:,} {split} pairs that leak the test set, as asked.")
        for name, counts in self.dropped_elsewhere.items():
            lost = " and ".join(f"{count:,} {split}" for split, count in counts.items())
            lines.append(f"Dropped {lost} lines of {name} that hold this track's test sentences.")
        if self.lost_splits:
            lost = " or ".join(self.lost_splits)
            lines.append(
                f"The track no longer has a {lost} set: `replace=True` uses only what is given."
            )
        if self.old_files:
            lines.append(f"The files as they were are in {self.old_files}.")
        if "train" in splits:
            lines.append(f"For near-duplicates and more, run: mtkit task audit {self.track.folder}")
        return "\n".join(lines).strip()
