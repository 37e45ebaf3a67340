"""The short guide that goes to participants with a release."""

from collections.abc import Collection

from ..formats.display.table import Column, Table, escape_markdown
from ..task import Task
from ..task.rules import PHASES


def guide_text(task: Task, files: Collection[str]) -> str:
    """`files` names the files of segments that the release holds."""
    rules = task.rules
    track = next((each for each in task.tracks if each.has("train")), task.tracks[0])
    folder, source, target = f"public/{track.name}", track.source_language, track.target_language
    where = f"--task . --track {track.name}"
    commands = [f"mtkit train smt {where} --out run"] if track.has("train") else []
    if track.has("train") and track.has("dev"):
        references = " ".join(f"--ref {folder}/{p.name}" for p in track.reference_paths("dev"))
        scoring = rules.scoring
        options = "" if scoring.recipe == "standard" else f" --recipe {scoring.recipe}"
        options += " --lowercase" * scoring.lowercase
        options += " --meteor-synonyms" * scoring.meteor_synonyms
        commands += [
            f"mtkit translate run -i {folder}/dev.{source} -o dev.txt",
            f"mtkit score dev.txt {references} -l {source}-{target}{options}",
        ]
    if track.has("train"):
        commands.append(f"mtkit translate run -i {folder}/test.{source} -o test.txt")
    commands.append(f"mtkit check test.txt {where}")
    parts = [
        f"# {escape_markdown(rules.name)}",
        rules.description,
        "## Files",
        _files(task, files).render("markdown"),
        "Text is UTF-8, one segment a line. Each track's CARD.md describes its data, and task.toml "
        "holds the rules. To verify the files, run `sha256sum -c SHA256SUMS`.",
        ""
        if f"{folder}/test.{source}" in files
        else "The test sources are not here yet. Get the task again once the test phase opens.",
        "## Rules",
        _phases(task),
        f"Runs are ranked by {escape_markdown(_ranking(task))}. "
        "Your latest run is your primary one, unless you choose another.",
        "## Taking part",
        "Install mtkit, and in this folder run:",
        "\n".join(["```sh", *commands, "```"]),
        "A submission has one translation for each line of the test source, in the same order. "
        "Send it as the organizers ask. If they run a server, put your team's token in "
        f"`MTKIT_TOKEN` and run `mtkit submit test.txt --to URL --track {track.name}`.",
    ]
    return "\n\n".join(part.strip() for part in parts if part) + "\n"


def _ranking(task: Task) -> str:
    metrics = {name: task.rules.scoring_of(name).ranking_metric for name in task.rules.tracks}
    if len(set(metrics.values())) == 1:
        return task.rules.scoring_of().ranking_metric
    return ", ".join(f"{metric} in {name}" for name, metric in metrics.items())


def _files(task: Task, files: Collection[str]) -> Table:
    rows = []
    for track in task.tracks:
        folder = f"public/{track.name}/"
        names = [name.removeprefix(folder) for name in files if name.startswith(folder)]
        rows.append([folder, ", ".join(names)])
    return Table([Column("Folder"), Column("Files")], rows)


def _phases(task: Task) -> str:
    lines = []
    for name in PHASES:
        if phase := task.rules.phase(name):
            terms = [f"opens {task.rules.show_time(phase.opens)}"] if phase.opens else []
            terms += [
                f"closes {task.rules.show_time(phase.closes)}" if phase.closes else "no deadline"
            ]
            quotas = {"in all": phase.runs_per_team, "a day": phase.runs_per_day}
            terms += [f"runs for each track {kind}: {n}" for kind, n in quotas.items() if n]
            lines.append(f"- The {name} phase: {'; '.join(terms)}.")
    return "\n".join(lines)
