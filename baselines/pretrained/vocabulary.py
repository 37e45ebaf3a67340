"""A model's tokenizer, with new units for the characters that it lacks.

The tokenizer itself stays as it is: its `add_tokens` would put a space after each new unit.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, Literal

from pydantic import BaseModel
from sentencepiece import SentencePieceProcessor

from ..corpus import sample
from ..tokens import learn_pieces

Side = Literal["source", "target"]
_MOST_SUBWORDS = 4000
_UNKNOWN = "\U0010fffd"  # For private use, so in no vocabulary.


class Additions(BaseModel):
    """What a run adds to a model. The tags and then the units take the ids after the model's."""

    tags: list[str] = []
    units: list[str] = []  # One that starts a word starts with a space.
    missing: dict[Side, str] = {}  # the characters that the units stand in for


class Vocabulary:
    def __init__(self, tokenizer: Any, size: int, additions: Additions) -> None:
        self.tokenizer, self.size, self.additions = tokenizer, size, additions
        self.ids = tokenizer.get_vocab() | getattr(tokenizer, "lang_token_to_id", {})
        self._texts = set(self.ids.values()) - set(tokenizer.all_special_ids)

    def __len__(self) -> int:
        return self.size + len(self.additions.tags) + len(self.additions.units)

    def tag_id(self, tag: str) -> int:
        """A tag that the model lacks is added."""
        if tag in self.ids:
            return self.ids[tag]
        if tag not in self.additions.tags:
            self.additions.tags.append(tag)
        return self.size + self.additions.tags.index(tag)

    def lacking(self, lines: Iterable[str], side: Side) -> str:
        """The characters that would be read as unknown, or dropped."""
        letters = set("".join(lines)) - set(self.additions.missing.get(side, "")) - {" "}
        found = ((letter, self._known(letter, side)) for letter in sorted(letters))
        unknown, decode = self.tokenizer.unk_token_id, self.tokenizer.decode
        return "".join(c for c, ids in found if unknown in ids or not decode(ids).strip())

    def extend(self, texts: dict[Side, Sequence[str]]) -> None:
        """Add each missing character, and subwords of them, which are far quicker to learn."""
        missing = {side: self.lacking(lines, side) for side, lines in texts.items()}
        letters = sorted(set("".join(missing.values())))
        runs = [
            run
            for side, lines in texts.items()
            for line in sample(lines, 50_000)
            for run in _split(line, missing[side])[1::2]
        ]
        units = [*letters, *(f" {letter}" for letter in letters), *_subwords(runs)]
        self.additions.missing, self.additions.units = missing, list(dict.fromkeys(units))

    def encode(self, lines: Sequence[str], side: Side) -> list[list[int]]:
        """Without special tokens."""
        first = self.size + len(self.additions.tags)
        units = {unit: first + number for number, unit in enumerate(self.additions.units)}
        rows = []
        for line in lines:
            ids: list[int] = []
            for number, part in enumerate(_split(line, self.additions.missing.get(side, ""))):
                if number % 2:
                    ids += _longest_first(part, units)
                elif part.startswith(" "):
                    ids += self._known(part[1:], side)
                elif part:  # It goes on with a word, as text after an unknown character does.
                    found = self._known(_UNKNOWN + part, side)
                    ids += found[found.index(self.tokenizer.unk_token_id) + 1 :]
            rows.append(ids)
        return rows

    def decode(self, ids: Sequence[int]) -> str:
        first, text = self.size + len(self.additions.tags), ""
        kept = (each for each in ids if each in self._texts or each >= first)
        for is_new, group in groupby(kept, lambda each: each >= first):
            part = list(group)
            if is_new:
                text += "".join(self.additions.units[each - first] for each in part)
            else:
                starts_word = str(self.tokenizer.convert_ids_to_tokens(part[0])).startswith("▁")
                text += " " * starts_word + self.tokenizer.decode(part)
        return text.strip()

    def _known(self, text: str, side: Side) -> list[int]:
        is_apart = side == "target" and hasattr(self.tokenizer, "spm_target")  # as in OPUS-MT
        key = "text_target" if is_apart else "text"
        return self.tokenizer(**{key: text}, add_special_tokens=False, verbose=False)["input_ids"]


def _split(line: str, missing: str) -> list[str]:
    """With a space in front, as known text and runs of missing characters in turn."""
    return re.split(f"( ?[{re.escape(missing)}]+)", f" {line}") if missing else [f" {line}"]


def _subwords(runs: list[str]) -> list[str]:
    """By BPE, and few enough that each is seen often."""
    if not (count := min(len(runs) // 25, _MOST_SUBWORDS)):
        return []
    size = count + len(set("".join(runs))) + 4
    model = learn_pieces(runs, size, add_dummy_prefix=False, remove_extra_whitespaces=False)
    pieces = SentencePieceProcessor(model_proto=model)
    found = (pieces.id_to_piece(number).replace("▁", " ") for number in range(3, len(pieces)))
    return list(filter(str.strip, found))


def _longest_first(run: str, units: dict[str, int]) -> list[int]:
    ids, start = [], 0
    while start < len(run):
        end = next(end for end in range(start + 16, start, -1) if run[start:end] in units)
        ids.append(units[run[start:end]])
        start = end
    return ids
