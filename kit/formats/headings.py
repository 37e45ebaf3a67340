"""What the name of a table's column, or of a JSON key, says that it holds."""

import re
from functools import lru_cache
from typing import NamedTuple

from ..base.languages import language_code, names_language
from .documents import Role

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
_FILLERS = {"text", "sentence", "segment", "doc", "model", "system", "machine", "s", *"abcd"}
# Words that are run together, as in `predictedtext`. A short one could be part of any other.
_LONG_WORDS = sorted((w for w in (*_ROLES, *_FILLERS) if len(w) > 2), key=len, reverse=True)
_RUN_TOGETHER = re.compile(f"({'|'.join(_LONG_WORDS)})")
_MAX_CHARACTERS = 40


class Meaning(NamedTuple):
    """Of several for one role the least counts: beside `bn`, `source` says where text is from."""

    lacks_language: bool
    rank: int
    role: Role
    words: frozenset[str]  # Those for roles.


@lru_cache(maxsize=1024)
def meaning(name: str, languages: tuple[str, str]) -> Meaning | None:
    """The meaning of a heading like `Bangla text`, `en_2`, `source` or `predicted translation`."""
    if len(name) > _MAX_CHARACTERS:
        return None
    name = re.sub(r"_([A-Z][a-z]{3}|latn)$", "", name).lower()
    words = set(re.findall(r"[^\W\d_]+", _RUN_TOGETHER.sub(r" \1 ", name))) - _FILLERS
    source, target = (
        {word for word in words if language and names_language(word, language_code(language))}
        for language in languages
    )
    others = frozenset(words - source - target)
    roles = {_ROLES.get(word) for word in others}
    if not words or None in roles or (source and target and source != target):
        return None
    is_source = not target and (bool(source) or "src" in roles)
    role: Role = "src" if is_source else "hyp" if "hyp" in roles else "ref"
    rank = min(map(list(_ROLES).index, others), default=-1)
    # `id` and `no` are language codes too, but only where nothing else gives the role.
    if words <= {"id", "no"}:
        return Meaning(True, len(_ROLES), role, others)
    return Meaning(not source and not target, rank, role, others)
