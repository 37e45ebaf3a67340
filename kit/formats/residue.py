"""What a toolkit or a wrong encoding leaves in a translation."""

import re
from collections.abc import Sequence
from dataclasses import dataclass


def _misread(codec: str, first_lead: int, last_lead: int) -> str:
    """A pattern for UTF-8 sequences with these lead bytes, as they look when read as `codec`."""

    def characters(first: int, last: int) -> str:
        codes = bytes(range(first, last + 1))
        # Readers of cp1252 pass its five unassigned bytes through as Latin-1 does.
        latin = codes.decode("latin-1") if codec == "cp1252" else ""
        return f"[{re.escape(codes.decode(codec, 'replace') + latin)}]"

    return characters(first_lead, last_lead) + characters(0x80, 0xBF) * (1 + (first_lead >= 0xE0))


@dataclass(frozen=True)
class _Residue:
    what: str
    signs: str  # one of these characters is in every match, which spares most files the search
    pattern: str
    fix: str


_DECODE = "Join the pieces with your tokenizer's decoder"
_MOJIBAKE = _Residue(
    "garbled characters",
    "ÂÃÄÅÐÑØÙÚÛàáâãäåæçèé‡‚αΓ\ufffd",
    "|".join(
        (
            _misread("cp1252", 0xC2, 0xC5),
            _misread("cp1252", 0xD0, 0xD1),
            _misread("cp1252", 0xD8, 0xDB),
            _misread("cp1252", 0xE0, 0xE9),
            _misread("mac_roman", 0xE0, 0xE2),
            _misread("cp437", 0xE0, 0xE2),
            "\ufffd",
        )
    ),
    "The text was read in the wrong encoding: read and write it as UTF-8 at every step",
)
_RESIDUES = (
    _Residue("BPE markers", "@", r"@@(?: |$)", "Remove them, as with sed -E 's/@@( |$)//g'"),
    _Residue("subword markers", "▁Ġ￭", r"▁|(?<!\S)Ġ(?=[a-z])|￭", _DECODE),
    _Residue("subword markers", "#<", r" ##[^\s#]|</w>|<0x[0-9A-F]{2}>", _DECODE),
    _Residue(
        "special tokens",
        "<[_",
        r"(?i)</?s>|<(?:pad|[bes]os)>|\[(?:cls|sep|pad)\]|<\|\w+\|>|<2[a-z]{2,3}>|__[a-z]{2,3}__",
        "Decode without special tokens",
    ),
    _Residue(
        "a decoder's log fields",
        "\t|",
        r"^[HD]-\d+\t|^-?\d+\.\d+\t|^\d+ \|\|\| ",
        "Keep only the translations, in the source's order",
    ),
    _Residue("several columns", "\t", r"\S\t+\S", "Keep only the column of translations"),
    _Residue(
        "escaped characters",
        "\\",
        r"\\u[0-9a-fA-F]{4}|(?:\\x[0-9a-f]{2}){2}",
        "Write the text itself, as UTF-8",
    ),
    _MOJIBAKE,
)
_LEADING_NUMBER = re.compile(r"\W{0,2}(\d{1,7})\b")
_SHARE = 0.05
_TIMES_PUBLIC = 3


def residue_doubts(
    lines: list[str],
    sources: Sequence[str] = (),
    public: Sequence[str] = (),
    numbers: Sequence[int] = (),
) -> list[str]:
    """A few such lines are no fault: systems learn them from their data, or copy the source's.

    `numbers` are the lines' own, where they are only some of a file's.
    """
    text, sources = "\n".join(lines), sources or [""] * len(lines)
    numbers = numbers or range(1, len(lines) + 1)
    doubts = _numbering_doubts(lines, sources, numbers)
    for residue in _RESIDUES:
        # In English, a wrong encoding can touch only the few lines that are not plain ASCII.
        exposed = len(lines) - sum(map(str.isascii, lines)) if residue is _MOJIBAKE else len(lines)
        enough = min(int(_SHARE * len(lines)) + 1, max(3, 0.8 * exposed))
        if sum(text.count(sign) for sign in residue.signs if sign in text) < enough:
            continue
        search = re.compile(residue.pattern).search
        found = [
            (numbers[index], match)
            for index, line in enumerate(lines)
            if (match := search(line)) and not search(sources[index])
        ]
        if len(found) < enough:
            continue
        usual = sum(bool(search(line)) for line in public) / max(1, len(public))
        if len(found) > _TIMES_PUBLIC * usual * len(lines):
            number, match = found[0]
            excerpt = match.string[max(0, match.start() - 12) : match.end() + 12]
            doubts.append(
                f", line {number}: {residue.what}, as in {excerpt!r}, in {len(found):,} of "
                f"{len(lines):,} lines. {residue.fix}."
            )
    return doubts


def _numbering_doubts(
    lines: list[str], sources: Sequence[str], numbers: Sequence[int]
) -> list[str]:
    """Lines that start with their own number, counted from 0 or 1, where the source's do not."""
    numbered = [
        numbers[index]
        for index, line in enumerate(lines)
        if (match := _LEADING_NUMBER.match(line))
        and numbers[index] - int(match[1]) in (0, 1)
        and not _LEADING_NUMBER.match(sources[index])
    ]
    if len(numbered) <= max(2, len(lines) / 2):
        return []
    return [
        f", line {numbered[0]}: a line number comes first, in {len(numbered):,} of {len(lines):,} "
        "lines. Keep only the translations."
    ]
