import os
import subprocess
import sys

import numba
import numpy
import pytest

from mtkit.base import jit
from mtkit.metrics import score

MODULE = """
from mtkit.base.jit import kernel

@kernel
def double(number):
    return 2 * number

print(double(21))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="moves the user's cache with XDG_CACHE_HOME")
def test_a_read_only_install_compiles_once_and_says_so(tmp_path):
    (tmp_path / "doubling.py").write_text(MODULE, encoding="utf-8")
    # A file in the folder's place stops even root from writing there.
    (tmp_path / "__pycache__").touch()

    def run(cache):
        environment = {**os.environ, "XDG_CACHE_HOME": str(tmp_path / cache), "NUMBA_CACHE_DIR": ""}
        command = [sys.executable, tmp_path / "doubling.py"]
        done = subprocess.run(command, env=environment, capture_output=True, check=True, text=True)
        assert done.stdout == "42\n"
        return done.stderr.count("Compiling")

    assert [run("cache"), run("cache"), run("__pycache__/unwritable")] == [1, 0, 1]


def test_kernels_can_do_without_reference_counting():
    with pytest.raises(numba.TypingError):  # Nothing can be allocated without it.
        jit.kernel(_nrt=False)(lambda: numpy.zeros(1))()


def test_cached_kernels_load_without_the_compiler():
    script = """
import sys, mtkit
assert round(mtkit.score(["the cat sat on mats"], ["the cats sat on mats"])["wer"].score) == 20
print("numba.np.arraymath" in sys.modules)
"""
    score(["cat"], ["cats"])  # This fills the cache.
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert done.stdout.strip() == b"False"
