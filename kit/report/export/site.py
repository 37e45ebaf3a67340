"""A static leaderboard. All of it is read as the public reads it, so it holds what is published."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ...formats.display.table import Cell, Column, Table
from ...formats.text import decode, join_lines, read_bytes
from ...human.results import human_results
from ...ranking.domains import domain_table
from ...ranking.results import Results, results
from ...ranking.standings import Standings, human_standings
from ...render.html import render, track_title
from ...render.matrix import Matrix
from ...render.standings import overall_table, ranking_footer, ranking_table
from ...task import Task, access
from ...task.rules import PHASES
from ...task.teams import PUBLIC
from ..folder import write_folder
from ..runs import systems_of

MAX_MATRIX_SYSTEMS = 40
MAX_ANALYZED_SYSTEMS = 20
_DOWNLOADS = {"CSV": "results.csv", "JSON": "results.json", "LaTeX": "results.tex"}


def export_site(task: Task | Path | str, output: Path | str, *, overwrite: bool = False) -> str:
    """Return a remark on what the site holds."""
    task = Task.open(task)
    public = results(task, caller=PUBLIC)
    tracks = [each for each in public.tracks if each.phase == "test"]
    # One track's references can be another's, so text is shown only once none is hidden.
    tested = [track for track in task.tracks if track.has("test")]
    opened = all(access.may_read_references(task, track, PUBLIC) for track in tested)
    shared = {"task": task, "tracks": tracks}
    files: dict[str, str | bytes] = {
        ".nojekyll": "",
        "index.html": render(
            "report/export/site_index",
            phases=_phases(task),
            overalls=public.overalls,
            overall_table=overall_table,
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
            runs = [entry.run for entry in each.ranked[:MAX_ANALYZED_SYSTEMS]]
            files[f"{name}/analysis.html"] = render(
                "report/analysis",
                systems=systems_of(task, PUBLIC, each, runs),
                signatures=each.signatures,
                limit=5,
                subject=f"{task.rules.name} · {track_title(each.track)}",
                back="index.html",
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
    if hidden := [each.track.name for each in tracks if each.visibility == "hidden"]:
        return f"The site has no scores for {', '.join(hidden)} until `mtkit task publish`."
    if partial := [each.track.name for each in tracks if each.visibility == "partial"]:
        return f"The site has partial scores for {', '.join(partial)} until `mtkit task publish`."
    if opened:
        return "The site has the scores, and the published references and translations."
    return "The site has the scores, but no references or translations."


def _phases(task: Task) -> Table:
    rules = task.rules
    rows: list[list[Cell]] = [
        [name, *(rules.show_time(at) if at else "" for at in (phase.opens, phase.closes))]
        for name in PHASES
        if (phase := rules.phase(name)) and (phase.opens or phase.closes)
    ]
    return Table([Column("Phase"), Column("Opens"), Column("Closes")], rows)


def _track_values(task: Task, official: Standings) -> dict[str, Any]:
    unofficial, card, boards = {}, official.track.card_path, [official]
    rated = human_standings(task, official, PUBLIC)
    if rated and rated.ranked and rated.metric != official.metric:
        rated = replace(rated, signatures={rated.metric: rated.signatures[rated.metric]})
        boards.append(rated)
        unofficial[rated.lead.phrase] = ranking_table(rated, rated.ranked, task.rules)
    human = rated and human_results(task, official.track)
    # The page has the card's title already, and its sections belong under the page's own.
    text = decode(read_bytes(card), str(card)) if card.is_file() else ""
    body = text.partition("\n")[2] if text.startswith("# ") else text
    return {
        "ranked_by": official.ranked and official.lead.phrase,
        "table": ranking_table(official, official.entries, task.rules),
        "footer": ranking_footer(official, _DOWNLOADS),
        "unofficial": unofficial,
        "domains": [table for each in boards if (table := domain_table(task, each, PUBLIC))],
        "accuracy": human and human.tables(anonymous=True).get("correlations"),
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
