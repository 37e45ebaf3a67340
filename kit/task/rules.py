"""The rules of a task, as `task.toml` states them."""

import re
from collections.abc import Sequence
from datetime import date, datetime, time, tzinfo
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args
from zoneinfo import ZoneInfo, available_timezones

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from mtkit.metrics.registry import DEFAULT_METRICS, get_metric, metric_key
from mtkit.metrics.settings import Settings

from ..base.errors import InputError, one_of, unknown
from ..base.languages import is_unspaced, language_code
from ..formats.text import decode, read_bytes, split_lines
from ..formats.toml import parse_toml

FORMAT = 1
MAX_RULES_BYTES = 2**20
HUMAN = "human"
AUTORANK = "autorank"

PhaseName = Literal["dev", "test"]
PHASES: tuple[PhaseName, ...] = get_args(PhaseName)
Registration = Literal["closed", "approval", "open"]

_FOLD_CASE = BeforeValidator(
    lambda value: value.strip().lower() if isinstance(value, str) else value
)
_Name = Annotated[str, _FOLD_CASE]
_Metric = Annotated[str, AfterValidator(metric_key)]
_Count = Annotated[int, Field(gt=0, strict=True)]


def _ranking_metric(value: Any) -> str | tuple[str, ...]:
    names = value if isinstance(value, list | tuple) else [value]
    if not names or not all(isinstance(name, str) for name in names):
        raise ValueError('Write a metric, like "chrf", or a list, like ["comet", "chrf++"]')
    first, *others = dict.fromkeys(map(metric_key, names))
    if others and HUMAN in (first, *others):
        raise ValueError(f'AutoRank combines automatic metrics. Take "{HUMAN}" out of the list')
    return (first, *others) if others else first


def _known_metrics(names: tuple[str, ...]) -> tuple[str, ...]:
    for name in names:
        if name not in DEFAULT_METRICS:  # These are spared the time that loading takes.
            get_metric(name)
    return tuple(dict.fromkeys(names))


def _known_language(code: str) -> str:
    language_code(code)
    return code


def _known_tokenizer(name: str) -> str:
    """Not a model's file, which participants and Codabench would lack."""
    from mtkit.metrics.named_tokenizers import NAMES

    return one_of("tokenizer", name, NAMES.values())


RankingMetric = Annotated[str | tuple[str, ...], BeforeValidator(_ranking_metric)]
_Metrics = Annotated[tuple[_Metric, ...], Field(min_length=1), AfterValidator(_known_metrics)]
_Recipe = Annotated[Literal["standard", "raw", "indictrans2"], _FOLD_CASE]
_Tokenizer = Annotated[_Name, AfterValidator(_known_tokenizer)]
# A language code becomes part of file names.
_Code = Annotated[
    str, Field(pattern=r"^[a-z][a-z0-9_]*$"), AfterValidator(_known_language), _FOLD_CASE
]
_EMAIL = re.compile(r"[^\s@:,;<>?]{1,64}@[\w-]{1,63}(\.[\w-]{1,63}){1,8}")
# In place of pydantic's words, where those name a Python type.
_FIXES = {
    "int_type": "Write a whole number, without quotes",
    "tuple_type": 'Write a list, like ["bleu", "chrf"]',
    "list_type": "Write a list, in [brackets]",
    "model_type": "This is a section. Put its name in [brackets], with its settings below",
}


def zone_key(name: str) -> str:
    """The IANA spelling of a time zone. AoE is "anywhere on Earth", UTC-12."""
    if name == "UTC":
        return name
    zones = {zone.lower(): zone for zone in available_timezones()} | {"aoe": "Etc/GMT+12"}
    if name.strip().lower() not in zones:
        raise ValueError(f"Unknown time zone '{name}'. Write one like 'Asia/Dhaka', 'UTC' or 'AoE'")
    return zones[name.strip().lower()]


def is_email(text: str) -> bool:
    return text.isprintable() and bool(_EMAIL.fullmatch(text))


def _contact(text: str) -> str:
    text = text.strip().removeprefix("mailto:")
    if text and not is_email(text) and not re.fullmatch(r"https?://\S+", text):
        raise ValueError("Write an email address, or a link that begins with https://")
    return text


def parse_time(value: str | date, zone: tzinfo, *, day_end: bool = False) -> datetime:
    """A moment in `zone`, unless it names another. A bare date is the day's start or end."""
    if isinstance(value, str):
        text = value.strip()
        try:
            if named := re.fullmatch(r"(.*\d) ([A-Za-z][\w/+-]+)", text):
                text, zone = named[1], ZoneInfo(zone_key(named[2]))
            value = (date if len(text) <= 10 else datetime).fromisoformat(text)
        except ValueError:
            raise InputError(
                f"'{value}' is not a time. Write it like 2030-03-15 23:59, year first."
            ) from None
    if not isinstance(value, datetime):
        value = datetime.combine(value, time.max if day_end else time.min)
    return value if value.tzinfo else value.replace(tzinfo=zone)


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        folded = {}
        for key, value in table.items():
            name = key.lower().replace("-", "_")
            if name not in cls.model_fields:
                raise _KeyError(key, str(unknown("setting", key, cls.model_fields)))
            if name in folded:
                raise _KeyError(key, f"'{name}' is set twice. Keep one.")
            folded[name] = value
        return folded


