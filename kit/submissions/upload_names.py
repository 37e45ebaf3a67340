"""What an upload's path says of its team, track and run. Nothing ambiguous is guessed."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import PurePath, PurePosixPath

import regex

from ..base.errors import InputError
from ..base.languages import is_widely_known, language_name, language_tag, names_language
from ..task import Track
from ..task.teams import name_key

MAX_NAME_CHARACTERS = 255
MAX_PATH_PARTS = 32

_SUFFIXES = regex.compile(
    r"(?i)(?:\.(?:txt|text|tsv|csv|xlsx?|xml|sgml?|jsonl?|docx?|pdf|out|hyp|zip|gz))+$"
)
_COPY = regex.compile(r"(?i) ?\((\d{1,4})\)| - copy")  # a browser's or a file manager's second copy
_UPLOADER = regex.compile(r" - [^\d_-]+$")  # Google Forms appends the sender's name
# WMT's published outputs: TESTSET.PAIR.hyp.SYSTEM.LANGUAGE, and TESTSET.SYSTEM.NUMBER.PAIR before.
_WMT_NAMES = (
    regex.compile(r"[^.]+\.(?P<pair>\w+-\w+)\.hyp\.(?P<system>.+)\.[a-z]{2,3}"),
    regex.compile(r"newstest\d+\.(?P<system>.+)\.\d+\.(?P<pair>\w+-\w+)"),
)
_WORD = regex.compile(r"[\p{L}\p{M}]+|\d+")
_RUN = regex.compile(
    r"(?i)(?<![\p{L}\p{M}])(?:run|submission|attempt|contrastive)[ _.-]?(\d{1,4})(?!\d)"
)
_ROLE = regex.compile(r"(?i)(?<![\p{L}\p{M}])(primary|contrastive|(?:un)?constrained|dev)(?!\p{L})")
_ALONE = "Rename it, or submit it alone with"
_EDGES = " _.,-–"
# Words that name nobody, and words that name a system unless nothing else names the team.
_FILLER = regex.compile(
    r"(?i)(?:all|answer|archive|attachment|batch|data|day|download|drive|file|final|form|hyp|"
    r"hypothes[ie]s|inbox|late|e?mail|new|out|output|pred|prediction|response|result|run|"
    r"submission|test|track|translated|translation|upload|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r")s?|[tvz]|\d+"
)
_SYSTEM = regex.compile(
    r"(?i)attention|base|baseline|best|big|(?:bi)?lstm|copy|ensemble|model|nearest|[ns]mt|small|"
    r"stacked|subword|system|transformer"
)


@dataclass(frozen=True)
class Part:
    """One folder, archive or file name in a path."""

    name: str  # what is left once the track, the run and filler are taken out
    is_archive: bool
    pair: tuple[str, str] | None
    language: str | None  # one language, where no pair is named
    run: int | None
    copy: int
    roles: frozenset[str]
    is_exact: bool = False  # the name's form leaves no doubt about the team
    uncut: str = ""  # the text from the start of `name` on


def read_path(path: str, tracks: Sequence[Track]) -> list[Part]:
    pairs = {(track.source_language, track.target_language) for track in tracks}
    *outer, last = PurePosixPath(unicodedata.normalize("NFC", path)).parts or [""]
    if len(outer) >= MAX_PATH_PARTS or max(map(len, (*outer, last))) > MAX_NAME_CHARACTERS:
        raise InputError(
            f"The path is past the limit of {MAX_PATH_PARTS} levels, or of {MAX_NAME_CHARACTERS} "
            "characters in a name. Shorten it."
        )
    return [
        *(_read_part(text, text.lower().endswith(".zip"), pairs) for text in outer),
        _read_part(last, False, pairs),
    ]


def _read_part(text: str, is_archive: bool, pairs: set[tuple[str, str]]) -> Part:
    copy = _COPY.search(text)
    text = whole = _SUFFIXES.sub("", _COPY.sub("", text))
    for form in _WMT_NAMES:
        if wmt := form.fullmatch(text):
            pair = _find_languages(wmt["pair"], pairs)[0]
            return Part(wmt["system"], False, pair, None, None, 0, frozenset(), is_exact=True)
    pair, language, span = _find_languages(text, pairs)
    if (uploader := _UPLOADER.search(text)) and not (span and span[1] > uploader.start()):
        is_mark = _ROLE.search(uploader[0])
        text = text if is_mark else text[: uploader.start()]
    run = _RUN.search(text)
    if run is None and span:
        run = regex.compile(r"[ _.-]*[vr]?(\d{1,3})$", regex.IGNORECASE).match(text, span[1])
    roles = _find_roles(text)
    spans = [mark.span() for mark in (run, *roles) if mark] + ([span] if span else [])
    edges = [(0, 0), *sorted(spans), (len(text), len(text))]
    names = (_without_filler(text[end:start]) for (_, end), (start, _) in pairwise(edges))
    name = next(filter(None, names), "")
    return Part(
        name=name,
        uncut=whole[whole.find(name) :],
        is_archive=is_archive,
        pair=pair,
        language=language,
        run=int(run[1]) if run else None,
        copy=int(copy[1] or 1) if copy else 0,
        roles=frozenset(role[1].lower() for role in roles),
    )


def _find_roles(text: str) -> list[regex.Match[str]]:
    """A first word that others follow is part of a team's name, as in `Dev Lab`."""
    return [role for role in _ROLE.finditer(text) if role.start() or not text[role.end() :]]


