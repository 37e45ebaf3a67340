"""Whether a list of lines can be a translation of a track's source. Needs no references."""

from dataclasses import dataclass, field
from functools import partial

from mtkit.metrics import MAX_SEGMENT_CHARACTERS

from ...formats.residue import residue_doubts
from ...formats.text import drop_surplus_blanks
from ...task import RULES_FILE, Task, Track
from .language import language_doubt, public_text
from .order import follows_instead, order_doubt, where_count_slips

_BLANK_SHARE = 0.5
_COPIED_SHARE = 0.25
# Real systems write up to 1.5 characters for each byte of source. Bytes even out the scripts.
_CHARACTERS_PER_SOURCE_BYTE = 4
_LOOPED_LINES = 5


@dataclass(frozen=True)
class Verdict:
    """`errors` are certain, and never accepted. A team can insist on a run with `doubts`."""

    lines: list[str]
    errors: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)


def check_lines(
    name: str, hypotheses: list[str], track: Track, split: str, *, baseline: bool = False
) -> Verdict:
    """Check a run. A `baseline` is spared the source, size and language checks."""
    sources = track.sources(split)
    lines = drop_surplus_blanks(hypotheses, len(sources))
    error = _shape_error(lines, sources, track, split)
    if error := error or (None if baseline else _size_error(lines, sources)):
        return Verdict(lines, [f"{name}{error}"])

    copied, worded = _copied_lines(lines, sources)
    untranslated = len(copied) > _COPIED_SHARE * worded
    if untranslated and baseline and len(copied) == worded:
        return Verdict(lines)
    if len(copied) == worded > 1 and track.source_language != track.target_language:
        source = track.source_path(split).name
        error = f", line {copied[0]} on: this is the source, {source}. Submit its translation."
        return Verdict(lines, [f"{name}{error}"])

    public = public_text(track)
    doubts = residue_doubts(lines, sources, public.lines)
    if not doubts and not baseline:
        if untranslated and track.source_language != track.target_language:
            doubts.append(
                f", line {copied[0]}: the source is left untranslated, here and in "
                f"{len(copied):,} of {len(lines):,} lines. Translate every line."
            )
        elif doubt := language_doubt(lines, public, track.target_language):
            doubts.append(doubt)
    is_retrieved = partial(_is_retrieved, track)
    if doubt := (
        _blank_doubt(lines, sources)
        or _other_source_doubt(lines, sources, track, split)
        or order_doubt(lines, sources, is_retrieved)
    ):
        doubts.append(doubt)
    return Verdict(lines, doubts=[f"{name}{doubt}" for doubt in doubts])


def _shape_error(lines: list[str], sources: list[str], track: Track, split: str) -> str | None:
    if not any(line.strip() for line in lines):
        return f" is empty. Write one translation for each of the {len(sources):,} source lines."
    if len(lines) != len(sources):
        return (
            f" has {len(lines):,} line{'s' * (len(lines) != 1)}, but the {split} source of "
            f"{track.name} has {len(sources):,}. {_count_advice(lines, sources, track, split)}"
        )
    for number, line in enumerate(lines, 1):
        if len(line) > (limit := MAX_SEGMENT_CHARACTERS):
            return (
                f", line {number}: {len(line):,} characters, where the limit is {limit:,}. "
                "Cut the line short; the decoder has probably looped."
            )
    return None


def size_limit(sources: list[str]) -> int:
    """Scoring takes time and memory by the character, so the source sets the most for a run."""
    return sum(map(_line_limit, sources)) + _LOOPED_LINES * MAX_SEGMENT_CHARACTERS


def _line_limit(source: str) -> int:
    return _CHARACTERS_PER_SOURCE_BYTE * len(source.encode())


def _size_error(lines: list[str], sources: list[str]) -> str | None:
    size, limit = sum(map(len, lines)), size_limit(sources)
    if size <= limit:
        return None
    long = [i for i, line in enumerate(lines) if len(line) > _line_limit(sources[i])]
    return (
        f", line {long[0] + 1}: far longer than its source, as are {len(long):,} lines. The run "
        f"has {size:,} characters, where the limit for this source is {limit:,}. Cut those lines "
        "short; the decoder has probably looped."
    )


