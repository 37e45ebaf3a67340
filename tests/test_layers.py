"""The shape of the package: imports run one way, and light commands stay light."""

import ast
import graphlib
import re
import subprocess
import sys
import tomllib
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FOLDERS = {
    "kit": "mtkit",
    "baselines": "mtkit.baselines",
    "metrics": "mtkit.metrics",
    "leaderboard": "mtkit.leaderboard",
}
# From the top down. `kit` stands for the modules that lie directly in it.
LAYERS = [
    "kit/cli", "kit/demo", "leaderboard", "kit", "kit/report", "kit/render", "kit/training",
    "kit/ranking", "kit/human", "kit/submissions", "kit/corpora", "kit/task", "kit/store",
    "kit/scoring", "kit/formats", "baselines", "metrics", "kit/base",
]  # fmt: skip
TREES = {
    path.relative_to(ROOT): ast.parse(path.read_text("utf-8"))
    for folder in FOLDERS
    for path in (ROOT / folder).rglob("*.py")
}


def dotted(path):
    return ".".join([FOLDERS[path.parts[0]], *path.with_suffix("").parts[1:]])


MODULES = {dotted(path).removesuffix(".__init__"): path for path in TREES}


def layer_of(path):
    return "/".join(path.parent.parts[: 2 if path.parts[0] == "kit" else 1])


def imports(path):
    """Each import, inside functions too, as its full name and whether it is written as relative."""
    for node in ast.walk(TREES[path]):
        if isinstance(node, ast.Import):
            yield from ((alias.name, False) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = dotted(path).rpartition(".")[0]
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from ((f"{module}.{alias.name}", node.level > 0) for alias in node.names)


def module_of(name):
    return MODULES.get(name) or MODULES.get(name.rpartition(".")[0])


def imported_modules(path):
    return {module_of(name) for name, _ in imports(path)} - {None, path}


def test_every_module_is_in_a_layer():
    assert {layer_of(path) for path in TREES} == set(LAYERS)
    loose = {path.stem for path in TREES if layer_of(path) == "kit"}
    assert loose == {"__init__", "__main__", "client", "serving"}


def test_imports_run_down_the_layers():
    upward = [
        f"{path} imports {imported}"
        for path in TREES.keys() - {Path("kit/__main__.py")}
        for imported in imported_modules(path)
        if LAYERS.index(layer_of(imported)) < LAYERS.index(layer_of(path))
    ]
    assert upward == []


def test_no_modules_import_each_other():
    graphlib.TopologicalSorter({path: imported_modules(path) for path in TREES}).prepare()


def test_imports_across_the_four_folders_begin_with_mtkit():
    wrong = [
        f"{path}: {name}"
        for path in TREES
        for name, relative in imports(path)
        if name.partition(".")[0] in FOLDERS
        or (relative and module_of(name).parts[0] != path.parts[0])
    ]
    assert wrong == []


def test_only_the_command_line_names_a_flag():
    naming = [
        f"{path}:{node.lineno}"
        for path, tree in TREES.items()
        for node in ast.walk(tree)
        if layer_of(path) != "kit/cli"
        and isinstance(node, ast.Constant)
        and re.search(r"(^|[\s(`])--[a-z]{2}", str(node.value))
    ]
    assert naming == []


def test_torch_stays_with_the_models():
    homes = ("baselines/neural", "baselines/pretrained", "metrics/learned")
    strays = [
        str(path)
        for path in TREES
        for name, _ in imports(path)
        if name.partition(".")[0] == "torch" and not any(map(path.is_relative_to, homes))
    ]
    assert strays == []


def test_every_file_is_in_the_wheel():
    setup = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]
    found = {
        ".".join([name, *path.parent.relative_to(ROOT / folder).parts])
        for name, folder in setup["package-dir"].items()
        for path in (ROOT / folder).rglob("*.py")
    }
    assert found == set(setup["packages"])
    shipped = ["*.py", "__pycache__/*", ".*", *setup["package-data"]["*"]]
    paths = (path for name in setup["package-dir"].values() for path in (ROOT / name).rglob("*"))
    assert [path for path in paths if path.is_file() and not any(map(path.match, shipped))] == []


@pytest.mark.parametrize(
    ("program", "unwanted"),
    [
        ("import mtkit.cli.main", {"numpy", "pydantic", "pandas", "torch", "streamlit"}),
        ("import mtkit; mtkit.score(['a b'], ['a b'])", {"pandas", "torch", "streamlit"}),
        ("from mtkit import results", {"numba", "pandas", "torch", "streamlit"}),
    ],
)
def test_heavy_libraries_load_only_when_needed(program, unwanted):
    done = subprocess.run(
        [sys.executable, "-c", f"{program}; import sys; print(*sys.modules)"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert unwanted & set(done.stdout.split()) == set()
