"""A track's public card. Of the test set it gives only what the source shows."""

from collections.abc import Callable, Iterator, Sequence

from ..base.languages import language_name, language_script
from ..formats.display.table import Cell, Column, Table, escape_markdown, plain
from ..task import Track
from .corpus import MONO, PUBLIC_SPLITS, SPLITS
from .record import REASONS, TrackRecord


def card_text(track: Track, record: TrackRecord) -> str:
    languages = track.languages
    source, target = map(language_name, languages)
    scripts = " and ".join(language_script(language) or "unknown" for language in languages)
    parts = [
        f"# {source} to {target} ({track.name})",
        escape_markdown(record.about),
        f"Text is UTF-8, one segment a line. The usual scripts are {scripts}.",
        "## Size",
        _sizes(record).render("markdown"),
        "Words are counted between spaces.",
        *test_notes(record, escape_markdown),
    ]
    if mono := record.sizes.get(MONO):
        parts.append(
            f"`{track.mono_path.name}` has {mono.segments:,} lines ({mono.target_words:,} words) "
            f"of {target} with no translation. A constrained system may use them."
        )
    splits = [split for split in PUBLIC_SPLITS if split in record.sizes]
    if splits:
        parts += ["## What was dropped", dropped_table(record, splits).render("markdown")]
    if record.split_seed is not None:
        parts.append("The test set was cut from the same corpus, and shares no sentence with it.")
    if record.keep_leaks:
        parts.append("Test sentences were not removed from the training and dev data.")
    return "\n\n".join(part.strip() for part in parts if part) + "\n"


def test_notes(record: TrackRecord, escape: Callable[[str], str] = plain) -> Iterator[str]:
    size = record.sizes.get("test")
    if size and size.unscored:
        parts = (f"{why} ({n:,}, from line {line:,})" for why, (n, line) in size.unscored.items())
        yield f"Test segments that are collected but not scored: {escape(', '.join(parts))}."
    if size and size.domains:
        counts = ", ".join(f"{escape(name)} {count:,}" for name, count in size.domains.items())
        yield f"Test segments by domain: {counts}."


def _sizes(record: TrackRecord) -> Table:
    titles = ("Segments", "References", "Source words", "Target words")
    columns = [Column("Split"), *(Column(title, numeric=True) for title in titles)]
    columns += [Column(f"Mean {side} length", True, 1) for side in ("source", "target")]
    rows: list[list[Cell]] = []
    for split in SPLITS:
        if size := record.sizes.get(split):
            # The length of the references would let a system aim at BLEU's brevity penalty.
            words = [size.source_words, None if split == "test" else size.target_words]
            means = [None if count is None else count / size.segments for count in words]
            rows.append([split, size.segments, size.references, *words, *means])
    return Table(columns, rows)


def dropped_table(record: TrackRecord, splits: Sequence[str]) -> Table:
    """How many segments each rule dropped. A rule that was not applied to a split has no count."""
    columns = [Column("Dropped"), *(Column(split, numeric=True) for split in splits)]
    rows: list[list[Cell]] = []
    for reason, meaning in REASONS.items():
        found = [record.dropped.get(split, {}).get(reason) for split in splits]
        if any(found):
            rows.append([reason, *(each.count if each else None for each in found), meaning])
    rows.append(["kept", *(record.sizes[split].segments for split in splits), ""])
    return Table([*columns, Column("Why")], rows)
