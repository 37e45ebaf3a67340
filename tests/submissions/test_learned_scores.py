import shutil
from pathlib import Path

import pytest

import mtkit
from mtkit.formats.documents import Document, Layout
from mtkit.metrics import get_metric

CHECKPOINTS = Path(__file__).parents[1] / "metrics" / "learned" / "checkpoints"


def test_stored_scores_show_without_the_model_or_torch(contest, cli, tmp_path):
    models = shutil.copytree(CHECKPOINTS, tmp_path / "models")
    metric = f"comet:{models.as_posix()}/comet"
    contest.set_rules(scoring=f'metrics = ["chrf++", "{metric}"]')
    documents = [Document(str(n), attributes={"domain": "ab"[n < 20]}) for n in range(60)]
    contest.track.ids_path("test").write_text(Layout("river", documents).to_json())
    contest.enter("heron", 0.3)
    mtkit.rescore(contest.task)
    revision = get_metric(metric).model_info().revision
    shutil.rmtree(models)
    whole, a, b = (
        mtkit.results(contest.folder, "bn-en", domain=name).tracks[0].entries[0].scores[metric]
        for name in (None, "a", "b")
    )
    assert a != b and whole == pytest.approx((2 * a + b) / 3)
    done = cli("results", contest.folder, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert f"|revision:{revision}|" in done.stdout
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported and not imported & {"torch", "transformers"}
