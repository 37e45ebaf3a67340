"""A static leaderboard. All of it is read as the public reads it, so it holds what is published."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ...formats.display.table import Cell, Column, Table
from ...formats.text import decode, join_lines, read_bytes
from ...ranking.results import Results, results
from ...ranking.standings import Standings, metric_heading, standings
from ...render.html import render
from ...render.matrix import Matrix, ranked_by
from ...render.standings import ranking_footer, ranking_table
from ...task import Task, access
from ...task.rules import HUMAN, PHASES
from ...task.teams import PUBLIC
from ..analysis_page import page_values
from ..examples import System
from ..folder import write_folder

MAX_MATRIX_SYSTEMS = 40
MAX_ANALYZED_SYSTEMS = 20
_DOWNLOADS = {"CSV": "results.csv", "JSON": "results.json", "LaTeX": "results.tex"}


def export_site(task: Task | Path | str, output: Path | str, *, overwrite: bool = False) -> None:
    task = Task.open(task)
    public = results(task, caller=PUBLIC)
    tracks = [each for each in public.tracks if each.phase == "test"]
    opened = shows_text(task)
    shared = {"task": task, "tracks": tracks}
    files: dict[str, str | bytes] = {
        ".nojekyll": "",
        "index.html": render(
            "report/export/site_index",
            phases=_phases(task),
            overall=public.overall,
            heading=public.overall and metric_heading(public.overall.metric),
            **shared,
        ),
        "results.json": public.render("json"),
        "results.csv": public.render("csv"),
    }
    for each in tracks:
        name = each.track.name
        for format, path in _DOWNLOADS.items():
            files[f"{name}/{path}"] = Results([each], None).render(format)
        texts = _texts(task, each) if opened and each.track.has("test") else {}
        if analyzed := bool(texts and each.ranked):
            files[f"{name}/analysis.html"] = render(
                "report/export/site_analysis", standings=each, **_analysis(task, each), **shared
            )
        files[f"{name}/index.html"] = render(
            "report/export/site_track",
            standings=each,
            analyzed=analyzed,
            texts=texts,
            **_track_values(task, each),
            **shared,
        )
        files |= {f"{name}/{path}": join_lines(t) for path, (_, t) in texts.items()}
    write_folder(Path(output), "site", files, overwrite)


def shows_text(task: Task) -> bool:
    """One track's references can be another's, so text is shown only once none is hidden."""
    tested = [track for track in task.tracks if track.has("test")]
    return all(access.may_read_references(task, track, PUBLIC) for track in tested)


def _phases(task: Task) -> Table:
    rules = task.rules
    rows: list[list[Cell]] = [
        [name, *(rules.show_time(at) if at else "" for at in (phase.opens, phase.closes))]
        for name in PHASES
        if (phase := rules.phase(name)) and (phase.opens or phase.closes)
    ]
    return Table([Column("Phase"), Column("Opens"), Column("Closes")], rows)


def _track_values(task: Task, official: Standings) -> dict[str, Any]:
    unofficial, card = {}, official.track.card_path
    if official.metric != HUMAN and HUMAN in official.signatures:
        rated = standings(task, official.track, PUBLIC, metric=HUMAN)
        rated = replace(rated, signatures={HUMAN: rated.signatures[HUMAN]})
        if rated.ranked:
            unofficial[ranked_by(rated)] = ranking_table(rated, rated.ranked, task.rules)
    # The page has the card's title already, and its sections belong under the page's own.
    text = decode(read_bytes(card), str(card)) if card.is_file() else ""
    body = text.partition("\n")[2] if text.startswith("# ") else text
    return {
        "ranked_by": official.ranked and ranked_by(official),
        "table": ranking_table(official, official.entries, task.rules),
        "footer": ranking_footer(official, _DOWNLOADS),
        "unofficial": unofficial,
        "matrix": Matrix.of(official, MAX_MATRIX_SYSTEMS) if len(official.ranked) > 1 else None,
        "card": body.replace("\n## ", "\n### "),
    }


def _texts(task: Task, standings: Standings) -> dict[str, tuple[str, list[str]]]:
    """A label and the lines for each file: the source, the references and every run."""
    track = standings.track
    texts = {"text/source.txt": ("Source", track.sources("test"))}
    for number, lines in enumerate(access.references(task, track, PUBLIC), 1):
        texts[f"text/reference-{number}.txt"] = (f"Reference {number}", lines)
    for run in (entry.run for entry in standings.entries):
        texts[f"text/run-{run.id}.txt"] = (run.label, access.translation(task, PUBLIC, run))
    return texts


def _analysis(task: Task, standings: Standings) -> dict[str, Any]:
    track, scoring = standings.track, task.rules.scoring_of(standings.track.name)
    runs = [entry.run for entry in standings.ranked[:MAX_ANALYZED_SYSTEMS]]
    metric = scoring.automatic_metric
    statistics = access.statistics(task, track, PUBLIC, runs, metric)
    return page_values(
        [
            System(run.team, access.translation(task, PUBLIC, run), {metric: rows})
            for run, rows in zip(runs, statistics, strict=True)
        ],
        access.references(task, track, PUBLIC),
        standings.signatures,
        scoring.settings(track.target_language),
        sources=track.sources("test"),
        training=track.references("train")[0] if track.has("train") else None,
    )
