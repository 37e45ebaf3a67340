"""Whether a list of lines can be a translation of a track's source. Needs no references."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from mtkit.metrics import MAX_HYPOTHESIS_CHARACTERS, MAX_SEGMENT_CHARACTERS

from ...base.errors import counted
from ...formats.documents import SourceText, describe
from ...formats.residue import residue_doubts
from ...formats.text import drop_surplus_blanks
from ...task import RULES_FILE, Task, Track
from .language import PublicText, language_doubt, public_text, script_doubt
from .order import follows_instead, order_doubt, plain_shift, where_count_slips
from .part import Part

_BLANK_SHARE = 0.5
_COPIED_SHARE = 0.25
# Real systems write up to 1.5 characters for each byte of source. Bytes even out the scripts.
_CHARACTERS_PER_SOURCE_BYTE = 4


@dataclass(frozen=True)
class Verdict:
    """`errors` are certain, and never accepted. A team can insist on a run with `doubts`.

    `remarks` stop nothing.
    """

    lines: list[str]
    errors: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def check_lines(
    name: str, hypotheses: list[str], track: Track, split: str, *, baseline: bool = False
) -> Verdict:
    """Check a run. A `baseline` is spared the source, size and language checks."""
    source = track.source_text(split)
    lines = drop_surplus_blanks(hypotheses, len(source.lines))
    if error := _shape_error(lines, source.lines, track, split):
        return Verdict(lines, [f"{name}{error}"])
    run = Part.of(lines, source.lines, source.layout.scored_lines)
    if error := _long_line(run, source, MAX_HYPOTHESIS_CHARACTERS):
        limit = f"The limit is {MAX_HYPOTHESIS_CHARACTERS:,}, so cut the line short."
        return Verdict(lines, [f"{name}{error} {limit}"])
    if not baseline and (error := _size_error(run)):
        return Verdict(lines, [f"{name}{error}"])

    copied, worded = _copied_lines(run)
    if baseline and len(copied) == worded > 0:
        return Verdict(lines)
    if len(copied) == worded > 1 and track.source_language != track.target_language:
        file = track.source_path(split).name
        error = f", line {copied[0]} on: this is the source, {file}. Submit its translation."
        return Verdict(lines, [f"{name}{error}"])

    public = public_text(track)
    doubts = residue_doubts(run.lines, run.sources, public.lines, run.numbers)
    if not doubts and not baseline and (doubt := _wording_doubt(run, public, track, split)):
        doubts.append(doubt)
    if doubt := (
        _blank_doubt(run)
        or _other_source_doubt(run, len(lines), track, split)
        or order_doubt(run, partial(_is_retrieved, track))
    ):
        doubts.append(doubt)
    remarks = list(_suite_remarks(lines, source))
    if remark := _long_line(run, source, MAX_SEGMENT_CHARACTERS):
        remarks.append(f"{remark} The whole line is scored, which lowers the run's scores.")
    return Verdict(lines, [], *([name + text for text in each] for each in (doubts, remarks)))


def _wording_doubt(run: Part, public: PublicText, track: Track, split: str) -> str | None:
    """The first doubt that the reference would not raise too, where this copy has the reference.

    A test set can be spelled unlike the training text, and then so is a good translation.
    """
    checks: list[Callable[[Part], str | None]] = [
        partial(check, public=public, language=track.target_language)
        for check in (script_doubt, language_doubt)
    ]
    if track.source_language != track.target_language:
        checks.insert(0, _untranslated_doubt)
    for check in checks:
        if doubt := check(run):
            references = (
                track.test_set(split).scored.references if track.reference_paths(split) else []
            )
            if not references or not check(Part(references[0], run.sources, run.numbers)):
                return doubt
    return None


def _untranslated_doubt(run: Part) -> str | None:
    copied, worded = _copied_lines(run)
    if len(copied) <= _COPIED_SHARE * worded:
        return None
    return (
        f", line {copied[0]}: the source is left untranslated, here and in "
        f"{len(copied):,} of {len(run.lines):,} lines. Translate every line."
    )


def _suite_remarks(lines: list[str], source: SourceText) -> Iterator[str]:
    layout, suites = source.layout, defaultdict(list)
    for line, document in enumerate(layout.line_documents):
        if not layout.is_scored[line]:
            suites[document.suite].append(line)
    parts = [Part.of(lines, source.lines, places) for places in suites.values()]
    harmless = "These lines are not scored, but their owners need them."
    if blank := [
        number
        for part in parts
        if len(part.lines) > 1 and _blank_doubt(part)
        for number in part.blanks
    ]:
        yield f", line {min(blank)}: blank, as are {len(blank):,} lines of test suites. {harmless}"
    for shift in filter(None, map(plain_shift, parts)):
        yield f"{shift} {harmless}"


def _shape_error(lines: list[str], sources: list[str], track: Track, split: str) -> str | None:
    if not any(line.strip() for line in lines):
        return f" is empty. Write one translation for each of the {len(sources):,} source lines."
    if len(lines) != len(sources):
        return (
            f" has {counted(len(lines), 'line')}, but the {split} source of "
            f"{track.name} has {len(sources):,}. {_count_advice(lines, sources, track, split)}"
        )
    return None


def _long_line(run: Part, source: SourceText, limit: int) -> str | None:
    for number, line in zip(run.numbers, run.lines, strict=True):
        if len(line) > limit:
            key = "" if source.layout.is_flat else f" ({describe(source.layout.keys[number - 1])})"
            return f", line {number}{key}: {len(line):,} characters. The decoder probably looped."
    return None


def size_limit(sources: list[str]) -> int:
    """Scoring takes time and memory by the character, so the source sets the most for a run."""
    return sum(map(_line_limit, sources)) + MAX_HYPOTHESIS_CHARACTERS


def _line_limit(source: str) -> int:
    return _CHARACTERS_PER_SOURCE_BYTE * len(source.encode())


def _size_error(run: Part) -> str | None:
    lines, sources = run.lines, run.sources
    size, limit = sum(map(len, lines)), size_limit(sources)
    if size <= limit:
        return None
    long = [run.numbers[i] for i, line in enumerate(lines) if len(line) > _line_limit(sources[i])]
    return (
        f", line {long[0]}: far longer than its source, as are {len(long):,} lines. The run "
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


def _other_source_doubt(run: Part, count: int, track: Track, split: str) -> str | None:
    """Output for the dev set, or for another track, has the right length if the sizes are equal."""
    is_in_task = (track.folder / RULES_FILE).is_file()
    for other in Task.open(track.folder).tracks if is_in_task else [track]:
        # A practice run is never held against a test source, which may be hidden still.
        for its_split in dict.fromkeys([split, "dev"]):
            is_rival = other.target_language == track.target_language and other.has(its_split)
            if not is_rival or len(others := other.sources(its_split)) != count:
                continue
            if follows_instead(run.lines, [others[n - 1] for n in run.numbers], run.sources):
                return (
                    f" follows the {its_split} source of {other.name}, not the {split} source of "
                    f"{track.name}. Check the file and the track."
                )
    return None


def _copied_lines(run: Part) -> tuple[list[int], int]:
    """The numbers of the lines that repeat their source, and how many sources have words."""
    lines, sources = run.lines, run.sources
    worded = [i for i, source in enumerate(sources) if any(map(str.isalpha, source))]
    copied = [
        run.numbers[i]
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


def _blank_doubt(run: Part) -> str | None:
    if len(blank := run.blanks) <= _BLANK_SHARE * len(run.lines):
        return None
    return (
        f", line {blank[0]}: blank, as are {len(blank):,} of the {len(run.lines):,} lines. "
        "Check that translation ran to the end."
    )
