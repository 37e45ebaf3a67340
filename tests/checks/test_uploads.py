import io
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import pytest

from mtkit.base.errors import InputError
from mtkit.corpora.tracks import add_track
from mtkit.demo.grammar import generate
from mtkit.formats.text import join_lines, write_lines
from mtkit.store.runs import primary_runs
from mtkit.submissions.upload_names import named_team, named_track, read_path
from mtkit.submissions.uploads import import_uploads
from mtkit.task import Task, Track

TRACKS = [
    Track(Path(), name, *name.split("-")) for name in ("en-ta", "en-te", "en-ml", "ta-te", "ml-en")
]
BANGLA, ENGLISH = zip(*generate(40), strict=True)


def read(path):
    parts = read_path(path, TRACKS)
    track = named_track(parts, TRACKS)
    run = next((part.run for part in parts if part.run), None)
    return named_team(parts, ["Stork", "Ibis", "smt"])[0], track and track.name, run


@pytest.mark.parametrize(
    ("path", "team", "track", "run"),
    [
        ("heron.zip/heron_english-tamil.txt", "heron", "en-ta", None),
        ("heron.zip/heron/heron_Tamil-Telugu_run2.TXT", "heron", "ta-te", 2),
        ("Heron (1).zip/HERON_EN_TA_3.txt", "Heron", "en-ta", 3),
        ("heron - Some Name.zip/out/en-te/final output.txt", "heron", "en-te", None),
        ("Runs (File responses)/heron_en-ta - Some Name.txt", "heron", "en-ta", None),
        ("heron - en-ta.txt", "heron", "en-ta", None),
        ("uploads.zip/heron.zip/English to Malayalam.txt", "heron", "en-ml", None),
        ("drive-download-20300315T1200Z-001.zip/heron_en2ta.txt", "heron", "en-ta", None),
        ("2030-03-15/from the form/heron.eng-tam.run-2.tsv", "heron", "en-ta", 2),
        ("en-ta/heron/run1.txt", "heron", "en-ta", 1),
        ("en-ta_heron_run2.txt", "heron", "en-ta", 2),
        ("heron/transformer_big_en-ta.txt", "heron", "en-ta", None),
        ("heron.zip/smt_en-ta.txt", "heron", "en-ta", None),
        ("heron.zip/heron_tuned_enta.txt", "heron", "en-ta", None),
        ("heron_submission.zip/EnglishTamil.txt", "heron", "en-ta", None),
        ("stork/tuned_en-ta.txt", "Stork", "en-ta", None),
        ("nit_ml_en-ta.txt", "nit_ml", "en-ta", None),
        ("ai-lab_en_ta_primary.txt", "ai-lab", "en-ta", None),
        ("CUET_NLP_2_en-ta.txt", "CUET_NLP_2", "en-ta", None),
        ("final_fantasy_en-ta.txt", "final_fantasy", "en-ta", None),
        ("Dev Team_en-ta.txt", "Dev Team", "en-ta", None),
        ("Tamil Nadu NLP_en-te.txt", "Tamil Nadu NLP", "en-te", None),
        ("team2_en-ta.txt", "team2", "en-ta", None),
        ("বক_en-ta.txt", "বক", "en-ta", None),
        ("smt_en-ta.txt", "smt", "en-ta", None),
        ("system-outputs/rivertest.en-ta.hyp.Heron_v1.2-B.ta", "Heron_v1.2-B", "en-ta", None),
        ("newstest2019.heron-doc.6808.en-ta.sgm", "heron-doc", "en-ta", None),
        ("heron.txt", "heron", None, None),
    ],
)
def test_names(path, team, track, run):
    assert read(path) == (team, track, run)


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("heron_ta-en.txt", "says ta-en"),
        ("heron_english-hindi.txt", "says en-hi"),
        ("heron_Tamil_run2.csv", "no direction"),
        ("en-te/heron_en-ta.txt", "both en-te and en-ta"),
        ("heron_en-ta-te.txt", "could mean"),
        ("heron.zip/egret_en-ta.txt", "'heron' or 'egret'"),
        ("stork.zip/ibis_en-ta.txt", "'Ibis' or 'Stork'"),
        ("heron/egret/en-ta.txt", "could be"),
        ("heron.zip/" + "a " * 200, "limit"),
        ("submission.zip/en-ta.txt", "No team"),
    ],
)
def test_nothing_is_guessed(path, reason):
    with pytest.raises(InputError, match=reason):
        read(path)


