import os
import subprocess
import sys

CALLEE = """
from hmnet._util.jit import kernel
OFFSET = {offset}

@kernel
def scaled(x):
    return {factor} * x
"""
CALLER = """
from callee import OFFSET, scaled
from hmnet._util.jit import kernel

@kernel
def total(x):
    return scaled(x) + OFFSET

print(total(1), sum(total.stats.cache_hits.values()))
"""
ALLOCATING = """
import sys
import numpy as np
from hmnet._util.jit import kernel

@kernel
def largest(size):
    if size == 0:
        raise ValueError("empty")
    return np.sqrt(np.arange(size))[-1]

print(largest(5))
try:
    largest(0)
except ValueError as error:
    print(error, "numba.np.polynomial" in sys.modules)
"""


def run(folder, factor, offset, **environment):
    (folder / "callee.py").write_text(CALLEE.format(factor=factor, offset=offset))
    (folder / "caller.py").write_text(CALLER)
    command = [sys.executable, "-B", "-c", "import caller"]
    value, cache_hits = subprocess.check_output(command, cwd=folder, env=os.environ | environment).split()
    return int(value), int(cache_hits)


def test_a_cached_kernel_follows_the_kernels_and_constants_that_it_imports(tmp_path):
    assert run(tmp_path, factor=2, offset=10) == (12, 0)
    assert run(tmp_path, factor=2, offset=10) == (12, 1)
    assert run(tmp_path, factor=3, offset=20) == (23, 0)


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    blocked = tmp_path / "__pycache__"
    blocked.touch()  # not even root can make a folder below a file
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked / "below"))
    assert run(tmp_path, factor=2, offset=10, **nowhere) == (12, 0)


def test_a_cached_kernel_that_allocates_and_raises_runs_without_the_compiler(tmp_path):
    (tmp_path / "allocating.py").write_text(ALLOCATING)
    command = [sys.executable, "-B", "-c", "import allocating"]
    outputs = [subprocess.check_output(command, cwd=tmp_path, text=True).split() for _ in range(2)]
    assert outputs == [["2.0", "empty", "True"], ["2.0", "empty", "False"]]
