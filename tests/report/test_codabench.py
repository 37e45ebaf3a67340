import io
import json
import os
import subprocess
import sys
import zipfile
from importlib.metadata import packages_distributions

import pytest
import yaml

from mtkit.formats.text import write_lines
from mtkit.formats.translations import translate_file
from mtkit.ranking.results import results
from mtkit.report.export.codabench import export_codabench
from mtkit.submissions import codabench as codabench_scorer
from mtkit.task.teams import PUBLIC

# Loaded before the scoring program: it cuts off the network, and notes where its code came from.
WATCHER = """
import atexit, builtins, json, sys

def refuse(event, arguments):
    if event.startswith("socket."):
        raise OSError("There is no network.")

def noting(name, globals=None, locals=None, fromlist=(), level=0, real=builtins.__import__):
    if not level and (globals or {}).get("__name__", "").startswith("mtkit"):
        imported.add(name.split(".")[0])
    return real(name, globals, locals, fromlist, level)

def write():
    files = [m.__file__ for name, m in sys.modules.items() if name.split(".")[0] == "mtkit"]
    with open("../watched.json", "w") as file:
        json.dump({"files": files, "imported": list(imported)}, file)

imported, builtins.__import__ = set(), noting
sys.addaudithook(refuse)
atexit.register(write)
"""


def unpacked(contest, folder, **options):
    """The bundle's settings, with its parts where a worker mounts them under `folder`."""
    export_codabench(contest.folder, folder / "bundle.zip", **options)
    with zipfile.ZipFile(folder / "bundle.zip") as archive:
        archive.extractall(folder / "bundle")
    competition = yaml.safe_load((folder / "bundle" / "competition.yaml").read_bytes())
    (folder / "input" / "res").mkdir(parents=True)
    (folder / "bundle" / competition["tasks"][0]["scoring_program"]).rename(folder / "program")
    (folder / "bundle" / competition["tasks"][0]["reference_data"]).rename(folder / "input" / "ref")
    return competition


def scored(folder):
    codabench_scorer.main([str(folder / name) for name in ("input/ref", "input/res", "output")])
    return json.loads((folder / "output" / "scores.json").read_bytes())


def test_the_bundled_program_gives_our_scores_alone_and_offline(original, tmp_path, teams):
    competition, team = unpacked(original, tmp_path), teams[1]
    upload, task = tmp_path / "input" / "res" / "my runs", original.task
    write_lines(upload / "heron_bangla-english.txt", original.outputs["bn-en", team])
    source, lines = task.track("ta-en").source_path("test"), original.outputs["ta-en", team]
    translate_file(source, upload / "ta-en.xml", lambda _: lines, "x", "en", "ta")
    write_lines(upload.parent / "__MACOSX" / "._bn-en.txt", ["litter"])
    (tmp_path / "sitecustomize.py").write_text(WATCHER)
    command = yaml.safe_load((tmp_path / "program" / "metadata.yaml").read_bytes())["command"]
    done = subprocess.run(
        [sys.executable, *(part.replace("/app", str(tmp_path)) for part in command.split()[1:])],
        cwd=tmp_path / "program",
        env=os.environ | {"PYTHONPATH": str(tmp_path), "NUMBA_OPT": "0"},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr

    ours = results(task)
    expected = {
        f"{each.track.name}_{metric}".replace("-", "_").replace("++", "pp"): score
        for each in ours.tracks
        for entry in each.ranked
        if entry.run.team == team
        for metric, score in entry.scores.items()
    }
    expected["mean"] = next(each.mean for each in ours.overall.teams if each.name == team)
    assert [path.name for path in (tmp_path / "output").iterdir()] == ["scores.json"]
    assert json.loads((tmp_path / "output" / "scores.json").read_bytes()) == expected
    columns = competition["leaderboards"][0]["columns"]
    assert {column["key"] for column in columns} == expected.keys() and columns[0]["key"] == "mean"
    assert all((c["sorting"] == "asc") == c["key"].endswith(("_ter", "_wer")) for c in columns)
    log = done.stdout + done.stderr
    assert not any(f"{score:.2f}"[:4] in log for score in expected.values())
    assert not any(word in log for word in task.track("bn-en").references("test")[0][0].split())

    watched = json.loads((tmp_path / "watched.json").read_bytes())
    assert all(file.startswith(str(tmp_path / "program")) for file in watched["files"])
    required = (tmp_path / "bundle" / "image" / "requirements.txt").read_text()
    providers = packages_distributions()
    libraries = set(watched["imported"]) - sys.stdlib_module_names - {"mtkit"}
    assert "numpy" in libraries and "openpyxl==" in required and "torch" not in required
    shipped = {path.name for path in (tmp_path / "program" / "mtkit").iterdir()}
    assert shipped.isdisjoint({"baselines", "cli", "corpora", "leaderboard", "ranking", "report"})
    assert [
        name for name in libraries if f"{providers[name][0].lower()}==" not in required.lower()
    ] == []


def test_the_bundle_keeps_the_rules_and_the_secrets(contest, tmp_path):
    contest.edit_rules('timezone = "UTC"', 'timezone = "Asia/Dhaka"')
    contest.edit_rules("# closes = 2030-03-15 23:59:59", "closes = 2099-03-15 23:59:59")
    contest.edit_rules("# runs_per_team = 5", "runs_per_team = 5")
    competition = unpacked(contest, tmp_path, docker_image="heron/scorer:2")
    (phase,), (board,) = competition["phases"], competition["leaderboards"]
    assert (competition["version"], competition["docker_image"]) == (2, "heron/scorer:2")
    assert phase["start"] < phase["end"] == "2099-03-15 17:59:59"
    assert isinstance(phase["start"], str)  # Codabench drops the time of a bare YAML timestamp.
    assert phase["max_submissions"] == 5 and phase["max_submissions_per_day"] >= 5
    assert phase["hide_output"] and phase["hide_score_output"] and board["hidden"]
    assert competition["auto_run_submissions"] is False
    named = [competition["image"], competition["terms"], competition["pages"][0]["file"]]
    assert all((tmp_path / "bundle" / name).stat().st_size for name in named)

    def contents(folder):
        return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())

    with zipfile.ZipFile(
        io.BytesIO((tmp_path / "bundle" / phase["public_data"]).read_bytes())
    ) as data:
        data.extractall(tmp_path / "bundle" / "data")
    public, secret = (
        contents(tmp_path / "bundle") + contents(tmp_path / "program"),
        contents(tmp_path / "input"),
    )
    lines = [line.encode() for each in contest.task.tracks for line in each.references("test")[0]]
    assert all(line in secret and line not in public for line in lines)
    assert (contest.task.private / "seed").read_bytes().strip() not in public + secret