@pytest.fixture
def task(tmp_path):
    write_lines(tmp_path / "test.bn", BANGLA)
    write_lines(tmp_path / "test.en", ENGLISH)
    add_track(tmp_path / "t", "bn-en", test=tmp_path / "test")
    return Task.open(tmp_path / "t")


def run(number):
    return join_lines([f"Run {number}.", *ENGLISH[1:]]).encode()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.fixture
def deliver(task, tmp_path):
    def import_files(files, **options):
        for name, content in files.items():
            (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "in" / name).write_bytes(content)
        outcomes = import_uploads(task, [tmp_path / "in"], **options)
        return {Path(outcome.name).name: outcome for outcome in outcomes}

    return import_files


def statuses(outcomes):
    return {name: outcome.status for name, outcome in outcomes.items()}


def primaries(task):
    return {run.team: run.file_name for run in primary_runs(task, task.track().name)}


def test_a_mailbox(task, deliver):
    heron = {
        "heron/heron_bangla-english_run10.txt": run(10),
        "heron/heron_bangla-english_run9.txt": run(9),
        "heron/README.txt": b"Two runs.",
        "__MACOSX/heron/._heron_bangla-english_run9.txt": b"\0",
    }
    files = {
        "heron.zip": zipped(heron),
        "friday/egret_Bangla_run1.txt": run(1),
        "stork_bn-en.txt": run(2)[:200],
        "ibis.zip": zipped(heron)[:100],
        "crane_bn-en.pdf": b"%PDF-1.4",
        ".DS_Store": b"\0",
    }
    outcomes = deliver(files)
    assert statuses(outcomes) == {
        "heron_bangla-english_run9.txt": "scored",
        "heron_bangla-english_run10.txt": "scored",
        "egret_Bangla_run1.txt": "scored",
        "README.txt": "skipped",
        "stork_bn-en.txt": "refused",
        "ibis.zip": "refused",
        "crane_bn-en.pdf": "refused",
    }
    ranked = {"heron": "heron_bangla-english_run10.txt", "egret": "egret_Bangla_run1.txt"}
    assert primaries(task) == ranked
    assert "damaged" in outcomes["ibis.zip"].reason
    again = {name: s.replace("scored", "duplicate") for name, s in statuses(outcomes).items()}
    assert statuses(deliver({})) == again
    assert primaries(task) == ranked


def test_a_name_chooses_the_primary_run_once(task, deliver, tmp_path):
    deliver({"heron_primary.txt": run(1), "heron_run2_unconstrained.txt": run(2)})
    assert primaries(task) == {"heron": "heron_primary.txt"}
    (chosen,) = import_uploads(task, [tmp_path / "in/heron_run2_unconstrained.txt"], primary=True)
    assert not chosen.receipt.run.constrained
    deliver({})
    assert primaries(task) == {"heron": "heron_run2_unconstrained.txt"}


@pytest.mark.parametrize(
    ("earlier", "later", "primary"),
    [
        ("heron_run2.txt", "heron_run1.txt", "heron_run2.txt"),
        ("heron_run1.txt", "heron_run2.txt", "heron_run2.txt"),
        ("heron/run2/out.txt", "heron/run1/final.txt", "out.txt"),
        ("heron.txt", "heron_contrastive.txt", "heron.txt"),
        ("heron_contrastive2.txt", "heron_run1.txt", "heron_run1.txt"),
    ],
)
def test_two_imports_rank_what_one_would(task, deliver, earlier, later, primary):
    deliver({earlier: run(1)})
    outcome = deliver({later: run(2)})[Path(later).name]
    assert primaries(task) == {"heron": primary}
    assert outcome.receipt.run.primary == (Path(later).name == primary)


def test_a_mended_first_run_sent_alone_does_not_displace_the_second(task, deliver, tmp_path):
    deliver({"heron_run1.txt": run(1)[:200], "heron_run2.txt": run(2)})
    (tmp_path / "heron_run1.txt").write_bytes(run(1))
    import_uploads(task, [tmp_path / "heron_run1.txt"])
    assert primaries(task) == {"heron": "heron_run2.txt"}
    deliver({"heron_run3.txt": run(3)})
    assert primaries(task) == {"heron": "heron_run3.txt"}


