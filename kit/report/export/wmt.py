"""A task's test sets and runs as WMT publishes its own: an XML file a track, and the scores."""

import re
from pathlib import Path

from ...base.errors import InputError, some
from ...formats.display.table import Cell, Column, Table
from ...formats.documents import Layout, Version
from ...formats.jsonl import write_jsonl
from ...formats.wmt import write_xml
from ...ranking.results import results
from ...store.runs import stored_segments
from ...task import Task
from ..folder import write_folder

_README = """\
# Test sets, runs and scores

**For the organizers: the XML files hold the test references, published or not.**

- `TRACK.all.xml` is WMT XML with the source, the references and every test run that counts. A
  primary run's `system` is its team's name; any other run's name ends in its number.
- `TRACK.runs.jsonl`, for a test set that came as JSONL, has those runs with their line breaks.
- `suites/NAME/` has the same files for one test suite alone. They hold no other source and no
  reference, so the folder can go to the suite's owners.
- `scores.csv` has a row for each run and metric, under the same names.
"""


def export_wmt(
    task: Task | Path | str,
    output: Path | str,
    *,
    track: str | None = None,
    overwrite: bool = False,
) -> list[str]:
    """Return a remark on any scores that are still pending."""
    task = Task.open(task)
    files = {"README.md": _README}
    rows: list[list[Cell]] = []
    pending: list[str] = []
    for each in results(task, track).tracks:
        if each.phase != "test" or not each.track.has("test"):
            continue
        pair, test = each.track, each.track.test_set()
        layout = test.layout
        versions = [layout.version("src", pair.source_language, test.lines)]
        for number, lines in enumerate(test.references):
            translator = chr(ord("A") + number) if number < 26 else str(number + 1)
            versions.append(layout.version("ref", pair.target_language, lines, translator))
        taken = {entry.run.team for entry in each.entries}
        for entry in each.entries:
            run, system = entry.run, entry.run.label
            while not run.primary and system in taken:
                system += "+"
            lines = stored_segments(task, run)
            versions.append(layout.version("hyp", pair.target_language, lines, system))
            pending += map(str, entry.pending)
            about: list[Cell] = [run.id, run.primary, run.constrained, run.baseline]
            rows += [
                [pair.name, system, *about, metric, entry.scores[metric], signature]
                for metric, signature in each.signatures.items()
                if metric in entry.scores
            ]
        files |= _files(pair.name, layout, versions)
        suites = [_folder_name(document.suite) for document in layout.line_documents]
        for suite in sorted(set(suites) - {""}):
            files |= _files(
                f"suites/{suite}/{pair.name}",
                layout.select(name == suite for name in suites),
                [version for version in versions if version.role != "ref"],
            )
    if len(files) == 1:
        raise InputError(f"{task.folder} has no test set. Add one with `mtkit task add`.")
    titles = "pair system id is_primary is_constrained is_baseline metric score signature"
    files["scores.csv"] = Table([*map(Column, titles.split())], rows).render("csv")
    remarks = [f"Still pending, and not in scores.csv: {some(pending)}."] if pending else []
    files["README.md"] += "".join(f"\n{remark}\n" for remark in remarks)
    write_folder(Path(output), "WMT export", files, overwrite, private=True)
    return remarks


def _files(stem: str, layout: Layout, versions: list[Version]) -> dict[str, str]:
    files = {f"{stem}.all.xml": write_xml(layout, versions)}
    if layout.has_whole_documents:
        runs = (version for version in versions if version.role == "hyp")
        files[f"{stem}.runs.jsonl"] = "".join(
            write_jsonl(layout, run, run.language, system=run.name) for run in runs
        )
    return files


def _folder_name(suite: str) -> str:
    return re.sub(r"[^\w-]", "_", suite.lower())[:50]
