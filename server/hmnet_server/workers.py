"""Threads for decoding. Live streams have their own, which the operating system runs before the others."""

import asyncio
import math
import os
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import partial
from typing import ParamSpec, TypeVar

import anyio

Value = TypeVar("Value")
Arguments = ParamSpec("Arguments")
_SECOND_PASS_NICENESS = 4  # after first passes, whose partials must not wait, and before uploads
_BACKGROUND_NICENESS = 8  # a seventh of a contested core; any lower, and other programs would bring uploads to a halt
_WEIGHT_PER_NICENESS = 1.25  # each step divides a thread's share of a contested core by this


class Workers:
    """One pool of threads for each kind of work, so that no kind queues behind another."""

    def __init__(self, count: int, process_count: int = 1) -> None:
        # Every process has these threads, and together they must take no more from live streams than one's would.
        background = _BACKGROUND_NICENESS + round(math.log(process_count, _WEIGHT_PER_NICENESS))
        self.count = count
        self.live = ThreadPoolExecutor(count, "live")
        self.batch = _lower_priority_pool(count, "batch", background)
        # One call of a second pass takes seconds, and cannot be done in slices.
        self.live_second_pass = _lower_priority_pool(count, "live-second-pass", _SECOND_PASS_NICENESS)
        self.batch_second_pass = _lower_priority_pool(count, "batch-second-pass", background)
        # These work ahead in long uploads.
        self.spare = _lower_priority_pool(max(count - 1, 1), "spare", background)
        # Loading a model or compiling a grammar cannot be done in slices either.
        self.setup = _lower_priority_pool(2 * count, "setup", background)

    def pool_for(self, *, live: bool, slow: bool = False) -> Executor:
        if slow:
            return self.live_second_pass if live else self.batch_second_pass
        return self.live if live else self.batch

    def close(self) -> None:
        for pool in (self.live, self.batch, self.live_second_pass, self.batch_second_pass, self.spare, self.setup):
            pool.shutdown(wait=False, cancel_futures=True)


def _lower_priority_pool(count: int, name: str, niceness: int) -> ThreadPoolExecutor:
    if sys.platform != "linux":  # elsewhere a priority belongs to the whole process
        return ThreadPoolExecutor(count, name)
    # The priority is set, not added to: a thread starts with that of whichever thread made it.
    priority = os.getpriority(os.PRIO_PROCESS, 0) + niceness
    return ThreadPoolExecutor(count, name, partial(os.setpriority, os.PRIO_PROCESS, 0, priority))


class CpuMeter:
    """Runs one request's work on the workers, and adds up its CPU time."""

    def __init__(self) -> None:
        self.cpu_seconds = 0.0
        self._adding = threading.Lock()

    async def run(self, pool: Executor, work: Callable[[], Value]) -> Value:
        """If cancelled, wait for work that has begun: it may be using a file that is about to be closed."""
        future = pool.submit(self.timed, work)
        try:
            return await asyncio.wrap_future(future)
        except asyncio.CancelledError:
            if not future.cancel():
                with anyio.CancelScope(shield=True):
                    await asyncio.wait([asyncio.wrap_future(future)])
            raise

    def timed(self, work: Callable[[], Value]) -> Value:
        started = time.thread_time()
        try:
            return work()
        finally:
            with self._adding:
                self.cpu_seconds += time.thread_time() - started


class MeteredPool(Executor):
    """A pool to lend to the engine, whose work counts on a request's meter."""

    def __init__(self, pool: Executor, meter: CpuMeter) -> None:
        self._pool = pool
        self._meter = meter

    def submit(
        self, work: Callable[Arguments, Value], /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Future[Value]:
        return self._pool.submit(self._meter.timed, partial(work, *args, **kwargs))
