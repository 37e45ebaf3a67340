import shutil

import numpy as np
import pytest

from mtkit.base.errors import InputError
from mtkit.corpora.tracks import add_track
from mtkit.human.importing import import_wmt
from mtkit.human.results import human_results, segment_merits
from mtkit.human.rounds import counting_round
from mtkit.submissions.intake import Upload, submit
from mtkit.task import Task
from mtkit.task.roster import rename
from mtkit.task.teams import ORGANIZER


def replay(folder, wmt, pair, test):
    rules = Task.create(folder).folder / "task.toml"
    rules.write_text('name = "WMT21"\n[scoring]\nmetrics = ["chrf++"]\n', "utf-8")
    add_track(folder, pair, test=test)
    task = Task.open(folder)
    for path in (wmt / "system-outputs").glob(f"*.{pair}.*"):
        submit(task, ORGANIZER, Upload(path.name, path.read_bytes(), team=path.name.split(".")[3]))
    import_wmt(task, [wmt / "human" / f"ad-seg-scores-{pair}.csv"])
    return task


def table(path):
    header, *rows = (line.split() for line in path.read_text("utf-8").splitlines())
    return [dict(zip(header, row, strict=True)) for row in rows]


@pytest.fixture(scope="module")
def wmt(data):
    return data / "wmt21-bn-hi"


@pytest.fixture(scope="module")
def tasks(wmt, tmp_path_factory):
    """One direction from XML, with ids, and the other from plain text."""
    folder = tmp_path_factory.mktemp("wmt21")
    shutil.copy(wmt / "sources" / "florestest2021.bn-hi.src.bn", folder / "test.bn")
    shutil.copy(wmt / "references" / "florestest2021.bn-hi.ref.A.hi", folder / "test.hi")
    tests = {"hi-bn": wmt / "florestest2021.hi-bn.all.xml", "bn-hi": folder / "test"}
    return {pair: replay(folder / pair, wmt, pair, str(test)) for pair, test in tests.items()}


@pytest.mark.parametrize("pair", ["hi-bn", "bn-hi"])
def test_the_published_system_means_are_reproduced(tasks, wmt, pair):
    results = human_results(tasks[pair], tasks[pair].track())
    ours = {s.run.team: (s.means["Score"], s.z, s.segments) for s in results.systems}
    assert ours == {
        row["SYS"].rpartition(".")[0]: pytest.approx(
            (float(row["RAW.SCR"]), float(row["Z.SCR"]), int(row["N"])), rel=0, abs=1e-10
        )
        for row in table(wmt / "human" / f"ad-sys-scores-{pair}.csv")
    }
    assert not results.round.simulated
    assert (results.correlations[0].segment_kendall is None) == (pair == "bn-hi")


def test_hindi_to_bangla_falls_into_the_published_clusters(tasks):
    results = human_results(tasks["hi-bn"], tasks["hi-bn"].track())
    assert [system.cluster for system in results.systems] == [1, 1, 1, 1, 2, 2, 2, 2, 3]


def test_ratings_land_on_the_lines_that_were_rated(tasks, wmt):
    """Within each system, chrF follows the ratings on these lines and on no shift of them."""
    task = tasks["hi-bn"]
    results = human_results(task, task.track())
    runs = [system.run for system in results.systems]
    chrf = segment_merits(task, runs, "chrf++", results.round.lines)
    z, segments = np.full(chrf.shape, np.nan), {}
    for row in table(wmt / "human" / "ad-seg-scores-hi-bn.csv"):
        key = row["SID"].split("-")[3], row["SID"].rpartition("_")[2]
        system = [run.team for run in runs].index(row["SYS"].rpartition(".")[0])
        z[system, segments.setdefault(key, len(segments))] = row["Z.SCR"]
    z = np.nan_to_num(z - np.nanmean(z, axis=1, keepdims=True))
    fits = [(z * np.roll(chrf, shift, axis=1)).sum() for shift in range(chrf.shape[1])]
    assert fits[0] > 1.5 * max(fits[1:])


def test_the_other_directions_file_is_refused(tasks, wmt, cli):
    path = wmt / "human" / "ad-seg-scores-bn-hi.csv"
    done = cli("human", "import-wmt", tasks["hi-bn"].folder, path, "--track", "hi-bn", fails=True)
    assert "line 2: a score for bn-hi" in done.stderr


ROWS = [
    f"{team} {n} {50 + n} 0.{n} 1" for team in ("Heron.0", "egret.1", "HUMAN.2") for n in (1, 2)
]


@pytest.mark.parametrize("separator", [" ", "\t", ",", ";"])
def test_any_separator_is_read_and_unknown_systems_are_named(study, tmp_path, separator):
    path = tmp_path / "scores.csv"
    path.write_text("\n".join(["SYS SID RAW.SCR Z.SCR N", *ROWS]).replace(" ", separator), "utf-8")
    assert import_wmt(study.task, [path], simulated=True).skipped == ["HUMAN.2"]
    systems = human_results(study.task, study.track).systems
    assert [(s.run.team, s.means["Score"]) for s in systems] == [("heron", 51.5), ("egret", 51.5)]


def test_a_renamed_team_is_found_by_its_old_name(study, tmp_path):
    rename(study.task, ORGANIZER, "heron", "Heron Lab")
    (path := tmp_path / "scores.csv").write_text("\n".join(["SYS SID RAW.SCR Z.SCR N", *ROWS]))
    assert import_wmt(study.task, [path], simulated=True).skipped == ["HUMAN.2"]


@pytest.mark.parametrize(
    "rows, message",
    [
        ([*ROWS, "egret.1 3 150 0 1"], "line 8: expected"),
        ([*ROWS, "egret.1 3 50 nan 1"], "line 8: expected"),
        ([*ROWS, ROWS[0]], "line 8: .* on line 2"),
        ([*ROWS, "egret.7 1 50 0 1"], "one team's"),
        (ROWS[4:], "the track's teams are"),
        ([f"egret.1 {n} 50 0 1" for n in range(61)], "61 segments"),
        ([f"{team} {team}{n} 50 0 1" for team in ("heron", "egret") for n in (1, 2)], "in common"),
        ([], "no scores"),
    ],
)
def test_a_faulty_file_changes_nothing(study, tmp_path, rows, message):
    path = tmp_path / "scores.csv"
    path.write_text("\n".join(["SYS SID RAW.SCR Z.SCR N", *rows]), "utf-8")
    with pytest.raises(InputError, match=message):
        import_wmt(study.task, [path], simulated=True)
    assert counting_round(study.task, study.track) is None
