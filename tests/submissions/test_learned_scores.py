import shutil
from pathlib import Path

import pytest

import mtkit
from mtkit.formats.documents import Document, Layout
from mtkit.formats.text import write_lines
from mtkit.metrics import get_metric
from mtkit.task.metrics import ranked_metric
from mtkit.task.rules import Scoring
from mtkit.task.teams import PUBLIC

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
    assert f"|revision:{revision}|" in done.stdout and str(tmp_path) not in done.stdout
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported and not imported & {"torch", "transformers"}


@pytest.mark.parametrize(
    ("metrics", "titles"),
    [
        (["comet:a/b", "cometkiwi:c/d"], ["COMET", "CometKiwi"]),
        (["comet:a/b", "comet"], ["COMET (a/b)", "COMET"]),
    ],
)
def test_a_title_names_the_model_only_beside_another(metrics, titles):
    scoring = Scoring(metrics=metrics, ranking_metric=metrics[0])
    assert [ranked_metric(name, scoring).title for name in metrics] == titles


def test_scores_come_back_to_a_machine_without_the_model_and_tell_of_cut_text(
    contest, cli, tmp_path
):
    models = shutil.copytree(CHECKPOINTS, tmp_path / "models")
    metric = f"comet:{models.as_posix()}/comet"
    contest.set_rules(scoring=f'metrics = ["chrf++", "{metric}"]\nshow_scores = "partial"')
    for team in "heron", "egret":
        contest.enter(team, 0.3)
    [[first, *rest]] = contest.track.references("test")
    write_lines(contest.track.reference_path("test"), [" ".join([first] * 200), *rest])
    mtkit.rescore(contest.task, slow=False)
    mtkit.rescore(copy := shutil.copytree(contest.folder, tmp_path / "copy"))
    shutil.rmtree(models)
    for options, count in (("--from-copy", copy), 2), ((), 0):
        said = cli("task", "rescore", contest.folder, *options).stdout
        assert f"Runs rescored: {count}. Every score is up to date." in said
    [note] = mtkit.results(contest.folder, "bn-en").tracks[0].notes
    assert "read only the start of" in note and "other runs too: heron" in note
    assert "only the start" not in mtkit.results(contest.folder, caller=PUBLIC).render("json")
