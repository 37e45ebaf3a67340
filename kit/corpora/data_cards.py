"""The cards that describe known corpora, one TOML file each in `data_cards/`."""

from importlib.resources import files
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..base.errors import InputError, unknown
from ..formats.display.table import Column, Table
from ..formats.text import decode, read_bytes, split_lines
from ..formats.toml import parse_toml

FORMAT = 1
MAX_CARD_BYTES = 2**20


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Download(_Strict):
    name: Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w.-]*$")]
    url: Annotated[str, Field(pattern=r"^https?://")]
    sha256: Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")] | None = None


class PublishedScore(_Strict):
    system: str
    direction: str
    metric: str
    score: float
    source: str


class DataCard(_Strict):
    format: int = FORMAT
    name: str
    title: str
    languages: list[str]
    size: str
    domain: str
    licence: str
    source: str
    access: str  # How to get the text, and how far that has been tried.
    flaws: list[str]
    commands: list[str]  # They make a task, from the folder that holds the fetched one.
    scores: list[PublishedScore] = []
    files: list[Download] = []

    def markdown(self) -> str:
        facts = {
            "Languages": ", ".join(self.languages),
            "Size": self.size,
            "Domain": self.domain,
            "Licence": self.licence,
            "Source": self.source,
        }
        columns = [*map(Column, ("System", "Direction", "Metric")), Column("Score", numeric=True)]
        scores = [[s.system, s.direction, s.metric, f"{s.score:g}", s.source] for s in self.scores]
        fetch = [f"mtkit data fetch {self.name}"] if self.files else []
        parts = [
            f"# {self.title}",
            "\n".join(f"- {label}: {text}" for label, text in facts.items()),
            "## Known flaws",
            "\n".join(f"- {flaw}" for flaw in self.flaws),
            "## Published scores",
            Table([*columns, Column("From")], scores).render("table") if scores else "None known.",
            "## Making a task",
            self.access,
            "\n".join(f"    {command}" for command in [*fetch, *self.commands]),
        ]
        return "\n\n".join(part.rstrip() for part in parts) + "\n"


def card_names() -> list[str]:
    names = (path.name for path in files("mtkit.data_cards").iterdir())
    return sorted(name.removesuffix(".toml") for name in names if name.endswith(".toml"))


def load_card(name: str | Path) -> DataCard:
    """A card that comes with mtkit, or your own if `name` is the path of a `.toml` file."""
    name = str(name)
    if name.lower().endswith(".toml"):
        data = read_bytes(Path(name), MAX_CARD_BYTES)
    elif name.lower() in card_names():
        name = name.lower()
        data = files("mtkit.data_cards").joinpath(f"{name}.toml").read_bytes()
    else:
        raise unknown("data card", name, card_names())
    table = parse_toml(name, split_lines(decode(data, name)), FORMAT)
    try:
        return DataCard.model_validate(table | {"name": Path(name).stem})
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{name}, {'.'.join(map(str, first['loc']))}: {first['msg']}.") from None


def card_table() -> Table:
    rows = [
        [card.name, " ".join(card.languages), "yes" if card.files else "no", card.title]
        for card in map(load_card, card_names())
    ]
    return Table([*map(Column, ("Card", "Languages", "Fetch", "Corpus"))], rows)
