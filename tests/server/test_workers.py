import asyncio
import os
import sys
import time

import pytest

from hmnet_server.workers import CpuMeter, MeteredPool, Workers


@pytest.fixture
def workers():
    pools = Workers(2)
    yield pools
    pools.close()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux gives threads priorities of their own")
def test_a_spare_thread_has_the_priority_of_the_batch_thread_that_started_it(workers):
    batch = workers.batch.submit(os.nice, 0).result()
    spare = workers.batch.submit(lambda: workers.spare.submit(os.nice, 0).result()).result()
    assert spare == batch == min(os.nice(0) + 8, 19)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux gives threads priorities of their own")
def test_the_uploads_of_four_processes_weigh_as_much_as_those_of_one():
    workers = Workers(2, process_count=4)
    assert workers.batch.submit(os.nice, 0).result() == min(os.nice(0) + 14, 19)
    assert workers.live.submit(os.nice, 0).result() == os.nice(0)
    workers.close()


def test_cpu_time_is_metered_on_every_thread_and_waiting_is_not(workers):
    def compute():
        until = time.thread_time() + 0.05
        while time.thread_time() < until:
            pass

    def work():
        compute()
        MeteredPool(workers.spare, meter).submit(compute).result()
        time.sleep(0.2)

    meter = CpuMeter()
    asyncio.run(meter.run(workers.batch, work))
    assert 0.1 <= meter.cpu_seconds < 0.2
