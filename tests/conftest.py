import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings
from playwright.sync_api import expect, sync_playwright

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora."""
    folder = os.environ.get("MTKIT_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set MTKIT_TEST_DATA to the folder of real corpora")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def hub():
    """For tests that download real weights."""
    if not os.environ.get("MTKIT_TEST_MODELS"):
        pytest.skip("set MTKIT_TEST_MODELS=1 to download pretrained models")


@pytest.fixture(scope="session")
def cli():
    """Run the real command. With `fails=True` it must refuse cleanly, without a traceback."""

    def run(*arguments, fails=False, stdin=None, cwd=None, env=None):
        done = subprocess.run(
            [sys.executable, "-m", "mtkit", *map(str, arguments)],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            cwd=cwd,
            env={**os.environ, **(env or {})},
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert (done.returncode != 0) == fails, done.stdout + done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def browser():
    """One Chromium for every test: a thread can run only one Playwright."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("install Chromium to test the pages")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
