"""A static leaderboard. All of it is read as the public reads it, so it holds what is published."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from markdown_it import MarkdownIt
from markupsafe import Markup

from ...formats.display.table import Cell, Column, Table
from ...formats.text import decode, join_lines, read_bytes
from ...ranking.results import Results, results
from ...ranking.standings import Standings, metric_heading, standings
from ...render.html import render
from ...render.matrix import Matrix, ranked_by
from ...task import Task, access
from ...task.rules import HUMAN, PHASES
from ...task.teams import PUBLIC
from ..analysis_page import System, page_values
from ..folder import write_folder

MAX_MATRIX_SYSTEMS = 40
MAX_ANALYZED_SYSTEMS = 20

# Without raw HTML, and without images, which would be loaded from another site.
_markdown = MarkdownIt("js-default").disable("image")


def export_site(task: Task | Path | str, output: Path | str, *, overwrite: bool = False) -> None:
    task = Task.open(task)
    public = results(task, caller=PUBLIC)
    tracks = [each for each in public.tracks if each.phase == "test"]
    opened = shows_text(task)
    shared = {"task": task, "tracks": tracks}
    files: dict[str, str | bytes] = {
        ".nojekyll": "",
        "index.html": render(
            "site_index",
            description=Markup(_markdown.render(task.rules.description)),
            phases=_phases(task),
            overall=public.overall and public.overall.table(),
            **shared,
        ),
        "results.json": public.render("json"),
        "results.csv": public.render("csv"),
    }
    for each in tracks:
        name = each.track.name
        downloads = {
            f"{name}/results.{suffix}": Results([each], None).render(format)
            for format, suffix in (("csv", "csv"), ("json", "json"), ("latex", "tex"))
        }
        texts = _texts(task, each) if opened and each.track.has("test") else {}
        if analyzed := bool(texts and each.ranked):
            files[f"{name}/analysis.html"] = render(
                "site_analysis", standings=each, **_analysis(task, each), **shared
            )
        files[f"{name}/index.html"] = render(
            "site_track",
            standings=each,
            analyzed=analyzed,
            texts={path: label for path, (label, _) in texts.items()},
            **_track_values(task, each),
            **shared,
        )
        files |= downloads | {f"{name}/{path}": join_lines(t) for path, (_, t) in texts.items()}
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
    rankings, card = [official], official.track.card_path
    if official.metric != HUMAN and HUMAN in official.signatures:
        rankings.append(standings(task, official.track, PUBLIC, metric=HUMAN))
    # The page has the card's title already, and its sections belong under the page's own.
    text = decode(read_bytes(card), str(card)) if card.is_file() else ""
    body = text.partition("\n")[2] if text.startswith("# ") else text
    table = official.table()
    return {
        "rankings": [_ranking_values(each) for each in rankings if each.ranked],
        "runs": replace(table, notes=[]),
        "signatures": [note for note in table.notes if note not in official.notes],
        "matrix": Matrix.of(official) if 1 < len(official.ranked) <= MAX_MATRIX_SYSTEMS else None,
        "card": Markup(_markdown.render(body.replace("\n## ", "\n### "))),
    }


def _ranking_values(ranking: Standings) -> dict[str, Any]:
    ends = [end for entry in ranking.ranked for end in entry.interval or ()]
    return {
        "standings": ranking,
        "heading": metric_heading(ranking.metric),
        "title": ranked_by(ranking),
        "decimals": 3 if ranking.metric == HUMAN else 2,
        "percent": lambda score: round(
            float(np.interp(score, (min(ends), max(ends)), (0, 100))), 1
        ),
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