def _count_advice(lines: list[str], sources: list[str], track: Track, split: str) -> str:
    blank = [number for number, line in enumerate(lines, 1) if not line.strip()]
    if len(lines) - len(blank) == len(sources):
        return (
            f"Remove the blank lines, from line {blank[0]} on, unless they stand for source lines. "
            "If they do, look for an added line, such as a title."
        )
    other = "dev" if split == "test" else "test"
    if track.has(other) and len(track.sources(other)) == len(lines):
        source = track.source_path(split).name
        return f"That is the {other} set's size. Translate {source}, or choose `phase={other}`."
    if len(lines) % len(sources) == 0:
        return "If it is an n-best list or several runs, keep one line for each source line."
    slip = where_count_slips(lines, sources)
    return f"{slip}Write one line for each source line, blank if there is no translation."


def _other_source_doubt(
    lines: list[str], sources: list[str], track: Track, split: str
) -> str | None:
    """Output for the dev set, or for another track, has the right length if the sizes are equal."""
    is_in_task = (track.folder / RULES_FILE).is_file()
    for other in Task.open(track.folder).tracks if is_in_task else [track]:
        # A practice run is never held against a test source, which may be hidden still.
        for its_split in dict.fromkeys([split, "dev"]):
            is_rival = other.target_language == track.target_language and other.has(its_split)
            if is_rival and follows_instead(lines, other.sources(its_split), sources):
                return (
                    f" follows the {its_split} source of {other.name}, not the {split} source of "
                    f"{track.name}. Check the file and the track."
                )
    return None


def _copied_lines(lines: list[str], sources: list[str]) -> tuple[list[int], int]:
    """The numbers of the lines that repeat their source, and how many sources have words."""
    worded = [i for i, source in enumerate(sources) if any(map(str.isalpha, source))]
    copied = [
        i + 1
        for i in worded
        if lines[i].lstrip()[:1].casefold() == sources[i].lstrip()[:1].casefold()
        and "".join(lines[i].casefold().split()) == "".join(sources[i].casefold().split())
    ]
    return copied, len(worded)


def _is_retrieved(track: Track, lines: list[str], sources: list[str]) -> bool:
    """Whether the lines are training targets whose own sources resemble these, as `nearest` gives.

    Such output is varied and fluent however little it follows the source, so it looks shuffled.
    """
    from rapidfuzz.fuzz import ratio

    paths = track.source_path("train"), track.reference_path("train")
    if not all(path.is_file() for path in paths):
        return False
    keys = [b"".join(line.encode("utf-8", "replace").split()) for line in lines]
    origins: dict[bytes, list[str]] = {key: [] for key in keys}
    with paths[0].open("rb") as train_sources, paths[1].open("rb") as train_targets:
        for source, target in zip(train_sources, train_targets, strict=False):
            if (found := origins.get(b"".join(target.split()))) is not None and len(found) < 10:
                found.append(source.decode("utf-8", "replace"))

    def likeness(key: bytes, source: str) -> float:
        return max((ratio(origin, source) for origin in origins[key]), default=0)

    others = sources[len(sources) // 2 :] + sources[: len(sources) // 2]
    closer = [
        likeness(k, a) > likeness(k, b) for k, a, b in zip(keys, sources, others, strict=True)
    ]
    return sum(closer) > 0.6 * len(lines)


def _blank_doubt(lines: list[str], sources: list[str]) -> str | None:
    pairs = enumerate(zip(lines, sources, strict=True), 1)
    blank = [number for number, (line, source) in pairs if source.strip() and not line.strip()]
    if len(blank) <= _BLANK_SHARE * len(lines):
        return None
    return (
        f", line {blank[0]}: blank, as are {len(blank):,} of the {len(lines):,} lines. "
        "Check that translation ran to the end."
    )
