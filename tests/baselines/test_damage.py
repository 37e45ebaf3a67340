"""Trained models that were damaged, and training on a full disk."""

import json
import shutil
import subprocess
import sys
from random import Random

import pytest

from mtkit import baselines
from mtkit.base.errors import InputError
from mtkit.demo.grammar import generate
from mtkit.formats.text import write_lines

TEXT = baselines.ParallelText(*zip(*generate(200), strict=True))
LANGUAGES = {"source_language": "bn", "target_language": "en"}
TINY = {"steps": 1, "width": 16, "evaluations": 1}
MODELS = {"nearest": {}, "smt": {}, "transformer-subword": TINY}


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for model, overrides in MODELS.items():
        baselines.train(model, TEXT, None, folder / model, overrides=overrides, **LANGUAGES)
    return folder


@pytest.fixture
def copy(originals, tmp_path):
    return lambda model: shutil.copytree(originals / model, tmp_path / model)


def edit_record(model_dir, change):
    record = json.loads((model_dir / "run.json").read_bytes())
    change(record)
    (model_dir / "run.json").write_text(json.dumps(record), encoding="utf-8")


@pytest.mark.parametrize("model", MODELS)
def test_one_changed_byte_or_a_missing_file_is_refused(copy, model):
    model_dir = copy(model)
    free = {"run.json", "weights.json", "log.csv", "curves.png"}
    for path in [path for path in model_dir.iterdir() if path.name not in free]:
        whole = path.read_bytes()
        for place in Random(0).sample(range(len(whole)), 5):
            path.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
            with pytest.raises(InputError, match=f"{path.name} is damaged"):
                baselines.load(model_dir)
        path.unlink()
        with pytest.raises(InputError, match=f"{path.name} is damaged"):
            baselines.load(model_dir)
        path.write_bytes(whole)
    assert baselines.load(model_dir).translate([""]) == [""]


@pytest.mark.parametrize(
    "change",
    [
        lambda record: record["settings"].update(beam=41),
        lambda record: record.update(source_language="be"),
        lambda record: record.update(preset="uddin"),
    ],
)
def test_a_changed_record_is_refused(copy, change):
    edit_record(model_dir := copy("smt"), change)
    with pytest.raises(InputError, match=r"run\.json is damaged"):
        baselines.load(model_dir)


@pytest.mark.parametrize("model", ["smt", "transformer-subword"])
@pytest.mark.parametrize("setting", [{"beam": 0}, {"beam": "wide"}, {"bean": 4}])
def test_bad_settings_are_named_where_no_checksum_covers_them(copy, model, setting):
    def change(record):
        del record["settings_checksum"]
        record["settings"] |= setting

    edit_record(model_dir := copy(model), change)
    with pytest.raises(InputError, match=r"run\.json is damaged \(bea[mn]: "):
        baselines.load(model_dir)


def test_only_smt_needs_its_checksums(copy):
    for model_dir in (nearest := copy("nearest"), smt := copy("smt")):
        edit_record(model_dir, lambda record: record.pop("checksums"))
    assert baselines.load(nearest).translate(TEXT.sources[:1]) == [TEXT.targets[0]]
    with pytest.raises(InputError, match=r"no checksum of model\.safetensors"):
        baselines.load(smt)


@pytest.mark.parametrize("model", ["nearest", "smt"])
def test_a_full_disk_gives_a_message_and_training_can_be_repeated(originals, tmp_path, model):
    resource = pytest.importorskip("resource")
    write_lines(tmp_path / "train.bn", TEXT.sources)
    write_lines(tmp_path / "train.en", TEXT.targets)
    command = ["train", model, "--train=train", "--track=bn-en", "--out=out"]
    done = subprocess.run(
        [sys.executable, "-m", "mtkit", *command],
        cwd=tmp_path,
        capture_output=True,
        encoding="utf-8",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
    )
    assert done.returncode == 1 and done.stderr.startswith("Error: ") and "large" in done.stderr
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["run.json"]
    baselines.train(model, TEXT, None, tmp_path / "out", **LANGUAGES)
    assert baselines.read_record(tmp_path / "out").finished
