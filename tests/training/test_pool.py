import os
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from hmnet import HmnetError
from hmnet_training.cluster import connect
from hmnet_training.jobs import each, local_worker_count, workers
from serving import wait_until


def test_results_come_in_order_and_only_a_few_calls_run_ahead():
    taken = []
    with workers(2):
        results = each(abs, (taken.append(number) or -number for number in range(50)))
        assert (next(results), len(taken)) == (0, 5)
        assert list(results) == list(range(1, 50))


def test_workers_that_join_a_cluster_later_are_kept_busy_and_do_not_count_as_local(tmp_path):
    local_cluster, taken = pytest.importorskip("distributed").LocalCluster, []
    with (
        local_cluster(
            n_workers=1, threads_per_worker=1, processes=False, protocol="tcp", dashboard_address=None
        ) as dask,
        connect(dask.scheduler_address, tmp_path) as cluster,
        workers(2, cluster),
    ):
        dask.scale(3)
        dask.wait_for_workers(3, 60)
        results = each(abs, (taken.append(number) or -number for number in range(10)))
        assert (next(results), len(taken), local_worker_count()) == (0, 7, 2)
        assert list(results) == list(range(1, 10))


def test_a_worker_that_dies_is_an_error_that_says_what_to_do():
    with pytest.raises(HmnetError, match="a worker died"), workers(2):
        list(each(os._exit, [1]))


def test_an_interrupt_does_not_wait_for_calls_in_hand():
    def interrupted():
        with workers(2):
            next(each(time.sleep, [0, 3600, 3600]))
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    with workers(2):
        assert list(each(abs, [-1, -2])) == [1, 2]


BUSY_PARENT = """
import time
from hmnet_training.jobs import each, workers

def work(seconds):
    print("busy", flush=True)
    time.sleep(seconds)

with workers(2):
    list(each(work, [3600, 3600]))
"""


def test_busy_workers_leave_when_their_parent_is_killed():
    with subprocess.Popen([sys.executable, "-c", BUSY_PARENT], stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        children = psutil.Process(parent.pid).children()
        parent.kill()

    def running():
        alive = []
        for child in children:
            with suppress(psutil.NoSuchProcess):
                if child.status() != psutil.STATUS_ZOMBIE:
                    alive.append(child)
        return alive

    try:
        assert len(children) >= 2
        wait_until(lambda: not running())
    finally:
        for child in running():
            child.kill()
