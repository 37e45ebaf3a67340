"""Format 1 had one hash for all of a run's scores. Each now stands or falls by itself."""

import zipfile
from pathlib import Path

import pytest

import mtkit
from mtkit.base.refusals import StaleScores
from mtkit.store.connection import writing
from mtkit.task import Task


@pytest.fixture
def task(tmp_path):
    zipfile.ZipFile(Path(__file__).parents[1] / "format1" / "format1.zip").extractall(tmp_path)
    return tmp_path / "task"


def test_scores_that_were_stale_stay_stale(task):
    path = task / "private" / "bn-en" / "test.en"
    path.write_bytes(b"Another " + path.read_bytes())
    with pytest.raises(StaleScores):
        mtkit.results(task, "bn-en")
    assert mtkit.results(task, "en-bn").tracks[0].ranked
    assert {run.phase for run in mtkit.rescore(task, "bn-en").rescored} == {"test"}


def test_one_missing_score_leaves_the_others_valid(task):
    with writing(Task.open(task)) as database:
        database.execute("UPDATE scores SET score = 1")
        database.execute("DELETE FROM scores WHERE metric = 'chrf++'")
    mtkit.rescore(task)
    scores = mtkit.results(task, "bn-en").tracks[0].ranked[0].scores
    assert {metric for metric, score in scores.items() if score != 1} - {"human"} == {"chrf++"}