def named_roles(file_name: str) -> frozenset[str]:
    """Which of `primary`, `contrastive`, `unconstrained` and `dev` a file's own name says."""
    text = _SUFFIXES.sub("", _COPY.sub("", PurePath(file_name).name[-MAX_NAME_CHARACTERS:]))
    return frozenset(role[1].lower() for role in _find_roles(text))


def _without_filler(text: str) -> str:
    """`heron_final_output` is heron's; `results_2` is nobody's; `team 2` keeps its number."""
    words = list(_WORD.finditer(text))
    if all(_FILLER.fullmatch(word[0]) for word in words) or "(file responses)" in text.lower():
        return ""
    last = max(i for i, word in enumerate(words) if not _FILLER.fullmatch(word[0]))
    for word in words[last + 1 :]:
        if len(word[0]) > 1 and not word[0].isdecimal() and text[word.start() - 1] in _EDGES:
            return text[: word.start()].strip(_EDGES)
    return text.strip(_EDGES)


def _language(word: str, own: set[str]) -> str | None:
    """The code of one of the task's own languages, or of a widely known one."""
    if not word.isalpha():
        return None
    known = language_tag(word.lower()) if is_widely_known(word.lower()) else None
    return known or next((code for code in sorted(own) if names_language(word, code)), None)


def _bare(pair: tuple[str, str]) -> tuple[str, str]:
    """Without the scripts and regions that a track such as `en-ur_latn` names."""
    return pair[0].partition("_")[0], pair[1].partition("_")[0]


def _find_languages(
    text: str, pairs: set[tuple[str, str]]
) -> tuple[tuple[str, str] | None, str | None, tuple[int, int] | None]:
    """The pair that the text names, or else a single language, and where."""
    for pair in sorted(pairs - set(map(_bare, pairs)), key=lambda pair: -len("".join(pair))):
        spelling = "[ _.-]".join("_".join(pair).split("_"))
        if exact := regex.search(rf"(?i)(?<!\p{{L}}){spelling}(?!\p{{L}})", text):
            return pair, None, exact.span()
    pairs = set(map(_bare, pairs))
    own = {code for pair in pairs for code in pair}
    words = [word for word in _WORD.finditer(text) if word[0].lower() not in ("to", "2")]
    codes = [_language(word[0], own) for word in words]
    found = []
    for (first, second), (source, target) in zip(pairwise(words), pairwise(codes), strict=True):
        if source and target and source != target:
            joined = text[first.end() : second.start()] not in ("_", ".", " ")
            known = (source in own) + (target in own)
            spelled = min(len(first[0]), len(second[0])) > 3
            # Many short words are some language's code, as in nit_ml and ai-lab.
            if known == 2 or spelled or (known and joined):
                rank = (joined and known == 2, (source, target) in pairs, joined)
                found.append((rank, (source, target), (first.start(), second.end())))
    for word in words:  # enta, EnglishTamil
        for source, target in pairs | {pair[::-1] for pair in pairs}:
            spellings = (source + target, (language_name(source) + language_name(target)).lower())
            if word[0].lower() in spellings:
                found.append(((False, False, False), (source, target), word.span()))
    if found:
        best = max(rank for rank, _, _ in found)
        tied = [(pair, span) for rank, pair, span in found if rank == best]
        if len({pair for pair, _ in tied}) > 1:
            readings = " or ".join("-".join(pair) for pair, _ in tied)
            raise InputError(f"The name could mean {readings}. Rename it, or give `track=`.")
        return tied[0][0], None, tied[0][1]
    # A lone language ends a name or comes before its run number: heron.ta, heron_Tamil_run2.
    for word, code in zip(words, codes, strict=True):
        rest = _ROLE.sub("", _RUN.sub("", text[word.end() :]))
        if code in own and not _without_filler(rest):
            return None, code, word.span()
    return None, None, None


