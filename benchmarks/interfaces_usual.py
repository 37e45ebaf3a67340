"""The rows of docs/speed.md, for `interfaces.py`."""

from harness import mtkit as untimed
from interfaces_inputs import LONG, LONG_RUNS
from interfaces_server import served
from interfaces_task import RATED_SEGMENTS
from interfaces_text import SYSTEMS

from mtkit import score
from mtkit.formats.text import read_lines


def usual(size):
    files(size)
    server(size)
    organizing(size)


def files(size):
    source, reference = size.text(LONG, "test")
    paths, common = size.outputs(SYSTEMS), (f"--ref={reference}", f"--language={LONG}")
    several, lines = f"{SYSTEMS} systems", list(map(read_lines, (paths[0], reference)))
    score(*(each[:50] for each in lines), language=LONG)  # loads the kernels
    size.call(score, *lines, language=LONG, note="one system")
    size.command("score", paths[0], *common, note="one system")
    size.command("score", *paths, *common, "--compare", note=f"{several} with `--compare`")
    size.command("analyze", *paths, *common, "--source", source, note=several)
    size.command("combine", *paths, f"--language={LONG}", note=several)
    size.command("align", *size.text("fa-en", "train"), "-o", "links.txt", note="a training set")
    size.command("check", paths[0], "--task", size.task, "--track", LONG)
    size.command("task verify", size.task_of(paths[0]), note="for each run")


def server(size):
    with served(size, "until it answers") as site:
        site.page("leaderboard", track=LONG)
        site.page("compare", "its slowest tab", track=LONG, view="Length and frequency")
        site.page("organize")
        site.command("submit", *size.outputs(1), "--team=team0", f"--track={LONG}", "--to")


def organizing(size):
    def command(name, *arguments, note=""):
        size.command(name, size.task, *arguments, note=note)

    track, note = f"--track={LONG}", f"{LONG_RUNS} runs"
    command("results", note="all tracks")
    command("task rescore", track, "--all", note=note)
    command("task import-scores", size.outside_scores(LONG), "--primary", note="20 teams")
    segments = f"--segments={RATED_SEGMENTS * size.scale}"
    untimed("human", "simulate", size.task, track, segments, "--scale=esa")
    untimed("human", "reopen", size.task, track)
    command("human close", track, note="ESA on a tenth of the lines")
    untimed("task", "publish", size.task, "--references")
    command("task backup", "-o", "backup.zip")
    command("task report", "-o", "report")
    command("task export", "--to=site", "-o", "site", note="a site with every run")
    size.command(
        "submit", size.uploads(LONG, seed=2), "--to", size.task, note=f"a folder of {note}"
    )
