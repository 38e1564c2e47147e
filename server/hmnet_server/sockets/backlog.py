"""A stream's finished segments that wait for a worker, while its first pass goes on."""

import asyncio
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor
from functools import partial
from typing import Generic, TypeVar

from hmnet.pipeline.finished import FinishedSegment
from hmnet_server.workers import CpuMeter

Value = TypeVar("Value")


class Backlog(Generic[Value]):
    """Works on one segment at a time, so that results keep their order and a stream takes at most one worker."""

    def __init__(self, meter: CpuMeter, on_ready: Callable[[], None]) -> None:
        self._meter = meter
        self._on_ready = on_ready
        self._one_at_a_time = asyncio.Lock()  # it is granted in the order of asking
        self._tasks = deque[asyncio.Task[Value]]()

    def __len__(self) -> int:
        return len(self._tasks)

    @property
    def ready(self) -> bool:
        """Whether the oldest result can be taken."""
        return bool(self._tasks) and self._tasks[0].done()

    def add(self, segment: FinishedSegment, work: Callable[[FinishedSegment], Value], pool: Executor) -> None:
        task = asyncio.create_task(self._run(partial(work, segment), pool))
        task.add_done_callback(lambda _: self._on_ready())
        self._tasks.append(task)

    async def wait(self) -> None:
        await asyncio.wait([self._tasks[0]])

    def take(self) -> Value:
        """Return the oldest result, or raise what its work raised."""
        return self._tasks.popleft().result()

    def cancel(self) -> None:
        while self._tasks:
            self._tasks.pop().cancel()

    async def _run(self, work: Callable[[], Value], pool: Executor) -> Value:
        async with self._one_at_a_time:
            return await self._meter.run(pool, work)
