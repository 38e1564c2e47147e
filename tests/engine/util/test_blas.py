import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from threadpoolctl import ThreadpoolController

from hmnet._util.blas import one_thread


def test_every_thread_in_turn_gets_one_blas_thread_and_gives_the_others_back():
    np.ones((2, 2)) @ np.ones((2, 2))
    blas = ThreadpoolController().select(user_api="blas")

    def fewest():
        return min(library.num_threads for library in blas.lib_controllers)

    def inside():
        with one_thread:
            return fewest()

    before = fewest()
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        assert [pool.submit(inside).result() for pool in (first, second)] == [1, 1]
    assert fewest() == before


def test_the_command_starts_blas_with_one_thread():
    script = "import hmnet_cli.main, numpy, threadpoolctl; print(threadpoolctl.threadpool_info()[0]['num_threads'])"
    environment = {name: value for name, value in os.environ.items() if not name.endswith("NUM_THREADS")}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment).strip() == b"1"
