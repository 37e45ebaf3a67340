"""The organizer's commands and calls, for `interfaces.py`."""

import shutil
from random import Random

from harness import mtkit as untimed
from interfaces_inputs import CROWDED, LONG, TRACKS

import mtkit
from mtkit.formats.text import read_lines, write_lines
from mtkit.human.rounds import find_round
from mtkit.report.export import export
from mtkit.report.paper import report
from mtkit.store.connection import writing

SPLITS = ("train", "dev", "test")
VERIFIED_LINES, RATED_SEGMENTS = 50, 100


def build(size):
    """Makes the task that the later parts use."""
    task = size.task
    (size.folder / "built").unlink(missing_ok=True)
    shutil.rmtree(task, ignore_errors=True)
    *firsts, last = TRACKS
    for track in firsts:
        sets = [f"--{split}={size.prefix(track, split)}" for split in SPLITS]
        size.command("task add", task, track, *sets, note=track)
    sets = {split: size.prefix(last, split) for split in SPLITS}
    size.call(mtkit.add_track, task, last, **sets, note=last)

    write_lines(size.scratch / "teams.txt", size.teams())
    size.command("team add", task, "--from", "teams.txt", note="every team")
    for track in firsts:
        size.command("submit", size.uploads(track), "--to", task, note=f"every run of {track}")
    size.call(mtkit.submit_files, [size.uploads(last)], task, note=f"every run of {last}")
    size.command("task publish", task, "--references")
    (size.folder / "built").touch()


def corpora(size):
    task = size.task
    size.command("task audit", task, "--track", LONG, note=LONG)
    size.call(mtkit.audit, task, "fa-en", note="fa-en")
    shutil.rmtree(task / "private" / "cache", ignore_errors=True)
    size.command("task release", task, "-o", "release.zip")
    size.call(mtkit.release, task, size.scratch / "again.zip", note="repeated")
    size.command("task backup", task, "-o", "backup.zip")
    size.call(mtkit.backup, one_track(size, None), size.scratch / "one.zip", note="one run")


def one_track(size, lines):
    """Another task, with only the first lines of the long test set and one run."""
    task = size.scratch / f"first-{lines}"
    for path in size.text(LONG, "test"):
        write_lines(size.scratch / path.name, read_lines(path)[:lines])
    mtkit.add_track(task, LONG, test=size.scratch / "test")
    write_lines(size.scratch / "run.txt", next(size.systems(LONG))[:lines])
    mtkit.submit_files([size.scratch / "run.txt"], task, team="alone")
    return task


def runs(size):
    task, run = size.task, size.scratch / "check.txt"
    write_lines(run, next(size.systems(LONG)))
    size.call(mtkit.Task.open, task)
    size.command("check", run, "--task", task, "--track", LONG)
    size.call(mtkit.check_file, task, run, LONG)
    size.command("results", task)
    size.call(mtkit.results, task)
    size.command("team list", task)
    size.command("team revoke", task, "team1")
    size.command("team add", task, "team1", note="one team")
    for action in ("withdraw", "restore", "primary"):
        size.command(f"submission {action}", task, 1)
    size.command("submission save", task, 1, "-o", "saved.txt")
    size.command("task rescore", task, "--track", LONG, "--all", note=f"every run of {LONG}")
    size.call(mtkit.rescore, task, note="nothing has changed")
    draw, lines = Random(0).random, range(1, len(read_lines(run)) + 1)
    teams = [each.run.team for each in mtkit.results(task, LONG).tracks[0].ranked]
    rows = [f"{team},{line},{draw()},judge,{LONG}" for team in teams for line in lines]
    write_lines(judged := size.scratch / "judge.csv", ["system,line,score,metric,track", *rows])
    size.command("task import-scores", task, judged, note=f"every team in {LONG}")
    size.call(mtkit.import_scores, task, judged, note=f"every team in {LONG}")
    note, short = f"one run of {VERIFIED_LINES} lines", one_track(size, VERIFIED_LINES * size.scale)
    size.command("task verify", short, note=note)
    size.call(mtkit.verify, short, note=note)


def human(size):
    def command(name, *arguments, **options):
        size.command(f"human {name}", size.task, *arguments, **options)

    track, segments = f"--track={LONG}", f"--segments={RATED_SEGMENTS * size.scale}"
    command("simulate", track, segments, note=f"{RATED_SEGMENTS} segments")
    command("reopen", track)
    command("export", track, "-o", "sheets")
    # The sheets hold the simulated answers, which are then new to the task.
    task = mtkit.Task.open(size.task)
    round = find_round(task, LONG)
    with writing(task) as database:
        database.execute("UPDATE human_ratings SET answer = NULL WHERE round_id = ?", (round.id,))
    command("import", *(size.scratch / "sheets").iterdir())
    command("status")
    command("close", track)
    command("results", track)
    command("start", track, segments, "--simulated", "--rater=a", "--rater=b")
    command("add-rater", "c", "--like=a", track)
    command("discard", track)

    draw = Random(0).uniform
    rows = (
        f"{team} {segment} {draw(0, 100):.0f} {draw(-2, 2)} 1"
        for team in size.teams()
        for segment in range(500)
    )
    write_lines(size.scratch / "scores.csv", ["SYS SID RAW.SCR Z.SCR N", *rows])
    command("import-wmt", "scores.csv", f"--track={CROWDED}", note="500 segments of every team")
    untimed("human", "discard", size.task, f"--track={CROWDED}")


def reports(size):
    task = size.task
    size.command("task report", task, "-o", "report")
    size.command("task export", task, "--to=site", "-o", "site", note="site")
    for to, output in (("codabench", "bundle.zip"), ("wmt", "wmt")):
        arguments = f"--to={to}", "-o", output, f"--track={LONG}"
        size.command("task export", task, *arguments, note=f"{to}, {LONG}")
    alone = one_track(size, None)
    size.call(report, alone, size.scratch / "own-report", note="one run")
    size.call(export, alone, "wmt", size.scratch / "own-wmt", note="wmt, one run")
