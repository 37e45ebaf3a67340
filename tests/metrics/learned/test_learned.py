"""The expected scores are the real packages' own: see make_checkpoints.py."""

import json
import shutil
import sys
import threading
from fractions import Fraction
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
import torch
from huggingface_hub import constants

import mtkit
from mtkit.formats.text import write_lines
from mtkit.metrics import get_metric
from mtkit.metrics.learned import encoder
from mtkit.metrics.learned.hub import Checkpoint

FOLDER = Path(__file__).parent / "checkpoints"
EXPECTED = json.loads((FOLDER / "expected.json").read_text("utf-8"))
SOURCES, HYPOTHESES, *REFERENCES = map(list, zip(*EXPECTED["segments"], strict=True))
BERTSCORE = f"bertscore:{FOLDER / 'encoder'}#2"
COMMIT = "0123456789abcdef" * 2 + "01234567"


def scored(metric, references=REFERENCES, hypotheses=HYPOTHESES):
    return mtkit.score(hypotheses, references, source=SOURCES, metrics=[metric])[metric]


@pytest.fixture
def copy(tmp_path):
    """Checkpoints that no metric has loaded."""
    return shutil.copytree(FOLDER, tmp_path / "models")


@pytest.fixture
def mock_hub(tmp_path, monkeypatch):
    """A Hub on this machine with `open/encoder` and `gated/any`. Yields the requests."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append(self.path)
            path = FOLDER / "encoder" / self.path.rpartition("/")[2]
            body = path.read_bytes() if path.is_file() else b""
            body = b"---\nlicense: cc-by-nc-4.0\n---\n# Card" if path.name == "README.md" else body
            status, error = (200, "") if body else (404, "EntryNotFound")
            if "/open/" not in self.path:
                refusals = {"gated": (401, "GatedRepo"), "closed": (403, "")}
                status, error = refusals.get(self.path.split("/")[1], (404, "RepoNotFound"))
            self.send_response(status)
            headers = {
                "X-Error-Code": error,
                "X-Repo-Commit": COMMIT,
                "ETag": sha1(body).hexdigest(),
            }
            for key, value in (headers | {"Content-Length": len(body)}).items():
                self.send_header(key, value)
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_GET = do_HEAD

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        address = f"http://127.0.0.1:{server.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        yield requests
        server.shutdown()


def test_comet_equals_the_package_and_averages_references():
    expected = np.array(EXPECTED["scores"]["comet"])
    assert expected.std(axis=1).min() > 0.01
    for references, wanted in (REFERENCES[0], expected[0]), (REFERENCES, expected.mean(axis=0)):
        score = scored(f"comet:{FOLDER / 'comet'}", references)
        assert score.statistics[:, 0] == pytest.approx(wanted, abs=1e-5)
        assert score.score == pytest.approx(100 * wanted.mean(), abs=1e-3)
    assert np.flatnonzero(score.statistics[:, 1]).tolist() == [6, 7, 8]


@pytest.mark.parametrize(
    ("name", "cut"), [("kiwi", [6, 7, 9]), ("kiwi-xl", [6, 7, 9]), ("referenceless", [6, 7])]
)
def test_cometkiwi_equals_the_package(name, cut):
    score = scored(f"cometkiwi:{FOLDER / name}", None)
    assert np.std(EXPECTED["scores"][name][0]) > 0.001
    assert score.statistics[:, 0] == pytest.approx(EXPECTED["scores"][name][0], abs=1e-5)
    assert np.flatnonzero(score.statistics[5:, 1]).tolist() == [each - 5 for each in cut]


def test_bertscore_equals_the_package():
    score = scored(BERTSCORE)
    precision, recall, f1 = EXPECTED["scores"]["bertscore"]
    assert pytest.approx(np.array([f1, precision, recall]), abs=1e-5) == score.statistics[:, :3].T
    assert score.details["truncated"] == 2


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("bertscore", [0.9648505, 0.9730788]),
        ("bertscore:google-bert/bert-base-multilingual-cased", [0.8741561, 0.8916631]),
    ],
)
def test_bertscore_equals_the_package_with_real_weights(hub, name, expected):
    score = mtkit.score(HYPOTHESES[:2], REFERENCES[0][:2], metrics=[name])[name]
    assert score.statistics[:, 0] == pytest.approx(expected, abs=1e-5)
    assert get_metric(name).model_info().licence in {"mit", "apache-2.0"}


@pytest.mark.parametrize(
    "metric", ["comet:{}/comet", "cometkiwi:{}/kiwi", "bertscore:{}/encoder#2"]
)
def test_only_unseen_text_is_encoded(copy, metric):
    metric, rows = metric.format(copy), []
    scored(metric)
    get_metric(metric).model.encoder.network.register_forward_hook(
        lambda _, __, output: rows.append(len(output.last_hidden_state))
    )
    scored(metric, hypotheses=["নদী", *HYPOTHESES[1:]])
    assert rows == [1]


def test_the_cache_is_bounded_and_changes_no_score(copy, monkeypatch):
    monkeypatch.setattr(encoder, "CACHE_BYTES", 10_000)
    monkeypatch.setattr("mtkit.metrics.learned.metric._SEGMENTS_AT_ONCE", 3)
    metric = f"bertscore:{copy}/encoder#2"
    assert scored(metric).statistics[:, 0] == pytest.approx(
        EXPECTED["scores"]["bertscore"][2], abs=1e-5
    )
    kept = get_metric(metric).model.encoder._cache.values()
    assert 0 < sum(vectors.untyped_storage().nbytes() for vectors, _ in kept) < 10_000


def test_the_command_reports_truncated_text_and_nothing_else(cli, tmp_path):
    for name, lines in ("src", SOURCES), ("hyp", HYPOTHESES):
        write_lines(tmp_path / name, lines)
    done = cli(
        "score", "hyp", "--src", "src", "-m", f"cometkiwi:{FOLDER}/referenceless", cwd=tmp_path
    )
    *others, warning = done.stderr.splitlines()
    assert all(line.startswith("Warning: hyp") for line in others)
    assert warning.startswith("Warning: hyp") and "only the start of 2 segments" in warning


def test_a_folders_revision_follows_its_weights(copy):
    checkpoint = Checkpoint(str(copy / "comet"))
    assert checkpoint.revision == Checkpoint(str(FOLDER / "comet")).revision
    signature = f"comet|nrefs:2|model:comet|revision:{checkpoint.revision}|rules:1.1"
    assert {scored(f"comet:{home}/comet").signature for home in (copy, FOLDER)} == {signature}
    before = checkpoint.revision
    shutil.copy(copy / "kiwi/checkpoints/model.ckpt", copy / "comet/checkpoints")
    assert checkpoint.revision != before


def test_a_model_from_the_hub_gives_its_revision_and_licence(mock_hub):
    name = "bertscore:open/encoder#2"
    scorer = mtkit.Scorer(REFERENCES, metrics=[name])
    assert get_metric(name).model_info() == ("open/encoder", "", "") and not mock_hub
    score = scorer.score(HYPOTHESES)[name]
    assert score.score == pytest.approx(scored(BERTSCORE).score)
    assert f"|model:open/encoder|revision:{COMMIT}|layer:2|" in score.signature
    assert scorer.signatures[name] == score.signature
    mock_hub.clear()
    assert get_metric(name).model_info() == ("open/encoder", COMMIT, "cc-by-nc-4.0")
    assert scored("bertscore:open/encoder#3").score != score.score
    assert not mock_hub


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        ("comet:gated/any", "gated. Accept its terms at https://huggingface.co/gated/any"),
        ("comet:nobody/any", "neither a folder nor a model"),
        ("comet:./no/such/folder", "neither a folder nor a model"),
        ("comet:closed/any", "could not be downloaded .403"),
        ("comet:open/encoder", "has no hparams.yaml"),
        ("comet:{}/encoder", "has no hparams.yaml"),
        ("comet:{}/kiwi", "Name it as cometkiwi:"),
        ("cometkiwi:{}/comet", "Name it as comet:"),
        ("bertscore:{}/encoder", "needs the number of a layer"),
        ("bertscore:{}/encoder#4", "from 1 to 3"),
        ("bertscore:{}/encoder-xl#2", "did not load.*safetensors"),
    ],
)
def test_a_wrong_model_gets_one_message(mock_hub, metric, message):
    with pytest.raises(mtkit.InputError, match=message):
        scored(metric.format(FOLDER))


def test_an_incomplete_model_is_refused(copy):
    saved = torch.load(path := copy / "comet/checkpoints/model.ckpt", weights_only=True)
    del saved["state_dict"]["encoder.model.encoder.layer.1.output.dense.weight"]
    torch.save(saved, path)
    with pytest.raises(mtkit.InputError, match="its weights are not those of"):
        scored(f"comet:{copy}/comet")
    for path in [*copy.glob("encoder/tokenizer.json"), *copy.glob("encoder/*.model")]:
        path.unlink()
    with pytest.raises(mtkit.InputError, match="has no tokenizer"):
        scored(f"bertscore:{copy}/encoder#2")


def test_nothing_is_unpickled(copy):
    torch.save({"state_dict": Fraction(1, 2)}, copy / "comet/checkpoints/model.ckpt")
    with pytest.raises(mtkit.InputError, match="contains Python objects"):
        scored(f"comet:{copy}/comet")


@pytest.mark.parametrize("metric", ["comet:{}/comet", "bertscore:{}/encoder#2"])
def test_no_kernel_comes_from_the_hub(copy, mock_hub, metric):
    for path in copy.rglob("config.json"):
        named = {"attn_implementation": "kernels-community/attention"}
        path.write_text(json.dumps(json.loads(path.read_bytes()) | named))
    network = get_metric(metric.format(copy)).model.encoder.network
    assert (network.config._attn_implementation, network.use_kernels) == ("sdpa", False)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(mtkit.InputError, match=r'needs transformers.*pip install .* "peft>'):
        scored("comet")
