"""Handing files to a task, whether it is a folder here or a server elsewhere."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from ..base.errors import InputError
from ..base.refusals import NotAllowed, Refusal
from ..formats.display.table import plain
from ..formats.text import read_bytes
from ..ranking.standings import metric_title
from ..task import Task
from ..task.rules import parse_time, zone_key
from .intake import MAX_UPLOAD_BYTES, Upload
from .quota import Quota
from .uploads import import_uploads


@dataclass
class Delivery:
    """`receipts` pairs a file's name with `Receipt.to_json`; the other lists hold messages."""

    receipts: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def add(self, name: str, receipt: dict[str, Any]) -> None:
        """A primary run takes that place from the team's files before it."""
        for _, earlier in self.receipts if receipt["primary"] else ():
            if (earlier["name"], earlier["track"]) == (receipt["name"], receipt["track"]):
                earlier["primary"] = earlier["run"] == receipt["run"]
        self.receipts.append((name, receipt))

    def summary(self) -> str:
        lines = [_describe(name, receipt) for name, receipt in self.receipts]
        if len(self.receipts) == 1:
            lines += _details(self.receipts[0][1])
        return "".join(f"{plain(line)}\n" for line in lines + self.remarks)

    def failure(self) -> str:
        if len(self.refusals) == 1 and not self.receipts:
            return self.refusals[0]
        total = len(self.refusals) + len(self.receipts)
        return "\n".join([f"{len(self.refusals)} of {total} files were not taken.", *self.refusals])


def submit_files(
    paths: Iterable[Path | str],
    to: Task | Path | str,
    *,
    token: str | None = None,
    received_at: datetime | str | None = None,
    **choices: Any,
) -> Delivery:
    """Submit to the server at `to` if a token is given, or else into the folder, as its organizer.

    `choices` are the fields of `Upload`. One refused file stops no other.
    """
    files = [Path(path) for path in paths]
    if token is not None:
        return _send(files, str(to), token, received_at, choices)
    task = Task.open(to)
    moment = None if received_at is None else parse_time(received_at, task.rules.zone)
    with _progress() as progress:
        outcomes = import_uploads(task, files, received_at=moment, progress=progress, **choices)
    delivery = Delivery()
    for outcome in outcomes:
        if outcome.receipt:
            delivery.add(outcome.name, outcome.receipt.to_json())
        if outcome.reason:
            messages = delivery.refusals if outcome.status == "refused" else delivery.remarks
            messages.append(_about(outcome.name, outcome.reason))
    if not delivery.receipts and not delivery.refusals:
        delivery.refusals.append("None of the files is a run for this task. Check the paths.")
    return delivery


def _send(
    files: list[Path],
    url: str,
    token: str,
    received_at: datetime | str | None,
    choices: dict[str, Any],
) -> Delivery:
    from ..client import Client

    if choices.get("primary") and choices.get("track") and len(files) > 1:
        raise InputError("Only one run of a track can be primary. Submit that one by itself.")
    contents = [read_bytes(path, MAX_UPLOAD_BYTES, unpack=False) for path in files]
    delivery = Delivery()
    with closing(Client(url, token)) as client:
        moment = None
        if received_at is not None:
            moment = parse_time(received_at, ZoneInfo(zone_key(client.status()["timezone"])))
        for count, (path, content) in enumerate(zip(files, contents, strict=True), 1):
            try:
                receipt = client.submit(Upload(path.name, content, received_at=moment, **choices))
            except InputError as error:
                delivery.refusals.append(_about(path.name, str(error)))
                if isinstance(error, NotAllowed) or not isinstance(error, Refusal):
                    # The token or the server is at fault, so the rest would fail alike.
                    delivery.refusals += [f"{rest.name}: not sent." for rest in files[count:]]
                    break
            else:
                delivery.add(str(path), receipt)
    return delivery


@contextmanager
def _progress() -> Iterator[Callable[[int, int], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as progress:
        bar = progress.add_task("Scoring", total=None)
        yield lambda done, total: progress.update(bar, completed=done, total=total)


def _about(name: str, message: str) -> str:
    return message if message.startswith(name) else f"{name}: {message}"


def _describe(name: str, receipt: dict[str, Any]) -> str:
    states = {
        "primary": receipt["primary"],
        "unconstrained": not receipt["constrained"],
        "for practice": receipt["phase"] == "dev",
        "withdrawn": receipt["withdrawn"],
        "checks overruled": receipt["checks_overruled"],
    }
    marks = "".join(f", {state}" for state, holds in states.items() if holds)
    verb = "was already" if receipt["duplicate"] else "is"
    return f"{name} {verb} run {receipt['run']} of {receipt['name']} in {receipt['track']}{marks}."


def _details(receipt: dict[str, Any]) -> list[str]:
    scores = [
        f"{metric_title(name)} {each['score']:.2f}" for name, each in receipt["scores"].items()
    ]
    awaited = "publish them" if receipt["visibility"] == "hidden" else "run `mtkit task rescore`"
    lines = ["  ".join(scores) or f"Its scores are hidden until the organizers {awaited}."]
    if receipt["visibility"] == "partial":
        lines.append("These scores are on a part of the test set.")
    quota = Quota(**receipt["runs_left"])
    return lines if quota == Quota(None, None) else [*lines, str(quota)]
