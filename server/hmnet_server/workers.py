"""Threads for decoding. Live streams have their own, which the operating system runs before the others."""

import asyncio
import os
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

import anyio

from hmnet.audio.files import Recording
from hmnet.options import Options
from hmnet.pipeline.recordings import recording_events
from hmnet.recognizer import Recognizer
from hmnet.results import Event

Value = TypeVar("Value")
_BATCH_NICENESS = 8  # a seventh of a contested core; any lower, and other programs would bring uploads to a halt


class Workers:
    def __init__(self, count: int) -> None:
        self._count = count
        self.live = ThreadPoolExecutor(count, "live")
        self.batch = ThreadPoolExecutor(count, "batch", _yield_to_streams)
        self.spare = ThreadPoolExecutor(max(count - 1, 1), "spare", _yield_to_streams)  # to work ahead in long uploads
        # Loading a model or compiling a grammar cannot be done in slices, so it must not hold up either kind.
        self.setup = ThreadPoolExecutor(2 * count, "setup", _yield_to_streams)

    def recognition(self, recognizer: Recognizer, options: Options) -> Callable[[Recording], Iterator[list[Event]]]:
        return partial(recording_events, recognizer.model, options=options, jobs=self._count, pool=self.spare)

    def close(self) -> None:
        for pool in (self.live, self.batch, self.spare, self.setup):
            pool.shutdown(wait=False, cancel_futures=True)


class Meter:
    """Runs one request's work on the workers, and adds up its CPU time."""

    def __init__(self) -> None:
        self.cpu_seconds = 0.0

    async def run(self, pool: ThreadPoolExecutor, work: Callable[[], Value]) -> Value:
        """If cancelled, wait for work that has begun: it may be using a file that is about to be closed."""
        future = pool.submit(self._timed, work)
        try:
            return await asyncio.wrap_future(future)
        except asyncio.CancelledError:
            if not future.cancel():
                with anyio.CancelScope(shield=True):
                    await asyncio.wait([asyncio.wrap_future(future)])
            raise

    def _timed(self, work: Callable[[], Value]) -> Value:
        started = time.thread_time()
        try:
            return work()
        finally:
            self.cpu_seconds += time.thread_time() - started


def _yield_to_streams() -> None:
    if sys.platform == "linux":  # elsewhere a priority belongs to the whole process
        os.nice(_BATCH_NICENESS)