def test_a_last_run_that_repeats_the_first_is_primary(task, deliver):
    deliver({"heron_run1.txt": run(1), "heron_run2.txt": run(2), "heron_run3.txt": run(1)})
    assert primaries(task) == {"heron": "heron_run3.txt"}


def test_contrastive_runs_do_not_use_up_the_main_runs_quota(task, deliver):
    rules = task.folder / "task.toml"
    text = rules.read_text("utf-8").replace("[phases.test]", "[phases.test]\nruns_per_team = 1")
    rules.write_text(text, encoding="utf-8")
    deliver({"heron.txt": run(1), "heron_contrastive.txt": run(2)})
    assert primaries(task) == {"heron": "heron.txt"}


@pytest.mark.parametrize(
    ("path", "team"),
    [
        ("Lost in Translation.zip/en-ta.txt", "Lost in Translation"),
        ("en-ta_lost_in_translation_final.txt", "Lost in Translation"),
        ("heron_data_en-ta_run2.txt", "Heron Data"),
        ("heron_final_en-ta.txt", "Heron"),
        ("Heron - Tamil Lab.zip/en-te.txt", "Heron - Tamil Lab"),
        ("Big Data.zip/smt_en-ta.txt", "Big Data"),
    ],
)
def test_a_registered_name_is_never_cut_short(path, team):
    registered = ["Lost in Translation", "Heron", "Heron Data", "Heron - Tamil Lab", "Big Data"]
    assert named_team(read_path(path, TRACKS), registered)[0] == team


def test_rivals_and_lookalikes_are_reported(task, deliver):
    names = ["a/heron_bn-en_run1", "b/heron_bn-en_Run1", "egret_1", "egret_2", "ibis_tuned"]
    names += ["ibis", "team_1", "team_2", "ibis_lab/run1"]
    outcomes = deliver({f"{name}.txt": run(number) for number, name in enumerate(names)})
    assert list(statuses(outcomes).values()).count("refused") == 5
    assert set(primaries(task)) == {"ibis", "ibis_lab", "team_1", "team_2"}


def test_a_second_download_is_the_later_run(task, deliver):
    deliver({"heron (1).txt": run(2), "heron.txt": run(1)})
    assert primaries(task) == {"heron": "heron (1).txt"}


def test_what_the_organizer_says_beats_a_lone_files_name(task, tmp_path):
    (tmp_path / "egret_en-ta.zip").write_bytes(zipped({"a.txt": run(1), "notes.md": b"Hello"}))
    paths = [tmp_path / "egret_en-ta.zip"]
    outcomes = import_uploads(task, paths, team="heron", track="bn-en")
    assert [(each.status, each.team) for each in outcomes] == [
        ("scored", "heron"),
        ("skipped", None),
    ]


def test_only_a_stated_time_meets_the_deadline(task, deliver):
    rules = task.folder / "task.toml"
    text = rules.read_text("utf-8").replace("[phases.test]", "[phases.test]\ncloses = 2020-01-01")
    rules.write_text(text, encoding="utf-8")
    late = deliver({"heron.txt": run(1)}, received_at=datetime(2020, 1, 3, tzinfo=UTC))
    assert "closed" in late["heron.txt"].reason
    assert statuses(deliver({})) == {"heron.txt": "scored"}


def test_the_tasks_own_files_are_not_uploads(task):
    (task.folder / "heron.txt").write_bytes(run(1))
    assert [each.team for each in import_uploads(task, [task.folder])] == ["heron"]


def test_a_missing_path_stops_everything(task, tmp_path):
    with pytest.raises(InputError, match="no such file"):
        import_uploads(task, [tmp_path / "test.en", tmp_path / "gone"], team="heron")
    assert not primaries(task)


@pytest.mark.parametrize(
    ("path", "track"),
    [
        ("heron_en-ur.txt", "en-ur"),
        ("heron_EN_UR_Latn_run2.txt", "en-ur_latn"),
        ("en-ur_latn/heron.txt", "en-ur_latn"),
        ("heron_en-mni_mtei.txt", "en-mni_mtei"),
        ("heron_english-manipuri.txt", "en-mni_mtei"),
    ],
)
def test_a_track_with_a_script_is_found_by_its_name_or_its_languages(path, track):
    names = ("en-ur", "en-ur_latn", "en-mni_mtei")
    tracks = [Track(Path(), name, *name.split("-")) for name in names]
    parts = read_path(path, tracks)
    assert (named_team(parts, [])[0], named_track(parts, tracks).name) == ("heron", track)