def test_a_partial_leaderboard_gets_the_scores_that_the_public_sees(contest, tmp_path, teams):
    contest.edit_rules('show_scores = "published"', 'show_scores = "partial"')
    competition = unpacked(contest, tmp_path, track="bn-en")
    assert competition["auto_run_submissions"] and not competition["leaderboards"][0]["hidden"]
    write_lines(tmp_path / "input" / "res" / "answer.txt", contest.outputs["bn-en", teams[0]])
    seen, whole = (
        next(e.scores for e in each.tracks[0].ranked if e.run.team == teams[0])["chrf++"]
        for each in (results(contest.task, caller=PUBLIC), results(contest.task))
    )
    assert scored(tmp_path)["chrfpp"] == seen != whole


def test_a_skipped_track_counts_as_it_does_in_the_overall_ranking(original, tmp_path, teams):
    unpacked(original, tmp_path)
    write_lines(tmp_path / "input" / "res" / "bn-en.txt", original.outputs["bn-en", teams[3]])
    mean = next(each.mean for each in results(original.task).overall.teams if each.name == teams[3])
    assert scored(tmp_path)["mean"] == mean


def test_no_submission_is_scored_without_the_column_that_ranks(contest, tmp_path, teams):
    """Codabench sorts such a row first."""
    contest.edit_rules("[scoring]", '[scoring]\nskipped_tracks = "unranked"')
    first = unpacked(contest, tmp_path)["leaderboards"][0]["columns"][0]["key"]
    write_lines(tmp_path / "input" / "res" / "bn-en.txt", contest.outputs["bn-en", teams[0]])
    with pytest.raises(SystemExit, match="no file for ta-en"):
        scored(tmp_path)
    assert not (tmp_path / "output").exists()
    write_lines(tmp_path / "input" / "res" / "ta-en.txt", contest.outputs["ta-en", teams[0]])
    assert scored(tmp_path)[first] == results(contest.task).overall.teams[0].mean


@pytest.mark.parametrize("shown", ["published", "partial"])
def test_the_organizer_is_told_to_score_only_each_teams_newest_run(contest, tmp_path, shown):
    """Force_Last keeps the run that was scored last, and Codabench lists the oldest last."""
    contest.edit_rules('show_scores = "published"', f'show_scores = "{shown}"')
    assert unpacked(contest, tmp_path)["leaderboards"][0]["submission_rule"] == "Force_Last"
    steps = (tmp_path / "bundle" / "README.md").read_text("utf-8")
    assert "run **only each team's newest submission**" in steps


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "holds no translation"),
        ({"bn-en.txt": 39}, "bn-en.txt has 39 lines"),
        ({"bn-en.txt": 40, "second.txt": 40}, "second.txt names no track"),
        ({"a/bn-en.txt": 40, "b/bn-en.txt": 40}, "both for bn-en"),
    ],
)
def test_a_bad_submission_fails_with_its_reason(original, tmp_path, teams, files, message):
    unpacked(original, tmp_path)
    for name, count in files.items():
        write_lines(tmp_path / "input" / "res" / name, original.outputs["bn-en", teams[0]][:count])
    with pytest.raises(SystemExit, match=message):
        scored(tmp_path)
    assert not (tmp_path / "output").exists()


def test_a_crash_quotes_nothing(original, tmp_path, teams, monkeypatch):
    def crash(references, **options):
        raise KeyError(references)

    unpacked(original, tmp_path)
    write_lines(tmp_path / "input" / "res" / "bn-en.txt", original.outputs["bn-en", teams[0]])
    monkeypatch.setattr(codabench_scorer, "Scorer", crash)
    with pytest.raises(SystemExit, match=r"^Error: [\w ]+ failed \(KeyError\)\. Tell [\w ]+\.$"):
        scored(tmp_path)