class _KeyError(ValueError):
    def __init__(self, key: str, message: str, within: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.keys = [*within, key]


class Scoring(_Section):
    recipe: _Recipe = "standard"
    metrics: _Metrics = tuple(DEFAULT_METRICS)
    tokenize: _Tokenizer | None = None
    lowercase: bool = False
    meteor_synonyms: bool = False
    imported: dict[str, Annotated[Literal["higher", "lower"], _FOLD_CASE]] = {}
    ranking_metric: RankingMetric = "chrf++"
    domains: Annotated[Literal["pooled", "macro"], _FOLD_CASE] = "pooled"
    skipped_tracks: Annotated[Literal["zero", "unranked"], _FOLD_CASE] = "zero"
    show_scores: Annotated[Literal["published", "live", "partial"], _FOLD_CASE] = "published"
    partial_share: float = Field(0.3, gt=0, lt=1)
    _usual_metric: str = "chrf++"

    @model_validator(mode="after")
    def _checked(self) -> Self:
        self.check_metrics()
        return self

    def check_metrics(self, *section: str) -> None:
        taken = {*self.metrics, HUMAN, AUTORANK}
        for title in self.imported:
            if metric_key(title) in taken:
                raise _KeyError("imported", f"'{title}' names another metric already. Rename it.")
            taken.add(metric_key(title))
        for name in self.ranking_metrics:
            if name not in taken or name == AUTORANK:
                error = unknown("ranking metric", name, [*self.metrics, *self.imports, HUMAN])
                fix = "To rank by scores from elsewhere, first run `mtkit task import-scores`."
                raise _KeyError("ranking_metric", f"{error} {fix}", section)

    @property
    def imports(self) -> dict[str, str]:
        """The titles of the imported metrics, by name."""
        return {metric_key(title): title for title in self.imported}

    @property
    def ranking_metrics(self) -> tuple[str, ...]:
        named = self.ranking_metric
        return (named,) if isinstance(named, str) else named

    @property
    def ranked_by(self) -> str:
        """The ranking metric, or AutoRank where there are several."""
        return self.ranking_metric if isinstance(self.ranking_metric, str) else AUTORANK

    @property
    def names(self) -> list[str]:
        """Whatever runs can be ranked by, the task's own choice first."""
        return list(dict.fromkeys([self.ranked_by, *self.metrics, *self.imports, HUMAN]))

    @property
    def slow_metrics(self) -> tuple[str, ...]:
        """Those that follow a run's receipt."""
        others = (name for name in self.metrics if name not in DEFAULT_METRICS)
        return tuple(name for name in others if get_metric(name).is_slow)

    @property
    def quick_metrics(self) -> tuple[str, ...]:
        return tuple(name for name in self.metrics if name not in self.slow_metrics)

    def settings(self, language: str) -> Settings:
        """What a scorer needs for a track into that language."""
        options = self.recipe, self.lowercase, self.meteor_synonyms, self.tokenize
        return Settings(language, self.metrics, *options)

    @property
    def automatic_metric(self) -> str:
        """The ranking metric if every run has it at once, or else what stands in for it."""
        candidates = (*self.ranking_metrics, self._usual_metric, *self.metrics)
        return next(name for name in candidates if name in (self.quick_metrics or self.metrics))


class Phase(_Section):
    """When runs are taken. Quotas count for each team and track."""

    opens: datetime | None = None
    closes: datetime | None = None
    runs_per_team: _Count | None = None
    runs_per_day: _Count | None = None

    @field_validator("opens", "closes", mode="before")
    @classmethod
    def _in_task_zone(cls, value: Any, info: ValidationInfo) -> datetime:
        if not isinstance(value, str | date):
            raise ValueError("Write a date and time, like 2030-03-15 23:59:59")
        zone = (info.context or {}).get("zone", ZoneInfo("UTC"))
        return parse_time(value, zone, day_end=info.field_name == "closes")

    @model_validator(mode="after")
    def _opens_first(self) -> Self:
        if self.opens and self.closes and self.closes <= self.opens:
            raise _KeyError("closes", "The phase closes before it opens. Correct one of the times.")
        return self

    def has_opened(self, moment: datetime) -> bool:
        return self.opens is None or self.opens <= moment

    def has_closed(self, moment: datetime) -> bool:
        return self.closes is not None and self.closes < moment


class Phases(_Section):
    dev: Phase | None = None
    test: Phase = Phase()


class Languages(_Section):
    source: _Code
    target: _Code


class TrackRules(Languages):
    """What a track sets here takes the place of the same key in `[scoring]`."""

    metrics: _Metrics | None = None
    ranking_metric: RankingMetric | None = None
    recipe: _Recipe | None = None
    tokenize: _Tokenizer | None = None

    @property
    def scoring(self) -> dict[str, Any]:
        return {key: value for key, value in self if value and key not in Languages.model_fields}


class Rules(_Section):
    format: int = FORMAT
    name: str = Field(min_length=1, max_length=200)
    description: str = ""
    contact: Annotated[str, Field(max_length=200), AfterValidator(_contact)] = ""
    registration: Annotated[Registration, _FOLD_CASE] = "closed"
    timezone: Annotated[str, AfterValidator(zone_key)] = "UTC"
    allowed_models: list[str] = []
    scoring: Scoring = Scoring()
    phases: Phases = Phases()
    tracks: dict[Annotated[_Name, Field(pattern=r"^[a-z][a-z0-9_-]*$")], TrackRules] = {}
    groups: dict[str, Annotated[list[_Name], Field(min_length=1)]] = {}

    @model_validator(mode="after")
    def _tracks_fit(self) -> Self:
        for name, track in self.tracks.items():
            if track.scoring:
                self.scoring_of(name).check_metrics("tracks", name)
        for group, names in self.groups.items():
            for name in set(names) - self.tracks.keys():
                error = unknown("track", name, self.tracks)
                raise _KeyError(group, f"{error} Add a track before its group.", ["groups"])
        return self

    @field_validator("timezone")
    @classmethod
    def _zone_for_phases(cls, name: str, info: ValidationInfo) -> str:
        # Fields are validated in order, so the phases see this.
        if info.context is not None:
            info.context["zone"] = ZoneInfo(name)
        return name

    @property
    def organizers(self) -> str:
        """For a message that sends its reader to them: with their contact, if there is one."""
        return f"the organizers ({self.contact})" if self.contact else "the organizers"

    @property
    def contact_link(self) -> str:
        return f"mailto:{self.contact}" if is_email(self.contact) else self.contact

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def zone_name(self) -> str:
        return "AoE" if self.timezone == "Etc/GMT+12" else self.timezone

    def scoring_of(self, *tracks: str) -> Scoring:
        """The scoring of a track. Of several, or all: what they agree on, over `[scoring]`.

        Several have only the metrics that they share, which may be none. Where a target has no
        spaces, chrF takes the place of chrF++, whose words would be whole clauses, unless the
        rules name a ranking metric.
        """
        if not (chosen := [self.tracks[name] for name in tracks or self.tracks]):
            return self.scoring
        first, *others = own = [track.scoring for track in chosen]
        agreed = {key: first[key] for key in first if all(o.get(key) == first[key] for o in others)}
        lists = [each.get("metrics", self.scoring.metrics) for each in own]
        agreed["metrics"] = tuple(name for name in lists[0] if all(name in each for each in lists))
        scoring = self.scoring.model_copy(update=agreed)
        if "chrf" in scoring.metrics and any(is_unspaced(track.target) for track in chosen):
            if "ranking_metric" not in scoring.model_fields_set:
                scoring = scoring.model_copy(update={"ranking_metric": "chrf"})
            scoring._usual_metric = "chrf"
        return scoring

    def allows_model(self, name: str) -> bool:
        """Whether a constrained run may start from this pretrained model, at any revision."""
        allowed = {each.strip().casefold() for each in self.allowed_models}
        return not allowed.isdisjoint({name.casefold(), name.casefold().partition("@")[0]})

    def phase(self, name: str) -> Phase | None:
        return self.phases.dev if name == "dev" else self.phases.test

    def show_time(self, moment: datetime, precision: str = "minutes") -> str:
        local = moment.astimezone(self.zone).replace(tzinfo=None)
        return f"{local.isoformat(' ', precision)} {self.zone_name}"


def read_rule_lines(path: Path) -> list[str]:
    return split_lines(decode(read_bytes(path, MAX_RULES_BYTES), str(path)))


def parse_rules(path: Path, lines: Sequence[str]) -> Rules:
    table = parse_toml(str(path), lines, FORMAT)
    if "name" not in map(str.lower, table):
        table["name"] = path.resolve().parent.name
    try:
        return Rules.model_validate(table, context={})
    except ValidationError as error:
        first = error.errors()[0]
        cause = first.get("ctx", {}).get("error")
        keys = [key for key in first["loc"] if isinstance(key, str)]
        if isinstance(cause, _KeyError):
            keys += cause.keys
        line = _line_of(keys, lines)
        place = f"{path}, line {line}" if line else str(path)
        message = str(cause or _FIXES.get(first["type"], first["msg"])).rstrip(".")
        raise InputError(f"{place}, {'.'.join(keys)}: {message}.") from None


def _line_of(keys: Sequence[str], lines: Sequence[str]) -> int | None:
    """The line of a nested key: each part is looked for at or below the one before."""
    found = None
    for key in keys:
        pattern = re.compile(rf"^[^#=]*(?<![\w-]){re.escape(key)}\"?\s{{,80}}[=.\]]", re.IGNORECASE)
        below = range((found or 1) - 1, len(lines))
        found = next((index + 1 for index in below if pattern.search(lines[index])), found)
    return found
