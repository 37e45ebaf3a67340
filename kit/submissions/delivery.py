"""What a sender is told about the files that were handed to a task."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mtkit.metrics.registry import BUILT_IN, get_metric

from ..formats.display.progress import progress_bar
from ..formats.display.table import plain
from ..task import Task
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
        self.remarks += [each for each in receipt.get("remarks", ()) if each not in self.remarks]

    def note(self, name: str, message: str, *, refused: bool) -> None:
        messages = self.refusals if refused else self.remarks
        messages.append(message if message.startswith(name) else f"{name}: {message}")

    def summary(self) -> str:
        lines = [_describe(name, receipt) for name, receipt in self.receipts]
        if len(self.receipts) == 1:
            lines += _details(self.receipts[0][1])
        pending = {_title(name): 0 for _, each in self.receipts for name in each.get("pending", ())}
        if pending:
            lines.append(
                f"Pending: {', '.join(pending)}. The task's server adds slow scores while it runs, "
                "and so does `mtkit task rescore`."
            )
        return "".join(f"{plain(line)}\n" for line in lines + self.remarks)

    def failure(self) -> str:
        if len(self.refusals) == 1 and not self.receipts:
            return self.refusals[0]
        total = len(self.refusals) + len(self.receipts)
        return "\n".join([f"{len(self.refusals)} of {total} files were refused.", *self.refusals])


def import_files(task: Task | Path | str, files: list[Path], **choices: Any) -> Delivery:
    """`import_uploads`, with a progress bar on a terminal."""
    with progress_bar("Scoring") as progress:
        outcomes = import_uploads(task, files, progress=progress, **choices)
    delivery = Delivery()
    for outcome in outcomes:
        if outcome.receipt:
            delivery.add(outcome.name, outcome.receipt.to_json())
        if outcome.reason:
            delivery.note(outcome.name, outcome.reason, refused=outcome.status == "refused")
    if not delivery.receipts and not delivery.refusals:
        delivery.refusals.append("None of the files is a run for this task. Check the paths.")
    return delivery


def _describe(name: str, receipt: dict[str, Any]) -> str:
    states = {
        "primary": receipt["primary"],
        "unconstrained": not receipt["constrained"],
        "for practice": receipt["phase"] == "dev",
        "late": receipt.get("late"),
        "withdrawn": receipt["withdrawn"],
        "checks overruled": receipt["checks_overruled"],
    }
    marks = "".join(f", {state}" for state, holds in states.items() if holds)
    verb = "was already" if receipt["duplicate"] else "is"
    return f"{name} {verb} run {receipt['run']} of {receipt['name']} in {receipt['track']}{marks}."


def _title(metric: str) -> str:
    """The sender's machine may lack a task's plug-in."""
    return get_metric(metric).title if metric.partition(":")[0] in BUILT_IN else metric


def _details(receipt: dict[str, Any]) -> list[str]:
    scores = [f"{_title(name)} {each['score']:.2f}" for name, each in receipt["scores"].items()]
    awaited = "publish them" if receipt["visibility"] == "hidden" else "run `mtkit task rescore`"
    lines = ["  ".join(scores)] if scores else []
    if not scores and (receipt["visibility"] == "hidden" or not receipt.get("pending")):
        lines.append(f"Its scores are hidden until the organizers {awaited}.")
    if receipt["visibility"] == "partial":
        lines.append("These scores are on a part of the test set.")
    quota = Quota(**receipt["runs_left"])
    return lines if quota == Quota(None, None) else [*lines, str(quota)]
