"""An audit, written for reading or as JSON."""

from collections.abc import Sequence

from pydantic import TypeAdapter

from mtkit.metrics import get_metric

from ..base.errors import one_of
from ..formats.display.table import Cell, Column, Table, escape_markdown, plain
from .audit import FLOOR_METRICS, NEAR_SIMILARITY, TrackAudit
from .card import dropped_table

FORMATS = ("table", "markdown", "json")
# Aligned corpora reach 0.7 or more, and lines that are out of step give about 0.
_LOW_CORRELATION = 0.4
_EXAMPLE_CHARACTERS = 160


def render_audit(audits: Sequence[TrackAudit], format: str = "table") -> str:
    format = one_of("format", format, FORMATS)
    if format == "json":
        document = {"tracks": list(audits)}
        return (
            TypeAdapter(dict[str, list[TrackAudit]]).dump_json(document, indent=2).decode() + "\n"
        )
    parts = []
    for audit in audits:
        parts.append(f"# {audit.track}")
        for title, table, lines in _sections(audit):
            parts += [f"## {title}", table.render(format).rstrip() if table else ""]
            listed = (f"- {escape_markdown(line.strip())}" for line in lines)
            parts.append("\n".join(listed if format == "markdown" else map(plain, lines)))
    return "\n\n".join(filter(None, parts)) + "\n"


def _sections(audit: TrackAudit) -> list[tuple[str, Table | None, list[str]]]:
    sections: list[tuple[str, Table | None, list[str]]] = [
        ("Pairs and leaks", _pairs(audit), _warnings(audit)),
        ("Words and Unicode forms", _words(audit), _form_examples(audit)),
    ]
    if any(split.nearest for split in audit.splits.values()):
        sections.append(("Near-duplicates and the nearest baseline", _floor(audit), _twins(audit)))
    if audit.record.dropped:
        table = dropped_table(audit.record, [s for s in audit.splits if s in audit.record.sizes])
        sections.append(("Dropped when the track was added", table, _dropped_examples(audit)))
    return sections


def _columns(labels: Sequence[str], figures: Sequence[str], decimals: int) -> list[Column]:
    return [*map(Column, labels), *(Column(title, True, decimals) for title in figures)]


def _pairs(audit: TrackAudit) -> Table:
    titles = {
        "train": "In train",
        "test": "In test",
        "other tracks": "In other tests",
        "released": "Given out",
    }
    used = [key for key in titles if any(key in s.shared_with for s in audit.splits.values())]
    rows: list[list[Cell]] = [
        [name, split.segments, split.repeated_pairs, split.length_correlation, *shared]
        for name, split in audit.splits.items()
        for shared in [map(split.shared_with.get, used)]
    ]
    figures = ["Segments", "Duplicates", "Length correlation", *map(titles.__getitem__, used)]
    return Table(_columns(["Split"], figures, 2), rows)


def _warnings(audit: TrackAudit) -> list[str]:
    lines = []
    for name, split in audit.splits.items():
        shared, correlation = split.shared_with, split.length_correlation
        if split.segments >= 100 and correlation is not None and correlation < _LOW_CORRELATION:
            lines.append(f"The lengths of {name}'s sides do not match: check their alignment.")
        if shared.get("test"):
            lines.append(f"{shared['test']:,} {name} lines leak the test set: scores are inflated.")
        if name == "dev" and shared.get("train"):
            lines.append(f"{shared['train']:,} dev pairs are in train: dev scores are inflated.")
        if shared.get("released"):
            lines.append(f"{shared['released']:,} test references are public already.")
    return lines


def _words(audit: TrackAudit) -> Table:
    figures = ["Mean words", "Most", "Vocabulary", "Unknown %", "Repeats", "Odd-form lines"]
    rows: list[list[Cell]] = [
        [
            f"{name}.{side.language}",
            side.mean_words,
            side.max_words,
            side.vocabulary,
            side.unknown_word_rate,
            side.repeated_lines,
            side.odd_form_lines,
            side.mixed_forms,
        ]
        for name, split in audit.splits.items()
        for side in split.sides
    ]
    return Table(_columns(["File"], [*figures, "Mixed-form words"], 1), rows)


def _form_examples(audit: TrackAudit) -> list[str]:
    lines = []
    for name, split in audit.splits.items():
        for side in split.sides:
            if spellings := side.mixed_form_example:
                common = set(spellings[0]) & set(spellings[1])
                codes = (
                    " ".join(f"U+{ord(c):04X}" for c in word if c not in common) or "none"
                    for word in spellings
                )
                word = spellings[0][:40]
                lines.append(
                    f"{name}.{side.language} spells {word} with {' and with '.join(codes)}."
                )
    if lines:
        lines.append("The standard recipe scores such forms as one; the raw recipe does not.")
    return lines


def _floor(audit: TrackAudit) -> Table:
    rows: list[list[Cell]] = []
    for name, split in audit.splits.items():
        if split.nearest:
            near = split.near_duplicates or 0
            rows.append([name, split.segments, near, *map(split.nearest.get, FLOOR_METRICS)])
            if near and split.nearest_on_unseen:
                scores = map(split.nearest_on_unseen.get, FLOOR_METRICS)
                rows.append([f"{name} without them", split.segments - near, 0, *scores])
    figures = ["Segments", "Near-duplicates", *(get_metric(name).title for name in FLOOR_METRICS)]
    note = (
        f"A near-duplicate's source shares at least {NEAR_SIMILARITY:.0%} of its characters, in "
        "order, with a training source; or one of its sides is in train. They are kept."
    )
    return Table(_columns(["Split"], figures, 2), rows, [note])


def _twins(audit: TrackAudit) -> list[str]:
    lines = []
    for example in audit.splits["test"].near_examples if "test" in audit.splits else ():
        lines.append(f"test line {example.line}, {example.similarity:.0%}: {_cut(example.source)}")
        lines.append(f"  train: {_cut(example.training_source)}")
    return lines


def _dropped_examples(audit: TrackAudit) -> list[str]:
    return [
        f"{split}, {reason}: {' → '.join(map(_cut, dict.fromkeys(pair)))}"
        for split, reasons in audit.record.dropped.items()
        for reason, dropped in reasons.items()
        if reason != "other-part"
        for pair in dropped.examples[:2]
    ]


def _cut(text: str) -> str:
    text = text.strip()
    return text if len(text) <= _EXAMPLE_CHARACTERS else text[:_EXAMPLE_CHARACTERS] + "…"
