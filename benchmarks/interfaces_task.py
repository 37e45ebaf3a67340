"""The organizer's commands and calls, for `interfaces.py`."""

from random import Random
from xml.sax.saxutils import escape

import pyarrow
import pyarrow.parquet
from harness import mtkit as untimed
from harness import spliced
from interfaces_inputs import CROWDED, DOCUMENT_LINES, DOMAINS, LONG, TRACKS

import mtkit
from mtkit.formats.text import read_lines
from mtkit.human.rounds import find_round
from mtkit.report.export import export
from mtkit.report.paper import report
from mtkit.store.connection import writing
from mtkit.task.sign_up import sign_up

RATED_SEGMENTS = 100


def corpora(size):
    def add(note, *options, **changes):
        sets = [f"--{key}={path}" for key, path in (size.corpus(LONG) | changes).items()]
        size.command("task add", task := size.scratch / note, LONG, *sets, *options, note=note)
        return task

    sides = dict(zip(LONG.split("-"), map(read_lines, size.text(LONG, "train")), strict=True))
    variants = (
        [f'<tuv xml:lang="{language}"><seg>{escape(line)}</seg></tuv>' for line in lines]
        for language, lines in sides.items()
    )
    units = map("<tu>{}{}</tu>".format, *variants)
    add("TMX", train=size.write("train.tmx", ["<tmx><body>", *units, "</body></tmx>"]))
    pyarrow.parquet.write_table(pyarrow.table(sides), parquet := size.scratch / "train.parquet")
    add("Parquet", train=parquet)
    size.call(mtkit.add_track, size.scratch / "own", LONG, **size.corpus(LONG))
    _, targets = sides.values()
    mono = size.write("mono.txt", spliced(targets, 3 * len(targets)))
    task = add("three times as much monolingual text", mono=mono)

    size.command("task audit", task)
    size.call(mtkit.audit, size.scratch / "own")
    size.command("task release", task, "-o", "release.zip")
    size.call(mtkit.release, task, size.scratch / "again.zip", note="repeated")
    size.call(mtkit.backup, task, size.scratch / "backup.zip", note="no runs")


def teams(size):
    def command(name, *arguments, note=""):
        size.command(f"team {name}", size.task, *arguments, note=note)

    rows = (f"{team},{team}@example.org" for team in size.teams)
    sheet = size.write("teams.csv", ["Team,Email", *rows])
    command("add", "--from", sheet, "--dry-run", note="every team, `--dry-run`")
    command("add", "--from", sheet, note="every team")
    command("add", "--reissue", note="`--reissue`")
    task, names = mtkit.Task.open(size.task), [f"new-{team}" for team in size.teams]
    note = "as many teams again"
    size.time("call", "sign_up", note, lambda: [sign_up(task, n, "a@example.org") for n in names])
    command("list")
    command("approve", *names, note=note)
    command("rename", "team1", "heron")
    command("revoke", "heron")
    command("remove", *size.teams[2:], note="nearly every team")


def runs(size):
    task, (run,) = size.task, size.outputs(1)
    size.call(mtkit.Task.open, task)
    size.call(mtkit.check_file, task, run, LONG)
    size.call(mtkit.submit_files, [run], task, team="team0", track=LONG)
    size.command("submission describe", task, 1, "--parameters=600M")
    for action in ("withdraw", "restore", "primary"):
        size.command(f"submission {action}", task, 1)
    size.command("submission save", task, 1, "-o", "saved.txt")
    size.call(mtkit.rescore, task, note="nothing has changed")
    size.command("task rescore", task, "--from-copy", size.folder / "task", note="`--from-copy`")
    size.command("task publish", task, "--references")
    size.call(mtkit.verify, size.task_of(run), note="one run")


def rankings(size):
    def results(note, *options):
        size.command("results", size.task, *options, note=note)

    size.call(mtkit.results, size.task)
    results("one domain", f"--domain={DOMAINS[0]}")
    results("one group", f"--group={TRACKS[LONG]}")
    scores = size.outside_scores(CROWDED)
    size.call(mtkit.import_scores, size.task, scores, primary=True, note="every team")
    results("imported scores", f"--track={CROWDED}", "--metric=judge")
    task = mtkit.Task.open(size.task).with_rule(("scoring", "ranking_metric"), ["chrf++", "bleu"])
    results("AutoRank")
    task.with_rule(("scoring", "domains"), "macro")
    results("AutoRank and the mean over domains")
    size.command("task report", size.task, "-o", "report", note="AutoRank and that mean")


def human(size):
    def command(name, *arguments, note=""):
        size.command(f"human {name}", size.task, *arguments, note=note)

    task, track = mtkit.Task.open(size.task), f"--track={LONG}"
    sample = track, f"--segments={RATED_SEGMENTS * size.scale}"
    for scale in ("esa", "direct"):
        command("simulate", *sample, f"--scale={scale}", note=scale)
        command("results", track, note=scale)
    command("reopen", track)
    command("export", track, "-o", "sheets")
    # The sheets hold the simulated answers, which are then new to the task.
    round = find_round(task, LONG)
    with writing(task) as database:
        database.execute("UPDATE human_ratings SET answer = NULL WHERE round_id = ?", (round.id,))
    command("import", *(size.scratch / "sheets").iterdir())
    command("close", track, note="direct")
    command("start", *sample, "--scale=esa", "--rater=a", "--rater=b", note="esa")
    command("status")
    command("add-rater", "c", "--like=a", track)
    command("discard", track)

    draw = Random(0).randrange
    rows = (
        f"rater,{team},{line},TGT,eng,tam,{draw(101)},doc{line // DOCUMENT_LINES},False,[],1,2"
        for team in size.teams
        for line in range(500)
    )
    note = "500 segments of every team"
    command("import-wmt", size.write("esa.csv", rows), f"--track={CROWDED}", note=note)
    command("results", f"--track={CROWDED}", note=note)


def reports(size):
    untimed("task", "publish", size.task, "--references")
    for to, output in (("codabench", "bundle.zip"), ("wmt", "wmt")):
        arguments = f"--to={to}", "-o", output, f"--track={LONG}"
        size.command("task export", size.task, *arguments, note=f"{to}, {LONG}")
    alone = size.task_of(*size.outputs(1))
    size.call(report, alone, size.scratch / "own-report", note="one run")
    size.call(export, alone, "wmt", size.scratch / "own-wmt", note="wmt, one run")