def numbered_run(file_name: str, track: Track) -> int | None:
    """The number in a stored run's file name, unless the name marks it as contrastive."""
    try:
        part = read_path(file_name, [track])[-1]
    except InputError:
        return None
    return None if "contrastive" in part.roles else part.run


def named_track(parts: Sequence[Part], tracks: Sequence[Track]) -> Track | None:
    """The track that a path names, if it names any."""
    listing = ", ".join(track.name for track in tracks)
    pairs = list(dict.fromkeys(part.pair for part in parts if part.pair))
    if len(pairs) > 1:
        both = " and ".join("-".join(pair) for pair in pairs)
        raise InputError(f"The path names both {both}. {_ALONE} `track=`.")
    languages = {part.language for part in parts if part.language}
    if not pairs and not languages:
        return None
    own = {track: (track.source_language, track.target_language) for track in tracks}
    fitting = [track for track, pair in own.items() if pair in pairs] or [
        track
        for track, pair in own.items()
        if (_bare(pair) in pairs if pairs else languages <= set(_bare(pair)))
    ]
    if len(fitting) == 1:
        return fitting[0]
    if pairs and not fitting:
        said = "-".join(pairs[0])
        raise InputError(f"The name says {said}, and the tracks are {listing}. {_ALONE} `track=`.")
    raise InputError(f"The name gives no direction. Put one of these in it: {listing}.")


def named_team(parts: Sequence[Part], registered: Iterable[str]) -> tuple[str, bool]:
    """The team, and whether more than a free-form file name vouches for it."""
    teams = {name_key(name): name for name in registered}
    if parts[-1].is_exact:
        return parts[-1].name, True
    named = [_with_registered_name(part, teams) for part in parts if part.name]
    # `heron.zip/smt_bn-en.txt` is heron's, even in a task that has an smt baseline.
    named = [
        part
        for part in named
        if not _is_system(part.name) or (part.is_archive and name_key(part.name) in teams)
    ] or named[-1:]
    if not named:
        raise InputError("No team is named. Name it TEAM_TRACK.txt or TEAM.zip, or give `team=`.")
    known = {teams[key] for part in named if (key := name_key(part.name)) in teams}
    if len(known) == 1:
        return known.pop(), True
    archives = [part for part in named if part.is_archive][-1:]
    # TEAM_TRACK is the stated form of a file's name. Folders around such a file are the sorter's.
    files = [part for part in named[-1:] if part is parts[-1] and (part.pair or part.language)]
    claims = [part.name for part in (archives + files or named)]
    shortest = min(claims, key=len)
    if known or not all(name_key(shortest) in leading_keys(claim) for claim in claims):
        readings = " or ".join(f"'{name}'" for name in sorted(known) or dict.fromkeys(claims))
        raise InputError(f"The team could be {readings}. {_ALONE} `team=`.")
    return shortest, any(part is not parts[-1] and part.name == shortest for part in named)


def _with_registered_name(part: Part, teams: Mapping[str, str]) -> Part:
    """A team's own name can end in what is otherwise filler: `Lost in Translation`."""
    longest = max(teams.keys() & leading_keys(part.uncut), key=len, default="")
    return replace(part, name=teams[longest]) if len(longest) > len(name_key(part.name)) else part


def _is_system(name: str) -> bool:
    return all(_SYSTEM.fullmatch(word) or _FILLER.fullmatch(word) for word in _WORD.findall(name))


def leading_keys(name: str) -> set[str]:
    """The keys of a name's first word, its first two, and so on: `heron_big` may be Heron's."""
    ends = [word.end() for word in _WORD.finditer(name)] + [len(name)]
    return {name_key(name[:end]) for end in ends}


def unnumbered_key(name: str) -> str:
    """`heron_1` and `heron_2` may be one team's runs. `team_1` and `team_2` are two teams."""
    key = name_key(regex.sub(r"[ _.-]v?\d+$", "", name))
    return name_key(name) if key in ("team", "group") else key
