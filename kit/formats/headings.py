"""What the name of a table's column, or of a JSON key, says that it holds."""

import re
from functools import lru_cache
from typing import NamedTuple

from ..base.languages import final_tag, names_language
from .documents import Role, may_be

_SEGMENT_IDS = ("seg_id", "segment id", "sent_id", "sentence id", "line", "index")
ID_COLUMNS = {
    "doc_id": ("document", "document id", "doc"),
    "id": (*_SEGMENT_IDS, "no", "s no", "sl no"),
}
# Where several headings give one role, the earliest word counts.
_ROLE_WORDS: dict[Role, str] = {
    "src": "src source original input",
    "ref": "target reference ref tgt trg",
    "hyp": "hypothesis pred prediction predicted hyp translation translated output mt generated",
}
_ROLES = {word: role for role, words in _ROLE_WORDS.items() for word in words.split()}
_FILLERS = {"text", "sentence", "segment", "doc", "s", *"abcd"}
# These mark a system's output in `machine translation`. Alone, they head its name.
_MAKERS = {"model", "system", "machine"}
# Words that are run together, as in `predictedtext`. A short one could be part of any other.
_LONG_WORDS = sorted(
    (w for w in (*_ROLES, *_FILLERS, *_MAKERS) if len(w) > 2), key=len, reverse=True
)
_RUN_TOGETHER = re.compile(f"({'|'.join(_LONG_WORDS)})")
_NUMBERED = re.compile(r"\d|(?<=[a-z])[A-D]$|[\W_][a-dA-D]$")
_MAX_CHARACTERS = 40


class Meaning(NamedTuple):
    rank: tuple[bool, bool, int, int]  # Of several headings for one role, the least counts.
    role: Role
    words: frozenset[str]  # Those that name no language.
    has_language: bool
    is_numbered: bool  # One of several, like `ref2`.


@lru_cache(maxsize=1024)
def meaning(name: str, languages: tuple[str, ...]) -> Meaning | None:
    """The meaning of a heading like `Bangla text`, `en_2`, `source` or `predicted translation`."""
    if len(name) > _MAX_CHARACTERS:
        return None
    is_numbered = bool(_NUMBERED.search(name))
    code, variety = final_tag(name, languages)
    if variety and variety[1:].lower() not in (*_ROLES, *_FILLERS, "id"):
        # `pt_BR` heads no column of a track into `pt_PT`, nor `sr_Latn` of one into Cyrillic.
        languages = tuple(each if may_be(code + variety, each) else "" for each in languages)
        name = name.removesuffix(variety)
    name = name.lower()
    words = set(re.findall(r"[^\W\d_]+", _RUN_TOGETHER.sub(r" \1 ", name))) - _FILLERS
    source, target = (
        {word for word in words if language and names_language(word, language)}
        for language in languages
    )
    others = frozenset(words - source - target)
    roles = {_ROLES.get(word) for word in others - _MAKERS}
    if others & _MAKERS and "hyp" not in roles:
        return None
    if not words or None in roles or (source and target and source != target):
        return None
    is_source = not target and (bool(source) or "src" in roles)
    role: Role = "src" if is_source else "hyp" if "hyp" in roles else "ref"
    # `id` and `no` are language codes too, but only where nothing else gives the role.
    has_language = bool(source or target) and not words <= {"id", "no"}
    order = min((n for n, word in enumerate(_ROLES) if word in others), default=len(_ROLES))
    # Beside `bn` or `source_doc`, `source` says where the text is from.
    length = len(name) if has_language else -len(name)
    is_output = role == "hyp"
    rank = (is_output or not has_language, is_output and name not in _ROLES, order, length)
    return Meaning(rank, role, others, has_language, is_numbered)
